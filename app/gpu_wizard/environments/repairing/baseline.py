"""What one of our environments is meant to hold, which a check and a repair must respect."""

from dataclasses import dataclass, field

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from gpu_wizard.base import files, numbers
from gpu_wizard.base.requirements import valid
from gpu_wizard.base.text import read_or_empty
from gpu_wizard.environments import part_records
from gpu_wizard.environments.changing.needs import python_packages
from gpu_wizard.model.environment import Environment
from gpu_wizard.model.lock import Lock


@dataclass(frozen=True)
class Baseline:
    """It is empty for a student's own Python."""

    pins: dict[str, SpecifierSet] = field(default_factory=dict)
    locked: dict[str, str] = field(default_factory=dict)  # the versions that we installed
    parts: frozenset[str] = frozenset()  # a project's, whose requirements its plan has overruled

    @classmethod
    def of(cls, made: Environment | None) -> "Baseline":
        """The pins are those that pip obeys there, so the student's edits to them count."""
        if made is None:
            return cls()
        lines = read_or_empty(made.prefix / "constraints.txt").splitlines()
        pins = dict[str, SpecifierSet]()
        for pin in valid(line.partition("#")[0].strip() for line in lines):
            if pin.specifier and not pin.marker:
                pins[pin.name] = pins.get(pin.name, SpecifierSet()) & pin.specifier
        locked = {}
        if lock := files.load(made.own_lock_file, Lock) or made.lock():
            locked = python_packages(lock.of_kind("conda"))
            locked |= {file.package: file.version for file in lock.of_kind("wheel")}
        return cls(pins, locked, frozenset(part_records.packages(made)))

    def pin(self, name: str) -> SpecifierSet:
        return self.pins.get(name, SpecifierSet())

    def chose(self, name: str, version: str) -> bool:
        """Whether we installed this very version. conda may know it by another name."""
        if name in self.locked:
            return Version(self.locked[name]) == Version(version)
        is_exact = any(limit.operator == "==" for limit in self.pin(name))
        return is_exact and self.pin(name).contains(version, prereleases=True)

    def rules_out(self, name: str, span: SpecifierSet) -> bool:
        """If any version fits both, one at a limit or just above it does."""
        if name not in self.pins:
            return False
        both = span & self.pins[name]
        limits = [".".join(map(str, numbers(limit.version))) or "0" for limit in both]
        exact = [limit.version.removesuffix(".*") for limit in both if limit.operator == "=="]
        tried = ("0", *exact, *limits, *(f"{limit}.0.0.1" for limit in limits))
        return not any(both.contains(version, prereleases=True) for version in tried)
