"""The command line: a thin front on the same core as the window."""

import importlib
import io
import sys
from collections.abc import Sequence
from contextlib import suppress

from gpu_wizard.base import i18n
from gpu_wizard.base.errors import BadInput, Cancelled, Problem, WizardError
from gpu_wizard.base.i18n import _
from gpu_wizard.cli.arguments import language_in, parser
from gpu_wizard.cli.invocation import Exit, Invocation
from gpu_wizard.model import settings


def main(argv: Sequence[str]) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # an old console must not crash on Chinese
            stream.reconfigure(errors="replace")
    invocation = Invocation.bare(wants_json="--json" in argv)
    try:
        i18n.set_language(language_in(argv) or settings.language())
        invocation = Invocation(parser().parse_args(argv))
        # Each command's module is imported only when it is used, so that the quick ones stay so.
        module, _colon, function = invocation.arguments.handler.partition(":")
        status: Exit = getattr(importlib.import_module(f"gpu_wizard.cli.{module}"), function)(
            invocation
        )
        return status
    except BadInput as error:
        return invocation.fail(error.problem, Exit.BAD_INPUT)
    except WizardError as error:
        return invocation.fail(error.problem, Exit.FAILED)
    except (Cancelled, KeyboardInterrupt):
        problem = Problem("cancelled", _("Cancelled."), _("Run the same command to continue."))
        return invocation.fail(problem, Exit.CANCELLED)
    except BrokenPipeError:  # as in "gpu-wizard detect | head"
        with suppress(OSError):
            sys.stdout.close()
        return Exit.FAILED
    except OSError as error:
        from gpu_wizard.engine.run import problem_of

        return invocation.fail(problem_of(error), Exit.FAILED)
    except Exception as error:
        from gpu_wizard.base import crash

        return invocation.fail(crash.record(error), Exit.FAILED)
