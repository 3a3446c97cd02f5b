"""What the student is told about a change."""

import json

from gpu_wizard.environments.changing.outcome import compared, versions
from gpu_wizard.environments.contents import Contents
from tests import machines
from tests.standins.homes import pretend


def add_conda(made, name, version, *depends):
    (made.prefix / "conda-meta").mkdir(exist_ok=True)
    (made.prefix / f"conda-meta/{name}-{version}-0.json").write_text(
        json.dumps({"depends": depends})
    )


def add_wheel(made, name, version):
    (made.site_packages / f"{name}-{version}.dist-info").mkdir()
    (made.site_packages / f"{name}-{version}.dist-info/RECORD").touch()


def test_what_was_asked_for_comes_first_and_a_namesake_is_no_change(home):
    made = pretend(home, machines.linux(), "taichi", packages=("Pandas>=2",))
    add_conda(made, "tzdata", "2026c")
    add_conda(made, "numpy", "2.2", "python >=3.12")
    then = versions(Contents(made.prefix))
    for name, version in {"cycler": "1", "numpy": "2.3", "pandas": "3", "tzdata": "2026.6"}.items():
        add_wheel(made, name, version)
    outcome = compared("work", then, versions(Contents(made.prefix)))
    assert outcome.notices == [
        "Added to “work”: pandas 3, cycler 1, tzdata 2026.6.",
        "Changed in “work”: numpy 2.2 → 2.3.",
    ]
    assert [(one.package, one.before) for one in outcome.differences][-1] == ("tzdata", None)
