"""gpu-wizard export"""

import sys

from gpu_wizard.base import _
from gpu_wizard.cli.invocation import Exit, Invocation
from gpu_wizard.jobs import export
from gpu_wizard.model.environment import required


def run(invocation: Invocation) -> Exit:
    invocation.tidy(repair_moves=False)
    made = required(invocation.workspace.home, invocation.flag("environment"))
    text, left_out = export.profile(made, invocation.workspace)
    for name in left_out:
        invocation.tell(
            f"{_('This package is not from PyPI, so you will need to install it yourself:')} {name}"
        )
    document = {"profile": text, "left_out": left_out}
    if output := invocation.flag("output"):
        output.write_bytes(text.encode())
        invocation.answer(document, _("Saved to {path}.").format(path=output))
    elif invocation.flag("json"):
        invocation.answer(document, "")
    else:  # as bytes, so that no console changes the letters of its name
        sys.stdout.buffer.write(text.encode())
        sys.stdout.flush()
    return Exit.DONE
