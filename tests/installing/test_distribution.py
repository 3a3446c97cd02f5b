import json
import shutil
import subprocess
import sys

import pytest

from gpu_wizard.environments.wheels import uv
from tests.common import CHECKOUT


@pytest.mark.long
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
