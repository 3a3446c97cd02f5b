"""The operations that install NVIDIA's drivers, toolkits and cuDNN."""
