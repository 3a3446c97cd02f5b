"""What must hold for any machine. The checks restate the facts, and do not call the rules."""

from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gpu_wizard.choose import choose
from gpu_wizard.hardware.amd.vendor import Amd
from gpu_wizard.hardware.intel.vendor import Intel
from gpu_wizard.hardware.nvidia import tables
from gpu_wizard.jobs.workspace import load_catalog
from gpu_wizard.model.choice import sentences
from gpu_wizard.model.machine import Gpu, Machine
from gpu_wizard.model.spec import Request, Spec

FLOORS = {10: 410, 11: 450, 12: 525, 13: 580}  # the lowest driver for each CUDA major
CUDA_KNOWS = {10: (3.0, 7.5), 11: (3.5, 9.0), 12: (5.0, 12.1), 13: (7.5, 12.1)}

CATALOG = load_catalog()  # today's, since these hold for any

known_cards = st.sampled_from(sorted(CATALOG.table(tables.PCI).items())).map(
    lambda x: Gpu(f"card {x[1]}", f"10de:{x[0]}", x[1])
)
any_cards = st.builds(
    Gpu,
    st.text(max_size=8),
    st.none() | st.from_regex(r"(10de|1002|8086|1a03):[0-9a-f]{4}", fullmatch=True),
    st.none() | st.from_regex(r"1?[0-9]\.[0-9]", fullmatch=True),
)
CHIPS = {
    f"{maker}:{device}": chip
    for maker, vendor in (("1002", Amd), ("8086", Intel))
    for chip in CATALOG.table(vendor.chip_table)
    for device in chip.ids.split()
}
usable = sorted(pci_id for pci_id, chip in CHIPS.items() if chip.support != "none")
other_cards = (st.sampled_from(usable) | st.sampled_from(sorted(CHIPS))).map(lambda x: Gpu(x, x))
drivers = st.builds("{}.{}".format, st.integers(300, 660), st.integers(10, 199))
frameworks = st.sampled_from(list(CATALOG.frameworks))
systems = {
    "os": st.sampled_from(["linux", "windows", "wsl"]),
    "glibc": st.sampled_from(["2.17", "2.23", "2.27", "2.31", "2.39"]),
    "admin": st.booleans(),
    "driver": st.none() | drivers,
}
maybe = st.none() | st.booleans()
one_card_machines = st.builds(Machine, gpus=st.tuples(known_cards), **systems)


def pair(text):
    return tuple(int(part) for part in text.removesuffix("+PTX").split(".")[:2])


@pytest.mark.slow
@settings(max_examples=600)
@given(one_card_machines, frameworks)
def test_the_build_has_code_for_the_card_and_fits_the_driver(machine, name):
    choice = choose(machine, Spec((Request(name),)), CATALOG)
    build, cc = choice[name].build, pair(machine.gpus[0].cc)
    if choice[name].device != "cuda" or pair(build.cuda) < (10,):
        return
    driver = pair(choice.driver.target or machine.driver)[0]
    assert driver >= FLOORS[pair(build.cuda)[0]]
    assert driver < (475 if cc < (5,) else 585 if cc < (7, 5) else 1000)
    assert driver >= (570 if cc >= (10,) else 520 if cc >= (8, 9) else 0)
    assert machine.os == "windows" or pair(machine.glibc) >= pair(build.glibc)
    if build.kernels:
        assert any(
            pair(kernel) <= cc and (pair(kernel)[0] == cc[0] or kernel.endswith("PTX"))
            for kernel in build.kernels.split()
        )
    elif not build.driver_only:
        low, high = CUDA_KNOWS[pair(build.cuda)[0]]
        assert low <= float(machine.gpus[0].cc) <= high
    if build.cudnn and build.cudnn.endswith("+") and cc < (7, 5):
        assert f"nvidia-cudnn-cu{pair(build.cuda)[0]}<=9.10.2.21" in choice[name].recipe.pins


@pytest.mark.slow
@settings(max_examples=600)
@given(one_card_machines, frameworks, drivers, drivers)
def test_a_newer_driver_that_is_kept_never_gives_an_older_release(machine, name, one, other):
    releases = []
    for driver in sorted([one, other], key=pair):
        choice = choose(replace(machine, driver=driver), Spec((Request(name),)), CATALOG)
        if choice.driver.action == "keep" and choice[name].device == "cuda":
            releases.append(pair(choice[name].build.version))
    assert releases == sorted(releases)


@pytest.mark.slow
@settings(max_examples=600)
@given(
    st.builds(
        Machine,
        **systems
        | {
            "os": st.sampled_from(["linux", "windows", "wsl", "macos"]),
            "glibc": st.none() | st.from_regex(r"2\.[0-9]{1,2}", fullmatch=True),
        },
        os_version=st.sampled_from(["", "10.13.6", "12", "15.5", "Ubuntu 22.04", "?"]),
        arch=st.sampled_from(["x86_64", "x86_64", "arm64", "ppc64le"]),
        cpp_tools=maybe,
        gpu_access=maybe,
        level_zero=maybe,
        gpus=st.none() | st.lists(known_cards | other_cards | any_cards, max_size=3).map(tuple),
    ),
    st.lists(
        st.builds(
            Request,
            frameworks,
            st.none() | st.from_regex(r"1?[0-9](\.1?[0-9]){0,2}", fullmatch=True),
            st.sampled_from([None, None, None, "cpu", "cu118", "rocm", "xpu", "x"]),
        ),
        min_size=1,
        max_size=3,
        unique_by=lambda request: request.framework,
    ),
    st.sampled_from([None, None, "2.7", "3.8", "3.10", "3.15"]),
    st.booleans(),
    st.sampled_from([None, None, None, "K80", "A100", "B200", "MI250", "Vega", "Arc A770"]),
)
def test_choose_never_raises_and_always_gives_reasons(machine, requests, python, update, gpu):
    gpu = None if machine.os == "macos" else gpu
    choice = choose(machine, Spec(tuple(requests), python, update, gpu=gpu), CATALOG)
    assert all(
        part.reasons and all(sentences(part.reasons))
        for part in (choice.driver, *choice.selections)
    )


@pytest.mark.slow
@settings(max_examples=300)
@given(
    st.builds(
        Machine,
        **systems | {"driver": st.none()},
        gpus=st.lists(other_cards, min_size=1, max_size=3).map(tuple),
        cpp_tools=maybe,
    ),
    st.just("torch") | frameworks,
)
def test_amd_and_intel_get_code_for_their_best_card_and_never_nvidias_driver(machine, name):
    choice = choose(machine, Spec((Request(name),)), CATALOG)
    chosen, chips = choice[name], [CHIPS[gpu.pci_id] for gpu in machine.gpus]
    assert choice.driver.action == "keep" and chosen.device not in ("cuda", "metal")
    assert "NVIDIA" not in " ".join(sentences(chosen.reasons))
    if chosen.device in ("rocm", "xpu"):
        served = [chip for chip in chips if chip.target == chosen.build.targets]
        assert served and served[0].support in ("listed", "unlisted")
        assert chosen.build.targets.startswith("gfx") == (chosen.device == "rocm")
        assert machine.os != "wsl" and chosen.warnings
        assert machine.os == "windows" or pair(machine.glibc) >= (2, 28)
    if name == "torch" and machine.os == "linux" and machine.glibc == "2.39":
        cards = [chip.target for chip in chips if chip.is_usable and not chip.integrated]
        assert not cards or chosen.build.targets in cards


@pytest.mark.slow
@settings(max_examples=200)
@given(one_card_machines, other_cards, st.sampled_from(["torch", "onnxruntime"]))
def test_a_second_make_of_gpu_never_takes_cuda_away(machine, other, name):
    alone = choose(machine, Spec((Request(name),)), CATALOG)
    both = choose(replace(machine, gpus=(other, *machine.gpus)), Spec((Request(name),)), CATALOG)
    if alone[name].device == "cuda" and pair(alone[name].build.cuda) >= (11,):
        assert both[name].build == alone[name].build
        assert both.driver.target == alone.driver.target


@pytest.mark.slow
@settings(max_examples=200)
@given(
    st.builds(
        Machine,
        os=st.just("macos"),
        os_version=st.sampled_from(["11.7", "12.3", "13.6", "14.7", "26.1"]),
        arch=st.sampled_from(["x86_64", "arm64"]),
        gpus=st.tuples(st.just(Gpu("Apple M3")) | other_cards),
    ),
    frameworks,
)
def test_a_mac_gets_only_apples_devices_and_a_build_that_its_system_runs(machine, name):
    chosen = choose(machine, Spec((Request(name),)), CATALOG)[name]
    assert chosen.device in ("metal", "coreml", "cpu", "none")
    assert not chosen.build or pair(machine.os_version) >= pair(chosen.build.macos)


@pytest.mark.slow
@settings(max_examples=150)
@given(
    st.sampled_from(["5.3", "6.2", "7.2", "8.7", "11.0"]), st.none() | drivers, frameworks, maybe
)
def test_a_jetson_keeps_its_driver_and_gets_only_its_own_code(cc, driver, name, update):
    board = Machine(
        os="linux", arch="arm64", glibc="2.39", driver=driver, gpus=(Gpu("GPU", cc=cc),)
    )
    choice = choose(board, Spec((Request(name),), update_driver=bool(update)), CATALOG)
    assert not (choice.driver.should_change or choice.driver.offer)
    assert choice[name].device != "cuda" or cc in choice[name].build.kernels.split()


@pytest.mark.slow
@settings(max_examples=200)
@given(one_card_machines, st.sampled_from(["torch", "tensorflow"]), st.sampled_from(["3.7", "3.9"]))
def test_what_is_known_to_fail_is_neither_chosen_nor_recommended(machine, name, python):
    chosen = choose(machine, Spec((Request(name),), python), CATALOG)[name]
    if chosen.nearest:
        chosen = choose(machine, Spec((chosen.nearest,)), CATALOG)[name]
    if chosen.device == "cuda":
        version, cc = pair(chosen.build.version), pair(machine.gpus[0].cc)
        assert not (name == "torch" and version < (1, 13) and cc >= (8, 9))
        assert not (name == "tensorflow" and version < (2, 22) and cc >= (10, 0))
        assert not (chosen.build.cuda == "11.0" and cc >= (8, 6))
