import subprocess
from dataclasses import replace

import pytest

from tests.common import spec_of, start_job
from tests.hardware.test_legacy import attempt, system
from tests.standins import indexes, old_systems
from tests.standins.old_systems import XENIAL

__all__ = ["system"]  # fixtures


@pytest.mark.long
def test_cuda_8_on_ubuntu_16_04(system, home, user_folder, monkeypatch):
    monkeypatch.setenv("SHELL", "/bin/bash")
    system.offer(
        {
            "cuda-8.0-linux": old_systems.RUNFILE.encode(),
            "cudnn-8.0-linux": old_systems.cudnn(
                "5.1", "lib64", "libcudnn.so.5.1.10", "libcudnn.so.5"
            ),
            "torch-cu80": next(iter(indexes.wheel("torch", "1.0.1").values())),
        }
    )
    spec = replace(spec_of(["toolkit==8.0"]), shell_variables=True)
    job = start_job(home, XENIAL, spec)
    assert attempt(job.run) == {}

    toolkit = system.root / "usr/local/cuda-8.0"
    assert (system.root / "usr/local/cuda").resolve() == toolkit
    assert (toolkit / "lib64/libcudnn.so.5").stat().st_mode & 0o777 == 0o644
    assert sorted(x.name for x in toolkit.glob("lib64/*")) == [
        "libcudnn.so.5",
        "libcudnn.so.5.1.10",
    ]
    assert (toolkit / "bin/nvcc").read_text() == ""
    assert any("--silent --toolkit" in call for call in system.calls)
    assert f"export CUDA_HOME={toolkit}" in (user_folder / ".bashrc").read_text()
    script = "import numpy, PIL, torch, importlib.util as u; assert u.find_spec('torchvision')"
    subprocess.run([job.environments["toolkit"].python, "-c", script], check=True)
