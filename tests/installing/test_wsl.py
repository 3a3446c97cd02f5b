import sys
import threading

import pytest

from gpu_wizard.jobs import wsl
from gpu_wizard.model.spec import Request, Spec
from tests import machines
from tests.common import start_job
from tests.jobs.test_wsl import STAND_IN, tools

__all__ = ["tools"]  # fixtures


@pytest.mark.long
def test_wsl_is_set_up_across_a_restart_and_runs_the_linux_plan(
    home, tools, user_folder, monkeypatch
):
    tools(wsl=STAND_IN, python3=f'exec "{sys.base_prefix}/bin/python3" "$@"')
    monkeypatch.setattr(wsl, "PYTHON", f"3.{sys.version_info.minor}")
    monkeypatch.setattr(wsl, "PLATFORM", "linux")
    spec = Spec((Request("jax"),), python="3.13", packages=("six",), wsl=True)
    job = start_job(home, machines.windows(machines.RTX_4090), spec)
    assert (job.choice["jax"].device, job.environments) == ("cuda", {})

    job.run.execute(lambda _event: None, threading.Event())
    assert job.run.awaits_restart

    (user_folder / "restarted").touch()
    job.run.execute(lambda _event: None, threading.Event())
    site = user_folder / "gpu-wizard/envs/jax/lib/python3.13/site-packages"
    assert (site / "six.py").exists(), job.run.records
    # It has no card here, so the plan inside ended on the CPU, which must not count as success.
    assert job.run.records["verify:jax"].problem.cause == "wsl-libcuda"
