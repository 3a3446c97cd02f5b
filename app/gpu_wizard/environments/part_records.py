"""Which of a project's parts an environment holds, and whether each is still the wanted one."""

import hashlib
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from gpu_wizard.environments.contents import Contents, Package
from gpu_wizard.model.environment import Environment
from gpu_wizard.model.project import Built, Part


def digest(*basis: object) -> str:
    return hashlib.sha256(ascii(basis).encode()).hexdigest()


def fingerprint(part: Part, environment: Environment) -> str:
    """Compiled code is tied to the framework's build, and to the NumPy that it was built with."""
    # A file with a hash is the same file on any mirror.
    where = part.where if part.kind == "folder" or not part.digest else ""
    basis: list[object] = [part.name, where, part.digest, part.subdirectory, part.editable]
    basis += [part.variables, environment.recipe.platform, environment.recipe.python]
    if part.compiles != "nothing":
        lock = environment.lock()
        basis += [member.identity for member in environment.members]
        basis += [one.version for one in (lock.artifacts if lock else ()) if one.package == "numpy"]
    return digest(*basis)


def held(part: Part, environment: Environment) -> Built | None:
    """Its record, if it is installed as wanted."""
    built = _built(environment).get(part.name)
    if not built or built.fingerprint != fingerprint(part, environment):
        return None
    in_folder = (part.where, *built.compiled) if part.editable else ()
    is_whole = all(Path(path).exists() for path in in_folder)
    is_there = any(wheel.name == built.package for wheel in Contents(environment.prefix).wheels)
    return built if is_whole and is_there else None


def is_as_built(built: Built) -> bool:
    """The student or another environment may have compiled into the folder, and undo leaves it."""
    return times_of(map(Path, built.compiled)) == built.compiled


def accept_compiled(environment: Environment) -> None:
    """For files that have just been seen to load."""
    then = _built(environment)
    now = {
        name: replace(it, compiled=times_of(map(Path, it.compiled))) for name, it in then.items()
    }
    if now != then and all(now[name].compiled.keys() == then[name].compiled.keys() for name in now):
        with suppress(OSError):  # a read-only environment can still be verified
            environment.note(built=now)


def times_of(paths: Iterable[Path]) -> dict[str, int]:
    return {str(path): path.stat().st_mtime_ns for path in paths if path.exists()}


def packages(environment: Environment) -> set[str]:
    return {built.package for built in _built(environment).values()}


def wheels_of(parts: Iterable[Part], environment: Environment, contents: Contents) -> list[Package]:
    built = _built(environment)
    names = {built[part.name].package for part in parts if part.name in built}
    return [wheel for wheel in contents.wheels if wheel.name in names]


def note(part: Part, built: Built, environment: Environment) -> None:
    environment.note(built=_built(environment) | {part.name: built})


def remove_unwanted(environment: Environment) -> None:
    project, built = environment.recipe.project, _built(environment)
    wanted = {part.name for part in project.parts} if project else set()
    if gone := {built[name].package for name in built if name not in wanted}:
        contents = Contents(environment.prefix)
        contents.remove(wheel for wheel in contents.wheels if wheel.name in gone)
        environment.note(built={name: built[name] for name in built if name in wanted})


def _built(environment: Environment) -> dict[str, Built]:
    receipt = environment.receipt()
    return receipt.built if receipt else {}
