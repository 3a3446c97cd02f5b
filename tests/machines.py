"""Machines that many tests share."""

from gpu_wizard.model.machine import Gpu, Machine

RTX_4090 = Gpu("GeForce RTX 4090", "10de:2684", "8.9")
RTX_5090 = Gpu("GeForce RTX 5090", "10de:2b85", "12.0")
GTX_1060 = Gpu("GeForce GTX 1060", "10de:1c03", "6.1")


def linux(*gpus, **fields):
    usual = {"os_version": "Ubuntu 24.04", "glibc": "2.36", "driver": "580.95.05" if gpus else None}
    return Machine(**{"os": "linux", "gpus": gpus} | usual | fields)


def windows(*gpus, **fields):
    usual = {"os_version": "11", "os_build": "26100", "driver": "581.57" if gpus else None}
    return Machine(os="windows", gpus=gpus, **usual | fields)


def mac(*gpus, **fields):
    usual = {"os_version": "15.5", "arch": "arm64"}
    return Machine(os="macos", gpus=gpus or (Gpu("Apple M2"),), **usual | fields)
