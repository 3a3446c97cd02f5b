"""PyTorch, with the torchvision and torchaudio that match it."""

from collections.abc import Collection, Iterator
from dataclasses import replace

from gpu_wizard.base import N_, _, at_least, minor
from gpu_wizard.base.requirements import package_name, whole_series
from gpu_wizard.catalog import CheckSubject, Framework, Situation
from gpu_wizard.frameworks import torch_sources as sources
from gpu_wizard.frameworks.readers.torch import READER
from gpu_wizard.frameworks.torch_sources import DEVICE_CODE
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
    companions = sources.COMPANIONS
    extras_for = "torchaudio"
    parts = sources.PARTS
    watched = ("torch.load",)
    reader = READER

    def sample(self, device: str) -> str:
        named = {"metal": "mps", "rocm": "cuda"}.get(device, device)
        return f'''python -c "import torch; print(torch.ones(3, device='{named}'))"'''

    def recipe(self, build: Build, situation: Situation) -> Recipe:
        if build.source == "conda-forge":
            specs = (f"pytorch=={build.version}", *build.companions)
            return Recipe(conda=tuple(f"{spec} cpu*" for spec in specs))
        wanted = (f"torch=={build.version}", *build.companions)
        return Recipe(
            wheels=(*sources.requirements_for(wanted, build), *sources.device_code(build), "numpy"),
            wheel_pages=sources.pages_for(map(package_name, wanted), build),
            provided=("triton",) if sources.has_own_triton(build.variant) else (),
            conda_twins=("pytorch", "libtorch", *self.companions),
        )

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
        if build.device == "xpu":
            yield _(
                "On an Intel card, PyTorch calls the GPU “xpu”. Where the code says “cuda” or "
                ".cuda(), change it to “xpu” or .to('xpu'), or it will fail or use the CPU."
            )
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
            kinds = {_kind(torch), _kind(versions[name])} - {""}
            if other_release or (name == "torchvision" and len(kinds) > 1):
                evidence = f"torch {torch}, {name} {versions[name]}"
                remedy = self._replace_companions([name], subject)
                yield Symptom("torchvision-mismatch", evidence, remedy)

    def remedy(self, cause: str, subject: CheckSubject) -> Remedy | None:
        is_mismatch = cause == "torchvision-mismatch" and "torch" in subject.python.versions
        return self._replace_companions(self.companions, subject) if is_mismatch else None

    def pages_for(self, package: str, version: str) -> tuple[Listing, ...]:
        return sources.pages_of_installed(package, version)

    def _replace_companions(self, companions: Collection[str], subject: CheckSubject) -> Remedy:
        """Keeps the student's torch. The catalog names what goes with it, where it can."""
        versions = subject.python.versions
        torch, present = versions["torch"], tuple(name for name in companions if name in versions)
        variant, known = sources.variant_of(torch), subject.catalog.builds(self.name)
        source = sources.source_of(variant)
        series = [build for build in known if minor(build.version) == minor(torch)]
        same = (
            build
            for build in series
            if (build.variant == variant if variant else build.source == "pypi")
        )
        build = next(same, None)
        if source is None or (source == "amd" and not build):
            return Remedy()  # AMD numbers the companions in its own way, for each ROCm
        if not (build := build or next((one for one in series if one.source != "amd"), None)):
            pages = tuple(page for name in present for page in self.pages_for(name, torch))
            return Remedy(packages=present, pages=pages, remove=present)
        theirs = (one for one in (build.targets or "").split() if DEVICE_CODE + one in versions)
        build = replace(build, variant=variant, source=source, targets=" ".join(theirs) or None)
        lines = build.companions if source == "amd" else self.companions_at(torch, build)
        pins = {package_name(pin): pin for pin in lines}
        wanted = sources.requirements_for([pins.get(name, name) for name in present], build)
        return Remedy(packages=wanted, pages=sources.pages_for(present, build), remove=present)


def _is_loose(companion: str, torch: str) -> bool:
    return companion in _LOOSE_FROM and at_least(torch, _LOOSE_FROM[companion])


def _kind(version: str) -> str:
    """Such as "cu12", "rocm10" or "cpu", since the minor version may differ."""
    variant = sources.variant_of(version)
    return variant[:4] if variant.startswith("cu") else variant.partition(".")[0]
