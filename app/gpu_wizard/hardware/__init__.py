"""Reads the computer. Each vendor of GPUs has a module or a package."""
