"""Core ML, which shares a model's work among a Mac's GPU, Neural Engine and CPU."""

from collections.abc import Iterator

from gpu_wizard.base import _
from gpu_wizard.catalog import Framework, Situation, Vendor
from gpu_wizard.catalog.vendor import Grade
from gpu_wizard.hardware.apple import Apple
from gpu_wizard.model.build import Build
from gpu_wizard.model.choice import Reason
from gpu_wizard.model.spec import Request


class CoreML(Vendor):
    name = "coreml"
    devices = {"coreml": "Core ML"}

    def grade(self, build: Build, request: Request) -> Grade:
        return Grade.PORTABLE

    def properties(self) -> dict[str, bool | int | str]:
        return Apple().properties()

    def reasons(self, framework: Framework, build: Build, situation: Situation) -> Iterator[Reason]:
        message = _(
            "{name} will use Apple’s Core ML, which decides whether each part of a model runs on "
            "the GPU, the Neural Engine or the CPU."
        )
        yield Reason("result", message.format(name=framework.label(build)))
        yield Reason("warning", _("The wizard’s Core ML set-up has not been tested on a Mac yet."))
