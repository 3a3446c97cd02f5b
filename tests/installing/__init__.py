"""Tests that install real packages from PyPI and conda-forge, or act as root."""
