"""Names that the index lacks, or has only as a placeholder."""

import pytest

from gpu_wizard.base import WizardError
from tests.standins import campus, indexes


def refusing_source(name, says):
    """Its own backend, so that building it needs nothing from the index."""
    source = {
        "pyproject.toml": '[build-system]\nrequires=[]\nbuild-backend="no"\nbackend-path=["."]',
        "no.py": f"raise SystemExit({says!r})",
    }
    inside = {f"{name}-1.0/{path}": text for path, text in source.items()}
    return {f"{name}-1.0.tar.gz": indexes.tarred(inside)}


@pytest.fixture
def website(serve):
    return serve({})


@pytest.fixture
def problem_with(serve, website, context_with, solve):
    index = serve(campus.files(refusing_source("sklearn", f"See {website.url}/why")))

    def problem(*names):
        with pytest.raises(WizardError) as raised:
            solve(context_with(pypi=f"{index.url}/simple"), "numpy", *names)
        return raised.value.problem

    return problem


def test_a_placeholder_is_answered_with_the_real_package(problem_with, website):
    assert "The package to install is scikit-learn" in problem_with("sklearn").message
    assert website.requests == []  # what its build prints is no address of ours


@pytest.mark.parametrize("names", [("sklearn", "pandsa", "cv2"), ("cv2", "pandsa", "sklearn")])
def test_every_wrong_name_is_reported_at_once(problem_with, names):
    message = problem_with("tables", *names).message
    assert "pandsa was not found. Did you mean “pandas”?" in message
    assert "scikit-learn" in message and "opencv-python" in message and "tables" not in message


def test_a_missing_version_under_a_marker_is_reported_too(problem_with):
    assert "tables" in problem_with("tables==99; sys_platform == 'win32'").message
