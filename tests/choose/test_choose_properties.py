"""What must hold for any machine. The checks restate the facts, and do not call the rules."""

from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gpu_wizard.choose import choose
from gpu_wizard.hardware.nvidia import tables
from gpu_wizard.jobs.workspace import load_catalog
from gpu_wizard.model.choice import sentences
from gpu_wizard.model.machine import Gpu, Machine
from gpu_wizard.model.spec import Request, Spec

FLOORS = {10: 410, 11: 450, 12: 525, 13: 580}  # the lowest driver for each CUDA major
CUDA_KNOWS = {10: (3.0, 7.5), 11: (3.5, 9.0), 12: (5.0, 12.1), 13: (7.5, 12.1)}

CATALOG = load_catalog()  # today's, since these hold for any

known_cards = (
    st.sampled_from(sorted(CATALOG.table(tables.PCI).items()))
    .map(lambda x: Gpu(f"card {x[1]}", f"10de:{x[0]}", x[1]))
    .filter(lambda gpu: gpu.cc != "11.0")
)
any_cards = st.builds(
    Gpu,
    st.text(max_size=8),
    st.none() | st.from_regex(r"(10de|1002|8086|1a03):[0-9a-f]{4}", fullmatch=True),
    st.none() | st.from_regex(r"1?[0-9]\.[0-9]", fullmatch=True),
)
drivers = st.builds("{}.{}".format, st.integers(300, 660), st.integers(10, 199))
frameworks = st.sampled_from(list(CATALOG.frameworks))
systems = {
    "os": st.sampled_from(["linux", "windows", "wsl"]),
    "glibc": st.sampled_from(["2.17", "2.23", "2.27", "2.31", "2.39"]),
    "admin": st.booleans(),
    "driver": st.none() | drivers,
}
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
        assert "nvidia-cudnn-cu12<=9.10.2.21" in choice[name].recipe.pins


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
        gpus=st.none() | st.lists(known_cards | any_cards, max_size=3).map(tuple),
    ),
    st.lists(
        st.builds(
            Request,
            frameworks,
            st.none() | st.from_regex(r"1?[0-9](\.1?[0-9]){0,2}", fullmatch=True),
            st.sampled_from([None, None, None, "cpu", "cu118", "x"]),
        ),
        min_size=1,
        max_size=3,
        unique_by=lambda request: request.framework,
    ),
    st.sampled_from([None, None, "2.7", "3.8", "3.10", "3.15"]),
    st.booleans(),
)
def test_choose_never_raises_and_always_gives_reasons(machine, requests, python, update_driver):
    choice = choose(machine, Spec(tuple(requests), python, update_driver), CATALOG)
    assert all(
        part.reasons and all(sentences(part.reasons))
        for part in (choice.driver, *choice.selections)
    )
