"""Frameworks that share an environment, and the names that environments may have."""

from dataclasses import replace
from itertools import combinations

import pytest

from gpu_wizard.base import BadInput, numbers
from gpu_wizard.choose import choose
from gpu_wizard.choose.names import environment_name
from gpu_wizard.model.machine import Gpu
from tests import machines
from tests.common import CATALOG, said, spec_of, start_job

DESKTOP = machines.linux(machines.RTX_4090)


def together(words, machine=DESKTOP):
    return choose(machine, spec_of(words).named("course"), CATALOG).selections


@pytest.mark.parametrize(
    ("words", "builds"),
    [
        (["torch", "jax"], ["2.16.0+cu132", "0.12.1+cuda13"]),
        (["torch", "tensorflow"], ["2.10.0+cu128", "2.20.0+cu125"]),
        (["tensorflow", "jax", "torch"], ["2.20.0+cu125", "0.12.1+cuda12", "2.10.0+cu128"]),
        (["torch==2.7", "jax"], ["2.7.1+cu126", "0.5.3+cuda12"]),
    ],
)
def test_builds_that_were_found_to_resolve_together(words, builds):
    assert [f"{one.build.version}+{one.build.variant}" for one in together(words)] == builds


@pytest.mark.parametrize("words", [["torch==2.16", "tensorflow"], ["julia", "toolkit"]])
def test_what_cannot_agree_is_refused_and_never_put_on_the_cpu(words):
    for chosen in together(words):
        assert chosen.refused and "its own environment" in said(chosen.reasons)


@pytest.mark.parametrize("machine", [DESKTOP, machines.linux(machines.GTX_1060), machines.mac()])
def test_any_two_have_one_python_and_one_cuda_major(machine):
    shared = 0
    for words in combinations(CATALOG.frameworks, 2):
        both = together(words, machine)
        if all(chosen.build for chosen in both):
            shared += 1
            builds = [one.build for one in both if one.build.cuda and not one.build.driver_only]
            assert len({chosen.recipe.python for chosen in both}) == 1
            assert len({numbers(build.cuda)[0] for build in builds}) <= 1
    assert shared >= 5


def test_a_shared_environment_is_filled_once_and_proves_each(home):
    job = start_job(home, DESKTOP, spec_of(["torch", "taichi"]).named("gpu"))
    kinds = ("resolve", "download", "create", "install", "configure")
    proofs = ["verify:gpu", "verify:envs/gpu", "verify:gpu/taichi"]
    assert list(job.run.steps) == [*(f"{kind}:envs/gpu" for kind in kinds), *proofs]
    assert {"torch==2.16.0", "taichi==1.7.4"} < set(job.environments["gpu"].recipe.wheels)


@pytest.mark.parametrize(
    "name",
    [
        "",
        ".",
        "..",
        "../x",
        "a/b",
        "a\\b",
        "C:",
        ".hidden",
        "a b",
        "x.",
        "NUL",
        "con.txt",
        "a" * 65,
        "\uff0e\uff0e\uff0fx",
    ],
)
def test_a_name_can_never_be_a_path(name):
    with pytest.raises(BadInput):
        environment_name(name)


def test_a_name_from_a_chinese_keyboard():
    assert environment_name(" 深度学习\uff0d\uff12 ") == "深度学习-2"


def test_a_rack_of_cards_is_as_much_work_as_one_of_each_kind():
    rack = [Gpu(f"card {n}", "10de:2684" if n % 2 else "10de:1c03") for n in range(160)]
    vendor = CATALOG.vendor("cuda")
    assert len(list(vendor.cards(replace(DESKTOP, gpus=tuple(rack)), CATALOG))) == 2


def test_a_space_in_a_name_is_named_as_the_mistake():
    with pytest.raises(BadInput) as raised:
        environment_name("my  nlp course")
    assert raised.value.problem.remedy == "A name cannot contain spaces. Try “my-nlp-course”."
