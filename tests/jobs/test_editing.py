import pytest

from gpu_wizard.base import BadInput
from gpu_wizard.jobs import editing, verdict
from gpu_wizard.jobs.summary import training
from gpu_wizard.model.results import ProbeResult, Verification
from tests.common import CATALOG, spec_of


@pytest.mark.parametrize(
    "typed",
    [
        "pandas>=1,<3 ray[data,tune]",
        "  pandas >= 1, < 3 ,ray[data, tune],",
        "!pip install -U \"pandas>=1,<3\" 'ray[data,tune]'",
        "python -m pip install pandas>=1,<3\nray[data,tune]",
        "pip install pandas>=1,<3  # tables\nsudo pip3 install -q ray[data,tune]",
        "py -m pip install pandas>=1,<3 ray[data,tune] -i https://mirror.invalid/simple",
        "\uff50andas>=1，<3、ray[data,tune]",
    ],
)
def test_packages_are_read_as_people_type_them(typed):
    spec = editing.with_packages(spec_of(["torch"]), typed, CATALOG)
    assert spec.packages == ("pandas<3,>=1", "ray[data,tune]")


@pytest.mark.parametrize("typed", [" ", "torch==2.1", "-e .", "pandas and numpy", "a;rm"])
def test_anything_else_is_refused(typed):
    with pytest.raises(BadInput):
        editing.with_packages(spec_of(["torch"]), typed, CATALOG)


def result(title, device, **times):
    return ProbeResult(framework=title, title=title, device=device, **times)


def test_the_headline_claims_the_gpu_only_for_what_ran_there():
    both = Verification(frameworks={"a": result("A", "cuda"), "b": result("B", "cpu")})
    assert "some of it runs on the CPU" in verdict.headline(both)


def test_a_gpu_that_is_no_faster_is_not_called_faster():
    assert "no faster" in training(result("A", "metal", step_seconds=0.2, cpu_step_seconds=0.1))


@pytest.mark.parametrize(("typed", "meant"), [("sklearn", "scikit-learn"), ("six PIL", "pillow")])
def test_a_modules_name_is_answered_with_its_packages(typed, meant):
    with pytest.raises(BadInput, match=f"The package to install is {meant}"):
        editing.with_packages(spec_of(["torch"]), typed, CATALOG)
