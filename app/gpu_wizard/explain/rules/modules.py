"""A module that Python cannot find: whose it is, and what was running."""

import re
from collections.abc import Iterator

from gpu_wizard.base import _
from gpu_wizard.catalog import known_packages
from gpu_wizard.explain.case import Case, Match, found, is_a, one_of
from gpu_wizard.explain.rules.names import NAME, is_shadowed, lacking, releases_with

_IN_AN_EDITOR = r"ipykernel|ipython-input|pycharm|vscode|spyder|\(base\)"
_IN_A_BUILD = (
    r"getting requirements to build|pip-(build-env|install-|req-build-)|setup\.py egg_info"
    r"|build backend returned an error|build_meta|preparing metadata|metadata-generation-failed"
)
_IN_PYTHON_2 = r"python2(\.7|7|/)|setup\.py egg_info failed"


def missing_modules(case: Case) -> Iterator[Match]:
    for where in case.log.read(rf"No module named (?:'({NAME})'|'?({NAME}))"):
        name = (where[1] or case.log.to_line_end(where, 2)).strip(".")
        top = name.partition(".")[0]
        if where[2] and case.log.find(_IN_PYTHON_2):  # which puts no quotes around the name
            yield from one_of(where, "python-version-mismatch")
        if name != top and is_shadowed(top, where, case):
            yield found("name-shadowed", "likely", where)
        elif case.log.find(f"; {re.escape(top)} is not a package"):
            yield from one_of(where, "name-shadowed", "broken-framework")
        elif name != top or releases_with(name):
            yield from lacking(name, where, case, is_module=True)
        else:
            yield from _not_installed(name, where, case)


def _not_installed(module: str, where: re.Match[str], case: Case) -> Iterator[Match]:
    packages = known_packages.packages_for(module)
    if is_a("versioned_modules", module):
        yield from one_of(where, "python-version-mismatch", "package-missing")
    elif is_a("unix_modules", module) and case.system == "windows":
        yield found("linux-only-package", "likely", where)
    elif packages and not known_packages.is_for_system(packages[0], case.family):
        yield from one_of(where, "linux-only-package", "package-missing")
    elif is_a("optional_modules", module):
        yield found("system-library-missing", "likely", where)
    elif packages and case.log.find(_IN_A_BUILD):
        yield from one_of(where, "build-isolation", "package-missing")
    elif not packages and is_a("compiled_modules", module):
        yield from one_of(where, "extension-mismatch", "package-missing")
    elif module.startswith("_") and case.running_package(where):
        yield from one_of(where, "broken-framework", "python-version-mismatch")
    elif not is_a("own_modules", module):
        yield from _here_or_elsewhere(module, packages, where, case)


def _here_or_elsewhere(
    module: str, packages: list[str], where: re.Match[str], case: Case
) -> Iterator[Match]:
    """It may be installed in another Python, which only a look at the student's can rule out."""
    is_framework = case.is_framework(module)
    # A framework or an extension needs the right build, which a plain "pip install" may miss.
    is_plain = packages and not (is_framework or known_packages.extension(packages[0]))
    needs = packages[0] if is_plain else ""
    if case.python and any(name in case.python.versions for name in packages):
        detail = _("{python} has it, so another Python ran the program.")
        yield found("wrong-interpreter", "likely", where, detail.format(python=case.python.path))
    elif case.python and packages:
        yield found("package-missing", "sure", where, needs=needs)
    else:
        # Whoever types in a framework's import has usually just installed it, somewhere.
        is_typed = not any(frame.path for frame in case.frames(where))
        is_main = is_framework and not case.catalog.is_companion(module)
        if is_main and (is_typed or case.log.find(_IN_AN_EDITOR)):
            yield from one_of(where, "wrong-interpreter")
        yield found("package-missing", "possible", where, needs=needs)
        yield from one_of(where, "wrong-interpreter")
