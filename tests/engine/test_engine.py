import errno
import sys
import threading
from dataclasses import dataclass, field

import pytest

from gpu_wizard.base.errors import BadInput, Cancelled, WizardError
from gpu_wizard.engine.events import Output
from gpu_wizard.engine.run import Run
from gpu_wizard.engine.step import Step
from gpu_wizard.model.journal import Record
from gpu_wizard.model.network import Network


@dataclass
class World:
    made: set = field(default_factory=set)
    ran: list = field(default_factory=list)
    trouble: dict = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Make(Step):
    world: World

    def is_done(self):
        return self.id in self.world.made

    def run(self, context):
        self.world.ran.append(self.id)
        if error := self.world.trouble.pop(self.id, None):
            raise error
        self.world.made.add(self.id)


@pytest.fixture
def world():
    return World()


@pytest.fixture
def make_run(home, world):
    needs = {"a": (), "b": ("a",), "c": ("b",), "x": (), "y": ("x",)}
    steps = [Make(kind=name, title=name, needs=needs[name], world=world) for name in needs]
    return lambda *rest: Run(steps, home, Network(), *rest)


def execute(run, only=None):
    run.execute(lambda _event: None, threading.Event(), only)
    return "".join(record.state[0] for record in run.records.values())


def test_a_failure_blocks_only_the_steps_that_need_it(make_run, world):
    world.trouble["b"] = WizardError("test", "no")
    assert execute(make_run()) == "dfbdd"


def test_retry_runs_one_step_and_those_waiting_on_it(make_run, world):
    world.trouble = {"b": WizardError("test", "no"), "x": WizardError("test", "no")}
    run = make_run()
    execute(run)
    world.ran.clear()
    assert execute(run, run.reopen("b")) == "dddfb"
    assert world.ran == ["b", "c"]


def test_retry_forces_a_finished_step_and_remakes_what_it_needs(make_run, world):
    run = make_run()
    execute(run)
    world.ran.clear()
    world.made.remove("a")
    execute(run, run.reopen("b"))
    assert world.ran == ["a", "b"]


def test_the_machine_outranks_the_journal(make_run, world):
    world.made = {"a"}
    run = make_run({"a": Record("running"), "b": Record("done"), "x": Record("failed")})
    assert [record.state for record in run.records.values()] == [
        "done",
        "pending",
        "pending",
        "failed",
        "pending",
    ]


def test_skipping_a_step_skips_what_needs_it(make_run):
    run = make_run()
    run.skip("b")
    assert (execute(run), run.succeeded) == ("dssdd", False)


def test_a_cancelled_step_is_saved_as_pending(make_run, world):
    world.trouble["b"], saved = Cancelled(), []
    with pytest.raises(Cancelled):
        execute(make_run({}, lambda records: saved.append(records["b"].state)))
    assert saved[-2:] == ["running", "pending"]


@pytest.mark.parametrize(
    ("error", "cause"),
    [
        (OSError(errno.ENOSPC, "full"), "no-disk-space"),
        (PermissionError(errno.EACCES, "denied", "/x"), "file-access"),
        (ZeroDivisionError(), "unexpected"),
    ],
)
def test_any_exception_becomes_a_named_problem(make_run, world, error, cause):
    world.trouble["a"] = error
    run = make_run()
    assert execute(run) == "fbbdd"
    assert run.records["a"].problem.cause == cause


def test_an_unknown_step_lists_the_known_ones(make_run):
    with pytest.raises(BadInput, match="a, b, c"):
        make_run().reopen("z")


def test_two_runs_cannot_share_a_home(make_run, home):
    with home.locked(), pytest.raises(WizardError, match="Another copy of GPU Wizard"):
        execute(make_run())


PARENT = """
import subprocess, sys
child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"])
print(child.pid, flush=True)
child.wait()
"""


def test_cancel_ends_a_running_program_and_its_children(home):
    import psutil

    class Sleep(Step):
        def run(self, context):
            context.run([sys.executable, "-c", PARENT], "failed", announce=False)

    cancel, children = threading.Event(), []

    def on_event(event):
        if isinstance(event, Output):
            children.append(psutil.Process(int(event.line)))
            cancel.set()

    with pytest.raises(Cancelled):
        Run([Sleep(kind="s", title="s")], home, Network()).execute(on_event, cancel)
    _gone, alive = psutil.wait_procs(children, timeout=2)
    assert [each for each in alive if each.status() != psutil.STATUS_ZOMBIE] == []
