#include <cstdint>

__global__ void scaled_add_kernel(const float* x, const float* y, float* out, float a, int64_t n) {
  const int64_t i = blockIdx.x * static_cast<int64_t>(blockDim.x) + threadIdx.x;
  if (i < n) out[i] = a * x[i] + y[i];
}

int launch_scaled_add(const float* x, const float* y, float* out, float a, int64_t n) {
  scaled_add_kernel<<<(n + 255) / 256, 256>>>(x, y, out, a, n);
  return cudaGetLastError();
}
