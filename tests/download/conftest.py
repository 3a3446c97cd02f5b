import io
import sys
import threading
from pathlib import Path

import pytest

from gpu_wizard.engine.context import Context, Tally
from gpu_wizard.environments.wheel_solver import WheelSolver
from gpu_wizard.model.network import Network
from gpu_wizard.model.recipe import Recipe


@pytest.fixture
def context_with(home):
    """A step's context, with these origins and mirrors."""
    home.temp.mkdir(parents=True)

    def make(*mirrors, **origins):
        words = (f"{source.replace('_', '-')}={url}" for source, url in origins.items())
        return Context(
            home=home,
            network=Network().with_origins(words).with_mirrors(mirrors),
            step_id="resolve:x",
            cancel=threading.Event(),
            emit=lambda _event: None,
            tally=Tally(),
            log_file=io.StringIO(),
            elevation=None,
        )

    return make


@pytest.fixture
def solve():
    """The files for Windows, by package, as the real uv picks them."""

    def files_for(context, *wheels, pages=()):
        recipe = Recipe(platform="win-64", python="3.12", wheels=wheels, wheel_pages=pages)
        found = WheelSolver(recipe, Path(sys.executable), context).resolve(prefer={})
        return {file.package: file for file in found}

    return files_for
