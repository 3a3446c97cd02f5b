"""Scripts written offline, and a user for whom sudo only keeps a list."""

import hashlib
import os
import subprocess
import sys
from dataclasses import replace

from gpu_wizard.base import files
from gpu_wizard.base.actions import Call, Exists, Unless, Write
from gpu_wizard.environments.installers import DownloadInstaller
from gpu_wizard.model.home import Home
from gpu_wizard.model.lock import Artifact, Lock
from gpu_wizard.script import Export
from gpu_wizard.script.shells import SHELLS
from tests.common import spec_of, start_job

AS_ROOT = 'until [ "$1" = DEBIAN_FRONTEND=noninteractive ]; do shift; done; shift; '
TOOLS = {
    "id": "echo 1000",
    "sudo": AS_ROOT + 'echo "$*" >> "$ROOT/calls"; [ "$1" != cp ] || cat "$2" >> "$ROOT/calls"',
    "nvidia-smi": 'cat "$ROOT/driver"',
}


def job_for(scratch, machine, *words, **options):
    spec = replace(spec_of(words), **options)
    return start_job(Home(scratch / "the home"), machine, spec)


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
        export = prepared(self._job, installers=False)
        shell = SHELLS[self._shell](self._job.home.root)
        whole = export.text(self._shell, str(self.home))
        functions = whole.partition("# ---- The plan. ----")[0]
        blocks = dict(zip(self._job.run.steps, export._blocks(shell), strict=False))
        here = "linux-64" if os.uname().machine == "x86_64" else "linux-aarch64"
        opening = [
            action for action in export._opening(shell.edit_modules) if isinstance(action, Write)
        ]
        for made in self._job.environments.values():
            opening += [
                Unless(
                    [Exists(made.receipt_file)],
                    [Write(made.receipt_file, made.receipt_file.read_text())],
                ),
                Call("run", ["mkdir", "-p", made.python.parent]),
                Call("run", ["ln", "-sf", sys.executable, made.python]),
                Call("mark", [made.prefix / ".gpu-wizard.json.conda"]),
                Call("create", [made.prefix, "nothing"]),
            ]
        lines = [shell.spell([Call("begin", [here]), *opening]), *map(blocks.get, step_ids)]
        script = self.root / f"script{shell.suffix}"
        script.write_text(functions + "\n".join(lines) + "\n", "utf-8")
        variables = {"PATH": f"{self.root}/tools:{os.environ['PATH']}", "ROOT": str(self.root)}
        program = ["bash"] if self._shell == "bash" else ["pwsh", "-NoProfile", "-File"]
        return subprocess.run(
            [*program, script], env=os.environ | variables, capture_output=True, encoding="utf-8"
        )
