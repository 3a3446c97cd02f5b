"""A project's folder is really set up, from the stand-in PyPI and a git server on loopback."""

import shutil
import subprocess
import threading
from contextlib import closing
from pathlib import Path

import pytest

from gpu_wizard.base import WizardError, files, process
from gpu_wizard.base.edits import write_atomically
from gpu_wizard.environments import launching, source_trees
from gpu_wizard.model.environment import required
from gpu_wizard.model.home import Home
from gpu_wizard.model.network import Network
from tests.release import FROZEN_CATALOG
from tests.standins import forge, indexes
from tests.standins.forge import package, under
from tests.standins.server import Server
from tests.term import append

NAME = "paper"
TRAP = "import os; open(os.path.expanduser('~/ran'), 'a').write(__file__)\n"
MODULE_IN_C = """
#include <Python.h>
static struct PyModuleDef about = {PyModuleDef_HEAD_INIT, "NAME", 0, -1, 0};
PyMODINIT_FUNC PyInit_NAME(void) {
    PyObject *module = PyModule_Create(&about);
    PyModule_AddIntConstant(module, "N", NUMBER);
    return module;
}
"""


class Paper:
    """A project's folder, and the student who sets it up."""

    def __init__(self, term, folder):
        self.term, self.folder = term, folder

    def write(self, entries):
        for path, text in entries.items():
            write_atomically(self.folder / path, text)

    def require(self, *lines):
        self.write({"requirements.txt": "\n".join(["taichi==1.7.4", *lines])})

    def run(self, *arguments, python="3.12", **options):
        usual = ("--name", NAME, "--python", python, "--json")
        return self.term.run("project", self.folder, *usual, *arguments, **options)

    def set_up(self, *arguments, **options):
        answer = self.run("--yes", *arguments, **options)
        assert answer.status == 0, answer.err
        return answer.json

    def value(self, expression):
        module = expression.rpartition(".")[0]
        return self.term.code(
            f"import sys; sys.dont_write_bytecode = True\nimport {module}\nprint({expression})",
            NAME,
        )

    def versions(self):
        return self.term.versions(NAME)

    def state(self):
        return self.term.listed(NAME)["state"]

    def paths(self):
        return set(files.walk(self.folder))


@pytest.fixture(scope="session")
def forge_index(made_once):
    with closing(Server(forge.files(made_once(forge.fetch_tools)))) as server:
        yield server


@pytest.fixture
def paper(new_term, forge_index, tmp_path):
    new_term.index = forge_index
    return Paper(new_term, tmp_path / 'O\'Brien 的 "论文" 100%')


@pytest.fixture
def git():
    with closing(forge.GitServer()) as server:
        yield server


def in_c(name, number):
    return MODULE_IN_C.replace("NAME", name).replace("NUMBER", str(number))


def extension(name, module, path, **more):
    listed = "".join(f", {key}={value!r}" for key, value in more.items())
    modules = f"ext_modules=[Extension({module!r}, [{path!r}])]"
    return f"from setuptools import Extension, setup\nsetup(name={name!r}, {modules}{listed})\n"


def built(answer):
    return {
        step["id"].rpartition("/")[2]
        for step in answer["steps"]
        if step["kind"] == "build" and step["seconds"]
    }


def failures(answer):
    return {step["id"]: step["problem"] for step in answer.json["steps"] if step["problem"]}


def clone(url, revision, folder):
    cancel = threading.Event()
    return source_trees.clone(
        url, revision, folder, Network(), cancel, submodules=True, timeout_s=60
    )


def test_each_kind_of_part_is_installed_once_and_only_with_consent(
    paper, git, serve, user_folder, tmp_path, monkeypatch
):
    git.commit("tagged", under("python", package("tagged", "N = 1")), tag="v1.0")
    git.commit("tagged", {})
    ((far, content),) = indexes.wheel("far", "1.0+cpu", requires=["helper"]).items()
    ((near, own_content),) = indexes.wheel("near", "1.0").items()
    paper.require(
        "ancient",
        "curious",
        f"git+{git.url}/tagged.git@v1.0#subdirectory=python",
        f"{serve({f'/{far}': content}).url}/{far.replace('+', '%2B')}",
        f"./{near}",
        "-e .",
    )
    noted = "import os; open(os.path.expanduser('~/built'), 'w')"
    paper.write(package("mine", TRAP, first=noted))
    paper.write({"train.py": f"{TRAP}import taichi, ancient, curious, tagged, far, near, mine"})
    (paper.folder / near).write_bytes(own_content)
    before = paper.paths()

    assert paper.run().status == 2
    assert list(user_folder.iterdir()) == [] and not paper.term.prefix(NAME).exists()

    answer = paper.set_up(PATH=str(tmp_path / "no programs"))
    assert built(answer) == {"ancient", "tagged", "far", "near", "mine"}
    loaded = dict.fromkeys(("taichi", "ancient", "curious", "tagged", "far", "near"))
    assert answer["verification"]["imports"] == loaded
    assert [path.name for path in user_folder.iterdir()] == ["built"]
    assert paper.paths() == before
    assert Path(paper.value("mine.__file__")) == paper.folder / "mine.py"
    assert (paper.value("tagged.N"), paper.state()) == ("1", "ok")

    append(paper.folder / "mine.py", "EDITED = 1")
    again = paper.set_up()
    assert (again["changed"], again["downloaded_bytes"]) == (False, 0)

    started = []
    monkeypatch.setattr(shutil, "which", lambda name: name)
    monkeypatch.setattr(process, "start_detached", lambda argv, *_rest: started.append(argv))
    launching.terminal(required(paper.term.home, NAME))
    shell = started[0][started[0].index("/bin/bash") :]
    said = subprocess.run([*shell, "-c", "pwd; echo $CONDA_PREFIX"], capture_output=True, text=True)
    assert said.stdout.splitlines() == [str(paper.folder), str(paper.term.prefix(NAME))]


def test_a_repository_is_fetched_at_any_revision(git, tmp_path):
    inner = git.commit("inner", {"n": "inner"})
    git.commit("inner", {"n": "later"})
    listing = '[submodule "in"]\npath = third/in\nurl = ../inner.git\n'
    listing += '[submodule "gone"]\npath = n/gone\nurl = ../gone.git\n'
    first = git.commit("outer", {"n": "1", ".gitmodules": listing}, submodules={"third/in": inner})
    tagged = git.commit("outer", {"n": "2"}, tag="v2")
    last = git.commit("outer", {"n": "3"})
    wanted = {first: first, first[:7]: first, "v2": tagged, "main": last, "": last}
    for number, (revision, commit) in enumerate(wanted.items()):
        assert clone(f"{git.url}/outer.git", revision, tmp_path / str(number)) == commit
    assert [(tmp_path / path).read_text() for path in ("0/third/in/n", "2/n")] == ["inner", "2"]
    with pytest.raises(WizardError) as raised:
        clone(f"{git.url}/outer.git", "v9", tmp_path / "none")
    assert "v9" in raised.value.problem.details


def test_nothing_is_written_or_built_outside_a_source_folder(git, tmp_path):
    outside = tmp_path / "outside"
    outside.mkdir()
    archives = [
        indexes.tarred({"../outside/a": ""}),
        indexes.tarred({"link/a": ""}, links={"link": "../outside"}),
        indexes.tarred({"a": "a" * 10**5})[:-30],
        b"<html>",
    ]
    for content in archives:
        (tmp_path / "archive").write_bytes(content)
        with pytest.raises(WizardError, match="could not be unpacked"):
            source_trees.unpack(tmp_path / "archive", tmp_path / "source")
    (tmp_path / "archive").write_bytes(indexes.zipped({"../outside/a": "", f"{outside}/b": ""}))
    source_trees.unpack(tmp_path / "archive", tmp_path / "source")

    git.commit("dots", {"../outside/a": ""})
    local = {".gitmodules": f'[submodule "in"]\npath = in\nurl = {outside.as_uri()}\n'}
    git.commit("local", local, submodules={"in": "1" * 40})
    for name in ("dots", "local"):
        with pytest.raises(WizardError):
            clone(f"{git.url}/{name}.git", "", tmp_path / name)
    git.commit("linked", {}, links={"python": str(outside)})
    clone(f"{git.url}/linked.git", "", tmp_path / "linked")
    with pytest.raises(WizardError):
        source_trees.within(tmp_path / "linked", "python")
    assert list(outside.iterdir()) == []


@pytest.mark.long
def test_a_failed_build_leaves_the_rest_and_can_be_retried_or_skipped(paper):
    term = paper.term
    paper.require("brittle", "oldstyle")
    paper.write({"train.py": "import taichi, brittle, oldstyle"})
    failed = paper.run("--yes")
    (problem,) = failures(failed).values()
    assert (failed.status, "a header is missing" in problem["details"]) == (1, True)
    assert "--skip brittle" in failed.err
    assert ("oldstyle" in paper.versions(), paper.state()) == (True, "broken")
    assert paper.run("--yes", "--with", "tables").status == 1
    assert "tables" in paper.versions()  # a part that never built holds no change up

    assert built(paper.set_up("--skip", "brittle")) == set()
    assert paper.state() == "ok"
    assert paper.run("--yes").status == 1
    assert paper.state() == "ok"
    term.must("retry", FORGE_MENDED="1")
    assert ("brittle" in paper.versions(), paper.state()) == (True, "ok")

    paper.set_up("--skip", "oldstyle")
    assert "oldstyle" not in paper.versions()
    term.install("--name", NAME, "--with", "oldstyle")
    assert "oldstyle" in paper.versions()


@pytest.mark.long
def test_an_import_that_fails_or_ends_python_hides_no_other(paper):
    modules = ("crashing", "muting", "raising", "tables")
    paper.require(*modules)
    paper.write({"train.py": f"import taichi, unheard_of, {', '.join(modules)}"})
    failed = paper.run("--yes")
    imports = failed.json["verification"]["imports"]
    assert {name for name in imports if imports[name]} == {"crashing", "raising"}
    assert imports["raising"] == "OSError: libGL.so.1 is missing"
    assert [problem["cause"] for problem in failures(failed).values()] == ["project-imports"]
    assert "unheard_of" in failed.json["notices"][0]
    assert (paper.state(), paper.term.run("verify").status) == ("broken", 1)

    paper.set_up("--skip", "crashing", "--skip", "raising")
    assert paper.state() == "ok"


@pytest.mark.long
def test_setting_up_again_is_a_change_that_can_be_undone(paper, git):
    term = paper.term
    first = git.commit("humanize", package("humanize", "N = 1"))
    second = git.commit("humanize", package("humanize", "N = 2"))
    paper.require("oldstyle", "tables==1.0", f"git+{git.url}/humanize.git@{first}")
    paper.set_up()
    term.pip("install", "leaning", name=NAME)
    before = paper.versions()

    paper.require("ancient", "tables==2.0", f"git+{git.url}/humanize.git@{second[:8]}")
    paper.set_up()
    after = {name: before[name] for name in before if name != "oldstyle"}
    after |= {"ancient": "1.0", "tables": "2.0"}
    assert (paper.versions(), paper.value("humanize.N")) == (after, "2")
    term.must("undo", NAME, "--yes")
    assert (paper.versions(), paper.value("humanize.N"), paper.state()) == (before, "1", "ok")

    paper.require("ancient", "brittle", f"git+{git.url}/humanize.git@{second}")
    assert paper.run("--yes").status == 1
    assert (paper.versions(), paper.value("humanize.N"), paper.state()) == (before, "1", "ok")

    paper.require("humanize==1.0")  # the same name and version, now from PyPI
    paper.set_up()
    assert paper.value("humanize.__version__") == "1.0"
    assert paper.versions().keys() == before.keys() - {"oldstyle", "tables"}
    paper.require(f"git+{git.url}/humanize.git@{first}")
    paper.set_up(python="3.11")
    assert (paper.value("humanize.N"), paper.versions()["leaning"]) == ("1", "1.0")
    assert term.backups() == {}


@pytest.mark.long
def test_the_other_commands_work_on_a_projects_environment(paper, git, tmp_path):
    term = paper.term
    git.commit("needy", package("needy", install_requires=["helper", "brittle"]))
    paper.require("oldstyle", "tables<2", f"git+{git.url}/needy.git", "-e .")
    paper.write(package("mine") | {"train.py": "import taichi, needy, oldstyle, tables, mine"})
    paper.set_up("--skip", "brittle")
    before = paper.paths()

    term.must("clean")
    assert built(term.install("--name", NAME, "--with", "humanize")) == set()
    assert paper.set_up("--skip", "brittle")["changed"] is False
    assert set(term.must("verify")["imports"]) >= {"needy", "tables"}
    assert term.must("doctor", "--python", term.python(NAME))["findings"] == []
    profile = term.run("export", NAME).out
    assert all(f'"{name}"' in profile for name in ("oldstyle==1.0", "tables==1.0", "humanize==2.0"))
    assert all(f"yourself: '{name} 1.0'" in profile for name in ("needy", "mine"))

    assert built(term.install("--name", NAME, "--upgrade")) == set()
    assert paper.versions()["tables"] == "2.0"
    term.must("undo", NAME, "--yes")

    old = term.home
    term.home = Home(Path(term.must("move", tmp_path / "new home", "--yes")["home"]))
    term.must("verify")
    assert (paper.value("mine.__name__"), paper.state()) == ("mine", "ok")
    paper.folder.rename(tmp_path / "elsewhere")
    paper.folder = tmp_path / "elsewhere"
    assert paper.state() == "broken"
    assert built(paper.set_up("--skip", "brittle")) == {"mine"}
    assert Path(paper.value("mine.__file__")).parent == paper.folder

    assert term.must("uninstall", NAME, "--yes")["kept"] == []
    assert (paper.paths(), term.prefix(NAME).exists()) == (before, False)
    term.home.root.rename(old.root)


@pytest.mark.long
def test_c_is_compiled_in_a_subfolder_and_in_the_projects_own_package(paper, user_folder):
    paper.require("-e .", "./ops/fast")
    paper.write(
        {
            "setup.py": extension("mine", "mine._core", "mine/core.c", packages=["mine"]),
            "mine/__init__.py": TRAP,
            "mine/core.c": in_c("_core", 1),
            "ops/fast/setup.py": extension("fast", "fast", "fast.c"),
            "ops/fast/fast.c": in_c("fast", 1),
            "train.py": "import taichi, fast, mine._core",
        }
    )
    before = paper.paths()
    answer = paper.set_up()
    assert set(answer["verification"]["imports"]) == {"taichi", "fast", "mine._core"}
    assert not (user_folder / "ran").exists()
    (compiled,) = paper.paths() - before
    assert compiled.startswith("mine/_core.") and paper.value("mine._core.N") == "1"
    assert b"conda-forge" in (paper.folder / compiled).read_bytes()
    assert paper.set_up()["changed"] is False

    paper.write({"ops/fast/fast.c": in_c("fast", 2)})
    assert "fast" in built(paper.set_up())
    assert paper.value("fast.N") == "2"
    paper.term.must("undo", NAME, "--yes")
    assert paper.value("fast.N") == "1"

    paper.set_up()
    (paper.folder / compiled).touch()  # as if the student had compiled it
    assert paper.state() == "unchecked"
    paper.term.must("verify")
    assert paper.state() == "ok"
    (paper.folder / compiled).unlink()  # as "git clean" does
    assert paper.state() != "ok"
    assert built(paper.set_up()) == {"mine"}
    assert paper.value("mine._core.N") == "1"


@pytest.mark.long
@pytest.mark.parametrize("python", ["3.7", "3.13"])
def test_the_oldest_and_the_newest_python_build(paper, python, tmp_path):
    catalog = tmp_path / "catalog.toml"
    catalog.write_text(FROZEN_CATALOG.read_text().replace('"3.9-3.13"', '"3.7-3.13"'))
    paper.require("ancient", "-e .")
    paper.write(package("mine") | {"train.py": "import taichi, ancient, mine"})
    paper.set_up("--catalog", catalog, python=python)
    assert paper.value("sys.version").startswith(python)
    assert Path(paper.value("mine.__file__")).parent == paper.folder


@pytest.mark.long
def test_the_usual_layouts_build_and_leave_their_folders_clean(paper, git, user_folder, tmp_path):
    def pyproject(name, tools, backend, version='version = "1.0"\ndescription = ""'):
        system = f'[build-system]\nrequires = {tools}\nbuild-backend = "{backend}"\n'
        return {"pyproject.toml": f'{system}[project]\nname = "{name}"\n{version}\n'}

    setuptools, tools = "setuptools.build_meta", ["setuptools>=77", "setuptools-scm"]
    by_tag = 'dynamic = ["version"]\n[tool.setuptools_scm]'
    mixed = pyproject("mixed", ["setuptools"], setuptools) | package(
        "mixed", "", "import pkg_resources"
    )
    git.commit("mixed", mixed)
    paper.require("-e .", "-e libs/flat", "./libs/data", f"git+{git.url}/mixed.git")
    paper.write(pyproject("mine", tools, setuptools, by_tag) | {"src/mine/__init__.py": TRAP})
    flat = pyproject("flat", ["flit_core"], "flit_core.buildapi") | {"flat.py": TRAP}
    paper.write(under("libs/flat", flat))
    stamp = "import time; open('data/version.py', 'w').write(f'AT = {time.time()}')"
    data = package("data", first=stamp, py_modules=[], packages=["data"], include_package_data=True)
    data |= {"data/__init__.py": TRAP, "data/words.txt": "", "MANIFEST.in": "include data/*.txt"}
    paper.write(under("libs/data", data) | {"train.py": "import taichi, mine, flat, data, mixed"})
    before = paper.paths()

    answer = paper.run("--yes", PATH=str(tmp_path / "no programs"))
    assert (answer.status, "Warning" in answer.err) == (0, False), answer.err
    assert not (user_folder / "ran").exists()
    assert paper.paths() - before == {"libs/data/data/version.py"}
    assert Path(paper.value("mine.__file__")) == paper.folder / "src/mine/__init__.py"
    assert Path(paper.value("flat.__file__")) == paper.folder / "libs/flat/flat.py"
    assert (paper.term.site(NAME) / "data/words.txt").exists()
    assert paper.set_up()["changed"] is False
