"""One module per framework. A vendor lists those that exist only for its cards."""

from gpu_wizard.frameworks import cupy, jax, julia, onnxruntime, taichi, tensorflow, torch

FRAMEWORKS = (
    torch.Torch(),
    tensorflow.TensorFlow(),
    jax.Jax(),
    cupy.CuPy(),
    taichi.Taichi(),
    onnxruntime.OnnxRuntime(),
    julia.Julia(),
)
