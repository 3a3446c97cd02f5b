"""Adding packages leaves a build that works as it is, whatever the computer allows by now."""

from dataclasses import replace

import pytest

from gpu_wizard.jobs.replacing import replacements
from gpu_wizard.model.machine import Gpu
from tests import machines
from tests.common import said, spec_of, start_job
from tests.standins.homes import pretend

RTX_3060 = Gpu("GeForce RTX 3060", "10de:2503", "8.6")
NO_CARD = machines.linux()
WITH_CARD = [machines.linux(RTX_3060, driver=driver) for driver in ("470.256.02", "580.95", None)]


def job_for(home, machine, made, *words, **changes):
    spec = spec_of(words or [made.framework]).named(made.name)
    return start_job(home, machine, replace(spec, **changes))


def assert_only_adds(job, made):
    job.check_choice()
    (wanted,) = job.environments.values()
    assert (wanted.members, wanted.recipe.python) == (made.members, made.recipe.python)
    assert [change.lines for change in replacements(job)] == [("Adds tqdm",)]
    assert not job.run.admin_commands()
    assert wanted.asked.requests == made.asked.requests  # so that it can still move later


@pytest.mark.parametrize("machine", WITH_CARD)
@pytest.mark.parametrize("word", ["torch", "torch==2.5", "taichi", "onnxruntime"])
def test_a_new_card_does_not_replace_the_build_when_a_package_is_added(home, word, machine):
    made = pretend(home, NO_CARD, word, "work")
    job = job_for(home, machine, made, packages=("tqdm",))
    assert_only_adds(job, made)
    assert "you asked for" not in said(job.choice["work"].reasons)


def test_nor_does_a_new_driver(home):
    made = pretend(home, WITH_CARD[0], "torch", "work")
    assert_only_adds(job_for(home, WITH_CARD[1], made, packages=("tqdm",)), made)


def test_without_a_card_that_is_still_the_reason_for_the_cpu(home):
    job = job_for(home, NO_CARD, pretend(home, NO_CARD, "torch"), packages=("tqdm",))
    assert "no graphics card" in said(job.choice["torch"].reasons, "cause")


@pytest.mark.parametrize(
    ("word", "changes"),
    [
        ("torch", {}),
        ("torch", {"packages": ("tqdm",), "upgrade": True}),
        ("torch", {"packages": ("tqdm",), "gpu": "A100"}),
        ("torch+cuda", {"packages": ("tqdm",)}),
        ("torch==2.7", {"packages": ("tqdm",)}),
    ],
)
def test_the_gpu_can_still_be_asked_for(home, word, changes):
    made = pretend(home, NO_CARD, "torch", "work")
    assert job_for(home, WITH_CARD[1], made, word, **changes).choice["work"].device == "cuda"


def test_a_build_that_no_longer_works_is_replaced(home):
    made = pretend(home, WITH_CARD[1], "torch", "work")
    job = job_for(home, machines.linux(machines.GTX_1060), made, packages=("tqdm",))
    assert job.choice["work"].uses_gpu and job.choice.builds != [made.members[0].build]


def test_listing_it_in_conda_does_not_replace_the_build(home):
    made = pretend(home, NO_CARD, "torch", "work")
    assert job_for(home, WITH_CARD[1], made, conda=True).choice.builds == [made.members[0].build]
