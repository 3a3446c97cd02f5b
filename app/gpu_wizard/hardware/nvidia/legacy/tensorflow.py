"""TensorFlow 1.8 from source. Its folder outlives a failure, so a retry keeps Bazel's work."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from gpu_wizard.base import files
from gpu_wizard.base.errors import WizardError
from gpu_wizard.base.i18n import _
from gpu_wizard.download import http
from gpu_wizard.engine.context import Context
from gpu_wizard.engine.events import Notice
from gpu_wizard.engine.step import Step
from gpu_wizard.environments import archives
from gpu_wizard.environments.installers import Installer
from gpu_wizard.hardware.nvidia.legacy import places
from gpu_wizard.model.environment import Environment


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
_DECLINED = (
    *(f"TF_NEED_{x}" for x in ("GCP", "HDFS", "S3", "KAFKA", "GDR", "VERBS", "OPENCL_SYCL", "MPI")),
    *("TF_ENABLE_XLA", "TF_CUDA_CLANG", "TF_SET_ANDROID_WORKSPACE"),
)
_TARGET = "tensorflow/tools/pip_package"
_SEARCH_PATHS = ("PATH", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH")


def workshop(environment: Environment) -> Path:
    return environment.home.cache / "tensorflow-1.8"


def wheel_to_install(environment: Environment) -> Path:
    return next(workshop(environment).glob("wheel/*.whl"))


def is_compiled(environment: Environment) -> bool:
    return bool(environment.stamp("tensorflow")) or any(workshop(environment).glob("wheel/*.whl"))


@dataclass(frozen=True, kw_only=True)
class PrepareSource(Step):
    """Patches a fresh copy and then moves it into place, so no patch is ever applied twice."""

    environment: Environment

    def is_done(self) -> bool:
        return is_compiled(self.environment) or (workshop(self.environment) / "source").is_dir()

    def run(self, context: Context) -> None:
        folder, temp = workshop(self.environment), context.home.temp
        archive = {x: Installer(context.home, x).path for x in ("tensorflow", "nccl", "bazel")}
        context.run(
            ["bash", archive["bazel"], f"--prefix={folder}/tools"], _("Bazel could not be set up.")
        )
        for name in ("tensorflow", "nccl"):
            archives.unpack(archive[name], temp / name, temp / "archive")
        source = temp / "tensorflow"
        (temp / "nccl/src/nccl.h").replace(source / "third_party/nccl/nccl.h")
        for name, old, new in PATCHES:
            text = (source / name).read_text("utf-8")
            if old not in text:
                message = _("The source is not as expected: {file} cannot be patched.")
                raise WizardError("step-failed", message.format(file=name), details=old)
            (source / name).write_text(text.replace(old, new), "utf-8")
            context.log(f"{name}: {text.count(old)} x {old.splitlines()[0].strip()}")
        files.remove(folder / "source")
        source.replace(folder / "source")


@dataclass(frozen=True, kw_only=True)
class Compile(Step):
    environment: Environment
    toolkit: Path
    capability: str
    xcode: Callable[[], Path | None]

    def is_done(self) -> bool:
        return is_compiled(self.environment)

    def commands(self) -> list[list[str]]:
        # In batch mode no server outlives the step.
        bazel = ["bazel", "--batch", f"--output_user_root={workshop(self.environment)}/bazel"]
        bazel += ["build", "--config=cuda", "--config=opt", "--cxxopt=-D_GLIBCXX_USE_CXX11_ABI=0"]
        bazel += [f"--action_env={name}" for name in _SEARCH_PATHS]
        return [
            ["bash", "./configure"],
            [*bazel, f"//{_TARGET}:build_pip_package"],
            ["bash", f"bazel-bin/{_TARGET}/build_pip_package", str(self._draft)],
        ]

    @property
    def _draft(self) -> Path:
        return self.environment.home.temp / "wheel"

    def run(self, context: Context) -> None:
        folder, failure = workshop(self.environment), _("TensorFlow could not be compiled.")
        shown = -1

        def follow(line: str) -> None:
            nonlocal shown
            context.log(line)
            count = re.match(r"\W*\[(\d+) / ([1-9]\d*)\]", line.replace(",", ""))
            if count and (percent := 100 * int(count[1]) // int(count[2])) > shown:
                shown = percent
                context.emit(Notice(self.id, _("Compiled: {percent}%").format(percent=percent)))

        variables = http.tool_variables(context.network) | self.variables()
        for argv in self.commands():
            # Bazel reports its progress on standard error.
            merged = ["sh", "-c", 'exec "$@" 2>&1', "sh", *argv] if argv[0] == "bazel" else argv
            context.run(
                merged, failure, variables=variables, cwd=folder / "source", on_stdout=follow
            )
        files.remove(folder / "wheel")
        self._draft.replace(folder / "wheel")

    def variables(self) -> dict[str, str]:
        """Every question that `configure` would ask is answered here."""
        environment, toolkit = self.environment, str(self.toolkit)
        # Bazel wants libcuda.dylib inside the toolkit, and only this folder of links has both.
        linked = places.at(places.MAC_LINKS)
        libraries = f"{linked}/lib:{toolkit}/lib:{toolkit}/extras/CUPTI/lib"
        programs = (
            workshop(environment) / "tools/bin",
            environment.python.parent,
            f"{toolkit}/bin",
        )
        return dict.fromkeys(_DECLINED, "0") | {
            "PATH": ":".join([*map(str, programs), os.environ.get("PATH", os.defpath)]),
            "LD_LIBRARY_PATH": libraries,
            "DYLD_LIBRARY_PATH": libraries,
            "DEVELOPER_DIR": f"{self.xcode()}/Contents/Developer",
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
