"""Learning releases that the catalog lacks, from a loopback index."""

import threading
from dataclasses import replace

import pytest

from gpu_wizard.base import Cancelled, WizardError
from gpu_wizard.jobs import projects, refresh
from gpu_wizard.jobs.flags import Flags
from gpu_wizard.jobs.job import Job
from gpu_wizard.jobs.workspace import Workspace, load_catalog
from gpu_wizard.model import learned
from gpu_wizard.model.network import Network
from gpu_wizard.model.spec import Request
from gpu_wizard.project.planning.plan import Options
from tests import machines
from tests.common import CATALOG, said, spec_of
from tests.release import FROZEN_CATALOG
from tests.standins.new_releases import ARM, LINUX, MAC, WINDOWS, NewReleases
from tests.standins.steps import Rehearsal
from tools import catalog as maintenance

DESKTOP, ON_WINDOWS = machines.linux(machines.RTX_4090), machines.windows(machines.RTX_4090)


@pytest.fixture
def index():
    made = NewReleases()
    made.torch("2.40.0")
    made.companions("0.55.0", "torch==2.40.0")
    yield made
    made.server.close()


@pytest.fixture
def workspace(home, index):
    return Workspace(home, CATALOG, DESKTOP, network=index.network)


def reopened(home):
    return Workspace.open(Flags(home_folder=str(home.root), catalog_file=FROZEN_CATALOG))


def chosen(workspace, word, machine=DESKTOP):
    return workspace.choose(machine, spec_of([word])).selections[0]


def builds_of(report):
    return {(one.version, one.variant, *one.on): one for it in report.findings for one in it.builds}


def contents(home):
    return {path: path.read_bytes() for path in home.root.rglob("*") if path.is_file()}


def test_a_new_torch_is_read_from_its_wheels_kept_and_called_a_guess(workspace, index):
    index.companions("0.55.1", "torch>=2.40", variant="cu134")  # newer, but for another CUDA
    index.companions("0.56.0", "torch>=2.41")
    index.add("torchcodec", "0.13.0", on=[LINUX], pythons=[12])
    today = replace(workspace, catalog=load_catalog())
    found = builds_of(report := refresh.refresh(today, ["torch"]))
    assert [place[1:] for place in found] == [
        *(("cu132", "linux-64"), ("cu132", "linux-aarch64")),
        *(("cpu", "win-64"), ("mps", "osx-arm64")),
    ]
    linux, arm, windows, mac = found.values()
    assert (linux.cuda, linux.cudnn, linux.kernels) == ("13.2", "9.30.0", "7.5 8.6 12.0+PTX")
    assert (linux.python, linux.glibc, mac.macos) == ("3.12-3.13", "2.28", "14.0")
    assert linux.companions == ("torchvision==0.55.0", "torchaudio==0.55.0")
    assert linux.extras == ("torchcodec>=0.13,<0.14; python_version < '3.13'",)
    assert (arm.kernels, windows.extras) == ("9.0 12.0", ())
    assert report.findings[0].read_bytes < index.server.sent_bytes < 400_000

    selection = chosen(reopened(workspace.home), "torch")
    assert selection.build == linux and selection.is_guess


def test_the_other_frameworks_are_read_too(workspace, index):
    index.tensorflow("2.40.0")
    index.jax("0.40.0")
    index.taichi("1.40.0")
    index.add("cuda-toolkit", "13.3.1")
    index.add("cupy-cuda13x", "40.0.0", 'cuda-toolkit==13.*; extra == "ctk"', on=[WINDOWS])
    for name in ("cuda-runtime", "cuda-nvrtc", "cublas", "cufft", "curand"):
        index.add(f"nvidia-{name}", {"cufft": "12.1", "curand": "10.4"}.get(name, "13.1"))
    about = {"onnxruntime/capi/build_and_package_info.py": "cuda_version = '13.1'\n"}
    cudnn = 'nvidia-cudnn-cu13~=9.0; extra == "cudnn"'
    index.add("onnxruntime-gpu", "1.90.0", cudnn, on=[LINUX], inside=about)
    index.add("onnxruntime", "1.90.0", on=[MAC])
    found = builds_of(refresh.refresh(workspace))

    def facts(*place):
        build = found[place]
        return build.cuda, build.cudnn, build.kernels or build.cc

    assert facts("2.40.0", "cu129", "linux-64") == ("12.9", "9.13+", "7.0 8.9+PTX")
    assert found["2.40.0", "cpu", "linux-64"].extras == ("tensorboard",)
    assert facts("0.40.0", "cuda13", "linux-64") == ("13.4", "9.15+", "8.0-12")
    assert facts("40.0.0", "cuda13x", "win-64") == ("13.3", None, None)
    assert facts("1.40.0", "cuda", "win-64") == ("10.0", None, "5.0-")
    assert facts("1.90.0", "cuda13", "linux-64")[:2] == ("13.1", "9.30+")
    assert found["1.90.0", "coreml", "osx-arm64"].device == "coreml"


def test_only_a_series_last_patch_is_read_unless_it_lacks_a_build(workspace, index):
    for version in ("0.40.0", "0.40.1", "0.41.0rc1"):
        index.jax(version)
    index.jax("0.40.2", has_plugin=False)
    index.add("jaxlib", "0.40.3", on=[LINUX], mark="data-yanked")
    report = refresh.refresh(workspace, ["jax"])
    assert [finding.version for finding in report.findings] == ["0.40.2", "0.40.1"]
    assert chosen(reopened(workspace.home), "jax").build.version == "0.40.1"


def test_a_release_without_a_build_for_the_card_displaces_none_that_has_one(workspace):
    refresh.refresh(workspace, ["torch"])
    after = reopened(workspace.home)
    for machine in (ON_WINDOWS, machines.linux(machines.GTX_1060), machines.linux()):
        assert chosen(after, "torch", machine).build == chosen(workspace, "torch", machine).build
    assert chosen(after, "torch==2.40", ON_WINDOWS).nearest.version == "2.16.0"
    assert chosen(after, "torch", machines.windows()).build.version == "2.40.0"


def test_a_catalog_that_has_the_release_outranks_what_was_learned(workspace, tmp_path):
    (finding,) = refresh.refresh(workspace, ["torch"]).findings
    later = tuple(replace(one, version="2.40.1", cudnn="9.31") for one in finding.builds)
    drafted = maintenance.drafted(replace(finding, version="2.40.1", builds=later))
    (tmp_path / "newer.toml").write_text(f"format = 1\n{drafted}")
    newer = load_catalog(tmp_path / "newer.toml")
    assert newer.knowing(learned.load(workspace.home)).builds("torch") == newer.builds("torch")
    assert not list(maintenance.differences(newer.builds("torch"), later))
    wrong = next(maintenance.differences(newer.builds("torch")[:1], finding.builds[:1]))
    assert wrong == "cu132 linux-64: cudnn is 9.30.0, not 9.31"


def test_what_cannot_work_is_left_out_with_the_reason(workspace, index):
    index.torch("2.41.0", "13.2", 'nowhere; sys_platform == "win32"')
    index.companions("0.56.0", "torch==2.41.0", on=(LINUX, WINDOWS, MAC))
    index.torch("2.42.0", "14.0")
    index.companions("0.57.0", "torch==2.42.0", variant="cu140")
    index.torch("2.43.0")
    report = refresh.refresh(workspace, ["torch"])
    newest, next_cuda, partly, _whole = report.findings
    assert not newest.builds and "No release of torchvision" in newest.left_out[0]
    assert not any(one.cuda for one in next_cuda.builds) and "drivers" in next_cuda.left_out[0]
    assert [one.on[0] for one in partly.builds] == ["linux-64", "osx-arm64"]
    assert "linux-aarch64. No release" in partly.left_out[0] and "nowhere" in partly.left_out[1]
    assert chosen(reopened(workspace.home), "torch").build.version == "2.41.0"


def test_a_build_gets_the_oldest_system_on_which_it_resolves(workspace, index):
    index.add("picky", "1.0", on=["manylinux_2_34_aarch64"])
    index.taichi("1.40.0", "picky", on=[ARM])
    (build,) = builds_of(refresh.refresh(workspace, ["taichi"])).values()
    assert build.glibc == "2.34"


@pytest.mark.parametrize(
    ("path", "fault"),
    [
        (None, 500),
        (None, 404),
        (None, "login"),
        ("/simple/numpy/", 503),
        ("/simple/torchvision/", "cut"),
        (f"/packages/torch-2.41.0-cp313-cp313-{ARM}.whl", "cut"),
        (f"/packages/torch-2.41.0-cp313-cp313-{LINUX}.whl", "ignore-range"),
    ],
)
def test_a_failed_refresh_changes_nothing(workspace, index, home, path, fault):
    refresh.refresh(workspace, ["torch"])
    before = contents(home)
    index.torch("2.41.0", bulk=11 * 10**6 if fault == "ignore-range" else 100)
    index.companions("0.56.0", "torch==2.41.0")
    index.taichi("1.40.0")
    index.server.always, index.server.fault_for = None if path else fault, {path: fault}
    with pytest.raises(WizardError):
        refresh.refresh(workspace, ["taichi", "torch"])
    assert contents(home) == before


def test_no_home_is_made_if_nothing_is_learned(workspace, index, home):
    index.taichi("1.7.4")
    assert refresh.refresh(workspace, ["taichi"]).findings == ()
    index.taichi("1.40.0", "nowhere")
    with pytest.raises(WizardError, match="could not use any"):
        refresh.refresh(workspace, ["taichi"])
    cancel = threading.Event()
    with pytest.raises(Cancelled):
        refresh.refresh(workspace, ["torch"], lambda _line: cancel.set(), cancel)
    assert not home.root.exists()


def test_a_mirror_stands_in_for_an_index_that_is_down(workspace, index, serve):
    down = Network().with_origins([f"pypi={serve(always=503).url}/simple"])
    mirrored = replace(workspace, network=down.with_mirrors([index.source]))
    assert list(refresh.refresh(mirrored, ["torch"]).learned) == ["torch"]


@pytest.mark.parametrize(
    ("sound", "damaged"),
    [("{", "["), ('"format": 1', '"format": 9'), ('"13.2"', '"31.2"'), ("==0.55", "=!0.55")],
)
def test_a_damaged_file_of_releases_counts_as_absent(workspace, home, sound, damaged):
    refresh.refresh(workspace, ["torch"])
    file = home.state / "releases.json"
    file.write_text(file.read_text().replace(sound, damaged))
    assert chosen(reopened(home), "torch").build.version == "2.16.0"


@pytest.mark.parametrize(
    ("word", "is_lacking"),
    [
        *((word, True) for word in ("torch==2.40", "torch==3", "torch==2.16.1", "jax==0.8.2")),
        *((word, False) for word in ("torch", "torch==2", "torch==2.14.0", "torch==1.4")),
        ("julia==99", False),
    ],
)
def test_which_requests_are_worth_looking_up(word, is_lacking):
    assert CATALOG.lacks(spec_of([word]).requests[0]) == is_lacking


def test_a_named_release_is_kept_once_it_is_installed(workspace, home, monkeypatch):
    Rehearsal().take_over(monkeypatch)
    spec = spec_of(["torch==2.40"])
    knowing = workspace.knowing(refresh.look_up(spec.requests, workspace).learned)
    assert not home.root.exists()
    Job.start(knowing, spec, DESKTOP).run.execute(lambda _event: None, threading.Event())
    assert chosen(reopened(home), "torch==2.40").build.learned
    continued = Job.last(Workspace.open(Flags(home_folder=str(home.root))))
    assert "guess" in said(continued.choice.selections[0].reasons, "guess")


@pytest.mark.parametrize("line", ["torch==2.40.0", "torch>=2.40"])
def test_a_project_gets_the_release_that_it_names(workspace, index, tmp_path, line):
    (folder := tmp_path / "paper").mkdir()
    (folder / "requirements.txt").write_text(line)
    plan = projects.plan(folder, Options(), workspace, DESKTOP)
    assert plan.packages["torch"] == "2.40.0" and plan.choice.selections[0].is_guess
    assert workspace.knowing(plan.learned).choose(DESKTOP, plan.spec).builds == plan.choice.builds


def test_a_courses_range_is_looked_up_but_never_held_to_a_learned_release(
    workspace, index, tmp_path
):
    def requests(workspace, line):
        (tmp_path / "course.toml").write_text(f'packages = ["{line}"]')
        return workspace.with_course(tmp_path / "course.toml", None).spec().requests

    assert requests(workspace, "torch>=2.40") == (Request("torch", "2.40"),)
    index.torch("2.41.0")
    index.companions("0.56.0", "torch==2.41.0")
    knowing = workspace.knowing(refresh.refresh(workspace, ["torch"]).learned)
    assert requests(knowing, "torch<2.41") == (Request("torch", "2.16.0"),)


def test_the_commands_fetch_only_when_they_are_asked_to(cli, index, machine_file, home):
    options = ("--machine", machine_file(DESKTOP), "--source", index.source, "--json")
    refused = cli("choose", "torch==2.40", *options)
    assert refused.status == 2 and "looks on PyPI" in refused.err and not index.server.requests
    planned = cli("install", "torch==2.40", "--dry-run", *options)
    assert planned.status == 0 and "PyTorch 2.40.0: cu132" in planned.err
    assert not home.root.exists()
    (release,) = cli("refresh", *options).json["releases"]
    assert (release["framework"], release["version"]) == ("torch", "2.40.0")
    assert cli("choose", "torch", *options).json["frameworks"]["torch"]["version"] == "2.40.0"
