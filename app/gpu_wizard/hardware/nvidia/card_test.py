"""Runs the self-test in a child, and turns its replies into a GpuCheck."""

import json
import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec

from gpu_wizard.base import N_, Problem, WizardError, _, child
from gpu_wizard.base.actions import Action, Call, Command, Exists, Not, Unless
from gpu_wizard.engine.context import Context, Tally
from gpu_wizard.engine.step import Stage, Step
from gpu_wizard.hardware.nvidia import device_query
from gpu_wizard.model.network import Network
from gpu_wizard.model.results import GpuCheck, GpuReport, Speed

DEADLINE_S = 120.0
WATCHED_S = 2.0  # for each test in a window: a card may average its load over a whole second
_ACTIVITIES = {"flops": N_("Compute test"), "bandwidth": N_("Memory test")}


@dataclass(frozen=True, kw_only=True)
class CardTest(Step):
    kind: str = "card-test"
    stage = Stage.VERIFY

    def get_ahead(self, context: Context) -> None:
        if not context.windowed:  # where the student watches the test on a live plot
            check = _test(replace(context, tally=Tally()))
            if not check.problem:
                context.tally.early_checks[self.id] = check

    def run(self, context: Context) -> None:
        context.report(check=None)
        early = context.tally.early_checks.pop(self.id, None)
        check = _described(early or _test(context))
        for line in check.text.splitlines():
            context.log(line)
        context.report(check=check, activity="")
        if check.problem:
            raise WizardError.of(check.problem)

    def script(self, network: Network) -> Iterator[Action]:
        limit = _("This only asks the driver. “gpu-wizard verify” runs the card’s full test.")
        yield Call("say", [limit])
        no_profiler = Not(Exists(Path("/usr/sbin/system_profiler")))  # a Mac has no nvidia-smi
        yield Unless([no_profiler], [Command(["system_profiler", "SPDisplaysDataType"])])
        yield Unless([no_profiler.check], [Command(["nvidia-smi", "-L"])])


def _test(context: Context) -> GpuCheck:
    check = GpuCheck(device="cuda")

    def on_reply(message: child.Message) -> None:
        nonlocal check
        if "testing" in message:
            context.report(activity=_(_ACTIVITIES[message["testing"]]))
            return
        check = _absorb(check, message)
        context.report(check=_described(check))
        if "upload" in message:  # which ends the memory test
            context.report(activity="")

    argv, sort = child.command("hardware.nvidia.self_test"), child.replies_to(on_reply, context.log)
    request = json.dumps({"seconds": WATCHED_S} if context.windowed else {}).encode()
    result = context.run(
        argv, None, stdin=request, timeout_s=DEADLINE_S, on_stdout=sort, announce=False
    )
    if check.finished:
        return check
    details = f"{result.stderr}\n(exit status {result.exit_code})".strip()
    problem = _problem("timeout" if result.timed_out else "crash", details)
    return replace(check, finished=True, problem=problem)


def _described(check: GpuCheck) -> GpuCheck:
    gpus = (
        replace(gpu, rows=tuple(device_query.rows(check, gpu)), figures=device_query.figures(gpu))
        for gpu in check.gpus
    )
    return replace(check, gpus=tuple(gpus), text=device_query.as_text(check))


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
    limits = {
        "flops": device_query.peak_flops(gpu, message.pop("clock_khz", None)),
        "bandwidth": device_query.peak_bandwidth(gpu),
        "upload": message.pop("link", None),
    }
    for key in limits.keys() & message.keys():
        # A limit that was beaten is none: the card is overclocked, or has a faster way in.
        measured, limit = message[key], limits[key]
        message[key] = Speed(measured, limit if limit and limit >= measured else None)
    gpus = (*check.gpus[:index], replace(gpu, **message), *check.gpus[index + 1 :])
    return replace(check, gpus=gpus)


def _problem(code: object, details: str) -> Problem:
    first_visible = os.environ.get("CUDA_VISIBLE_DEVICES", "0").partition(",")[0]
    if code in (100, 101) and first_visible != "0":  # any working card would be number 0
        code = "hidden"
    return Problem.for_code("cuda", code, details)
