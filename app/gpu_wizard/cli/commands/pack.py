"""gpu-wizard pack"""

from dataclasses import replace

from gpu_wizard.base import BadInput, _
from gpu_wizard.cli import progress
from gpu_wizard.cli.commands.refresh import with_named_releases
from gpu_wizard.cli.invocation import Exit, Invocation
from gpu_wizard.engine.run import Run
from gpu_wizard.jobs.pack import Pack
from gpu_wizard.jobs.packing import outdated, packing
from gpu_wizard.model.home import Home
from gpu_wizard.model.machine import load_machine


def run(invocation: Invocation) -> Exit:
    # A profile may name the very pack that is about to be made.
    workspace = replace(invocation.with_network(), pack=None)
    spec = invocation.spec(workspace)
    workspace = with_named_releases(invocation, workspace, spec)
    target = Pack(invocation.flag("output").absolute(), workspace.catalog)
    if target.folder.is_file():
        raise BadInput(_("{path} is not a folder.").format(path=target.folder))
    machines = list(map(load_machine, invocation.flag("machine") or ())) or [workspace.machine()]
    steps, left_out = packing(target, spec, machines)
    with Home.scratch() as home:
        work = Run(steps, home, workspace.network)
        progress.execute(work, retryable=False)
    if work.succeeded:
        left_out += outdated(target)
    left_out, downloaded = list(dict.fromkeys(left_out)), work.tally.downloaded_bytes
    document = {"steps": work.as_json(), "left_out": left_out, "downloaded_bytes": downloaded}
    end = _("The pack is in {path}.") if work.succeeded else _("Run the same command to continue.")
    invocation.answer(document, "\n".join([*left_out, end.format(path=target.folder)]))
    return Exit.DONE if work.succeeded else Exit.FAILED
