"""gpu-wizard script"""

import sys
from dataclasses import replace
from pathlib import Path

from gpu_wizard.base import BadInput, Cancelled, WizardError, _
from gpu_wizard.base.edits import write_atomically
from gpu_wizard.cli import progress
from gpu_wizard.cli.commands.refresh import with_named_releases
from gpu_wizard.cli.invocation import Exit, Invocation
from gpu_wizard.engine.run import Run
from gpu_wizard.model.home import Home
from gpu_wizard.script import USUAL_HOME, Export, job_to_export


def run(invocation: Invocation) -> Exit:
    workspace, output = invocation.with_network(), invocation.flag("output")
    if output and output.is_dir():
        raise BadInput(_("{path} is a folder, not a file.").format(path=output))
    spec, machine = invocation.spec(workspace), workspace.machine()
    workspace = with_named_releases(invocation, workspace, spec)
    shell = invocation.flag("shell") or ("powershell" if machine.os == "windows" else "bash")
    if shell == "bash" and machine.os == "windows":
        raise BadInput(_("A script for Windows must be a PowerShell script."))
    # Another computer's folder is taken as it was typed, and means nothing on this one.
    home = str(workspace.home.root)
    if workspace.given_machine:
        home = invocation.flags.home_folder or USUAL_HOME
    with Home.scratch() as scratch:
        export = Export(job_to_export(replace(workspace, home=scratch), spec, machine, home))
        for preparation in export.preparation():
            _complete(invocation, preparation)
        text, steps = export.text(shell, home), export.steps()

    document = {"shell": shell, "steps": steps, "script": text, "path": None}
    if output:
        _save(output, text, shell)
        said = _("The script was saved to {path}.").format(path=output)
        invocation.answer(document | {"path": str(output.absolute())}, said)
    elif invocation.flag("json"):
        invocation.answer(document, "")
    else:  # as bytes, so that no console changes its letters or its line ends
        sys.stdout.buffer.write(text.encode(errors="surrogateescape"))
        sys.stdout.flush()
    return Exit.DONE


def _complete(invocation: Invocation, run: Run) -> None:
    progress.execute(run, retryable=False, quiet=True)
    for notice in run.tally.notices:
        invocation.tell(notice)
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
        write_atomically(path, content)
