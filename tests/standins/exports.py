"""Scripts written offline, and a user for whom sudo only keeps a list."""

import hashlib
import os
import subprocess
import sys
from dataclasses import replace

from gpu_wizard.base import files
from gpu_wizard.choose import Wish
from gpu_wizard.environments.installers import DownloadInstaller
from gpu_wizard.jobs.job import Job, Journal
from gpu_wizard.model.home import Home
from gpu_wizard.model.lock import Artifact, Lock
from gpu_wizard.script import Export, stand_in_home
from gpu_wizard.script.shells import SHELLS, Call

AS_ROOT = 'until [ "$1" = DEBIAN_FRONTEND=noninteractive ]; do shift; done; shift; '
TOOLS = {
    "id": "echo 1000",
    "sudo": AS_ROOT + 'echo "$*" >> "$ROOT/calls"; [ "$1" != cp ] || cat "$2" >> "$ROOT/calls"',
    "nvidia-smi": 'cat "$ROOT/driver"',
}


def job_for(scratch, machine, *words, **options):
    wish = replace(Wish.parse(words), **options)
    return Job(Home(stand_in_home(scratch)), Journal(wish=wish, machine=machine, detected=False))


def artifact(name, kind="archive", url="https://files.invalid/file", content=b""):
    sha256 = hashlib.sha256(content).hexdigest()
    return Artifact(kind=kind, package=name, version="1", file_name=name, url=url, sha256=sha256)


def prepared(job, installers=True):
    """Leaves in the stand-in homes what an export's preparation would have found."""
    export = Export(job)
    for run in export.preparation():
        files.save(run.home.state / "micromamba.json", artifact("micromamba", "conda"))
        for step in run.steps.values():
            if environment := getattr(step, "environment", None):
                found = tuple(artifact(kind, kind) for kind in ("conda", "wheel", "archive"))
                files.save(environment.lock_file, Lock(environment.recipe, found))
                environment.note()
    for step in job.run.steps.values():
        if installers and isinstance(step, DownloadInstaller):
            files.save(step.installer.record, artifact(step.installer.name))
    return export


class Target:
    """Runs some steps of a job's script. Each environment's Python is this one."""

    def __init__(self, root, job, home="home"):
        self.root, self.home, self._job = root, root / home, job
        self._shell = os.environ.get("SCRIPT_SHELL", "bash")  # or powershell, with pwsh at hand
        for name, text in TOOLS.items():
            self.tool(name, text)
        (root / "calls").touch()

    def tool(self, name, text):
        path = self.root / "tools" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"#!/bin/sh\n{text}\n")
        path.chmod(0o755)

    @property
    def calls(self):
        return (self.root / "calls").read_text()

    def run(self, *step_ids):
        export, shell = prepared(self._job, installers=False), SHELLS[self._shell]
        opening, *blocks = export._blocks()
        whole = export.text(self._shell, str(self.home))
        functions = whole.partition(f"\n{shell.line(opening[0])}\n")[0] + "\n"
        here = "linux-64" if os.uname().machine == "x86_64" else "linux-aarch64"
        lines = [Call("begin", here), *(x for x in opening if x.function == "save")]
        for name, environment in self._job.environments.items():
            prefix = environment.prefix.relative_to(self._job.home.root)
            receipt = files.document_text(environment.receipt())
            lines += [
                Call("run", "mkdir", "-p", f"{self.home}/envs/{name}/bin"),
                Call("run", "ln", "-sf", sys.executable, f"{self.home}/{prefix}/bin/python"),
                Call("save", f"{self.home}/{prefix}/.gpu-wizard.json", text=receipt),
            ]
        by_id = dict(zip(self._job.run.steps, blocks, strict=False))
        lines += [line for each in step_ids for line in by_id[each]]
        script = self.root / f"script{shell.suffix}"
        script.write_text(functions + "\n".join(map(shell.line, lines)) + "\n", "utf-8")
        variables = {"PATH": f"{self.root}/tools:{os.environ['PATH']}", "ROOT": str(self.root)}
        program = ["bash"] if self._shell == "bash" else ["pwsh", "-NoProfile", "-File"]
        return subprocess.run(
            [*program, script], env=os.environ | variables, capture_output=True, encoding="utf-8"
        )
