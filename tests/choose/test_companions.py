"""What comes with a framework, by today's catalog."""

from unittest.mock import Mock

import pytest

from gpu_wizard.base import WizardError
from gpu_wizard.choose import choose
from gpu_wizard.choose.names import parse_spec
from gpu_wizard.environments import conda
from gpu_wizard.environments.resolving import Resolution
from gpu_wizard.hardware.nvidia import compiling
from gpu_wizard.jobs.workspace import load_catalog
from gpu_wizard.model.recipe import Recipe
from gpu_wizard.project.requirements import with_extras
from tests.common import said
from tests.machines import GTX_1060, RTX_4090, linux, windows

TODAY = load_catalog()


def chosen(machine, *words, extras=()):
    spec = parse_spec(words, TODAY)
    spec = with_extras(spec, extras, TODAY) if extras else spec
    return choose(machine, spec, TODAY).selections[-1]


@pytest.mark.parametrize(
    ("version", "expected"),
    [
        ("2.14.0", {"torchvision==0.29.1+cu126", "torchaudio==2.11.0+cu126"}),
        ("2.12.0", {"torchvision==0.27.*", "torchaudio==2.11.0+cu126"}),
        ("2.9.0", {"torchvision==0.24.*", "torchaudio==2.9.*"}),  # each names its exact torch
    ],
)
def test_an_earlier_patch_gets_companions_of_its_own_cuda(version, expected):
    assert expected < set(chosen(linux(GTX_1060), f"torch=={version}").recipe.wheels)


@pytest.mark.parametrize(
    ("word", "package", "with_ffmpeg"),
    [
        ("torch", "torchcodec", True),
        ("torch==2.9", "torchcodec", True),
        ("torch==2.8", "soundfile", False),
        ("tensorflow", "tensorboard", False),
    ],
)
def test_what_a_framework_uses_but_does_not_ask_for(word, package, with_ffmpeg):
    recipe = chosen(linux(RTX_4090), word).recipe
    assert sum(line.startswith(package) for line in recipe.wheels) == 1
    assert bool(recipe.conda_extras) == with_ffmpeg


def test_the_students_own_line_for_it_counts_instead():
    wheels = chosen(linux(RTX_4090), "torch", extras=["torchcodec==0.14"]).recipe.wheels
    assert [line for line in wheels if line.startswith("torchcodec")] == ["torchcodec==0.14"]


def test_an_ffmpeg_that_cannot_be_had_does_not_cost_the_install(monkeypatch):
    def resolve(_recipe, _context, more):
        if more:
            raise WizardError("step-failed", "", details="Cannot solve the request")
        return []

    monkeypatch.setattr(conda, "resolve", resolve)
    recipe, context = Recipe(conda_extras=("ffmpeg",)), Mock()
    assert Resolution(recipe, (), TODAY, context, Mock()).lock().artifacts == ()
    assert "has no ffmpeg" in context.notify.call_args[0][0]


@pytest.mark.parametrize("words", [["toolkit"], ["torch==2.3", "toolkit"]])
def test_windows_gets_a_toolkit_that_takes_an_updated_visual_studio_2022(words):
    toolkit = chosen(windows(RTX_4090, driver="546.33"), *words)
    assert (12, 4) <= tuple(map(int, toolkit.build.version.split(".")[:2])) < (13, 0)
    assert "vs/17/" in said(toolkit.reasons) and "-arch=native" in said(toolkit.reasons)
    assert chosen(linux(RTX_4090, driver="545.29"), *words).build.version < "12.4"


def test_so_does_a_project():
    machine = windows(RTX_4090)
    assert (
        compiling.toolkit_for(chosen(machine, "torch==2.3").build, machine, TODAY).version == "12.4"
    )


def test_cuda_11_is_said_to_need_the_tools_of_2019():
    toolkit = chosen(windows(RTX_4090), "toolkit==11.8")
    assert "2019 or older: https://aka.ms/vs/16/" in said(toolkit.reasons)


def test_a_missing_companion_is_no_reason_for_running_on_the_cpu():
    selection = chosen(linux(), "torch")
    assert "torchaudio" not in said(selection.reasons, "cause", "advice")
    assert f"{selection.title} comes without torchaudio" in said(selection.reasons, "note")
