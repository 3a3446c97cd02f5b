"""A convolution and its gradient, plain and through XLA, compared with NumPy."""

import os
from typing import Callable

os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")

import numpy as np
import tensorflow as tf


def prove_in_a_session(kind: str) -> None:
    """TensorFlow 1, whose session refuses a device that it lacks."""
    images = np.random.RandomState(0).randn(4, 16, 16, 8).astype("float32")
    with tf.device(f"/device:{kind}:0"):
        output = tf.nn.conv2d(images, np.ones((1, 1, 8, 1), "float32"), [1, 1, 1, 1], "VALID")
    with tf.Session() as session:
        np.testing.assert_allclose(session.run(output)[..., 0], images.sum(axis=3), atol=0.01)


def prove(device: str, report: Callable) -> None:
    report(version=tf.__version__)
    kind = "CPU" if device == "cpu" else "GPU"
    if tf.__version__.startswith("1."):
        prove_in_a_session(kind)
        report(where=kind)
        return
    if not tf.config.list_physical_devices(kind):
        built = "" if tf.test.is_built_with_cuda() else " (this build has no CUDA support)"
        raise RuntimeError("TensorFlow sees no GPU" + built)
    tf.config.set_soft_device_placement(False)

    random = np.random.RandomState(0)
    images = random.randn(4, 16, 16, 8).astype("float32")
    filters = random.randn(3, 3, 8, 8).astype("float32")
    windows = np.lib.stride_tricks.sliding_window_view(images, (3, 3), axis=(1, 2))
    expected = np.einsum("nyxcij,ijco->nyxo", windows, filters)

    with tf.device(f"/{kind}:0"):
        weights = tf.constant(filters)
        with tf.GradientTape() as tape:
            tape.watch(weights)
            output = tf.nn.conv2d(images, weights, 1, "VALID")
            loss = tf.reduce_sum(output * output) / 2
        gradient = tape.gradient(loss, weights)
        # Keras compiles with XLA, which needs ptxas and libdevice. Metal has no XLA.
        squashed = tf.function(tf.math.erf, jit_compile=device == "cuda")(output * 1e3)

    if kind not in output.device:
        raise RuntimeError(f"TensorFlow fell back to {output.device}")
    np.testing.assert_allclose(output.numpy(), expected, atol=0.1)
    np.testing.assert_allclose(
        gradient.numpy(), np.einsum("nyxcij,nyxo->ijco", windows, expected), atol=5
    )
    np.testing.assert_allclose(np.sign(squashed.numpy()), np.sign(output.numpy()))
    report(where=output.device.rpartition("device:")[2])


def trainer(device: str) -> Callable:
    """The network of prove_torch.py. TensorFlow 1 cannot run this, and goes untimed."""
    place = "/CPU:0" if device == "cpu" else "/GPU:0"
    with tf.device(place):
        images = tf.random.normal((64, 32, 32, 3))
        sizes = ((3, 64), (64, 128), (128, 128))
        layers = [tf.Variable(tf.random.normal((3, 3, *size)) / 30) for size in sizes]

    def step() -> None:
        with tf.device(place):
            with tf.GradientTape() as tape:
                values = images
                for weights, stride in zip(layers, (1, 1, 2)):
                    values = tf.nn.relu(tf.nn.conv2d(values, weights, stride, "SAME"))
                loss = tf.reduce_mean(tf.square(values - 1))
            for weights, slope in zip(layers, tape.gradient(loss, layers)):
                weights.assign_sub(0.01 * slope)
            layers[0].numpy()  # waits for the device

    return step


def flops_test(_device: str) -> tuple:
    side = 2048
    matrix = np.random.RandomState(0).rand(side, side).astype("float32")
    corner = float(matrix[-1] @ matrix[:, -1])
    return timed(2 * side**3, matrix, lambda given: tf.matmul(given, given), corner)


def bandwidth_test(_device: str) -> tuple:
    ones = np.ones((2**13, 2**13), "float32")  # 256 MB, which is more than the caches hold
    return timed(2 * ones.nbytes, ones, lambda given: given + given, 2)


def timed(amount: int, values: np.ndarray, work: Callable, corner: float) -> tuple:
    with tf.device("/GPU:0"):
        given = tf.identity(values)
    latest = [given]

    def launch() -> None:
        with tf.device("/GPU:0"):
            latest[0] = work(given)

    return amount, launch, lambda: float(latest[0][-1, -1]) / corner
