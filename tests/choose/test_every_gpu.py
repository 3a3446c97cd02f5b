"""Choosing for AMD, Intel, Arm and clusters, with today's catalog."""

import json
from dataclasses import replace

import msgspec
import pytest

from gpu_wizard.base import BadInput, numbers
from gpu_wizard.choose import choose, why_unusable
from gpu_wizard.choose.elsewhere import machine_for
from gpu_wizard.choose.names import parse_spec
from gpu_wizard.jobs import summary
from gpu_wizard.jobs.workspace import load_catalog
from gpu_wizard.model.machine import Gpu, Machine
from tests.common import DATA, said
from tests.machines import GTX_1060, RTX_4090, RTX_5090, linux, mac, windows

CATALOG = load_catalog()
CASES = [json.loads(line) for line in (DATA / "choices_wider.jsonl").read_text().splitlines()]
RX_7900, RX_6600 = Gpu("RX 7900 XTX", "1002:744c"), Gpu("RX 6600", "1002:73ff")
APU_780M, APU_610M = Gpu("Radeon 780M", "1002:15bf"), Gpu("Radeon Graphics", "1002:164e")
ARC_B580, LUNAR_LAKE = Gpu("Arc B580", "8086:e20b"), Gpu("Arc 140V", "8086:64a0")
UHD_620, RTX_3090 = Gpu("UHD 620", "8086:5917"), Gpu("RTX 3090", cc="8.6")


def ask(machine, *words, **options):
    return choose(machine, replace(parse_spec(words, CATALOG), **options), CATALOG)


def torch_on(machine, word="torch", **options):
    return ask(machine, word, **options)["torch"]


def on_linux(*gpus, **fields):
    return linux(*gpus, **{"driver": None} | fields)


def on_windows(*gpus, **fields):
    return windows(*gpus, **{"driver": None} | fields)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_recorded_machines(case):
    machine, gpu = msgspec.convert(case["machine"], Machine), case.get("flags", [None])[-1]
    got = ask(machine, *case["want"], gpu=gpu).as_json()
    assert got["driver"]["action"] == case["expect"]["driver"]["action"]
    for name, wanted in case["expect"]["frameworks"].items():
        chosen = got["frameworks"][name]
        assert chosen["device"] in wanted["device"]
        if chosen["device"] != "none":
            low, high = wanted.get("versions", ("0", None))
            assert numbers(low) <= numbers(chosen["version"])[:2] <= numbers(high or "99")
            assert chosen["warnings"] or not wanted.get("warned")
            assert all(pin in " ".join(chosen["pins"]) for pin in wanted.get("pins", ()))


@pytest.mark.parametrize(
    ("gpus", "target"),
    [
        ((APU_780M, RX_6600), "gfx1032"),
        ((APU_610M, RX_7900), "gfx1100"),
        ((APU_780M, ARC_B580), "bmg"),
        ((LUNAR_LAKE, RX_6600), "gfx1032"),
        ((UHD_620, ARC_B580), "bmg"),
        ((Gpu("GeForce GT 610", "10de:104a"), RX_6600), "gfx1032"),
        ((Gpu("AMD Radeon(TM) RX 7800 XT"),), "gfx1101"),
        ((Gpu("Intel(R) Arc(TM) A770 Graphics"),), "dg2"),
    ],
)
def test_the_best_card_is_served_in_whichever_order_they_come(gpus, target):
    for order in (gpus, gpus[::-1]):
        machine = on_windows(*order)
        assert torch_on(machine).build.targets == target
        assert summary.main_card(machine, CATALOG) == gpus[-1]
        assert gpus[-1].name in summary.verdict(machine, CATALOG)


@pytest.mark.parametrize(
    ("machine", "reason"),
    [
        (on_linux(Gpu("RX 580", "1002:67df")), "AMD’s ROCm does not support the RX 580"),
        (on_linux(UHD_620), "Intel’s XPU does not support the UHD 620"),
        (on_linux(APU_610M), "CPU is likely to be faster"),
        (on_linux(Gpu("RX 7900", "1002:7fff")), "does not know whether ROCm works"),
        (on_linux(Gpu("Graphics", "8086:7d45")), "no code for the Graphics on Ubuntu"),
        (on_windows(Gpu("MI210", "1002:740f")), "no code for the MI210 on Windows"),
        (on_linux(RX_7900, os="wsl"), "run the wizard in Windows itself"),
        (on_linux(RX_7900, glibc="2.27"), "glibc 2.28"),
        (on_linux(RX_7900, undriven=("1002",)), "no driver running"),
        (on_linux(RX_7900, undriven=("1002",), container=True), "container was started without"),
        (on_linux(RX_7900, gpu_access=False, admin=False), "“render” and “video”"),
        (on_linux(ARC_B580, os_version="Debian 12"), "cannot install on Debian 12"),
        (on_linux(ARC_B580, level_zero=False, admin=False), "only an administrator"),
        (on_linux(APU_780M, gpu_switched_off=True), "Plug"),
        (on_windows(APU_780M, cpp_tools=False), "Build Tools"),
        (on_linux(), "no graphics card"),
    ],
)
def test_a_card_that_cannot_be_served_gets_the_cpu_and_the_true_reason(machine, reason):
    chosen = torch_on(machine)
    assert chosen.device == "cpu"
    assert reason.lower() in said(chosen.reasons, "cause").lower()


@pytest.mark.parametrize(
    ("machine", "warning"),
    [
        (on_linux(RX_7900), "not been tested on a real AMD card"),
        (on_linux(ARC_B580), "not been tested on a real Intel card"),
        (on_linux(RX_6600), "does not list the RX 6600"),
        (on_linux(Gpu("8060S", "1002:1586"), kernel="6.14.0-27-generic"), "Linux 6.18.4"),
        (on_windows(replace(RX_7900, driver="10.0.26100.1150")), "basic driver"),
        (on_windows(replace(ARC_B580, driver="32.0.101.6790")), "32.0.101.8801 or newer"),
    ],
)
def test_what_is_unproven_or_missing_is_a_warning(machine, warning):
    assert warning in " ".join(torch_on(machine).warnings)


def test_a_machine_that_has_all_it_needs_is_only_told_that_the_set_up_is_untested():
    radeon = on_windows(replace(RX_7900, driver="32.0.21045.29003"), cpp_tools=True)
    arc = on_windows(replace(ARC_B580, driver="33.0.101.8900"))
    assert [len(torch_on(machine).warnings) for machine in (radeon, arc)] == [1, 1]
    assert torch_on(linux(RTX_4090)).warnings == []


def test_a_courses_older_release_still_installs_on_a_laptop_with_an_integrated_gpu():
    chosen = torch_on(on_windows(LUNAR_LAKE), "torch==2.5")
    assert (chosen.device, chosen.refused) == ("cpu", False)
    assert "The closest that can is PyTorch 2.14.0" in said(chosen.reasons, "cause")


def test_a_patch_that_only_one_maker_lists_is_still_there_for_the_others():
    assert torch_on(on_linux(RX_7900), "torch==2.14.0").device == "rocm"
    assert torch_on(linux(RTX_4090), "torch==2.14.0").device == "cuda"
    assert torch_on(on_linux(RX_7900), "torch==2.15+rocm10.2.0").build.rocm == "10.2.0"


def test_an_installed_build_is_unusable_on_a_card_with_another_target():
    build = torch_on(on_linux(RX_7900)).build
    assert why_unusable("torch", build, on_linux(APU_780M, RX_7900), CATALOG) is None
    assert "no code for the RX 6600" in why_unusable("torch", build, on_linux(RX_6600), CATALOG)


def test_an_nvidia_card_without_a_driver_gets_one_although_the_integrated_gpu_would_do():
    choice = ask(on_windows(LUNAR_LAKE, GTX_1060), "torch")
    assert (choice.driver.action, choice["torch"].device) == ("install", "cuda")


@pytest.mark.parametrize(
    ("card", "word"),
    [(RTX_4090, "torch==1.12"), (RTX_3090, "torch==1.7"), (RTX_5090, "tensorflow==2.21")],
)
def test_a_known_failure_is_installed_on_request_with_a_warning_and_no_promise(card, word):
    (chosen,) = ask(linux(card), word).selections
    assert chosen.device == "cuda" and chosen.warnings == [chosen.flaw]
    assert "supports" not in said(chosen.reasons, "result")


def test_the_releases_next_to_a_known_failure_carry_no_warning():
    for card, word in (
        (RTX_4090, "torch==1.13"),
        (RTX_3090, "torch==1.8"),
        (RTX_4090, "tensorflow==2.21"),
    ):
        assert ask(linux(card), word).selections[0].warnings == []


def test_a_refusal_never_points_to_a_known_failure():
    assert torch_on(linux(RTX_4090), "torch==1.5").nearest.version == "1.13.1"
    assert torch_on(linux(RTX_3090), "torch==1.5").nearest.version == "1.8.1"


def test_linux_without_a_card_gets_the_newest_build_that_has_what_was_named():
    usual, with_audio = torch_on(on_linux()), ask(on_linux(), "torch", "torchaudio")["torch"]
    assert numbers(usual.build.version) > numbers(with_audio.build.version)
    assert (
        f"without torchaudio. If you need that, choose version {with_audio.build.version}"
        in said(usual.reasons)
    )
    assert any("torchaudio" in package for package in with_audio.recipe.conda)


def test_arm_servers_get_cuda_with_the_driver_that_they_have():
    for driver, major in (("550.90.07", "12"), ("580.95.05", "13")):
        choice = ask(linux(Gpu("GH200", cc="9.0"), arch="arm64", driver=driver), "torch")
        assert choice.driver.action == "keep" and choice["torch"].build.cuda.startswith(major)


def test_a_jetson_gets_a_build_with_its_code_or_a_pointer():
    thor, orin = (linux(Gpu("Jetson", cc=cc), arch="arm64") for cc in ("11.0", "8.7"))
    assert torch_on(thor).device == "cuda"
    assert "get the build for your JetPack" in said(torch_on(orin).reasons, "cause")


def test_windows_on_arm_gets_intels_packages_if_it_can_emulate_them():
    laptop = on_windows(arch="arm64")
    assert torch_on(laptop).recipe.platform == "win-64"
    assert "needs Windows 11" in said(torch_on(replace(laptop, os_version="10")).reasons)


@pytest.mark.parametrize(
    ("model", "kind"),
    [
        ("A100", "8.0"),
        ("ａ１００", "8.0"),  # noqa: RUF001
        (" NVIDIA A100-SXM4-80GB ", "8.0"),
        ("a10", "8.6"),
        ("A10G", "8.6"),
        ("Tesla_V100S", "7.0"),
        ("L40S", "8.9"),
        ("l4", "8.9"),
        ("H20", "9.0"),
        ("2080ti", "7.5"),
        ("GeForce RTX 3090", "8.6"),
        ("rtx4090d", "8.9"),
        ("RTX 4000", "7.5"),
        ("Quadro RTX 6000", "7.5"),
        ("RTX 6000 Ada Generation", "8.9"),
        ("RTX A6000", "8.6"),
        ("RTX PRO 6000", "12.0"),
        ("sm_120", "12.0"),
        ("sm_80", "8.0"),
        ("8.6", "8.6"),
        ("MI250X", "1002:7408"),
        ("gfx942", "1002:74a0"),
        ("Max 1550", "8086:0b69"),
    ],
)
def test_a_card_is_known_by_the_names_that_clusters_give_it(model, kind):
    (gpu,) = machine_for(model, on_linux(), CATALOG).gpus
    assert kind in (gpu.cc, gpu.pci_id)


@pytest.mark.parametrize("model", ["", " ", "A1000000", "gpu", "4.2", "A" * 300])
def test_an_unknown_card_is_refused_with_examples(model):
    with pytest.raises(BadInput, match="does not know a card"):
        ask(on_linux(), "torch", gpu=model)


def test_a_mac_cannot_install_for_a_cluster():
    with pytest.raises(BadInput, match="made on a Mac"):
        ask(mac(), "torch", gpu="A100")


def test_an_unseen_driver_is_asked_for_no_more_than_the_request_needs():
    usual, newest = (ask(on_linux(), word, gpu="A100") for word in ("torch", "torch==2.16"))
    assert "driver 525 or newer there" in said(usual.driver.reasons)
    assert "driver 580 or newer there" in said(newest.driver.reasons)
    assert not (usual.driver.should_change or newest.driver.should_change)
    assert "this computer has" not in said(usual["torch"].reasons)


def test_on_a_node_with_that_card_its_real_driver_counts():
    node = linux(Gpu("NVIDIA A100-SXM4-80GB", cc="8.0"))
    assert ask(node, "torch", gpu="a100") == ask(node, "torch")


def test_a_login_node_is_told_about_the_flag():
    assert "--gpu A100" in said(torch_on(on_linux(scheduler="Slurm")).reasons, "advice")
    assert "--gpu" not in said(torch_on(on_linux()).reasons)
