"""How many tries it takes to fit a hundred packages, of which some cannot come as they are."""

from gpu_wizard.base import WizardError
from gpu_wizard.environments.changing.fitting import fit
from gpu_wizard.environments.contents import Package


def test_a_package_that_the_solver_names_costs_two_tries():
    options = {Package("wheel", f"p{n}", "1", ""): [f"p{n}==1", f"p{n}"] for n in range(100)}
    impossible, tries = {"p7==1", "p7", "p40==1", "p99==1"}, []

    def solve(lines):
        tries.append(lines)
        if bad := [line for line in lines if line in impossible]:
            raise WizardError("step-failed", "", details=f"No solution found: you require {bad[0]}")

    taken = set(fit(options, solve).values())
    assert taken == {f"p{n}==1" for n in range(100)} - impossible | {"p40", "p99"}
    assert len(tries) == 2 * len(impossible) + 2  # and one for each turn
