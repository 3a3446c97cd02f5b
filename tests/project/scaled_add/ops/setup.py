from setuptools import setup
from torch.utils.cpp_extension import BuildExtension, CUDAExtension

setup(
    name="scaled-add",
    version="1.0",
    ext_modules=[CUDAExtension("scaled_add", ["binding.cpp", "kernel.cu"])],
    cmdclass={"build_ext": BuildExtension},
)
