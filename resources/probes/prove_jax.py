"""A compiled convolution and its gradient, compared with NumPy."""

import os
from typing import Callable

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")

import jax
import numpy as np


def prove(device: str, report: Callable) -> None:
    report(version=jax.__version__)
    target = jax.devices("cpu" if device == "cpu" else "gpu")[0]
    random = np.random.RandomState(0)
    images = random.randn(4, 8, 16, 16).astype("float32")
    filters = random.randn(8, 8, 3, 3).astype("float32")

    def loss(weights: jax.Array) -> jax.Array:
        return (jax.lax.conv(images, weights, (1, 1), "VALID") ** 2).sum() / 2

    gradient = jax.jit(jax.grad(loss))(jax.device_put(filters, target))
    if gradient.devices() != {target}:
        raise RuntimeError(f"JAX fell back to {gradient.devices()}")
    windows = np.lib.stride_tricks.sliding_window_view(images, (3, 3), axis=(2, 3))
    output = np.einsum("ncyxij,ocij->noyx", windows, filters)
    np.testing.assert_allclose(gradient, np.einsum("ncyxij,noyx->ocij", windows, output), atol=5)
    report(where=target.device_kind)


def trainer(device: str) -> Callable:
    """The network of prove_torch.py."""
    target, random = jax.devices("cpu" if device == "cpu" else "gpu")[0], np.random.RandomState(0)
    shapes = ((64, 3, 32, 32), (64, 3, 3, 3), (128, 64, 3, 3), (128, 128, 3, 3))
    images, *layers = (jax.device_put(random.randn(*x).astype("f") / 30, target) for x in shapes)

    def loss(filters: list, values: jax.Array) -> jax.Array:
        for weights, stride in zip(filters, (1, 1, 2)):
            values = jax.nn.relu(jax.lax.conv(values, weights, (stride, stride), "SAME"))
        return ((values - 1) ** 2).mean()

    @jax.jit
    def learn(filters: list, values: jax.Array) -> list:
        slopes = jax.grad(loss)(filters, values)
        return [weights - 0.01 * slope for weights, slope in zip(filters, slopes)]

    def step() -> None:
        layers[:] = jax.block_until_ready(learn(layers, images))

    return step
