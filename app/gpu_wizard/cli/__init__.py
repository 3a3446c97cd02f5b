"""The command line: a thin front on the same core as the window."""

import gc
import importlib
import io
import sys
from argparse import Namespace
from collections.abc import Callable, Sequence

from gpu_wizard.base import BadInput, Cancelled, Problem, WizardError, _, i18n
from gpu_wizard.cli.arguments import language_in, parser
from gpu_wizard.cli.invocation import Exit, Invocation
from gpu_wizard.jobs.flags import Flags
from gpu_wizard.model import settings

OpenWindow = Callable[[Flags, bool], bool]  # given --resume; raises if there can be no window


def main(argv: Sequence[str], open_window: OpenWindow) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # an old console must not crash on Chinese
            stream.reconfigure(errors="replace")
    invocation = Invocation(Namespace(json="--json" in argv))  # for errors in the other flags
    try:
        i18n.set_language(language_in(argv) or settings.language())
        invocation = Invocation(parser().parse_args(argv))
        if not (command := invocation.flag("command")):
            return _wizard(invocation, open_window)
        gc.set_threshold(20_000)  # the imports that follow make many objects and no garbage
        status: Exit = importlib.import_module(f"gpu_wizard.cli.commands.{command}").run(invocation)
        return status
    except BadInput as error:
        return invocation.fail(error.problem, Exit.BAD_INPUT)
    except WizardError as error:
        return invocation.fail(error.problem, Exit.FAILED)
    except (Cancelled, KeyboardInterrupt):
        problem = Problem("cancelled", _("Cancelled."), _("Run the same command to continue."))
        return invocation.fail(problem, Exit.CANCELLED)
    except OSError as error:
        from gpu_wizard.engine.run import problem_of

        return invocation.fail(problem_of(error), Exit.FAILED)
    except Exception as error:
        from gpu_wizard.base import crash

        return invocation.fail(crash.record(error), Exit.FAILED)


def _wizard(invocation: Invocation, open_window: OpenWindow) -> Exit:
    """The window if there can be one, or else the same stages in the terminal."""
    try:
        went_well = open_window(invocation.flags, invocation.flag("resume"))
        return Exit.DONE if went_well else Exit.FAILED
    except WizardError as error:
        if error.problem.cause != "no-window" or not invocation.is_attended:
            raise
        invocation.tell(error.problem.message)
    from gpu_wizard.cli import terminal

    invocation.tell(_("The wizard will run in this terminal instead. Press Ctrl+C to stop it."))
    return terminal.wizard(invocation)
