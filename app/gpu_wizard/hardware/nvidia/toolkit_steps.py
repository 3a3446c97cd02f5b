"""The variables through which compilers and build tools find the toolkit."""

from pathlib import Path

from gpu_wizard.catalog.catalog import Build
from gpu_wizard.environments.activation import Setup
from gpu_wizard.model.environment import Environment


def setup(environment: Environment, _build: Build) -> Setup:
    compiling = for_extensions(environment)
    if environment.windows:  # cuDNN's archive and CUDA 13 keep their DLLs a level down
        return compiling | Setup(paths={"PATH": [environment.vendor / "bin/x64"]})
    compiling |= Setup(texts=_escaped_specs(environment.prefix))
    if environment.recipe.archives:  # conda's linker only records conda's own lib/
        return compiling | Setup(paths={"LD_LIBRARY_PATH": [environment.vendor / "lib"]})
    return compiling


def root_of(toolkit: Environment) -> Path:
    return toolkit.vendor if toolkit.recipe.archives else toolkit.prefix


def for_extensions(toolkit: Environment) -> Setup:
    """Enough to compile. Nothing here changes which libraries a framework loads."""
    root = root_of(toolkit)
    values = {"CUDA_HOME": str(root), "CUDA_PATH": str(root)}
    if toolkit.windows:
        return Setup(values, {"PATH": [root / "bin"]})
    targets = [] if toolkit.recipe.archives else [root / "targets/x86_64-linux"]
    folders: list[Path] = [root, *targets]
    return Setup(
        values | {"CC": str(toolkit.prefix / "bin/gcc"), "CXX": str(toolkit.prefix / "bin/g++")},
        {
            "PATH": [root / "bin"],
            "CPATH": [folder / "include" for folder in folders],
            "LIBRARY_PATH": [folder / "lib" for folder in folders],
        },
    )


def _escaped_specs(prefix: Path) -> dict[Path, str]:
    """conda writes the prefix into gcc's specs as it is, and gcc splits it at spaces."""
    escaped = str(prefix).replace(" ", "\\ ")
    specs = prefix.glob("lib/gcc/*/*/*specs")
    return {path: path.read_text("utf-8").replace(str(prefix), escaped) for path in specs}
