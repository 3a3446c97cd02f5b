import shutil
import subprocess

import pytest

from gpu_wizard.model.home import Home
from tests.standins import campus
from tests.standins.server import Server
from tests.term import Term


@pytest.fixture(scope="session")
def index():
    server = Server(campus.files())
    yield server
    server.close()


@pytest.fixture(scope="session")
def _pythons(index, tmp_path_factory):
    """A home with Python 3.11 and 3.12 in its cache, and an environment of the second."""
    folder = tmp_path_factory.mktemp("pythons")
    term = Term(Home(folder / "home"), index, folder)
    term.install("taichi", "--python", "3.11", "--name", "other")
    term.must("uninstall", "other")
    term.install("taichi")
    return term.home


@pytest.fixture
def new_term(home, index, _pythons, tmp_path):
    """With nothing installed yet."""
    with home.locked():
        subprocess.run(
            ["cp", "-al", _pythons.files, _pythons.unpacked("conda"), home.cache], check=True
        )
        shutil.copytree(_pythons.lists, home.lists, symlinks=True)
    return Term(home, index, tmp_path)


@pytest.fixture
def term(new_term, _pythons):
    """With Taichi 1.7.4 on Python 3.12."""
    shutil.copytree(_pythons.state / "locks", new_term.home.state / "locks")
    new_term.install("taichi")
    return new_term
