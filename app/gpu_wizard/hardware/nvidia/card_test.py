"""Runs the self-test in a child, and turns its replies into a GpuCheck."""

import os
from dataclasses import replace
from typing import Any

import msgspec

from gpu_wizard.base import child
from gpu_wizard.base.errors import Problem
from gpu_wizard.base.i18n import N_, _
from gpu_wizard.engine.context import Context
from gpu_wizard.hardware.nvidia import device_query
from gpu_wizard.model.results import GpuCheck, GpuReport, Speed

DEADLINE_S = 120.0

_RESTART = N_("Restart the computer, then retry.")
_FAILURES: dict[object, tuple[str, str, str]] = {
    "no-library": (
        "driver-missing",
        N_("NVIDIA’s driver is not installed."),
        N_("Go back to the first page, and let the wizard install it."),
    ),
    "wrong-result": (
        "gpu-wrong-result",
        N_("The card computed a wrong result."),
        N_("Undo any overclocking, restart the computer, and retry."),
    ),
    "hidden": (
        "cuda-visible-devices",
        N_("The variable CUDA_VISIBLE_DEVICES hides every card."),
        N_("Remove that variable, or set it to 0."),
    ),
    "timeout": ("driver-hung", N_("The driver stopped answering."), _RESTART),
    "crash": ("driver-crashed", N_("The driver crashed."), _RESTART),
    2: ("out-of-memory", N_("The card’s memory is full."), N_("Close programs that use the card.")),
    34: (
        "library-shadowed",
        N_("The toolkit’s stub library was loaded in place of the driver."),
        N_("Remove the “stubs” folder from LD_LIBRARY_PATH."),
    ),
    46: (
        "gpu-busy",
        N_("The card is reserved by another program."),
        N_("Close programs that use the card."),
    ),
    100: ("driver-not-loaded", N_("The driver finds no card."), _RESTART),
    803: ("driver-library-mismatch", N_("The driver was updated while it was running."), _RESTART),
    804: ("driver-library-mismatch", N_("The driver was updated while it was running."), _RESTART),
    999: ("after-suspend", N_("CUDA cannot start, as often happens after sleep."), _RESTART),
}
_OTHER = ("cuda-error", N_("The driver reported an error."), _RESTART)


def run(context: Context) -> GpuCheck:
    check = GpuCheck()

    def on_reply(message: child.Message) -> None:
        nonlocal check
        check = _absorb(check, message)
        context.report(check=check)

    result = context.run(
        child.command("self-test"),
        None,
        stdin=child.request_bytes({"speed": True}),
        timeout_s=DEADLINE_S,
        on_stdout=child.replies_to(on_reply, context.log),
        announce=False,
    )
    if not check.finished:
        kind = "timeout" if result.timed_out else "crash"
        problem = _problem(kind, f"{result.stderr}\n(exit status {result.exit_code})".strip())
        check = replace(check, finished=True, problem=problem)
    for line in device_query.as_text(check).splitlines():
        context.log(line)
    return check


def _absorb(check: GpuCheck, message: child.Message) -> GpuCheck:
    if "error" in message:
        return replace(check, finished=True, problem=_problem(message["code"], message["error"]))
    if "gpu" not in message:
        return replace(check, **message)
    index = message.pop("gpu")
    if "name" in message:
        gpu = msgspec.convert(message | {"index": index}, GpuReport)
        return replace(check, gpus=(*check.gpus, gpu))
    gpu = check.gpus[index]
    theory = {
        "flops": device_query.peak_flops(gpu),
        "bandwidth": device_query.peak_bandwidth(gpu),
        "upload": None,
    }
    found: dict[str, Any] = {
        key: Speed(x, theory[key]) if key in theory else x for key, x in message.items()
    }
    gpus = (*check.gpus[:index], replace(gpu, **found), *check.gpus[index + 1 :])
    return replace(check, gpus=gpus)


def _problem(code: object, details: str) -> Problem:
    first_visible = os.environ.get("CUDA_VISIBLE_DEVICES", "0").partition(",")[0]
    if code in (100, 101) and first_visible != "0":  # any working card would be number 0
        code = "hidden"
    cause, message, remedy = _FAILURES.get(code, _OTHER)
    return Problem(cause, _(message), _(remedy), details)
