"""One environment in the home: where its parts lie, and the receipt for what we put there."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from gpu_wizard.base import files
from gpu_wizard.model.home import Home
from gpu_wizard.model.lock import Lock
from gpu_wizard.model.recipe import Recipe

RECEIPT = ".gpu-wizard.json"


@dataclass(frozen=True)
class Receipt:
    """Its presence is what makes a folder ours to change or remove."""

    recipe: Recipe
    framework: str = ""  # the first release left it out, and named the folder after it
    version: str = ""
    device: str = "cpu"
    cuda: str | None = None
    stamps: dict[str, str] = field(default_factory=dict)  # finished parts, with what went into each
    conda: tuple[str, ...] = ()
    wheels: tuple[str, ...] = ()
    entries: tuple[str, ...] = ()  # the top-level names that we made; none until first finished
    outside: tuple[str, ...] = ()  # files made elsewhere, at the user's request


@dataclass(frozen=True)
class Environment:
    home: Home
    name: str
    framework: str
    recipe: Recipe

    @property
    def windows(self) -> bool:
        return self.recipe.platform.startswith("win")

    @property
    def prefix(self) -> Path:
        return self.home.envs / self.name

    @property
    def python(self) -> Path:
        return self.prefix / ("python.exe" if self.windows else "bin/python")

    @property
    def site_packages(self) -> Path:
        library = "Lib" if self.windows else f"lib/python{self.recipe.python}"
        return self.prefix / library / "site-packages"

    @property
    def program_folders(self) -> list[Path]:
        names = ("", "Library/bin", "Scripts") if self.windows else ("bin",)
        return [self.prefix / name for name in names]

    @property
    def vendor(self) -> Path:
        """Where archives are unpacked."""
        return self.prefix / "vendor"

    @property
    def program_root(self) -> Path:
        """Where a framework that is no Python package has its bin/."""
        return self.vendor if self.recipe.archives else self.prefix

    @property
    def activation_script(self) -> Path:
        return self.prefix / ("activate.bat" if self.windows else "activate.sh")

    @property
    def lock_file(self) -> Path:
        return self.home.state / "locks" / f"{self.name}.json"

    @property
    def receipt_file(self) -> Path:
        return self.prefix / RECEIPT

    def lock(self) -> Lock | None:
        lock = files.load(self.lock_file, Lock)
        return lock if lock and lock.recipe == self.recipe else None

    def required_lock(self) -> Lock:
        """For a step that needs the one that resolves."""
        lock = self.lock()
        assert lock
        return lock

    def receipt(self) -> Receipt | None:
        return files.load(self.receipt_file, Receipt)

    def note(self, **changes: Any) -> None:
        # In place of a damaged receipt: the folder has been in use, and may hold the user's files.
        entries = (RECEIPT,) if self.receipt_file.exists() else ()
        receipt = self.receipt() or Receipt(self.recipe, self.framework, entries=entries)
        files.save(self.receipt_file, replace(receipt, **changes))

    def stamp(self, part: str) -> str | None:
        receipt = self.receipt()
        return receipt.stamps.get(part) if receipt else None

    def set_stamp(self, part: str, value: str) -> None:
        receipt = self.receipt()
        self.note(stamps={**(receipt.stamps if receipt else {}), part: value})


def environments(home: Home) -> list[Environment]:
    found = []
    for path in sorted(home.envs.glob(f"*/{RECEIPT}")):
        name, receipt = path.parent.name, files.load(path, Receipt) or Receipt(Recipe())
        found.append(Environment(home, name, receipt.framework or name, receipt.recipe))
    return found
