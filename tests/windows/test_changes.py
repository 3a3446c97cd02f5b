"""A change and an undo on Windows, which cannot replace the files of a running program."""

import subprocess

import pytest

from gpu_wizard.model.home import Home
from tests.standins import campus
from tests.term import Term, append, output_of


@pytest.fixture
def term(home, serve, tmp_path):
    return Term(home, serve(campus.files()), tmp_path)


def in_cmd(term, name, commands):
    (term.prefix(name) / "mine.bat").write_text(f"@call activate.bat\n{commands}")
    done = subprocess.run(
        "mine.bat", shell=True, cwd=term.prefix(name), capture_output=True, input=b""
    )
    return done.stdout.decode(errors="replace").split()


def test_a_change_and_an_undo_wait_for_running_programs(term):
    term.install("taichi", "--name", "图形学")
    term.pip("install", "humanize==1.0", "compiled==1.0", name="图形学")
    (term.site("图形学") / "mine.py").write_text("")
    append(term.prefix("图形学") / "activate.bat", "@set COURSE=cs101")
    before, change = (
        term.versions("图形学"),
        ("taichi==1.7.2", "--python", "3.11", "--name", "图形学"),
    )

    def refused_while_running(*command):
        argv = [term.python("图形学"), "-c", "print(flush=True); input()"]
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        state = term.versions("图形学")
        with subprocess.Popen(argv, **pipes) as running:
            running.stdout.readline()
            answer = term.run(*command, "--yes")
            running.communicate(b"\n")
        assert answer.status == 1 and f"python.exe ({running.pid})" in answer.err, answer.err
        assert term.versions("图形学") == state

    refused_while_running("install", *change)
    term.install(*change)
    wanted = {"taichi": "1.7.2", "python": "3.11", "humanize": "1.0", "compiled": "1.0"}
    assert term.versions("图形学").items() >= wanted.items()
    refused_while_running("undo", "图形学")
    term.must("undo", "图形学", "--yes")
    assert (term.versions("图形学"), term.listed("图形学")["state"]) == (before, "ok")

    commands = "@humanize\n@echo %COURSE%\n@call deactivate\n@echo [%UV_CONSTRAINT%]"
    assert in_cmd(term, "图形学", commands) == ["humanize", "1.0", "cs101", "[]"]
    assert term.run("install", f"taichi=={campus.FAILING}", "--name", "图形学", "-y").status == 1
    assert term.versions("图形学") == before
    kept = term.must("uninstall")["kept"]
    assert [path.rpartition("\\")[2] for path in kept] == ["mine.py", "mine.bat", "activate.bat"]


def test_the_programs_of_a_moved_home_start(term, tmp_path):
    term.install("taichi", "--with", "humanize")
    term.must("move", tmp_path / "new place", "--yes")
    assert not term.home.root.exists()
    term.home = Home(tmp_path / "new place")
    assert output_of(term.prefix() / "Scripts/humanize.exe") == "humanize 2.0"
    assert "new place" in output_of(term.prefix() / "Scripts/pip.exe", "--version")
    assert "new%20place" in in_cmd(term, "taichi", "@echo %UV_CONSTRAINT%")[0]
    term.must("verify")
    assert term.must("uninstall")["kept"] == [str(term.prefix() / "mine.bat")]
