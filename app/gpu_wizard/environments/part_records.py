"""Which of a project's parts an environment holds, and whether each is still the wanted one."""

import hashlib

from gpu_wizard.environments.contents import Contents
from gpu_wizard.model.environment import Environment
from gpu_wizard.model.project import Built, Part


def fingerprint(part: Part, environment: Environment) -> str:
    """Compiled code is tied to the framework's build, and to the NumPy that it was built with."""
    basis: list[object] = [part, environment.recipe.platform, environment.recipe.python]
    if part.compiles != "nothing":
        lock = environment.lock()
        basis += [member.identity for member in environment.members]
        basis += [one.version for one in (lock.artifacts if lock else ()) if one.package == "numpy"]
    return hashlib.sha256(ascii(basis).encode()).hexdigest()


def holds(part: Part, environment: Environment) -> bool:
    built = _built(environment).get(part.name)
    if not built or built.fingerprint != fingerprint(part, environment):
        return False
    return any(wheel.name == built.package for wheel in Contents(environment.prefix).wheels)


def packages(environment: Environment) -> set[str]:
    return {built.package for built in _built(environment).values()}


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
