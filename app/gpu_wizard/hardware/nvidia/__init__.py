"""NVIDIA: its cards, CUDA, the driver, the toolkit, and the old set-ups in legacy/."""
