import compileall
import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass

import msgspec
import pytest
from filelock import FileLock
from hypothesis import settings

from gpu_wizard.base import i18n, power
from gpu_wizard.model.home import Home
from tests import machines, systems
from tests.common import CATALOG, CHECKOUT
from tests.release import FROZEN_CATALOG
from tests.standins import drivers
from tests.standins.server import Server

collect_ignore = [] if sys.platform == "win32" else ["windows"]
os.environ["UV_PYTHON_DOWNLOADS"] = "never"
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # a student's Python leaves bytecode behind
if sys.platform == "linux" and not os.environ.get("DISPLAY"):
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_configure(config):
    """Once, instead of in every worker."""
    if not hasattr(config, "workerinput"):
        compileall.compile_dir(CHECKOUT / "app", quiet=2)


class _LinuxModule(pytest.Module):
    def collect(self):
        pytest.skip(_why_skipped(self.path), allow_module_level=True)


def _why_skipped(path, test="", fixtures=()):
    file = path.relative_to(CHECKOUT / "tests").as_posix()
    reason = sys.platform != "linux" and systems.why_linux(file, test, fixtures)
    return reason and f"Linux only: {reason}"


def pytest_pycollect_makemodule(module_path, parent):
    if _why_skipped(module_path):
        return _LinuxModule.from_parent(parent, path=module_path)
    return None


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if reason := _why_skipped(item.path, item.originalname, item.fixturenames):
            item.add_marker(pytest.mark.skip(reason))
        if item.path.parent.name == "windows":  # Wine is slow at copying thousands of files
            item.add_marker(pytest.mark.timeout(3000))
        if "qapp" in item.fixturenames:  # windows on one display would take each other's focus
            item.add_marker(pytest.mark.xdist_group("window"))


@pytest.fixture(scope="session", autouse=True)
def _no_real_restart():
    """The tests may run as root, and some of them press every button."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(power, "restart", lambda: pytest.fail("this would restart the computer"))
        yield


@pytest.fixture(scope="session")
def namespaces():
    """A chroot, and some distributions, refuse them to ordinary users. CI must have them."""
    trial = subprocess.run("unshare --map-root-user --mount --net true", shell=True)
    if trial.returncode and not os.environ.get("CI"):
        pytest.skip("needs user namespaces")


@pytest.fixture(autouse=True)
def user_folder(tmp_path, monkeypatch):
    """Every test is a new user who speaks English."""
    folder = tmp_path / "user"
    folder.mkdir()
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(folder))
    if sys.platform == "win32":  # whose folders platformdirs would ask the system for
        for name, inside in (("LOCAL_APPDATA", "Local"), ("APPDATA", "Roaming")):
            monkeypatch.setenv(f"WIN_PD_OVERRIDE_{name}", str(folder / "AppData" / inside))
    monkeypatch.setenv("LANGUAGE", "en")
    for name in list(os.environ):
        if name.startswith(("XDG_", "GPU_WIZARD_HOME", "CUDA_", "PIP_", "JUPYTER_")):
            monkeypatch.delenv(name)
    yield folder
    i18n.set_language("en")


@pytest.fixture(scope="session")
def catalog():
    return CATALOG


@pytest.fixture
def home(tmp_path):
    made = Home(tmp_path / "我的 GPU")
    yield made
    shutil.rmtree(made.root, ignore_errors=True)  # gigabytes, over a whole run


@dataclass
class Answer:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def states(self):
        return {step["id"]: step["state"] for step in self.json["steps"]}


def run_command(*arguments, stdin=b"", prefix=(), **variables):
    if "--catalog" not in arguments:
        arguments = (*arguments, "--catalog", FROZEN_CATALOG)
    done = subprocess.run(
        [*prefix, sys.executable, "-m", "gpu_wizard", *map(str, arguments)],
        input=stdin,
        capture_output=True,
        env=os.environ | variables,
    )
    return Answer(done.returncode, done.stdout.decode(), done.stderr.decode())


@pytest.fixture
def cli(home):
    """The real command line, as a whole process, on this test's home."""
    return lambda *arguments, **options: run_command(*arguments, "--home", home.root, **options)


@pytest.fixture
def machine_file(tmp_path):
    def write(machine, name="machine.json"):
        (tmp_path / name).write_bytes(msgspec.json.encode(machine))
        return tmp_path / name

    return write


@pytest.fixture
def no_gpu(machine_file):
    return ("--machine", machine_file(machines.linux(), "no-gpu.json"))


@pytest.fixture(scope="session")
def made_once(tmp_path_factory, worker_id):
    """A folder that the first worker to ask fills, and the others only read."""
    own = tmp_path_factory.getbasetemp()
    shared = own if worker_id == "master" else own.parent

    def folder_of(fill):
        folder = shared / fill.__name__
        with FileLock(folder.with_suffix(".lock")):
            if not folder.with_suffix(".done").exists():
                folder.mkdir(exist_ok=True)
                fill(folder)
                folder.with_suffix(".done").touch()
        return folder

    return folder_of


@pytest.fixture(scope="session")
def _stocked_home(made_once):
    def stock(folder):
        (folder / "machine.json").write_bytes(msgspec.json.encode(machines.linux()))
        options = ("--home", folder / "home", "--machine", folder / "machine.json")
        answer = run_command("install", "taichi", "--yes", *options)
        assert answer.status == 0, answer.err

    return Home(made_once(stock) / "home")


@pytest.fixture
def stocked(home, _stocked_home):
    """Puts Taichi's downloads in the home's cache, to spare the registries."""
    with home.locked():
        subprocess.run(["cp", "-a", _stocked_home.files, home.files], check=True)


@pytest.fixture
def taichi_python(_stocked_home):
    """A real environment, for tests that only look at it."""
    return _stocked_home.envs / "taichi/bin/python"


@pytest.fixture(scope="session")
def _driver_libraries(tmp_path_factory):
    return drivers.compile_into(tmp_path_factory.mktemp("driver"))


@pytest.fixture
def driver(_driver_libraries, monkeypatch):
    """Children of this test load the stand-in driver. Call it to set STANDIN_ variables."""
    monkeypatch.setenv("LD_LIBRARY_PATH", str(_driver_libraries))

    def behave(**values):
        for name, value in values.items():
            monkeypatch.setenv(f"STANDIN_{name.upper()}", str(value))

    return behave


@pytest.fixture
def serve():
    servers = []

    def start(*arguments, **options):
        servers.append(Server(*arguments, **options))
        return servers[-1]

    yield start
    for server in servers:
        server.close()


@pytest.fixture
def student(qtbot, qapp, home):
    """Opens the window on this test's home, and waits for detection."""
    from tests.window import Student

    opened = []

    def open_window(machine=None, **options):
        opened.append(Student(qtbot, qapp, **{"home": home, "given_machine": machine} | options))
        return opened[-1]

    yield open_window
    for each in opened:
        each.close()
