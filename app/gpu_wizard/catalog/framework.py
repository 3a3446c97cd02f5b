"""What the rules need to know about a framework."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from gpu_wizard.catalog.catalog import Build
from gpu_wizard.choose.fit import Situation
from gpu_wizard.model.recipe import Recipe


@dataclass(frozen=True, kw_only=True)
class Framework:
    name: str
    title: str
    summary: str
    aliases: tuple[str, ...] = ()  # in lower case, without spaces or punctuation
    importable: bool = True  # a Python package, so that extras and a Jupyter kernel go with it
    recipe: Callable[[Build, Situation], Recipe]
    notes: Callable[[Build, Situation], Iterable[str]] = lambda _build, _situation: ()

    def label(self, build: Build | None) -> str:
        return f"{self.title} {build.version}" if build else self.title
