"""A Mac or an Ubuntu in a scratch root, with stand-ins for the old installers and build tools."""

import plistlib

from gpu_wizard.elevated.operation import Host
from gpu_wizard.model.machine import Gpu
from tests import machines
from tests.standins import indexes
from tests.standins.linux import ScratchLinux

GTX_1070 = Gpu("GeForce GTX 1070", "10de:1b81", "6.1")
WEB_DRIVER = "387.10.10.10.40.105"
MAC = machines.mac(GTX_1070, os_version="10.13.6", os_build="17G65", arch="x86_64")
XENIAL = machines.linux(GTX_1070, os_version="Ubuntu 16.04", glibc="2.23", driver="375.26")

LOGGED = '#!/bin/sh\necho "${0##*/} $*" >> "$ROOT/calls"\n'
TOOLS = {
    "installer": LOGGED,
    "nvram": LOGGED,
    "csrutil": '#!/bin/sh\necho "System Integrity Protection status: $(cat "$ROOT/sip")."',
    "kextstat": '#!/bin/sh\ncat "$ROOT/kexts"',
    "xcode-select": '#!/bin/sh\ncat "$ROOT/selected"',
    "pkgutil": '#!/bin/sh\necho "    1. Developer ID Installer: $(cat "$ROOT/signer") (ID)"',
    # A stand-in disk image is a tar.
    "hdiutil": LOGGED + '[ "$1" = detach ] || tar -xf "$6" -C "$5"',
}
RUNFILE = (
    LOGGED
    + """for word; do case $word in --toolkitpath=*) cuda=$ROOT${word#*=};; esac; done
mkdir -p "$cuda/bin" "$cuda/include" "$cuda/lib64" && touch "$cuda/bin/nvcc"
"""
)
# Stands for the Mac's own Python, which cannot run here: its pip only unpacks.
PYTHON = '#!/bin/sh\nfor wheel; do :; done\nexec "{python}" -m zipfile -e "$wheel" "{site}"'
BAZEL = """#!/bin/sh
work=${2#*=}; mkdir -p "$work" bazel-bin/tensorflow/tools/pip_package
echo "$*" >> "$work/attempts"; echo "[1,000 / 4,000] Compiling" >&2
[ -e "$CUDA_TOOLKIT_PATH/lib/libcuda.dylib" ] || exit 1
[ "$(wc -l < "$work/attempts")" -gt 1 ] || exit 1
echo 'mkdir "$1"; cp "$ROOT"/*.whl "$1"' > bazel-bin/tensorflow/tools/pip_package/build_pip_package
"""


class OldSystem(ScratchLinux):
    def __init__(self, root):
        super().__init__(root)
        self.write({f"tools/{name}": text for name, text in TOOLS.items()})
        self.write({"sip": "enabled", "signer": "NVIDIA Corporation"})
        self.write({"kexts": "com.nvidia.NVDAStartupWeb (10.3.3)", "selected": "/Library/Tools"})
        self.variables = self.host().variables | {"PATH": f"{root}/tools:/usr/bin:/bin"}

    def perform(self, operation, log):
        return operation.perform(Host(log, self.root, self.variables))

    def add_xcode(self, version):
        listing = plistlib.dumps({"CFBundleShortVersionString": version}).decode()
        self.write({"Applications/Xcode old.app/Contents/version.plist": listing})

    def select_xcode(self):
        self.write({"selected": f"{self.root}/Applications/Xcode old.app/Contents/Developer\n"})

    def load_web_driver(self):
        self.write({"kexts": "com.nvidia.web.NVDAResmanWeb (10.3.3)"})


def mac_toolkit(cuda):
    script = f"""#!/bin/sh
mkdir -p "$ROOT/Developer/NVIDIA/CUDA-{cuda}" && cd "$ROOT/Developer/NVIDIA/CUDA-{cuda}"
mkdir bin include lib && touch bin/nvcc lib/libcufft.10.dylib lib/libcurand.9.1.dylib
mkdir -p "$ROOT/usr/local/cuda/lib" && touch "$ROOT/usr/local/cuda/lib/libcuda.dylib"
"""
    return indexes.tarred({"CUDAMacOSXInstaller.app/Contents/MacOS/CUDAMacOSXInstaller": script})


def cudnn(version, folder, library, link):
    major, minor = version.split(".")
    parts = {"MAJOR": major, "MINOR": minor, "PATCHLEVEL": 1}
    entries = {
        "cuda/include/cudnn.h": "".join(f"#define CUDNN_{part} {parts[part]}\n" for part in parts),
        f"cuda/{folder}/{library}": "code",
        "cuda/bin/nvcc": "not cuDNN's to replace",
    }
    links = {f"cuda/{folder}/{link}": library, f"cuda/{folder}/libcudnn_evil.so": "/etc/passwd"}
    return indexes.tarred(entries, links=links)


def community_torch(cuda="10.0.130", tag="cp37-cp37m-macosx_10_7_x86_64"):
    return indexes.zipped(
        {
            "torch/version.py": f"cuda = '{cuda}'\n",
            "torch/lib/libtorch.dylib": "\0@rpath/libcufft.10.0.dylib\0@rpath/libcurand.10.0.dylib",
            "torch-1.4.0a0+7f73f1d.dist-info/WHEEL": f"Tag: {tag}\n",
        }
    )


def compiled_tensorflow():
    names = "\0@rpath/libcurand.9.1.dylib\0@rpath/libcudnn.7.dylib"
    return indexes.zipped({"tensorflow/python/_pywrap_tensorflow_internal.so": names})


def _archive_rule(name):
    commit = "396336eb961b75f03b25824fe86cf6490fb75e3a"
    return f"""  tf_http_archive(
      name = "{name}",
      urls = [
          "https://mirror.bazel.build/github.com/google/protobuf/archive/{commit}.tar.gz",
          "https://github.com/google/protobuf/archive/{commit}.tar.gz",
      ],
      sha256 = "846d907acf472ae233ec0882ef3a2d24edbbe834b80c305e867ac65a1f2c59e3",
      strip_prefix = "protobuf-{commit}",
  )
"""


# The places in TensorFlow 1.8.0 that nvcc and Apple's clang fail on, spelled as they are there.
_SHARED_MEMORY = "  extern __shared__ __align__(sizeof(T)) unsigned char memory[];\n"
TENSORFLOW_SOURCE = {
    "configure": "env > answers",
    "third_party/nccl/LICENSE": "",
    "third_party/gpus/cuda/BUILD.tpl": '    linkopts = ["-lgomp"],\n    linkstatic = 1,\n',
    "tensorflow/core/kernels/concat_lib_gpu_impl.cu.cc": _SHARED_MEMORY,
    "tensorflow/core/kernels/depthwise_conv_op_gpu.cu.cc": _SHARED_MEMORY * 4,
    "tensorflow/core/kernels/split_lib_gpu.cu.cc": _SHARED_MEMORY,
    "tensorflow/workspace.bzl": "".join(
        map(_archive_rule, ("protobuf_archive", "com_google_protobuf", "com_google_protobuf_cc"))
    ),
}


def assert_patched(source):
    text = "".join((source / name).read_text() for name in TENSORFLOW_SOURCE)
    assert "-lgomp" not in text and "linkstatic" in text
    assert text.count("extern __shared__ unsigned char") == 6
    assert (text.count("/dtrebbien/protobuf/"), text.count("/google/protobuf/")) == (2, 4)


def tensorflow_files():
    source = TENSORFLOW_SOURCE
    installer = f"bin=${{1#*=}}/bin; mkdir -p $bin; cat > $bin/bazel <<'END'\n{BAZEL}END\n"
    return {
        "tensorflow": indexes.tarred({f"top/{name}": text for name, text in source.items()}),
        "nccl": indexes.tarred({"top/src/nccl.h": "// nccl"}),
        "bazel": f"{installer}chmod +x $bin/bazel".encode(),
    }
