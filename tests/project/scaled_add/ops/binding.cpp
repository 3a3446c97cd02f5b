#include <torch/extension.h>

int launch_scaled_add(const float* x, const float* y, float* out, float a, int64_t n);

torch::Tensor scaled_add(float a, torch::Tensor x, torch::Tensor y) {
  TORCH_CHECK(x.is_cuda() && y.is_cuda() && x.is_contiguous() && y.is_contiguous());
  auto out = torch::empty_like(x);
  const int error = launch_scaled_add(x.data_ptr<float>(), y.data_ptr<float>(),
                                      out.data_ptr<float>(), a, x.numel());
  TORCH_CHECK(error == 0, "CUDA error ", error);
  return out;
}

PYBIND11_MODULE(TORCH_EXTENSION_NAME, module) { module.def("run", &scaled_add); }
