/* A CUDA driver with an H200's attributes. It runs the checked kernel on the CPU, and keeps a
   make-believe clock by which the card works at half of its theoretical speed. */
#include <stdint.h>

#include "behaviour.h"
#define CU(...) CALL("STANDIN_CUDA", __VA_ARGS__)

static double clock_s;
static long long used_bytes;
static long long free_bytes(void) { return setting("STANDIN_FREE_BYTES", TOTAL_BYTES) - used_bytes; }

CU(cuInit, (unsigned flags), {
  const char *visible = getenv("CUDA_VISIBLE_DEVICES");
  if (visible && *visible != '0') return 100;
})
CU(cuGetErrorName, (int error, const char **name),
   *name = error == 100 ? "CUDA_ERROR_NO_DEVICE" : "CUDA_ERROR_OTHER")
CU(cuDriverGetVersion, (int *version), *version = CUDA_VERSION)
CU(cuDeviceGetCount, (int *count), *count = setting("STANDIN_GPUS", 1))
CU(cuDeviceGet, (int *device, int index), *device = index)
CU(cuDeviceGetName, (char *name, int size, int device), snprintf(name, size, "%s", NAME))
CU(cuDeviceTotalMem_v2, (size_t *size, int device), *size = TOTAL_BYTES)
CU(cuDeviceCanAccessPeer, (int *can, int device, int peer), *can = 1)
CU(cuDeviceGetAttribute, (int *value, int id, int device), {
  if (id > setting("STANDIN_LAST_ATTRIBUTE", 147)) return 1;
  *value = id == 13 ? setting("STANDIN_LISTED_KHZ", ATTRIBUTES[id]) : ATTRIBUTES[id];
  if (id == 33) *value += setting("STANDIN_GPUS", 1) - 1 - device; /* the last slot comes first */
})
CU(cuCtxCreate_v2, (void **context, unsigned flags, int device), *context = &clock_s)
CU(cuCtxDestroy_v2, (void *context), used_bytes = 0)
CU(cuCtxSynchronize, (void), {})
CU(cuModuleLoadData, (const char **module, const char *ptx), *module = strdup(ptx))
CU(cuModuleGetFunction, (const char **function, const char *module, const char *name), {
  if (!strstr(module, name)) return 500;
  *function = strdup(name);
})
CU(cuMemGetInfo_v2, (size_t *left, size_t *total), *left = free_bytes(), *total = TOTAL_BYTES)
CU(cuMemAlloc_v2, (void **pointer, size_t size), {
  if ((long long)size > free_bytes()) return 2;
  used_bytes += size;
  *pointer = malloc(size);
})
CU(cuMemAllocHost_v2, (void **pointer, size_t size), *pointer = malloc(size))
CU(cuMemcpyHtoD_v2, (void *to, void *from, size_t size), {
  if (size <= 1 << 20) memcpy(to, from, size);
  clock_s += size / 25e9;
})
CU(cuMemcpyDtoH_v2, (void *to, void *from, size_t size), memcpy(to, from, size))
CU(cuMemcpyDtoD_v2, (void *to, void *from, size_t size), clock_s += 2.0 * size / (PEAK_BANDWIDTH / 2))
CU(cuLaunchKernel,
   (const char *kernel, unsigned blocks, unsigned by, unsigned bz, unsigned threads, unsigned ty,
    unsigned tz, unsigned shared, void *stream, void **arguments, void **extra),
   {
     uint32_t *words = *(uint32_t **)arguments[0], second = *(uint32_t *)arguments[1];
     if (!strcmp(kernel, "scramble")) {
       for (uint32_t i = 0; i < blocks * threads; i++) words[i] = words[i] * second + i;
       words[99] += setting("STANDIN_BIT_FLIP", 0);
     } else {
       double seconds = 128.0 * second * blocks * threads / (PEAK_FLOPS / setting("STANDIN_SLOWER", 2));
       if (seconds > 2) return 702; /* Windows' watchdog */
       clock_s += seconds;
     }
   })
CU(cuEventCreate, (double **event, unsigned flags), *event = malloc(sizeof(double)))
CU(cuEventRecord, (double *event, void *stream), *event = clock_s)
CU(cuEventSynchronize, (double *event), usleep(5000))
CU(cuEventElapsedTime, (float *ms, double *start, double *end), *ms = (*end - *start) * 1000)
CU(cuEventDestroy_v2, (double *event), free(event))
