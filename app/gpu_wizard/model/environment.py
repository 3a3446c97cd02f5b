"""One environment in the home: where its parts lie, and the receipt for what we put there."""

import os
import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from gpu_wizard.base import BadInput, _, files
from gpu_wizard.base.text import read_or_empty
from gpu_wizard.model.build import Build
from gpu_wizard.model.home import Home
from gpu_wizard.model.lock import Lock
from gpu_wizard.model.project import Built
from gpu_wizard.model.recipe import Recipe
from gpu_wizard.model.spec import Asked

RECEIPT = ".gpu-wizard.json"  # the names of all our records in an environment begin so
OWN_LOCK = f"{RECEIPT}.lock"

# Steps that belong to no environment have these in their ids, as in "verify:gpu".
_STEP_WORDS = {"gpu", "pack", "wsl", "driver", "vc-runtime", "system-cuda", "system-cudnn"}


@dataclass(frozen=True)
class Member:
    """One of the frameworks in an environment."""

    framework: str
    build: Build

    @property
    def identity(self) -> tuple[str, str, str, str | None]:
        """Without the facts that a newer catalog or a pack may word differently."""
        return self.framework, self.build.version, self.build.device, self.build.cuda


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
    # The first release stored none of these. The four fields above describe the first member.
    members: tuple[Member, ...] = ()
    asked: Asked | None = None
    place: str = ""  # the path that is written into its files
    theirs: tuple[str, ...] = ()  # the student's own wheels, though the lock may name them too
    in_conda: bool = False  # the user has had it listed there
    built: dict[str, Built] = field(default_factory=dict)  # a project's parts, by name


def step_id(kind: str, environment: str) -> str:
    return f"{kind}:envs/{environment}" if environment in _STEP_WORDS else f"{kind}:{environment}"


@dataclass(frozen=True)
class Environment:
    """As a job wants it, or as its receipt describes it."""

    home: Home
    name: str
    framework: str  # the first of its members
    recipe: Recipe
    members: tuple[Member, ...] = ()
    asked: Asked | None = None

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

    @property
    def own_lock_file(self) -> Path:
        """What is installed. The other lock moves on as soon as a change is planned."""
        return self.prefix / OWN_LOCK

    @property
    def proof_file(self) -> Path:
        return self.prefix / f"{RECEIPT}.proof"

    @property
    def pip_settings(self) -> Path:
        return self.prefix / ("pip.ini" if self.windows else "pip.conf")

    @property
    def has_been_ready(self) -> bool:
        """Whether a student may have used it."""
        return self.activation_script.exists() or self.proof_file.exists()

    def installed(self) -> "Environment | None":
        return _read(self.home, self.name) if self.receipt_file.exists() else None

    def lock(self) -> Lock | None:
        locks = (files.load(path, Lock) for path in (self.lock_file, self.own_lock_file))
        return next((lock for lock in locks if lock and lock.recipe == self.recipe), None)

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

    def place(self) -> str:
        """Where its files believe that they are. The first release wrote that only for pip."""
        from urllib.request import url2pathname

        if (receipt := self.receipt()) and receipt.place:
            return receipt.place
        found = re.search(r"file://(\S+)/constraints\.txt", read_or_empty(self.pip_settings))
        return url2pathname(found[1]) if found else str(self.prefix)

    def has_moved(self) -> bool:
        try:
            return not os.path.samefile(self.place(), self.prefix)  # noqa: PTH121
        except (OSError, ValueError):
            return self.prefix.exists()


def environments(home: Home) -> list[Environment]:
    return [_read(home, path.parent.name) for path in sorted(home.envs.glob(f"*/{RECEIPT}"))]


def find(home: Home, name: str) -> Environment | None:
    """In any letter case, as on Windows and macOS."""
    alike = (made for made in environments(home) if made.name.casefold() == name.casefold())
    return max(alike, key=lambda made: made.name == name, default=None)


def required(home: Home, name: str) -> Environment:
    if found := home.is_ours and find(home, name):
        return found
    message = _("There is no environment called “{name}” in {path}.")
    names = _(", ").join(made.name for made in environments(home))
    remedy = _("Your environments are: {names}.").format(names=names) if names else ""
    raise BadInput(message.format(name=name, path=home.root), remedy)


def _read(home: Home, name: str) -> Environment:
    receipt = files.load(home.envs / name / RECEIPT, Receipt) or Receipt(Recipe())
    made = Environment(
        home, name, receipt.framework, receipt.recipe, receipt.members, receipt.asked
    )
    # The first release noted no framework, but named the original folder after it.
    return made if made.framework else replace(made, framework=Path(made.place()).name)
