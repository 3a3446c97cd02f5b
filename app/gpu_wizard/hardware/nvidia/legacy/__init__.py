"""Set-ups from before CUDA 11: macOS 10.13 with an NVIDIA card, and Linux toolkits by runfile."""
