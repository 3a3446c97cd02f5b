"""The command that writes a plan as a script."""

import sys
import tempfile
from pathlib import Path

from gpu_wizard.base import files
from gpu_wizard.base.errors import BadInput, Cancelled, WizardError
from gpu_wizard.base.i18n import _
from gpu_wizard.cli import progress
from gpu_wizard.cli.invocation import Exit, Invocation
from gpu_wizard.engine.run import Run
from gpu_wizard.script import USUAL_HOME, Export, job_to_export


def script(invocation: Invocation) -> Exit:
    options, output = invocation.options, invocation.flag("output")
    if output and output.is_dir():
        raise BadInput(_("{path} is a folder.").format(path=output))
    wish, machine = invocation.wish, options.machine()
    shell = "powershell" if machine.os == "windows" else "bash"
    if invocation.flag("shell") == "bash" and shell != "bash":
        raise BadInput(_("A script for Windows must be in PowerShell."))
    shell = invocation.flag("shell") or shell
    # Another computer's folder is taken as it was typed, and means nothing on this one.
    home = (options.home_folder or USUAL_HOME) if options.given_machine else str(options.home.root)

    with tempfile.TemporaryDirectory(prefix="gpu-wizard-", ignore_cleanup_errors=True) as scratch:
        export = Export(job_to_export(options, wish, machine, home, scratch))
        for run in export.preparation():
            _complete(run)
        text, steps = export.text(shell, home), export.steps()

    document = {"shell": shell, "steps": steps, "script": text, "path": None}
    if output:
        _save(output, text, shell)
        said = _("The script is in {path}.").format(path=output)
        invocation.answer(document | {"path": str(output.absolute())}, said)
    elif invocation.flag("json"):
        invocation.answer(document, "")
    else:  # as bytes, so that no console changes its letters or its line ends
        sys.stdout.buffer.write(text.encode(errors="surrogateescape"))
        sys.stdout.flush()
    return Exit.DONE


def _complete(run: Run) -> None:
    progress.execute(run, retryable=False, quiet=True)
    for notice in run.tally.notices:
        print(notice, file=sys.stderr)
    for record in run.records.values():
        if record.state == "failed" and record.problem:
            raise WizardError.of(record.problem)
    if not run.succeeded:
        raise Cancelled


def _save(path: Path, text: str, shell: str) -> None:
    # Without a byte order mark, Windows PowerShell reads the file in the local code page.
    content = text.encode("utf-8-sig" if shell == "powershell" else "utf-8", "surrogateescape")
    if path.is_symlink() or (path.exists() and not path.is_file()):  # such as /dev/stdout
        path.write_bytes(content)
    else:
        files.write_atomically(path, content)
