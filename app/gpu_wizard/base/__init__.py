"""Errors, translation, versions, processes and files. Nothing here knows about GPUs."""
