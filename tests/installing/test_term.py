"""Environments over a term: their names, files, states and places, and the tools around them."""

import json
import shutil
import subprocess

import pytest
from uv import find_uv_bin

from gpu_wizard.base.edits import write_atomically
from gpu_wizard.model.home import Home
from tests import machines
from tests.standins import campus
from tests.term import Term, activated, append, micromamba, output_of


@pytest.mark.long
def test_an_edit_stays_in_its_environment_and_a_repair_backs_it_up(term, tmp_path):
    term.install("taichi", "--name", "第二门课")
    files = ["lib/python3.12/this.py", "lib/python3.12/site-packages/taichi/__init__.py"]
    for name in files:
        append(term.prefix() / name, "# my note")
    term.install("taichi", "--name", "gpu")  # which is also a word in a step's id
    for name in ("第二门课", "gpu"):
        assert not any("my note" in (term.prefix(name) / file).read_text() for file in files)
    library = next(term.prefix().glob("lib/libsqlite3.so.*.*")).relative_to(term.prefix())
    assert (term.prefix() / library).samefile(term.prefix("gpu") / library)
    assert set(term.must("verify")["frameworks"]) == {"taichi", "第二门课", "gpu"}

    write_atomically(tmp_path / "path/numpy.py", "raise RuntimeError('not this one')")
    failed = term.run("install", "taichi", "--yes", "--json", PYTHONPATH=str(tmp_path / "path"))
    assert failed.json["steps"][-1]["problem"]["cause"] == "stray-variable"
    term.must("retry")
    assert ("my note" in (term.prefix() / files[1]).read_text(), term.backups()) == (True, {})

    term.pip("install", "numpy==2.2.6")
    append(term.prefix() / files[1], "raise RuntimeError('a slip')")
    assert term.run("install", "taichi", "--yes").status == 1
    assert term.listed()["state"] == "broken"
    term.must("retry")
    assert "my note" in term.backups()["__init__.py"]
    assert (term.versions()["numpy"], term.listed()["can_undo"]) == ("2.2.6", False)


@pytest.mark.long
def test_a_makers_late_patch_is_not_taken_for_the_students_edit(term):
    term.install("taichi", "--with", "patched==1.0")
    term.install("taichi", "--with", "patched==2.0")
    term.must("undo", "taichi", "--yes")
    assert term.backups() == {}

    append(term.site() / "patched/__init__.py", "MINE = 1")
    term.install("taichi", "--with", "patched==2.0")
    assert term.must("uninstall")["kept"] == []
    assert term.backups() == {"__init__.py": "LATE = 1.0\nMINE = 1\n"}


def test_uninstall_keeps_every_file_that_no_package_owns_and_they_block_nothing(term):
    term.pip("install", "humanize")
    site = term.site().relative_to(term.prefix())
    names = [
        "bin/train.sh",
        site / "mine.py",
        site / "tables/__init__.py",
        site / "taichi/patch.py",
    ]
    mine = [term.prefix() / name for name in (*names, "share/mydata/x.csv")]
    for path in mine:
        write_atomically(path, "MINE = 1")
    append(term.prefix() / "activate.sh", "export COURSE=cs101")

    *kept, backup = term.must("uninstall")["kept"]
    assert kept == list(map(str, mine))
    assert sorted(path for path in term.prefix().rglob("*") if not path.is_dir()) == mine
    assert backup.endswith("activate.sh") and "cs101" in term.backups()["activate.sh"]

    term.install("taichi", "--python", "3.12", "--with", "tables")
    assert term.code("import mine, tables; print(mine.MINE, tables.__version__)") == "1 2.0"
    assert term.backups()["__init__.py"] == "MINE = 1"


@pytest.mark.long
def test_list_says_ok_only_while_the_proof_holds(term, machine_file):
    listed = term.listed()
    assert (listed["state"], list(listed["frameworks"])) == ("ok", ["taichi"])
    term.pip("install", "humanize")
    assert term.listed()["state"] == "ok"
    term.pip("install", "numpy==2.2.6")
    assert term.listed()["state"] == "unchecked"
    term.must("verify")
    assert (term.listed()["state"], term.listed()["offer"]) == ("ok", None)

    with_card = ("--machine", machine_file(machines.linux(machines.RTX_4090)))
    listed = term.listed("taichi", *with_card)
    assert listed["state"] == "unchecked" and "could use the GPU now" in listed["offer"]
    assert term.must("verify", *with_card)["notices"] == [listed["offer"]]
    findings = term.run("doctor", "--json", "--python", term.python(), *with_card).json["findings"]
    assert findings[-1]["cause"] == "gpu-unused"

    term.run("install", f"taichi=={campus.FAILING}", "--name", "other", "--yes")
    assert term.listed("other")["state"] == "broken"
    term.pip("uninstall", "--yes", "taichi")
    assert term.listed()["state"] == "broken"


@pytest.mark.parametrize(
    ("command", "folder"), [("verify", "plain"), ("install", "O'Brien 的 GPU 2")]
)
@pytest.mark.long
def test_a_renamed_home_is_repaired(new_term, command, folder, tmp_path):
    term = new_term
    term.install("taichi==1.7.2")
    term.pip("install", "humanize")
    term.install("taichi==1.7.4", "--conda")
    append(term.prefix() / "activate.sh", "export COURSE=cs101")
    shutil.rmtree(term.home.cache)
    old, term.home = term.home, Home(term.home.root.rename(tmp_path / folder))
    assert term.listed()["state"] == "broken"

    term.must(*(["install", "taichi", "--yes"] if command == "install" else [command]))
    assert term.listed()["state"] == "ok"
    assert_works_in_place(term, old)
    assert (tmp_path / "user/.conda/envs/taichi").resolve() == term.prefix()
    term.must("undo", "taichi", "--yes")
    assert_works_in_place(term, old)
    assert activated(term, "echo $COURSE") == "cs101"
    term.home.root.rename(old.root)


def assert_works_in_place(term, old, name="taichi"):
    assert str(term.prefix(name)) in activated(term, "pip --version", name)
    assert activated(term, "humanize", name) == "humanize 2.0"
    code = "import ssl, sysconfig; print(sysconfig.get_config_var('LIBDIR'))\n"
    code += "print(ssl.get_default_verify_paths().openssl_cafile)"  # from inside a library
    assert term.code(code, name).count(str(term.prefix(name))) == 2
    stale = str(old.envs / "taichi").encode() + b"/"
    files = (
        path for path in term.prefix(name).rglob("*") if path.is_file() and path.suffix != ".pyc"
    )
    assert [path for path in files if stale in path.read_bytes()] == []


@pytest.mark.long
def test_a_copied_folder_becomes_an_environment_of_its_own(term):
    term.pip("install", "humanize")
    shutil.copytree(term.prefix(), term.prefix("taichi - 副本"), symlinks=True)
    for command in ("report", "verify", "list"):
        term.must(command)
    assert term.must("doctor", "--python", term.python("taichi - 副本"))["findings"] == []
    assert_works_in_place(term, term.home, "taichi - 副本")
    term.must("uninstall", "taichi - 副本")
    assert term.listed()["state"] == "ok"


@pytest.mark.long
def test_the_home_moves_to_another_disk(term, tmp_path, namespaces):
    term.pip("install", "humanize")
    term.install("taichi", "--name", "other")
    write_atomically(term.prefix() / "thesis.tex", "mine")
    (tmp_path / "disk").mkdir()
    script = 'mount -t tmpfs tmpfs "$0" && "$@" && cp -a "$0/." "$0.copy"'
    on_disk = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, tmp_path / "disk"]
    assert term.must("move", tmp_path / "disk", "--yes", prefix=on_disk)["home"] == str(
        tmp_path / "disk"
    )
    assert not term.home.root.exists()

    old, term.home = term.home, Home((tmp_path / "disk.copy").replace(tmp_path / "disk"))
    assert_works_in_place(term, old)
    assert (term.prefix() / "thesis.tex").read_text() == "mine"
    assert next(term.prefix().glob("lib/libsqlite3.so.*.*")).stat().st_nlink == 3
    term.home.root.rename(old.root)


def test_uv_is_held_to_the_pins_and_deactivate_undoes_it_all(term):
    uv = f"{find_uv_bin()} pip install --default-index {term.index.url}/simple"
    refusal = activated(term, f"! {uv} taichi==1.7.2 2>&1")
    pips = subprocess.run(
        [term.python(), "-m", "pip", "install", "-i", f"{term.index.url}/simple", "taichi==1.7.2"],
        capture_output=True,
    )
    for said in (refusal.encode(), pips.stdout + pips.stderr):
        finding = term.must("explain", stdin=said)["findings"][0]
        assert finding["cause"] == "pinned-version" and "second environment" in finding["fix"]
    activated(term, f"{uv} humanize")
    assert term.versions().items() >= {"taichi": "1.7.4", "humanize": "2.0"}.items()

    twice = (
        'set >"$2"; . "$1"; . "$1"; deactivate; set | diff "$2" - | grep -Ev "^[^<>]|_=|PIPE|BASH_"'
    )
    argv = ["bash", "-c", twice, "_", term.prefix() / "activate.sh", term.home.root / "before"]
    assert subprocess.run(argv, capture_output=True, text=True).stdout == ""


@pytest.mark.long
def test_conda_finds_it_when_asked_and_forgets_it_afterwards(term, user_folder):
    conda = micromamba(term)
    assert list(user_folder.iterdir()) == []
    theirs = user_folder / "miniforge"
    write_atomically(theirs / "conda-meta/history", "")
    write_atomically(user_folder / ".conda/environments.txt", str(theirs))
    term.install("--name", "taichi", "--conda")
    listed = json.loads(output_of(conda, "env", "list", "--json"))["envs"]
    assert sum(path.endswith("GPU/envs/taichi") for path in listed) == 1
    assert (user_folder / ".conda/envs/taichi/bin/python").exists()
    term.must("uninstall")
    assert (user_folder / ".conda/environments.txt").read_text() == f"{theirs}\n"
    assert not (user_folder / ".conda/envs").exists()


@pytest.mark.long
def test_a_classmate_gets_the_same_environment(new_term, tmp_path, machine_file):
    term, profile = new_term, tmp_path / "profile.toml"
    term.install("taichi==1.7.2", "--name", "图形学", "--python", "3.11", "--with", "tables<2")
    term.pip("install", "humanize==1.0", "numpy==2.2.6", name="图形学")
    assert "@" not in term.pip("freeze", "--all", name="图形学")
    profile.write_text(term.run("export", "图形学").out)

    classmate = Term(Home(tmp_path / "classmate"), term.index, tmp_path)
    with classmate.home.locked():
        shutil.copytree(term.home.files, classmate.home.files)
    classmate.install("--profile", profile)
    assert classmate.versions("图形学") == term.versions("图形学")
    with_card = ("--machine", machine_file(machines.linux(machines.RTX_4090)))
    chosen = classmate.must("choose", "--profile", profile, *with_card)["frameworks"]["taichi"]
    assert (chosen["version"], chosen["device"]) == ("1.7.2", "cuda")
    shutil.rmtree(classmate.home.root)


@pytest.mark.long
def test_what_a_script_has_installed_needs_no_more_work(new_term, tmp_path):
    term = new_term
    term.must("script", "taichi", "--with", "settings", "-o", tmp_path / "install.sh")
    output_of("bash", tmp_path / "install.sh", term.home.root)
    assert set(term.run("status", "--json").states.values()) == {"done"}
    again = term.install("taichi", "--proxy", "http://127.0.0.1:9")
    assert (again["changed"], again["downloaded_bytes"]) == (False, 0)
    assert term.must("uninstall")["kept"] == []


@pytest.mark.long
def test_an_install_goes_on_when_nobody_reads_its_output(new_term):
    term = new_term
    term.run("install", "taichi", "--yes", prefix=["sh", "-c", '"$@" 2>&1 | head -1', "_"])
    assert term.listed()["state"] == "ok"
    assert term.run("verify", prefix=["sh", "-c", '"$@" 2>&-', "_"]).status == 0


def test_the_toolkit_brings_ninja(cli, machine_file):
    answer = cli("script", "toolkit", "--machine", machine_file(machines.linux(machines.RTX_4090)))
    assert "\nfetch toolkit.conda ninja-" in answer.out
