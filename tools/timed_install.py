"""Installs a framework, and prints when each step ended, in seconds from the last byte.

python -m tools.timed_install HOME NAME [--machine FILE] [--no-proofs] [--as-window]

GPU_WIZARD_SOURCES names the registries. With --as-window the card's tests last as long as they
do for the Verify page's plot.
"""

import argparse
import json
import threading
import time
from dataclasses import replace
from pathlib import Path

from gpu_wizard.choose.names import parse_spec
from gpu_wizard.engine.events import Downloading, Event, StepChanged
from gpu_wizard.engine.step import Stage
from gpu_wizard.jobs.flags import Flags
from gpu_wizard.jobs.job import Job
from gpu_wizard.jobs.workspace import Workspace


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("home")
    parser.add_argument("name")
    parser.add_argument("--machine", type=Path)
    parser.add_argument("--no-proofs", action="store_true")
    parser.add_argument("--as-window", action="store_true")
    options = parser.parse_args()
    flags = Flags(home_folder=options.home, machine_file=options.machine)
    workspace = Workspace.open(flags).with_network(flags)
    spec = replace(parse_spec([options.name], workspace.catalog), registries_only=True)
    run = Job.start(workspace, spec, workspace.machine()).run
    moments = {"start": time.monotonic()}

    def note(event: Event) -> None:
        if isinstance(event, Downloading) and all(file.done for file in event.files):
            moments.setdefault("last byte", time.monotonic())
        elif isinstance(event, StepChanged) and event.record.state == "done":
            moments[event.step_id] = time.monotonic()

    until = Stage.INSTALL if options.no_proofs else Stage.VERIFY
    run.execute(note, threading.Event(), until=until, windowed=options.as_window)
    due = (step for step in run.steps.values() if step.stage <= until)
    assert all(run.records[step.id].state == "done" for step in due), run.as_json()
    zero = moments.get("last byte", moments["start"])
    ends = {name: round(moment - zero, 2) for name, moment in moments.items()}
    print(json.dumps({"ends": ends, "bytes": run.tally.downloaded_bytes}))


if __name__ == "__main__":
    main()
