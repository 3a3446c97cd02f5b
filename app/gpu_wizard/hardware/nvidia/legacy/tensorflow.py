"""TensorFlow 1.8 from source. Its folder outlives a failure, so a retry keeps Bazel's work."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar

from gpu_wizard.base import _, edits
from gpu_wizard.base.actions import Action, Check, Command, Edit, Exists
from gpu_wizard.elevated.nvidia.old_recipes import OldRecipe
from gpu_wizard.engine.context import Context
from gpu_wizard.engine.events import Event, Notice, Output
from gpu_wizard.engine.step import SimpleStep
from gpu_wizard.hardware.nvidia.legacy import places
from gpu_wizard.model.environment import Environment
from gpu_wizard.model.installer import Installer
from gpu_wizard.model.network import Network


def _protobuf_rule(owner: str, commit: str, sha256: str) -> str:
    """From the name on, because two other rules share the rest and must stay as they are."""
    archive = f"github.com/{owner}/protobuf/archive/{commit}.tar.gz"
    return f"""name = "protobuf_archive",
      urls = [
          "https://mirror.bazel.build/{archive}",
          "https://{archive}",
      ],
      sha256 = "{sha256}",
      strip_prefix = "protobuf-{commit}",
"""


_KERNELS = ("concat_lib_gpu_impl", "depthwise_conv_op_gpu", "split_lib_gpu")
# File, text, and its replacement. nvcc with Apple's clang fails on each original.
PATCHES = (
    *((f"tensorflow/core/kernels/{name}.cu.cc", " __align__(sizeof(T))", "") for name in _KERNELS),
    ("third_party/gpus/cuda/BUILD.tpl", 'linkopts = ["-lgomp"],', ""),
    (
        "tensorflow/workspace.bzl",
        _protobuf_rule(
            "google",
            "396336eb961b75f03b25824fe86cf6490fb75e3a",
            "846d907acf472ae233ec0882ef3a2d24edbbe834b80c305e867ac65a1f2c59e3",
        ),
        _protobuf_rule(
            "dtrebbien",
            "50f552646ba1de79e07562b41f3999fe036b4fd0",
            "eb16b33431b91fe8cee479575cee8de202f3626aaf00d9bf1783c6e62b4ffbc7",
        ),
    ),
)
_UNNEEDED = ("GCP", "HDFS", "S3", "KAFKA", "GDR", "VERBS", "OPENCL_SYCL", "MPI")
_DECLINED = ["TF_ENABLE_XLA", "TF_CUDA_CLANG", "TF_SET_ANDROID_WORKSPACE"]
_DECLINED += [f"TF_NEED_{name}" for name in _UNNEEDED]
_TARGET = "tensorflow/tools/pip_package"
_SEARCH_PATHS = ("PATH", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH")


_MAC_PATH = "/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin"


def workshop(environment: Environment) -> Path:
    return environment.home.cache / "tensorflow-1.8"


@dataclass(frozen=True, kw_only=True)
class _Building(SimpleStep):
    environment: Environment
    makes: ClassVar[str]  # a folder in the workshop, moved there once it is whole

    def done_when(self) -> Sequence[Check]:
        return [Exists(workshop(self.environment) / self.makes)]

    def is_done(self) -> bool | None:
        """The workshop is in the cache, which may be emptied once TensorFlow is installed."""
        return bool(self.environment.stamp("tensorflow")) or super().is_done()


class PrepareSource(_Building):
    """Patches a fresh copy and then moves it into place, so no patch is ever applied twice."""

    makes = "source"

    def actions_on(self, network: Network) -> Iterator[Action]:
        folder, home = workshop(self.environment), self.environment.home
        source, nccl = home.temp / "tensorflow", home.temp / "nccl"
        yield Command(["rm", "-rf", source, nccl, folder / self.makes])
        yield Command(["mkdir", "-p", source, nccl, folder])
        bazel = Installer(home, "bazel").file
        yield Command(["bash", bazel, f"--prefix={folder}/tools"], _("Bazel could not be set up."))
        for target in (source, nccl):
            archive = Installer(home, target.name).file
            yield Command(["tar", "-xf", archive, "-C", target, "--strip-components", "1"])
        yield Command(["mv", nccl / "src/nccl.h", source / "third_party/nccl"])
        failure = _(
            "{file} could not be patched, because the source code is not what the wizard expected."
        )
        for name, old, new in PATCHES:
            yield Edit(edits.patch, [source / name, old, new], failure.format(file=name))
        yield Command(["mv", source, folder / self.makes])


@dataclass(frozen=True, kw_only=True)
class Compile(_Building):
    old: OldRecipe
    capability: str
    makes = "wheel"

    def actions_on(self, network: Network) -> Iterator[Action]:
        folder, draft = workshop(self.environment), self.environment.home.temp / "wheel"
        # In batch mode no server outlives the step.
        bazel = ["bazel", "--batch", f"--output_user_root={folder}/bazel"]
        bazel += ["build", "--config=cuda", "--config=opt", "--cxxopt=-D_GLIBCXX_USE_CXX11_ABI=0"]
        bazel += [f"--action_env={name}" for name in _SEARCH_PATHS]
        failure, variables = _("TensorFlow could not be compiled."), self.variables()
        for argv in (
            ["bash", "./configure"],
            [*bazel, f"//{_TARGET}:build_pip_package"],
            ["bash", f"bazel-bin/{_TARGET}/build_pip_package", str(draft)],
        ):
            yield Command(argv, failure, variables=variables, cwd=folder / "source")
        yield Command(["rm", "-rf", folder / self.makes])
        yield Command(["mv", draft, folder / self.makes])

    def run(self, context: Context) -> None:
        shown = -1

        def follow(event: Event) -> None:
            nonlocal shown
            context.emit(event)
            line = event.line.replace(",", "") if isinstance(event, Output) else ""
            count = re.match(r"\W*\[(\d+) / ([1-9]\d*)\]", line)
            if count and (percent := 100 * int(count[1]) // int(count[2])) > shown:
                shown = percent
                context.emit(Notice(self.id, _("Compiled: {percent}%").format(percent=percent)))

        super().run(replace(context, emit=follow))

    def variables(self) -> dict[str, str]:
        """Every question that `configure` would ask is answered here."""
        environment, toolkit = self.environment, str(places.toolkit(self.old))
        # Bazel wants libcuda.dylib inside the toolkit, and only this folder of links has both.
        linked = places.at(places.MAC_LINKS)
        libraries = f"{linked}/lib:{toolkit}/lib:{toolkit}/extras/CUPTI/lib"
        programs = f"{workshop(environment)}/tools/bin:{environment.python.parent}:{toolkit}/bin"
        return dict.fromkeys(_DECLINED, "0") | {
            "PATH": f"{programs}:{_MAC_PATH}",
            "LD_LIBRARY_PATH": libraries,
            "DYLD_LIBRARY_PATH": libraries,
            "DEVELOPER_DIR": f"{places.xcode_or_usual(self.old)}/Contents/Developer",
            "PYTHON_BIN_PATH": str(environment.python),
            "PYTHON_LIB_PATH": str(environment.site_packages),
            "TF_NEED_CUDA": "1",
            "TF_CUDA_VERSION": "9.1",
            "TF_CUDNN_VERSION": "7",
            "CUDA_TOOLKIT_PATH": str(linked),
            "CUDNN_INSTALL_PATH": toolkit,
            "TF_CUDA_COMPUTE_CAPABILITIES": self.capability,
            "GCC_HOST_COMPILER_PATH": "/usr/bin/gcc",
            "CC_OPT_FLAGS": "-march=native",
        }
