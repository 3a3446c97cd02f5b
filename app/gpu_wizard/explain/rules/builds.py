"""A package that failed to build from source, when the compiler's own words say no more."""

from collections.abc import Iterator
from dataclasses import replace

from packaging.utils import canonicalize_name

from gpu_wizard.base import _
from gpu_wizard.catalog import known_packages
from gpu_wizard.explain.case import Case, Match, as_last_resort, facts, found, is_a

_NAME = r"[\w.-]{1,60}"
_FAILED = (
    rf"(?:Building wheel|Running setup\.py install) for ({_NAME}?)(?:\([\w.]{{3,20}}\))?"
    r"(?:did not run|\.\.\.error)",
    rf"Failed building wheel for ({_NAME})",
    rf"Failed to build '({_NAME})",
    rf"Could not build wheels for ({_NAME})",
    rf"pyproject\.toml based projects \(({_NAME})",
    rf"(?:Downloading|Using cached) (?:https?:[\w./-]{{1,200}}/)?({_NAME}?)-\d[\w.]{{0,20}}"
    r"\.(?:tar\.gz|zip) .{0,400}? (?:subprocess-exited-with-error|\.\.\.error)",
)


def failed_builds(case: Case) -> Iterator[Match]:
    where = next((one for expression in _FAILED for one in case.log.read(expression)), None)
    if where is None:
        return
    name = canonicalize_name(case.log.to_line_end(where, 1))
    extension = known_packages.extension(name)
    if name in facts("namesakes"):
        yield found("wrong-package-name", "possible", where, needs=facts("namesakes")[name])
    elif is_a("have_wheels", name):  # with a wheel that fits, no compiler would be needed
        detail = _("{name} had to be compiled, because no ready-made build fitted.")
        match = found("no-wheel-for-python", "possible", where, detail.format(name=name))
        yield replace(match, doubts=("msvc-missing", "compiler-missing"))
    elif extension and case.family not in extension.systems:
        yield from as_last_resort(where, "linux-only-package")
    elif extension:
        causes = ("nvcc-torch-mismatch", "host-compiler-unsupported", "framework-too-new-for-code")
        yield from as_last_resort(where, *causes)
    else:
        no_compiler = "msvc-missing" if case.system == "windows" else "compiler-missing"
        if is_a("never_have_wheels", name):
            yield from as_last_resort(where, no_compiler)
        yield from as_last_resort(where, "no-wheel-for-python", no_compiler, "dependency-mismatch")
