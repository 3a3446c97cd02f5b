"""PyTorch, with the torchvision and torchaudio that match it."""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace

from gpu_wizard.base import N_, _, at_least, minor
from gpu_wizard.base.requirements import package_name, pinned_version, whole_series
from gpu_wizard.catalog import CheckSubject, Framework, Situation
from gpu_wizard.model.build import Build
from gpu_wizard.model.recipe import Listing, Recipe
from gpu_wizard.model.results import Remedy, Symptom

# From these releases of torch, a companion no longer names the torch that it goes with. Left to
# itself, the resolver would take PyPI's latest patch of it, which is built for another CUDA.
_LOOSE_FROM = {"torchaudio": "2.11", "torchvision": "2.14"}


class Torch(Framework):
    name = "torch"
    title = "PyTorch"
    summary = N_("Deep learning, used by most courses")
    aliases = ("pytorch", "torchvision", "torchaudio", "pytorchgpu")
    deepest_path = 195
    companions = ("torchvision", "torchaudio")
    extras_for = "torchaudio"
    parts = "torchvision|torchaudio|triton"
    adapts_from = "1.13"  # pytorch/pytorch#87595 and #47658
    watched = ("torch.load",)

    def sample(self, device: str) -> str:
        named = {"metal": "mps"}.get(device, device)
        return f'''python -c "import torch; print(torch.ones(3, device='{named}'))"'''

    def recipe(self, build: Build, situation: Situation) -> Recipe:
        if build.source == "conda-forge":
            specs = (f"pytorch=={build.version}", *build.companions)
            return Recipe(conda=tuple(f"{spec} cpu*" for spec in specs))
        wheels, pages = _from_its_source((f"torch=={build.version}", *build.companions), build)
        twins = ("pytorch", "libtorch", *self.companions)
        return Recipe(wheels=(*wheels, "numpy"), wheel_pages=pages, conda_twins=twins)

    def companions_at(self, version: str, build: Build) -> tuple[str, ...]:
        return tuple(
            pin if _is_loose(package_name(pin), version) else whole_series(pin)
            for pin in build.companions
        )

    def extension_words(self, build: Build) -> dict[str, str]:
        series = minor(build.version)
        has_new_abi = at_least(series, "2.7") or (series, build.variant) == ("2.6", "cu126")
        return {
            "torch": build.version,
            "torch_minor": series,
            "torch_base": f"{series}.0",
            "torch_digits": build.version.replace(".", ""),
            "abi": "TRUE" if has_new_abi else "FALSE",
        }

    def project_warnings(
        self, build: Build, written_for: str, uses: Collection[str]
    ) -> Iterator[str]:
        is_stricter = at_least(build.version, "2.6") and not at_least(written_for, "2.6")
        if is_stricter and "torch.load" in uses:
            yield _(
                "Since PyTorch 2.6, torch.load refuses some older checkpoints. "
                "If it refuses one that you trust, add weights_only=False to that call."
            )

    def from_conda(self, build: Build) -> tuple[str, ...]:
        if build.source != "conda-forge":
            return ()
        return (f"torch=={build.version}", *self.companions)

    def checks(self, subject: CheckSubject) -> Iterator[Symptom]:
        versions = subject.python.versions
        for name in self.companions:
            if name not in versions or "torch" not in versions:
                continue
            asked, torch = subject.python.requirement(name, on="torch"), versions["torch"]
            other_release = asked and not asked.specifier.contains(torch, prereleases=True)
            # "cu12" or "cpu", since the minor CUDA version may differ.
            kinds = {_variant(torch)[:4], _variant(versions[name])[:4]} - {""}
            if other_release or (name == "torchvision" and len(kinds) > 1):
                evidence = f"torch {torch}, {name} {versions[name]}"
                yield Symptom("torchvision-mismatch", evidence, self._new([name], subject))

    def remedy(self, cause: str, subject: CheckSubject) -> Remedy | None:
        is_mismatch = cause == "torchvision-mismatch" and "torch" in subject.python.versions
        return self._new(self.companions, subject) if is_mismatch else None

    def pages_for(self, package: str, version: str) -> tuple[Listing, ...]:
        variant = _variant(version) if package in ("torch", *self.companions) else ""
        return (Listing("pytorch", f"{variant}/{package}/"),) if variant else ()

    def _new(self, companions: Collection[str], subject: CheckSubject) -> Remedy:
        """Keeps the student's torch. The catalog names what goes with it, where it can."""
        versions = subject.python.versions
        torch, present = versions["torch"], tuple(name for name in companions if name in versions)
        variant, known = _variant(torch), subject.catalog.builds(self.name)
        series = [build for build in known if minor(build.version) == minor(torch)]
        same = (
            build
            for build in series
            if (build.variant == variant if variant else build.source == "pypi")
        )
        if not (build := next(same, None) or next(iter(series), None)):
            pages = tuple(page for name in present for page in self.pages_for(name, torch))
            return Remedy(packages=present, pages=pages, remove=present)
        build = replace(build, variant=variant, source="pytorch" if variant else "pypi")
        pins = {package_name(pin): pin for pin in self.companions_at(torch, build)}
        wanted, pages = _from_its_source([pins.get(name, name) for name in present], build)
        return Remedy(packages=wanted, pages=pages, remove=present)


def _is_loose(companion: str, torch: str) -> bool:
    return companion in _LOOSE_FROM and at_least(torch, _LOOSE_FROM[companion])


def _from_its_source(
    requirements: Iterable[str], build: Build
) -> tuple[tuple[str, ...], tuple[Listing, ...]]:
    """The requirements as that source spells them, and its pages."""
    wheels, pages = [], []
    for requirement in requirements:
        name = package_name(requirement)
        # PyTorch's index has no torchaudio past CUDA 13.0 (pytorch/pytorch#193651).
        on_pypi_only = name == "torchaudio" and at_least(build.cuda or "0", "13.2")
        if build.source == "pytorch" and not on_pypi_only:
            pages.append(Listing("pytorch", f"{build.variant}/{name}/"))
            # Without the local version, the resolver may take PyPI's different build.
            if pinned_version(requirement) and not requirement.endswith("*"):
                requirement += f"+{build.variant}"
        wheels.append(requirement)
    return tuple(wheels), tuple(pages)


def _variant(version: str) -> str:
    """Such as "cu126" or "cpu", for a build from PyTorch's own index."""
    local = version.partition("+")[2]
    return local if re.fullmatch(r"cpu|cu\d+", local) else ""
