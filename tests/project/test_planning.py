"""Planning, against a stand-in index. test_cases.py does it against the real one."""

import os
import threading
from datetime import date, datetime

import pytest

from gpu_wizard.base import BadInput, Cancelled, WizardError
from gpu_wizard.jobs.workspace import load_catalog
from gpu_wizard.model.machine import Gpu
from gpu_wizard.project.planning.framework import CannotMove
from gpu_wizard.project.planning.plan import Options
from gpu_wizard.project.planning.planner import plan_project
from tests import machines
from tests.common import CATALOG
from tests.standins.pypi import CUDA_SETUP, Shelf

AMPERE = machines.linux(Gpu("GeForce RTX 3060", cc="8.6"))
ADA = machines.linux(machines.RTX_4090)
BLACKWELL = machines.linux(machines.RTX_5090)
PASCAL = machines.linux(machines.GTX_1060)
WINDOWS = machines.windows(machines.RTX_4090)


@pytest.fixture
def shelf():
    made = Shelf()
    yield made
    made.server.close()


@pytest.fixture
def plan(shelf, tmp_path):
    def planned(
        listed, machine=AMPERE, day="2023-06-01", code="", files=(), catalog=CATALOG, **options
    ):
        folder = tmp_path / "my paper"
        written = {"requirements.txt": listed.replace(" ", "\n"), "train.py": code, **dict(files)}
        for name, text in written.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text)
            os.utime(folder / name, (datetime.fromisoformat(day).timestamp(),) * 2)
        return plan_project(folder, Options(**options), machine, catalog, shelf.network)

    return planned


def changed(plan):
    return {one.package: (one.chosen, one.reason) for one in plan.changes}


def left_out(plan):
    return {one.line.text: one.reason for one in plan.left_out}


def torch_of(plan):
    return plan.choice.selections[0].build.version


@pytest.mark.parametrize(
    ("listed", "machine", "expected"),
    [
        ("torch==1.11.0", AMPERE, "1.11.0"),
        ("torch==1.12.0+cu113", AMPERE, "1.12.0"),
        ("torch==1.4.0", AMPERE, "1.8.1"),  # 1.7 starts, but its run-time compiler fails
        ("torch==1.11.0", ADA, "1.13.1"),
        ("torch==1.11.0", BLACKWELL, "2.7.1"),
        ("torch", AMPERE, "2.0.1"),
        ("torch>=2.2", AMPERE, "2.2.2"),
        ("torch<1.13", AMPERE, "1.12.1"),
        ("torch torchvision==0.14.1", AMPERE, "1.13.1"),
    ],
)
def test_the_framework_stays_or_moves_to_the_nearest_that_suits(
    plan, shelf, listed, machine, expected
):
    for name, version in (("torch", "1.12.0"), ("torchvision", "0.13.0"), ("torchaudio", "0.12.0")):
        for variant in ("cu113", "cu116"):
            shelf.add(name, f"{version}+{variant}", "2022-06-28", page=f"/whl/{variant}/{name}/")
    made = plan(listed, machine)
    assert torch_of(made) == expected and made.choice.selections[0].uses_gpu
    assert ("torch" in changed(made)) == ("==1.4" in listed or machine is not AMPERE)
    assert made.name == "my-paper"


@pytest.mark.parametrize(
    ("code", "day", "expected"),
    [
        ("import torchvision.transforms.functional_tensor", "2024-06-01", "2.1.2"),
        ("from torio.io import StreamingMediaDecoder", "2025-12-01", "2.8.0"),
    ],
)
def test_a_name_that_a_companion_lost_holds_the_framework_back(plan, code, day, expected):
    made = plan("torch torchvision torchaudio", day=day, code=code)
    assert torch_of(made) == expected and not made.warnings


def test_unpinned_packages_are_those_of_the_projects_date(plan, shelf):
    for version, day in (("3.0", "2023-01-01"), ("4.0", "2024-01-01"), ("3.1rc1", "2023-02-01")):
        shelf.add("widgets", version, day, "helper")
        shelf.add("helper", version, day)
    shelf.add("widgets", "3.2", "2023-03-01", mark="data-yanked")
    assert plan("torch widgets").packages.items() >= {"widgets": "3.0", "helper": "3.0"}.items()
    assert plan("torch widgets", as_of=date(2024, 6, 1)).packages["widgets"] == "4.0"


def test_a_download_is_dated_by_its_pins_and_not_by_its_files(plan, shelf):
    for name in "abc":
        shelf.add(name, "1.0", "2022-04-01")
    assert torch_of(plan("torch a==1.0 b==1.0 c==1.0", day="2026-12-01")) == "1.12.1"


def test_an_index_without_dates_is_said_to_have_none(tmp_path):
    shelf = Shelf(dated=False)
    (tmp_path / "requirements.txt").write_text("torch==2.1.2")
    made = plan_project(tmp_path / "requirements.txt", Options(), AMPERE, CATALOG, shelf.network)
    shelf.server.close()
    assert "no release dates" in made.warnings[0]


def test_python_is_the_one_that_the_pins_have_wheels_for(plan):
    assert plan("torch==1.11.0 numpy==1.19.2").setup.python == "3.8"
    named = plan("torch==1.11.0 numpy==1.19.2", files={".python-version": "3.10"})
    assert named.setup.python == "3.10"
    assert changed(named)["numpy"][0] == "1.21.6" and "Python 3.10" in changed(named)["numpy"][1]


def test_a_moved_pin_stays_below_what_the_code_allows(plan):
    code = "import numpy as np, torch\nnp.float\ntorch.load('x')"
    made = plan("torch==1.11.0 numpy==1.19.2", BLACKWELL, code=code)
    assert made.packages["numpy"] == "1.23.5" and "numpy<1.24" in made.setup.pins
    assert "weights_only" in made.warnings[0]


def test_of_two_pins_that_clash_the_dependency_gives_way_within_its_major(plan, shelf):
    shelf.add("models", "4.1", "2022-01-01", "tokens<1.5")
    shelf.add("models", "4.9", "2023-01-01", "tokens>=1.5,<2")
    shelf.add("vision", "5.0", "2022-01-01", "tokens")
    shelf.add("vision", "5.1", "2023-01-01", "tokens>=2")
    for version in ("1.1", "1.6", "1.7", "2.0"):
        shelf.add("tokens", version, "2022-01-01")
    for order in ("models==4.9 tokens==1.1", "tokens==1.1 models==4.9"):
        assert changed(plan(f"torch {order}")) == {
            "tokens": ("1.6", "models 4.9 needs tokens<2,>=1.5.")
        }
    assert list(changed(plan("torch vision==5.1 tokens==1.1"))) == ["vision"]


def test_a_conflict_two_levels_down_is_backed_out_of(plan, shelf):
    shelf.add("top", "1.0", "2022-06-01", "middle==1.0")
    shelf.add("top", "2.0", "2023-01-01", "middle==2.0")
    shelf.add("middle", "1.0", "2022-06-01", "numpy")
    shelf.add("middle", "2.0", "2023-01-01", "numpy>=2")
    made = plan("torch==2.0.1 top")
    assert made.packages["top"] == made.packages["middle"] == "1.0" and not made.left_out


def test_extras_markers_and_old_metadata_are_followed(plan, shelf):
    needs = ("fast; extra == 'fast'", "winthing; os_name == 'nt'", "numpy (>=1.8.*)")
    shelf.add("lib", "1.0", "2022-01-01", *needs)
    shelf.add("user", "1.0", "2022-01-01", "lib[fast]")
    for name in ("fast", "winthing"):
        shelf.add(name, "1.0", "2022-01-01")
    assert {"fast", "winthing"} & set(plan("torch lib user").packages) == {"fast"}
    assert {"fast", "winthing"} & set(plan("torch lib", WINDOWS).packages) == {"winthing"}


def test_lines_that_cannot_be_had_are_named_and_the_rest_goes_on(plan, shelf):
    shelf.add("scikit_learn", "1.2.2", "2023-03-01")
    shelf.add("needy", "1.0", "2022-01-01", "gone")
    lines = "nothing-such needy pywin32==311 argparse nvidia-nccl-cu12==2.19.3 sklearn==0.0"
    git = "git+http://127.0.0.1:9/lab/tool.git"
    made = plan(f"torch {lines} {git}")
    assert set(left_out(made)) == {*lines.split()[:-1], git}
    assert "gone" in left_out(made)["needy"] and "sklearn" not in made.packages
    assert changed(made)["scikit-learn"][0] == "1.2.2"


def test_imports_are_added_only_through_the_table(plan, shelf):
    for name in ("opencv_python", "opencv_python_headless", "PyYAML", "mystery", "tqdm"):
        shelf.add(name.lower(), "9.0", "2022-01-01")
    shelf.add("seaborn", "1.0", "2022-01-01", "numpy<1.20")
    code = "import torch, cv2, yaml, mystery\ndef plot():\n    import seaborn, tqdm"
    made = plan("opencv-python-headless numpy==1.23.5", code=code)
    assert {one.package for one in made.added} == {"pyyaml", "tqdm"}
    assert list(left_out(made)) == ["import mystery"] and made.setup.side_imports == ("mystery",)
    assert not any("mystery" in path for _method, path, _headers in shelf.server.requests)
    assert ("cv2", "opencv-python-headless") in made.setup.imports


@pytest.mark.parametrize(
    ("listed", "version"),
    [("torch", None), ("torchaudio", "0.12.1"), ("torchaudio soundfile==0.12", "0.12")],
)
def test_only_a_project_with_sound_gets_what_torchaudio_reads_it_with(plan, shelf, listed, version):
    shelf.add("soundfile", "0.12", "2023-02-02")
    shelf.add("soundfile", "0.12.1", "2023-02-15")
    made = plan(f"torch==2.0.1 {listed}".removesuffix(" torch"), catalog=load_catalog())
    assert made.packages.get("soundfile") == version


def test_a_source_package_is_read_and_listed_but_not_run(plan, shelf, tmp_path):
    mark = tmp_path / "ran"
    setup = f"open({str(mark)!r}, 'w')\nsetup(name='old', install_requires=['helper'])"
    shelf.add_source("old", "1.0", "2020-01-01", setup)
    shelf.add_source("helper", "1.0", "2022-01-01")
    shelf.add("helper", "1.1", "2024-01-01")
    made = plan("torch old")
    assert [(one.name, one.compiles) for one in made.to_agree] == [("old", "nothing")]
    assert made.packages["helper"] == "1.1" and not mark.exists()
    skipped = plan("torch old", skip=("Old",))
    assert not skipped.to_agree and "old" in left_out(skipped)


def test_a_wheel_of_another_version_is_better_than_compiling(plan, shelf):
    shelf.add_source("fastjson", "5.1", "2021-01-01")
    shelf.add("fastjson", "5.2", "2022-01-01", pythons="3.7-3.12")
    made = plan("torch fastjson==5.1")
    assert changed(made)["fastjson"][0] == "5.2" and not made.setup.parts


def test_an_extension_comes_from_its_makers_or_is_compiled(plan, shelf):
    shelf.add_source("torch_scatter", "2.1.2", "2023-10-06", CUDA_SETUP.format("torch_scatter"))
    compiled = plan("torch==2.1.2 torch-scatter", day="2024-01-01")
    assert [(one.kind, one.compiles) for one in compiled.setup.parts] == [("archive", "gpu")]
    assert [one.title for one in compiled.choice.selections][1:] == ["CUDA Toolkit 12.1"]
    assert compiled.setup.conda == ("libstdcxx",)
    page = "/makers/data.pyg.org/whl/torch-2.1.0+cu121.html"
    shelf.add("torch_scatter", "2.1.2+pt21cu121", "2023-10-06", pythons="3.8-3.11", page=page)
    ready = plan("torch==2.1.2 torch-scatter==2.1.2", day="2024-01-01")
    assert [(one.kind, one.origin) for one in ready.setup.parts] == [("wheel", "makers")]
    assert not (ready.to_agree or ready.changes or ready.setup.toolkit)


def test_an_extension_follows_the_framework(plan, shelf):
    for version, torch in (("0.0.20", "2.0.1"), ("0.0.23", "2.1.2"), ("0.0.30", "2.7.1")):
        shelf.add("xformers", version, "2023-05-01", f"torch=={torch}", pythons="3.8-3.12")
    assert torch_of(plan("torch xformers==0.0.23")) == "2.1.2"
    assert changed(plan("torch==2.0.1 xformers==0.0.20", BLACKWELL))["xformers"][0] == "0.0.30"
    assert plan("torch==2.0.1 xformers").packages["xformers"] == "0.0.20"


@pytest.mark.parametrize(
    ("machine", "line", "why"),
    [
        (PASCAL, "flash-attn", "too old"),
        (WINDOWS, "flash-attn", "Windows"),
        (machines.mac(), "flash-attn", "macOS"),
        (machines.windows(machines.RTX_4090, cpp_tools=False), "./ops", "Build Tools"),
        (machines.linux(), "./ops", "NVIDIA card"),
    ],
)
def test_what_cannot_be_compiled_is_said_beforehand(plan, shelf, machine, line, why):
    shelf.add_source("flash_attn", "2.5.0", "2024-01-01", CUDA_SETUP.format("flash_attn"))
    files = {"ops/setup.py": CUDA_SETUP.format("ops")} if line == "./ops" else {}
    made = plan(f"torch==2.1.2 {line}", machine, files=files)
    assert why in left_out(made)[line] and not made.setup.parts


def test_the_frameworks_own_triton_stays_on_an_old_card(plan, shelf):
    shelf.add("triton", "2.1.0", "2023-09-01")
    files = shelf.server.files
    for path in [path for path in files if "/torch-2.1.2" in path]:
        files[path] += b"Requires-Dist: triton==2.1.0\n"
    assert plan("torch==2.1.2", PASCAL).packages["triton"] == "2.1.0"


def test_code_that_cannot_move_is_named_and_the_cpu_is_offered(plan):
    code = "from torch._six import inf"
    with pytest.raises(CannotMove, match=r"torch\._six.*train\.py.*--cpu"):
        plan("torch==1.13.1", BLACKWELL, code=code)
    on_cpu = plan("torch==1.13.1", BLACKWELL, code=code, cpu=True)
    assert (torch_of(on_cpu), on_cpu.choice.selections[0].device) == ("1.13.1", "cpu")
    assert "_six" in plan("torch==1.13.1", BLACKWELL, code=code, anyway=True).warnings[0]
    assert torch_of(plan("torch==2.1.2", BLACKWELL, code=code)) == "2.7.1"  # that code never ran


def test_tensorflow_1_is_not_moved_to_2(plan):
    with pytest.raises(CannotMove, match=r"tensorflow-gpu==1\.15"):
        plan("tensorflow-gpu==1.15.4")


def test_an_index_that_the_project_names_is_used_only_on_request(plan, shelf):
    shelf.add("private", "1.0", "2022-01-01", page="/lab/private/")
    shelf.add("numpy", "99.0", "2022-01-01", page="/lab/numpy/")
    listed = f"--extra-index-url={shelf.server.url}/lab torch numpy private"
    made = plan(listed)
    assert made.project.indexes and "private" in left_out(made)
    assert not any(path.startswith("/lab") for _method, path, _headers in shelf.server.requests)
    trusting = plan(listed, trust_indexes=True)
    assert [one.name for one in trusting.to_agree] == ["private"]
    assert trusting.packages["numpy"] == made.packages["numpy"]


def test_the_framework_is_the_one_that_the_code_uses(plan, shelf):
    shelf.add("timm", "0.9.2", "2023-05-01", "torch")
    assert plan("tensorflow torch", code="import torch").spec.requests[0].framework == "torch"
    assert plan("timm").spec.requests[0].framework == "torch"
    with pytest.raises(BadInput, match="--with torch"):
        plan("numpy")
    assert torch_of(plan("numpy", extras=("torch==2.1.2",))) == "2.1.2"


def test_a_silent_index_and_a_cancel_end_it(plan, shelf, tmp_path):
    plan("torch")
    cancel = threading.Event()
    cancel.set()
    with pytest.raises(Cancelled):
        plan_project(tmp_path / "my paper", Options(), AMPERE, CATALOG, shelf.network, cancel)
    shelf.server.always = 503
    with pytest.raises(WizardError, match="503"):
        plan("torch")


def test_an_extra_may_stand_for_other_extras_of_its_package(plan, shelf):
    shelf.add(
        "tools", "1.0", "2022-01-01", "tools[paths]; extra == 'all'", "zipp; extra == 'paths'"
    )
    shelf.add("zipp", "1.0", "2022-01-01")
    assert "zipp" in plan("torch tools[all]").packages


def test_a_package_moves_rather_than_have_what_it_needs_compiled(plan, shelf):
    for version in ("0.7.2", "0.9.2"):
        shelf.add("librosa", version, "2020-01-01", "numba")
    shelf.add_source("numba", "0.49", "2020-04-01")
    shelf.add("numba", "0.58", "2023-09-01", pythons="3.8-3.11")
    made = plan("torch==1.4.0 librosa==0.7.2", BLACKWELL, day="2020-10-01")
    assert changed(made)["librosa"][0] == "0.9.2" and not made.setup.parts


def test_a_plain_package_whose_limit_cannot_hold_is_installed_with_a_warning(plan, shelf):
    shelf.add("strict", "1.0", "2021-01-01", "numpy<1.20")
    made = plan("torch strict", BLACKWELL)
    assert "numpy<1.20" in made.warnings[0] and not (made.left_out or made.to_agree)
    assert [one.name for one in made.setup.parts] == ["strict"]


def test_what_a_library_imports_for_the_project_is_added(plan, shelf):
    shelf.add("tensorboard", "2.15", "2023-01-01")
    assert "tensorboard" in plan("torch", code="import torch.utils.tensorboard").packages


def test_a_module_that_cannot_load_without_another_package_may_move_things_to_get_it(plan, shelf):
    shelf.add("protobuf", "3.20", "2022-01-01")
    shelf.add("protobuf", "4.23", "2023-01-01")
    shelf.add("tensorboard", "2.11", "2023-01-01", "protobuf<4")
    line = "from torch.utils.tensorboard import SummaryWriter"
    assert "tensorboard" in plan("torch protobuf", code=line).packages
    assert "tensorboard" not in plan("torch protobuf", code=f"def log():\n    {line}").packages


@pytest.mark.parametrize(
    ("machine", "expected"), [(AMPERE, "0.40"), (WINDOWS, "0.43.3"), (BLACKWELL, "0.45.5")]
)
def test_an_extension_moves_to_a_release_with_code_for_this_computer(
    plan, shelf, machine, expected
):
    for version in ("0.40", "0.43.3", "0.45.5"):
        shelf.add("bitsandbytes", version, "2023-05-01")
    assert plan("torch bitsandbytes==0.40", machine).packages["bitsandbytes"] == expected


def test_a_setup_script_under_another_name_is_built(plan):
    made = plan(
        "torch==2.1.2", code="import _ops", files={"nms/setup_nms.py": CUDA_SETUP.format("nms")}
    )
    assert [one.script for one in made.setup.parts] == ["setup_nms.py"] and not made.left_out


def test_of_two_pins_for_one_package_the_later_counts(plan):
    made = plan("torch==1.13.1 numpy==1.21.6 numpy==1.23.5")
    assert made.packages["numpy"] == "1.23.5" and not made.changes


def test_a_pin_that_pypi_never_had_is_not_swapped_for_a_strangers_package(plan, shelf):
    shelf.add("labtools", "0.2", "2013-01-01")
    made = plan("torch labtools==1.0")
    assert "unrelated" in left_out(made)["labtools==1.0"] and "labtools" not in made.packages


@pytest.fixture
def with_onnxruntime(shelf):
    for name in ("onnxruntime", "onnxruntime_gpu"):
        for version in ("1.18.1", "1.20.2"):
            shelf.add(name, version, "2024-06-01")
    for name in ("cuda_runtime", "cuda_nvrtc", "cublas", "cufft", "curand"):
        shelf.add(f"nvidia_{name}_cu12", "12.4.1", "2024-04-01")
    shelf.add("nvidia_cudnn_cu12", "9.1.0.70", "2024-04-01")
    shelf.add("rembg", "2.0", "2024-06-01", "onnxruntime")


def devices(plan):
    return {one.framework: (one.device, one.build.version) for one in plan.choice.selections}


@pytest.mark.parametrize("pin", ["1.20.2", "1.20.1"])  # PyPI has no GPU package of the second
def test_onnxruntimes_gpu_package_joins_the_projects_framework(plan, with_onnxruntime, pin):
    found = plan(
        f"torch==2.5.1 onnxruntime-gpu=={pin} rembg", day="2025-03-01", code="import torch"
    )
    assert devices(found) == {"torch": ("cuda", "2.5.1"), "onnxruntime": ("cuda", "1.20.2")}
    assert "onnxruntime" not in found.packages
    assert ("onnxruntime" in changed(found)) == (pin != "1.20.2")


def test_the_plain_onnxruntime_stays_an_ordinary_package(plan, with_onnxruntime):
    found = plan("torch==2.5.1 onnxruntime==1.18.1", day="2025-03-01", code="import torch")
    assert (list(devices(found)), found.packages["onnxruntime"]) == (["torch"], "1.18.1")


def test_a_project_that_only_runs_models_gets_onnxruntime(plan, with_onnxruntime):
    found = plan("rembg", day="2025-03-01", code="import rembg")
    assert devices(found) == {"onnxruntime": ("cuda", "1.20.2")}


def test_a_pin_below_the_catalog_is_called_too_old(plan, shelf):
    shelf.add("onnxruntime", "1.15.1", "2023-06-16")
    made = plan("onnxruntime==1.12.1", machines.linux(), day="2024-06-01")
    assert "too old for the wizard, whose list starts at ONNX" in changed(made)["onnxruntime"][1]


def test_the_name_from_a_folder_has_single_dashes(shelf, tmp_path):
    folder = tmp_path / "paper code (old)-master"
    folder.mkdir()
    (folder / "requirements.txt").write_text("torch==1.11.0")
    made = plan_project(folder, Options(), AMPERE, CATALOG, shelf.network)
    assert made.spec.names == ["paper-code-old-master"]
