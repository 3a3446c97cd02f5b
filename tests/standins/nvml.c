/* NVML with an H200's readings. */
#include "behaviour.h"
#define NVML(...) CALL("STANDIN_NVML", __VA_ARGS__)

typedef struct { char legacy[16]; unsigned domain, bus, device, id, subsystem; char bus_id[32]; } Pci;
typedef struct { unsigned pid; unsigned long long used; unsigned gpu, instance; } Process;

const char *nvmlErrorString(int code) { return "stand-in error"; }
NVML(nvmlInit_v2, (void), {})
NVML(nvmlInitWithFlags, (unsigned flags), {})
NVML(nvmlSystemGetDriverVersion, (char *text, unsigned size), snprintf(text, size, "%s", DRIVER))
NVML(nvmlSystemGetCudaDriverVersion, (int *version), *version = CUDA_VERSION)
NVML(nvmlDeviceGetCount_v2, (unsigned *count), *count = setting("STANDIN_GPUS", 1))
NVML(nvmlDeviceGetHandleByIndex_v2, (unsigned index, size_t *handle), *handle = index + 1)
NVML(nvmlDeviceGetName, (void *card, char *name, unsigned size), snprintf(name, size, "%s", NAME))
NVML(nvmlDeviceGetPciInfo_v3, (size_t card, Pci *pci), pci->id = PCI_ID,
     pci->domain = ATTRIBUTES[50], pci->bus = ATTRIBUTES[33] + card - 1, pci->device = ATTRIBUTES[34])
NVML(nvmlDeviceGetMaxClockInfo, (void *card, int clock, unsigned *megahertz),
     *megahertz = setting("STANDIN_HIGHEST_MHZ", ATTRIBUTES[13] / 1000))
NVML(nvmlDeviceGetCudaComputeCapability, (void *card, int *major, int *minor),
     *major = ATTRIBUTES[75], *minor = ATTRIBUTES[76])
NVML(nvmlDeviceGetMemoryInfo, (void *card, unsigned long long *memory),
     memory[0] = NVML_TOTAL, memory[1] = NVML_TOTAL - NVML_USED, memory[2] = NVML_USED)
NVML(nvmlDeviceGetUtilizationRates, (void *card, unsigned *rates),
     rates[0] = rates[1] = setting("STANDIN_LOAD", 0))
NVML(nvmlDeviceGetPowerUsage, (void *card, unsigned *milliwatts),
     *milliwatts = setting("STANDIN_MILLIWATTS", POWER))
NVML(nvmlDeviceGetEnforcedPowerLimit, (void *card, unsigned *milliwatts), *milliwatts = POWER_LIMIT)
NVML(nvmlDeviceGetTemperature, (void *card, int sensor, unsigned *degrees),
     *degrees = setting("STANDIN_DEGREES", TEMPERATURE))
NVML(nvmlDeviceGetTemperatureThreshold, (void *card, int which, unsigned *degrees), *degrees = 87)
NVML(nvmlDeviceGetCurrentClocksThrottleReasons, (void *card, unsigned long long *reasons),
     *reasons = setting("STANDIN_REASONS", 0))
NVML(nvmlDeviceGetCurrPcieLinkGeneration, (void *card, unsigned *number), *number = PCIE_GENERATION)
NVML(nvmlDeviceGetCurrPcieLinkWidth, (void *card, unsigned *lanes),
     *lanes = setting("STANDIN_LANES", PCIE_LANES))
NVML(nvmlDeviceGetComputeRunningProcesses_v3, (void *card, unsigned *count, Process *found), {
  *count = getenv("STANDIN_PID") != NULL;
  if (*count && !found) return 7;
  if (*count) *found = (Process){setting("STANDIN_PID", 0), setting("STANDIN_PID_BYTES", 1 << 30)};
})
