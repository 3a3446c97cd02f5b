"""Run by campus.sh, as the student: a privileged step in the real window, with Retry.

Each argument is "POLKIT'S ANSWER:SUDO PASSWORD" for one try. Prints how each try ended.
"""

import json
import os
import sys
from pathlib import Path

from gpu_wizard.engine.run import Run
from gpu_wizard.hardware.nvidia.system_cuda import register_libraries
from gpu_wizard.model.home import Home
from gpu_wizard.ui import application
from gpu_wizard.ui.routes import PageId
from gpu_wizard.ui.session import Errand
from tests import machines
from tests.window import Bot, Student

CAMPUS = Path("/run/campus")


def main(tries):
    askpass = CAMPUS / "askpass"
    askpass.write_text(f"#!/bin/sh\ngrep . {CAMPUS}/password\n")
    askpass.chmod(0o755)
    os.environ["SUDO_ASKPASS"] = str(askpass)
    home = Home(Path.home() / "我的 GPU")
    person = Student(Bot(), application.create(), home=home, given_machine=machines.linux())
    run = Run([register_libraries("12.9")], home, person.session.workspace.network)
    for number, attempt in enumerate(tries):
        for name, text in zip(("polkit", "password"), attempt.split(":"), strict=True):
            (CAMPUS / name).write_text(text)
        if number:
            person.click(person.page.rows["ldconfig"].retry)
        else:
            person.session.begin(Errand(first=PageId.INSTALL, run=run))
        person.settle_on(person.wizard.install)
        record, written = run.records["ldconfig"], Path("/etc/ld.so.conf.d/gpu-wizard-cuda.conf")
        print(
            json.dumps(
                {
                    "ended": record.problem.cause if record.problem else record.state,
                    "owner": written.owner() if written.exists() else None,
                    "log": home.log("ldconfig").read_text(),
                }
            )
        )
    person.close()


main(sys.argv[1:])
