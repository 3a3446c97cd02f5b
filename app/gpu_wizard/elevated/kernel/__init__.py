"""Linux kernels: which one starts next, and whether it can drive the network and the disks.

It only reads, so the unprivileged side can use it too.
"""
