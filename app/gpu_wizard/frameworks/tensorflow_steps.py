"""Helps TensorFlow find the CUDA libraries that were installed for it."""

from gpu_wizard.catalog.catalog import Build
from gpu_wizard.environments.activation import Setup
from gpu_wizard.model.environment import Environment

CONDA_LIBRARIES = ("libcu[!r]*.so.*", "libcurand.so.*", "libnv*.so.*")


def setup(environment: Environment, build: Build) -> Setup:
    if not build.cuda:
        return Setup()
    nvidia = environment.site_packages / "nvidia"
    compiler = nvidia / "cuda_nvcc"  # ptxas and libdevice, for XLA
    found = Setup(
        values={"XLA_FLAGS": f"--xla_gpu_cuda_data_dir='{compiler}'"},
        paths={"PATH": [compiler / "bin"]},
    )
    if environment.windows:  # DLLs are found on PATH, which holds Library\bin
        return found
    # Its search path misses some of the wheels (2.16.1 all, 2.21 cusolver), but always holds
    # its own folder. Links there are the fix that TensorFlow's install guide gives.
    libraries = [*nvidia.glob("*/lib/*.so*")]
    for pattern in CONDA_LIBRARIES if build.conda else ():
        libraries += (environment.prefix / "lib").glob(pattern)
    package = environment.site_packages / "tensorflow"
    return found | Setup(links={package / library.name: library for library in libraries})
