"""PyTorch for ROCm and for XPU, from stand-ins of the makers' indexes with PyPI's CPU wheels."""

import subprocess

from tests import machines
from tests.standins import makers_indexes as makers


def test_each_installs_and_then_fails_its_proof(cli, serve, machine_file, home, tmp_path):
    plain = machine_file(machines.windows())
    packed = cli("pack", "torch==2.14.0", "-o", tmp_path / "pack", "--machine", plain)
    assert packed.status == 0, packed.err
    wheels = {
        name: next(tmp_path.glob(f"pack/files/*/{name}-*.whl")) for name in makers.VERSIONS["amd"]
    }
    index = serve(makers.files(real=makers.renaming(wheels, tmp_path)))
    options = ("--catalog", makers.catalog(tmp_path / "catalog.toml"), *makers.sources(index))
    routes = {
        "rocm": (makers.RADEON_780M, "2.14.0+rocm10.1.0", "not compiled with ROCm"),
        "xpu": (makers.ARC_B580, "2.14.0+xpu", "not compiled with XPU"),
    }
    for name, (card, version, complaint) in routes.items():
        machine = machine_file(machines.windows(card, driver=None, cpp_tools=True))
        answer = cli(
            "install", "torch", "--name", name, "-y", "--json", "--machine", machine, *options
        )
        states = answer.states[f"configure:{name}"], answer.states[f"verify:{name}"]
        assert states == ("done", "failed"), answer.err
        assert complaint in answer.json["verification"]["frameworks"]["torch"]["problem"]["details"]
        code = "import importlib.metadata as it; print(it.version('torch'))"
        found = subprocess.check_output([home.envs / name / "python.exe", "-c", code], input=b"")
        assert found.decode().strip() == version
    built = home.envs / "rocm/Lib/site-packages/rocm_sdk/built_for.py"
    assert "gfx1103" in built.read_text()
