"""An index of releases that no catalog has, laid out inside as the real wheels are."""

import os
import struct
from collections import defaultdict

from gpu_wizard.model.network import Network
from tests.standins import indexes
from tests.standins.server import Server

LINUX, ARM = "manylinux_2_28_x86_64", "manylinux_2_28_aarch64"
WINDOWS, MAC = "win_amd64", "macosx_14_0_arm64"
EVERYWHERE = (LINUX, ARM, WINDOWS, MAC)
ON_LINUX = '; platform_system == "Linux"'


def fatbin(*targets):
    """Such as 75 and "120+PTX"."""
    entries = b""
    for target in map(str, targets):
        kind, number = 1 if "PTX" in target else 2, int(target.partition("+")[0])
        entries += struct.pack("<HHIQ12xI32x", kind, 0x101, 64, 40, number) + bytes(40)
    return b"\x50\xed\x55\xba\x01\x00\x10\x00" + struct.pack("<Q", len(entries)) + entries


class NewReleases:
    def __init__(self):
        self.server, self._links = Server(), defaultdict(str)
        self.source = f"pypi={self.server.url}/simple"
        self.network = Network().with_origins([self.source])
        for name, version in (("numpy", "2.4.0"), ("tensorboard", "2.21"), ("setuptools", "80")):
            self.add(name, version)

    def add(self, name, version, *requires, on=(), pythons=(12, 13), inside=(), mark=""):
        """With no platforms, it is pure Python."""
        stem = f"{name.replace('-', '_')}-{version}"
        needs = "".join(f"Requires-Dist: {line}\n" for line in requires)
        content = indexes.zipped(dict(inside) | {f"{stem}.dist-info/METADATA": needs})
        tags = [f"cp3{n}-cp3{n}-{system}" for n in pythons for system in on] or ["py3-none-any"]
        for tag in tags:
            path = f"/packages/{stem}-{tag}.whl"
            self._links[name] += f'<a href="{path}" {mark}>{stem}</a>\n'
            self.server.files[path] = content
        self.server.files[f"/simple/{name}/"] = self._links[name].encode()

    def torch(self, version, cuda="13.2", *requires, bulk=2**20, **options):
        variant, major = f"cu{cuda.replace('.', '')}", cuda.partition(".")[0]
        self.add(f"nvidia-cudnn-cu{major}", "9.30.0.7", on=(LINUX, ARM))
        requires += (f"nvidia-cudnn-cu{major}==9.30.0.7{ON_LINUX}",)
        codes = {LINUX: "sm_75 sm_86 sm_90a sm_120 compute_120", ARM: "sm_90 sm_120"}
        for system in EVERYWHERE:
            flags = ";".join(f"-gencode;code={code}" for code in codes.get(system, "").split())
            inside = {
                "torch/version.py": f"__version__ = '{version}+{variant}'\ncuda: str = '{cuda}'\n",
                "torch/lib/libtorch.so": os.urandom(bulk),
                "torch/include/ATen/cuda/CUDAConfig.h": f'#define NVCC_FLAGS_EXTRA "{flags}"\n',
            }
            self.add("torch", version, *requires, on=[system], inside=inside, **options)

    def companions(self, version, torch, variant="cu132", **options):
        for name in ("torchvision", "torchaudio"):
            inside = {f"{name}/version.py": f"__version__ = '{version}+{variant}'\n"}
            self.add(name, version, torch, inside=inside, **{"on": EVERYWHERE} | options)

    def tensorflow(self, version):
        header = '#define TF_CUDA_VERSION "12.9.1"\n#define TF_CUDA_COMPUTE_CAPABILITIES 70, 89\n'
        inside = {"tensorflow/include/third_party/gpus/cuda/cuda_config.h": header}
        self.add("nvidia-cudnn-cu12", "9.14.0.1", on=[LINUX])
        cudnn = 'nvidia-cudnn-cu12<10.0,>=9.13.1.2; extra == "and-cuda"'
        self.add("tensorflow", version, cudnn, on=(LINUX, WINDOWS), inside=inside)
        self.add("tensorflow-cpu", version, on=[LINUX])

    def jax(self, version, has_plugin=True):
        plugin = f'jax-cuda13-plugin=={version}; extra == "cuda13"'
        self.add("jax", version, f"jaxlib=={version}", plugin)
        self.add("jaxlib", version, on=(LINUX, WINDOWS))
        if has_plugin:
            self.add("nvidia-cuda-runtime", "13.4.1", on=[LINUX])
            self.add("nvidia-cuda-runtime", "14.0.1", on=[LINUX])
            self.add("nvidia-cudnn-cu13", "9.30.0.7", on=[LINUX])
            library = bytes(300_000) + fatbin(90, 80, 120, "120+PTX") + bytes(100)
            needs = ("nvidia-cuda-runtime>=13.0.48", "nvidia-cudnn-cu13<10,>=9.15.0.4")
            inside = {"jax_cuda13_plugin/_prng.so": library}
            self.add("jax-cuda13-plugin", version, *needs, on=[LINUX], inside=inside)

    def taichi(self, version, *requires, **options):
        self.add("taichi", version, *requires, **{"on": (LINUX, WINDOWS, MAC)} | options)
