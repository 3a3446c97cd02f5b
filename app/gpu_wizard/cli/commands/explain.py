"""gpu-wizard explain"""

import sys

from gpu_wizard.base import _, text
from gpu_wizard.cli.invocation import Exit, Invocation
from gpu_wizard.explain import UNKNOWN, explain


def run(invocation: Invocation) -> Exit:
    file = invocation.flag("file")
    if file and str(file) != "-":
        log = text.read_user_file(file)
    else:
        if invocation.is_attended:
            invocation.tell(_("Paste the error, then press Ctrl+D (on Windows, Ctrl+Z and Enter)."))
        log = text.decode_user_input(sys.stdin.buffer.read(text.MAX_FILE_BYTES + 1), "stdin")
    workspace = invocation.workspace
    findings = explain(log, workspace.machine(), workspace.catalog, invocation.flag("shell"))
    said = "\n\n".join(map(str, findings)) or _(UNKNOWN)
    invocation.answer({"findings": list(map(vars, findings))}, said)
    return Exit.DONE
