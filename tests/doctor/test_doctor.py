import json
import os
import re
import sys
from pathlib import Path

import pytest
from packaging.specifiers import SpecifierSet

from gpu_wizard.base import Problem
from gpu_wizard.base.edits import write_atomically
from gpu_wizard.doctor import redact as redaction
from gpu_wizard.doctor.examine import examine
from gpu_wizard.doctor.repair import Repair
from gpu_wizard.environments.repairing.baseline import Baseline
from gpu_wizard.jobs.workspace import Workspace
from gpu_wizard.model.python import Python
from gpu_wizard.model.results import ProbeResult, Verification
from gpu_wizard.ui.routes import Place
from tests.broken import causes
from tests.machines import GTX_1060, RTX_4090, RTX_5090, linux

CU128 = {
    "cuda": "12.8",
    "kernels": "sm_70 sm_75 sm_80 sm_86 sm_90 sm_100 sm_120",
    "compiler_path": "/none",
}


@pytest.fixture
def diagnose(tmp_path, catalog):
    """Examines a Python that has only the records of these packages."""

    def look(machine, packages, build=CU128, python_version="3.11.2", baseline=None, **result):
        site = tmp_path / "site-packages"
        for text in packages:
            name, version, *needs = text.split()
            lines = [
                f"Name: {name}",
                f"Version: {version}",
                *(f"Requires-Dist: {x}" for x in needs),
            ]
            write_atomically(site / f"{name}-{version}.dist-info/METADATA", "\n".join(lines))
        python = Python(
            Path("/python"),
            python_version,
            64,
            str(tmp_path),
            str(site),
            (str(site),),
            ("torch",),
            tuple(os.environ),
        )
        torch = ProbeResult(
            framework="torch",
            title="PyTorch",
            device="cuda",
            version="2.8.0",
            build=build,
            **result,
        )
        return examine(
            machine, catalog, python, Verification(frameworks={"torch": torch}), baseline
        )

    return look


@pytest.mark.parametrize(
    ("machine", "packages", "build", "expected"),
    [
        (
            linux(RTX_4090),
            ["torch 2.8.0", "numpy 2.3.0", "torchvision 0.23.0 torch==2.8.0"],
            CU128,
            [],
        ),
        (linux(GTX_1060), ["torch 2.8.0"], CU128, ["gpu-too-old"]),
        (linux(RTX_5090), ["torch 2.8.0"], CU128 | {"kernels": "sm_50 sm_90"}, ["gpu-too-new"]),
        (linux(RTX_4090, driver="520.61"), ["torch 2.8.0"], CU128, ["driver-too-old"]),
        (linux(RTX_4090), ["torch 2.8.0+cpu"], CU128 | {"cuda": ""}, ["torch-cpu-only"]),
        (linux(RTX_4090), ["torch 2.1.0", "numpy 2.0.1"], CU128, ["numpy2-abi"]),
        (
            linux(RTX_4090),
            ["torch 2.8.0", "torchvision 0.20.0 torch==2.5.0"],
            CU128,
            ["torchvision-mismatch"],
        ),
        (
            linux(RTX_4090),
            ["torch 2.8.0+cu128", "torchvision 0.23.0+cpu"],
            CU128,
            ["torchvision-mismatch"],
        ),
        (
            linux(RTX_4090),
            ["nvidia-cudnn-cu12 9.1", "nvidia-cudnn-cu13 9.2 nvidia-cublas"],
            CU128,
            ["cudnn-collision"],
        ),
        (
            linux(RTX_4090, driver_fault="lib-rm-version-mismatch"),
            [],
            CU128,
            ["driver-library-mismatch"],
        ),
    ],
)
def test_each_check(diagnose, machine, packages, build, expected):
    assert [finding.cause for finding in diagnose(machine, packages, build).findings] == expected


@pytest.mark.parametrize(
    ("packages", "wanted"),
    [
        (["torch 2.5.1", "numpy 1.21.6"], []),  # though our table doubts that pair
        (["torch 2.5.1", "numpy 1.21.6", "learn 1.2 scipy>=1.3"], ["scipy==1.7.3"]),
        (["torch 2.5.1", "numpy 1.21.6", "frames 2.2 numpy>=1.22"], ["frames<2.2"]),
        (["numpy 2.0.2", "learn 1.2 numpy<1.25"], ["numpy==1.21.6"]),
        (["wire 1.0", "learn 1.2 wire>1.5"], ["wire<2,>1.5"]),
        (["wire 1.0", "learn 1.2 wire>=2"], ["learn<1.2"]),
        (["tqdm 1.0", "learn 1.2 tqdm>=2"], ["tqdm>=2"]),  # no cap shuts the locked one out
    ],
)
def test_a_remedy_for_one_of_ours_keeps_to_its_pins(diagnose, packages, wanted):
    pins = {"torch": "==2.5.1", "numpy": "==1.21.6,<2", "scipy": "==1.7.3", "wire": "<2"}
    locked = {"numpy": "1.21.6", "scipy": "1.7.3", "tqdm": "4.64.1"}
    baseline = Baseline({name: SpecifierSet(pin) for name, pin in pins.items()}, locked)
    diagnosis = diagnose(linux(RTX_4090), packages, baseline=baseline)
    assert [line for one in diagnosis.remedies for line in one.packages] == wanted
    assert len(diagnosis.findings) == len(wanted)


def test_a_library_that_loaded_from_elsewhere_is_named(diagnose, tmp_path):
    for folder in ("site-packages/nvidia/cudnn/lib", "cuda/lib64"):
        write_atomically(tmp_path / folder / "libcudnn.so.9", "")
    foreign = str(tmp_path / "cuda/lib64/libcudnn.so.9")
    (finding,) = diagnose(linux(RTX_4090), [], libraries=(foreign,)).findings
    assert (finding.cause, finding.evidence) == ("library-shadowed", foreign)


def test_an_nvcc_of_another_major_is_found(diagnose, tmp_path):
    (tmp_path / "nvcc").write_text("#!/bin/sh\necho release 11.2")
    (tmp_path / "nvcc").chmod(0o755)
    found = diagnose(linux(RTX_4090), [], CU128 | {"compiler_path": str(tmp_path)}).findings
    assert [finding.cause for finding in found] == ["nvcc-torch-mismatch"]


def test_a_gtx_1060_keeps_its_release_in_a_build_that_can_run_on_it(diagnose, catalog, home):
    diagnosis = diagnose(linux(GTX_1060), ["torch 2.8.0", "torchvision 0.23.0"])
    repair = Repair(diagnosis, linux(GTX_1060), Workspace(home, catalog))
    assert repair.changes[:2] == [
        "torch 2.8.0 → torch==2.8.0+cu126",
        "torchvision 0.23.0 → torchvision==0.23.0+cu126",
    ]
    assert [step.id for step in repair.steps] == ["resolve:repair", "download:repair", "repair"]


def test_a_release_that_cannot_run_gives_way_to_the_nearest_that_can(diagnose, catalog, home):
    diagnosis = diagnose(linux(RTX_5090), ["torch 2.5.1"], CU128 | {"kernels": "sm_50 sm_90"})
    repair = Repair(diagnosis, linux(RTX_5090), Workspace(home, catalog))
    assert repair.changes[0].startswith("torch 2.5.1 → torch==2.7.")


@pytest.mark.parametrize(
    ("packages", "cause", "remedy"),
    [
        (
            ["tensorflow-cpu 2.10.1 protobuf<3.20", "protobuf 4.25.3"],
            "dependency-mismatch",
            "protobuf<3.20",
        ),
        (["onnxruntime 1.17.1", "numpy 2.1.0"], "numpy2-abi", "numpy<2"),
        (["jax 0.4.20", "jaxlib 0.4.20", "scipy 1.13.0"], "dependency-mismatch", "scipy<1.13"),
        # The old jaxlib cannot use NumPy 2 either, but it has to go anyway.
        (
            ["jax 0.4.30 jaxlib>=0.4.27", "jaxlib 0.4.23", "numpy 2.1.0"],
            "dependency-mismatch",
            "jaxlib<=0.4.30,>=0.4.27",
        ),
        (
            ["jax 0.6.0", "jaxlib 0.6.0", "jax-cuda12-plugin 0.5.3"],
            "dependency-mismatch",
            "jax-cuda12-plugin==0.6.0",
        ),
        (["peft 0.14.0", "transformers 4.40.0"], "dependency-mismatch", "transformers<5,>=4.43"),
        (["timm 1.0.0 pyyaml>=6"], "package-missing", "pyyaml>=6"),
        (["a 1 c>=2.0.0,<2.8", "b 1 c>=2.0.2,<3", "c 1"], "dependency-mismatch", "c<2.8,>=2.0.2"),
        # A framework stays, so the package that cannot live with it moves.
        (["torch 2.0.1", "transformers 4.53.0"], "framework-too-old-for-code", "transformers<4.52"),
        (["torch 2.8.0", "deepspeed 0.13.0"], "framework-too-new-for-code", "deepspeed>=0.14.1"),
        (["torch 2.8.0", "addon 1.0 torch==2.5.0"], "framework-too-new-for-code", "addon>1.0"),
        (["torch 2.8.0", "torchtext 0.18.0"], "framework-too-new-for-code", None),
        (["timm 1.0.0 torch"], "package-missing", None),
    ],
)
def test_the_package_that_has_to_move(diagnose, packages, cause, remedy):
    diagnosis = diagnose(linux(RTX_4090), packages)
    (finding,) = diagnosis.findings
    assert finding.cause == cause
    assert [line for one in diagnosis.remedies for line in one.packages] == (
        [remedy] if remedy else []
    )
    assert ("No repair exists" in finding.fix) == (remedy is None)


@pytest.mark.parametrize(
    "packages",
    [
        ["ultralytics 8.3.0 opencv-python>=4.6", "opencv-python-headless 4.11.0.86"],
        ["pandas 2.3.0 python-dateutil>=2.9", "python-dateutil 2.8.2-custom_build"],
        ["tensorflow-hub 0.16.0 tensorflow>=2.15", "tensorflow-cpu 2.19.0"],
        ["rich 13.0.0 ipywidgets;extra=='jupyter' colorama;os_name=='none' argparse"],
        [
            "jax 0.4.28 jaxlib==0.4.26;extra=='ci' jaxlib==0.4.27;extra=='minimum-jaxlib'",
            "jaxlib 0.4.28",
        ],
    ],
)
def test_what_only_looks_like_a_conflict_is_left_alone(diagnose, packages):
    assert diagnose(linux(RTX_4090), packages).findings == ()


@pytest.mark.parametrize(
    ("version", "expected"), [("3.10.4+", []), ("3.11.2+", ["python-version-mismatch"])]
)
def test_a_python_built_between_releases_counts_as_the_earlier_one(diagnose, version, expected):
    diagnosis = diagnose(linux(RTX_4090), ["chumpy 0.70"], python_version=version)
    assert [finding.cause for finding in diagnosis.findings] == expected


def test_no_repair_is_offered_for_companions_that_amd_no_longer_publishes(diagnose):
    packages = ["torch 2.9.1+rocm7.10.0", "torchvision 0.23.0+rocm7.10.0"]
    output = "RuntimeError: operator torchvision::nms does not exist"
    problem = Problem("step-failed", "", details=output)
    diagnosis = diagnose(linux(), packages, {}, problem=problem)
    assert [finding.cause for finding in diagnosis.findings] == ["torchvision-mismatch"]
    assert not diagnosis.is_fixable


def test_the_window_explains_a_dropped_file(student, tmp_path):
    (tmp_path / "log").write_text(
        "fine\n" * 9000 + "CUDA out of memory\n" + "more\n" * 9000, "utf-16"
    )
    person = student(linux())
    page = person.visit(Place.TROUBLESHOOT)
    page.log.load(tmp_path / "log")
    person.click(page.explain)
    person.wait(lambda: "smaller batch" in person.text)


@pytest.mark.slow
def test_hidden_cards_are_the_first_finding(cli, driver):
    driver(free_bytes=2**20)  # too full for the speed tests, which take seconds
    assert causes(cli("doctor", "--json", "--python", sys.executable, CUDA_VISIBLE_DEVICES="")) == [
        "cuda-visible-devices"
    ]
    assert causes(cli("doctor", "--json", "--python", sys.executable)) == []


@pytest.mark.parametrize(
    "text",
    [
        r"C:\Users\张 三\AppData",
        "/home/alice/x",
        "http://alice:p@ss@proxy.test:8080",
        "HTTPS_PROXY=alice:hunter2@proxy.test:80",
        "HF_TOKEN=hunter2",
        "https://me:hunter2/x@proxy.test",
        "password   =   hunter2",
        '"password": "my hunter2"',
        "twine upload --password hunter2",
        "?sig=hunter2&x=1",
        "Authorization: Bearer hunter2hunter2",
        "hf_hunter2hunter2hunter2",
        "https://channel.test/t/hunter2-123/x",
        "(base) alice@lab-7:~$",
        "/data/alice/envs on lab-7",
    ],
)
def test_nothing_personal_survives(text, monkeypatch):
    monkeypatch.setattr(redaction.getpass, "getuser", lambda: "alice")
    monkeypatch.setattr(redaction.socket, "gethostname", lambda: "lab-7.campus.test")
    assert not re.search("张|三|alice|hunter2|p@ss|lab-7", redaction.redact({"a": [text]})["a"][0])


@pytest.mark.slow
def test_a_report_is_markdown_or_json_without_secrets(cli, driver, tmp_path):
    driver(free_bytes=2**20)  # too full for the speed tests, which take seconds
    secrets = {
        "HTTPS_PROXY": "http://me:hunter2@proxy.test",
        "TI_TOKEN": "hunter2",
        "CUDA_NOTE": "```# x",
    }
    for name in ("report.md", "report.json"):
        assert (
            cli("report", "--python", sys.executable, "-o", tmp_path / name, **secrets).status == 0
        )
        assert "hunter2" not in (tmp_path / name).read_text()
    assert "````text\nCUDA_NOTE=```# x" in (tmp_path / "report.md").read_text()
    assert json.loads((tmp_path / "report.json").read_text())["device_query"].endswith("PASS")
