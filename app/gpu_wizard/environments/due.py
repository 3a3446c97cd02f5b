"""Which of a lock's files an environment still lacks."""

from gpu_wizard.base.requirements import package_name, pinned_version
from gpu_wizard.environments import part_records
from gpu_wizard.environments.changing import change
from gpu_wizard.environments.contents import Contents, identity
from gpu_wizard.model.environment import Environment
from gpu_wizard.model.lock import Artifact, Kind, Lock


def holds(environment: Environment, lock: Lock, kind: Kind) -> bool:
    if environment.stamp(kind) != lock.digest(kind) or not environment.python.exists():
        return False
    if kind == "archive":
        return environment.vendor.is_dir()
    contents, wanted = Contents(environment.prefix), lock.of_kind(kind)
    present = contents.conda if kind == "conda" else contents.distributions
    # The student may upgrade a library such as numpy, but the framework must be our build.
    pinned = set(map(package_name, filter(pinned_version, lock.recipe.wheels)))
    exact = {identity(file) for file in wanted if file.package in pinned and kind == "wheel"}
    names = {package.name for package in present}
    return all(file.package in names for file in wanted) and exact <= set(map(identity, present))


def due(environment: Environment) -> list[Artifact]:
    lock, receipt = environment.required_lock(), environment.receipt()
    is_at_rest = receipt and receipt.recipe == lock.recipe and not change.pending(environment)
    kinds = {file.kind for file in lock.artifacts}
    if is_at_rest and all(holds(environment, lock, kind) for kind in kinds):
        return []
    wanted = change.carry_of(environment).wanted(lock)
    if not holds(environment, lock, "conda"):  # relinking may overwrite any wheel
        return [file for file in wanted if not _is_unpacked(environment, lock, file)]
    # A blank stamp is that of a damaged or half-filled environment, where nothing can be trusted.
    trusted = Contents(environment.prefix).wheels if environment.stamp("wheel") else ()
    parts = part_records.packages(environment)  # one may be giving way to its namesake on PyPI
    present = {identity(wheel) for wheel in trusted if wheel.name not in parts}
    return [
        file
        for file in wanted
        if file.kind != "conda"
        and identity(file) not in present
        and not _is_unpacked(environment, lock, file)
    ]


def _is_unpacked(environment: Environment, lock: Lock, file: Artifact) -> bool:
    return file.kind == "archive" and holds(environment, lock, "archive")
