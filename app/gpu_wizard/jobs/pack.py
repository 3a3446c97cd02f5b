"""Offline packs: a folder of locked files, made on any machine for any others."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from gpu_wizard.base import BadInput, _, files
from gpu_wizard.base.requirements import with_newer
from gpu_wizard.catalog import Catalog
from gpu_wizard.model.build import Build
from gpu_wizard.model.cache import Cache
from gpu_wizard.model.choice import Choice, Reason
from gpu_wizard.model.environment import Environment
from gpu_wizard.model.lock import Lock
from gpu_wizard.model.pack import Contents, Entry
from gpu_wizard.model.spec import Request, Spec


@dataclass(frozen=True)
class Pack:
    folder: Path
    catalog: Catalog

    @property
    def manifest(self) -> Path:
        return self.folder / "pack.json"

    @property
    def cache(self) -> Cache:
        return Cache(self.folder / "files")

    def contents(self) -> Contents:
        contents = self._so_far()
        if not contents.entries:
            message = _("{path} is not an offline pack, or its pack.json file is damaged.")
            raise BadInput(message.format(path=self.folder), _("Copy the pack again."))
        return contents

    def builds(self) -> dict[str, tuple[Build, ...]]:
        return by_framework((held.framework, held.as_packed()) for held in self.contents().entries)

    def spec(self, asked: Spec | None = None) -> Spec:
        """Everything in it, unless the user has named less."""
        contents, spec = self.contents(), asked or Spec(())
        requests = spec.requests or tuple(map(Request, self.builds()))
        packages, jupyter = spec.packages or contents.packages, spec.jupyter or contents.jupyter
        return replace(spec, requests=requests, packages=packages, jupyter=jupyter)

    def lock_for(self, environment: Environment) -> Lock:
        framework, recipe = environment.framework, environment.recipe
        for entry in self.contents().entries:
            if entry.framework == framework and entry.serves(recipe):
                return Lock(recipe, entry.lock.artifacts)
        message = _(
            "The {name} in this pack was made for a different card or with different packages."
        )
        raise BadInput(message.format(name=framework), self.advice())

    def explained(self, choice: Choice) -> Choice:
        """With only the pack's builds on offer, the rules' own reasons would mislead."""
        message = _("This pack has no version of {name} that works on this computer.")
        selections = []
        for selection in choice.selections:
            result = Reason("result", message.format(name=selection.title))
            said = (result, Reason("cause", self.advice()))
            selections.append(selection if selection.build else replace(selection, reasons=said))
        return replace(choice, selections=tuple(selections))

    def advice(self) -> str:
        held = _(", ").join(dict.fromkeys(map(str, self.contents().entries)))
        return _(
            "The pack contains {builds}. "
            "Run “gpu-wizard detect --json” and send the output to your teacher."
        ).format(builds=held)

    def with_earlier_extras(self, spec: Spec) -> Spec:
        """A pack has one set of extras, which only grows. A package named again is replaced."""
        earlier = self._so_far()
        packages = with_newer(earlier.packages, spec.packages)
        return replace(spec, packages=packages, jupyter=spec.jupyter or earlier.jupyter)

    def add(self, entry: Entry, spec: Spec) -> None:
        spec, every = self.with_earlier_extras(spec), (*self._so_far().entries, entry)
        by_recipe = {(held.framework, held.build, held.lock.recipe): held for held in every}
        files.save(self.manifest, Contents(tuple(by_recipe.values()), spec.packages, spec.jupyter))

    def outdated(self) -> list[str]:
        """The builds that were packed only before the latest extras were added."""
        frameworks, spec = self.catalog.frameworks, self.with_earlier_extras(Spec(()))
        entries = [held for held in self._so_far().entries if frameworks[held.framework].importable]
        current = {str(entry) for entry in entries if entry.has_extras(spec)}
        return sorted(set(map(str, entries)) - current)

    def _so_far(self) -> Contents:
        contents = files.load(self.manifest, Contents) or Contents()
        known = (self.catalog.accepts(entry.framework, entry.build) for entry in contents.entries)
        return contents if all(known) else Contents()


def by_framework(pairs: Iterable[tuple[str, Build]]) -> dict[str, tuple[Build, ...]]:
    grouped: dict[str, tuple[Build, ...]] = {}
    for framework, build in pairs:
        grouped[framework] = (*grouped.get(framework, ()), build)
    return grouped
