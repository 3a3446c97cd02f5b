"""uv leaves no bytecode, which would make a framework's first import three times as slow."""

from collections.abc import Iterable

from gpu_wizard.base import resource
from gpu_wizard.base.requirements import package_name
from gpu_wizard.engine.context import Context
from gpu_wizard.model.environment import Environment
from gpu_wizard.model.lock import Artifact

_DEADLINE_S = 300.0


def compile_frameworks(
    environment: Environment, arrived: Iterable[Artifact], context: Context
) -> None:
    """If one of them has just arrived. Whatever this misses, the first import compiles."""
    modules: list[str] = []
    for member in environment.members:
        modules += [member.framework, *map(package_name, member.build.companions)]
    # A wheel's name may go on, as cupy-cuda12x and onnxruntime-gpu do.
    if any(file.package.partition("-")[0] in modules for file in arrived):
        argv = [str(environment.python), "-I", str(resource("compile_imports.py")), *modules]
        context.run(argv, None, timeout_s=_DEADLINE_S)
