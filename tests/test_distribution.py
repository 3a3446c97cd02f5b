"""The project as pip delivers it, used from outside the checkout."""

import json
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from gpu_wizard.environments.wheels import uv
from installers.macos import wrap as macos

CHECKOUT = Path(__file__).parent.parent


@pytest.mark.registries
@pytest.mark.parametrize("route", ["wheel", "git"])
def test_the_main_job_runs_from_an_installed_copy(route, tmp_path, home, stocked, no_gpu):
    def run(*argv, cwd=tmp_path):
        return subprocess.run(argv, cwd=cwd, check=True, stdout=subprocess.PIPE).stdout

    source = tmp_path / "source"
    for name in (
        run("git", "ls-files", "-co", "--exclude-standard", cwd=CHECKOUT).decode().splitlines()
    ):
        if (CHECKOUT / name).is_file():
            (source / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(CHECKOUT / name, source / name)
    run(sys.executable, "-m", "venv", "环境 one")
    python = tmp_path / "环境 one/bin/python"
    if route == "wheel":
        run(python, "-m", "pip", "wheel", "--no-deps", "--quiet", source)
        wanted = next(tmp_path.glob("*.whl"))
    else:
        run(
            "sh",
            "-c",
            "git init -q && git add -A && git -c user.name=t -c user.email=t commit -qm t",
            cwd=source,
        )
        wanted = f"git+{source.as_uri()}"
    # uv puts the dependencies in first, only because it is quicker at that.
    run(
        *uv(
            "install",
            "--python",
            python,
            "--system-certs",
            "--quiet",
            "-r",
            source / "pyproject.toml",
        )
    )
    run(python, "-m", "pip", "install", "--quiet", wanted)
    shutil.rmtree(source)
    answer = json.loads(
        run(
            python.with_name("gpu-wizard"),
            "install",
            "taichi",
            "-y",
            "--json",
            "--home",
            home.root,
            *no_gpu,
        )
    )
    assert answer["verification"]["frameworks"]["taichi"]["passed"]
    shutil.rmtree(python.parents[1])


def test_a_dmg_is_signed_and_notarized_only_with_credentials(monkeypatch):
    def tools():
        return [
            " ".join(argv[:2]) for argv in macos.commands(Path("A.app"), Path("s"), Path("a.dmg"))
        ][2:]

    monkeypatch.delenv("MACOS_SIGNING_IDENTITY", raising=False)
    assert tools() == []
    for name in ("MACOS_SIGNING_IDENTITY", "APPLE_ID", "APPLE_TEAM_ID", "APPLE_APP_PASSWORD"):
        monkeypatch.setenv(name, "x")
    assert tools() == ["codesign --timestamp", "xcrun notarytool", "xcrun stapler"]


def test_the_route_without_qt_lists_every_other_dependency():
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text("utf-8"))["project"]
    page = (CHECKOUT / "docs/terminal.md").read_text("utf-8").lower()
    names = (re.match(r"[\w-]+", each)[0].lower() for each in project["dependencies"])
    assert [x for x in names if x not in page and not x.startswith("pyside6")] == []
