"""Remembers how each proof went, and in which circumstances."""

import hashlib
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from gpu_wizard.base import files
from gpu_wizard.base.edits import DRAFT_SUFFIX
from gpu_wizard.catalog import Catalog
from gpu_wizard.environments.contents import Contents
from gpu_wizard.model.environment import Environment
from gpu_wizard.model.machine import Machine

PROJECT = "project"  # its name among the frameworks' proofs
PACKAGES = "packages"  # likewise, for the doctor's imports


@dataclass(frozen=True)
class Circumstances:
    """A proof counts only while all of these stay the same."""

    driver: str | None
    cards: tuple[str, ...]
    place: str
    packages: str  # a digest of the key packages' versions


@dataclass(frozen=True)
class Proof:
    passed: bool
    circumstances: Circumstances


@dataclass(frozen=True)
class _Stored:
    proofs: dict[str, Proof] = field(default_factory=dict)  # by framework


def circumstances(environment: Environment, machine: Machine, catalog: Catalog) -> Circumstances:
    """Key packages are those that we installed, and any that could get in a build's way."""
    receipt, contents = environment.receipt(), Contents(environment.prefix)
    ours = {*receipt.conda, *receipt.wheels} if receipt else set()
    every = (*contents.conda, *contents.distributions)
    owners = [None, *(catalog.frameworks.get(member.framework) for member in environment.members)]
    key = [
        one.record
        for one in every
        if one.name in ours or any(catalog.is_part(one.name, of=owner) for owner in owners)
    ]
    return Circumstances(
        driver=None if machine.driver_fault else machine.driver,
        cards=tuple(sorted(gpu.pci_id or gpu.name for gpu in machine.gpus or ())),
        place=str(environment.prefix.resolve()),
        packages=hashlib.sha256(ascii(key).encode()).hexdigest(),
    )


def every_package(environment: Environment) -> Circumstances:
    """For the doctor's imports, which depend on the student's packages too, and on no card."""
    contents = Contents(environment.prefix)
    records = [one.record for one in (*contents.conda, *contents.distributions)]
    return Circumstances(None, (), "", hashlib.sha256(ascii(records).encode()).hexdigest())


def read(file: Path) -> dict[str, Proof]:
    return (files.load(file, _Stored) or _Stored()).proofs


def record(environment: Environment, framework: str, proof: Proof) -> None:
    file = environment.proof_file
    try:
        if environment.receipt_file.exists():
            files.save(file, _Stored(read(file) | {framework: proof}))
    except OSError:  # on a full disk, the earlier verdict must not stand in for this one
        with suppress(OSError):  # a read-only environment can still be verified
            for stale in (file, file.with_name(file.name + DRAFT_SUFFIX)):
                files.remove(stale)
