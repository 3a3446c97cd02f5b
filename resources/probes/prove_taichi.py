"""Particles fall for one second, and must land where the formula says."""

import os
from typing import Callable

os.environ["TI_SKIP_VERSION_CHECK"] = "ON"  # Taichi otherwise reports to its makers on import

import numpy as np
import taichi as ti

COUNT, STEPS, GRAVITY = 8192, 100, -9.8


def prove(device: str, report: Callable) -> None:
    report(version=".".join(map(str, ti.__version__)))
    wanted = getattr(ti, device)
    ti.init(arch=wanted, enable_fallback=False, offline_cache=False)
    used = ti.lang.impl.current_cfg().arch
    if used != wanted:  # TI_ARCH outranks the argument
        raise RuntimeError(f"Taichi started on {used}, not on {wanted}")

    position, velocity = (ti.Vector.field(2, ti.f32, COUNT) for _ in range(2))
    thrown = np.random.RandomState(0).uniform(-5, 5, (COUNT, 2)).astype(np.float32)
    velocity.from_numpy(thrown)

    @ti.kernel
    def advance():
        for particle in position:
            velocity[particle][1] += GRAVITY / STEPS
            position[particle] += velocity[particle] / STEPS

    for _ in range(STEPS):
        advance()
    fallen = GRAVITY * (STEPS + 1) / (2 * STEPS)
    np.testing.assert_allclose(position.to_numpy(), thrown + np.array([0, fallen]), atol=1e-3)
    report(where=device)


def flops_test(_device: str) -> tuple:
    threads, rounds, unrolled, chains = 2**18, 64, 16, 8
    results = ti.field(ti.f32, threads)

    @ti.kernel
    def multiply_and_add(factor: ti.f32, term: ti.f32):
        for thread in results:
            # Chains that differ from each other, and whose end the compiler cannot know.
            values = ti.Vector([thread * factor + chain for chain in ti.static(range(chains))])
            for _round in range(rounds):
                for _step in ti.static(range(unrolled)):
                    values = values * factor + term
            results[thread] = values.sum()

    amount = 2 * threads * rounds * unrolled * chains
    return amount, lambda: multiply_and_add(0.5, 1), lambda: results[threads - 1] / (2 * chains)


def bandwidth_test(_device: str) -> tuple:
    count = 2**25  # 128 MB each: Vulkan promises no larger buffer
    source, doubled = (ti.ndarray(ti.f32, count) for _ in range(2))
    source.fill(1)

    @ti.kernel
    def double(given: ti.types.ndarray(), found: ti.types.ndarray()):
        for at in given:
            found[at] = 2 * given[at]

    return 2 * 4 * count, lambda: double(source, doubled), lambda: doubled[count - 1] / 2
