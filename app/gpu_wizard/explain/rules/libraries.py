"""A compiled library that does not load: whose it is, and whose the missing piece is."""

import re
from collections.abc import Iterator
from dataclasses import replace

from gpu_wizard.explain.case import Case, Match, facts, found, is_a, one_of
from gpu_wizard.explain.causes import all_causes
from gpu_wizard.explain.log import pattern
from gpu_wizard.explain.tracebacks import package_of

_SYMBOL = (
    r"(?:undefined symbol:|Symbol not found(?:in flat namespace)?:?|\.so[.\d]{0,8}: symbol)"
    r"\(?'?(\w{3,200})"
)
_NOT_FOUND = (
    r"(?:(?:Import|OS)Error:)? (lib[\w+.-]{1,60}?)\.so[.\d]{0,12}: cannot open shared object"
    r"| Library not loaded: '?[\w@./+-]{0,200}/(lib[\w+-]{1,60})[.\d]{0,12}\.dylib"
)
_ERROR_LOADING = r"WinError (\d{2,4})\] … Error loading '([^']{1,260})'"
_DLL_FAILED = (
    r"DLL load failed (?:while importing (\w{1,80}))? | \[WinError 127\](?! … Error loading)"
    r"| Could not find module '([^']{1,260}-packages/[^']{1,160})'"
)
_MODULE_NOT_FOUND, _FUNCTION_NOT_FOUND, _COULD_NOT_START = 126, 127, 1114  # Windows' numbers
_HAVE_OWN_CAUSES = (225, 1455, 4551)  # a virus, the paging file, App Control


def missing_symbols(case: Case) -> Iterator[Match]:
    for where in case.log.read(_SYMBOL):
        owners = (name for name, start in facts("symbols").items() if re.match(start, where[1]))
        owner, path = next(owners, ""), _file_before(where, case)
        package, file = package_of(path) or case.running_package(where), path.rpartition("/")[2]
        if owner == "mkl":
            yield found("mkl-too-new", "sure", where)
        elif is_a("gpu_libraries", file) and owner != "driver":  # they come as one matching set
            yield found("library-shadowed", "likely", where)
        elif case.catalog.is_companion(package):
            yield found("torchvision-mismatch", "likely", where)
        elif owner == "driver":
            yield from one_of(where, "driver-too-old", "library-shadowed")
        elif owner == "python":
            yield from one_of(where, "python-version-mismatch", "extension-mismatch")
        elif "plugin" in file:
            yield from one_of(where, "dependency-mismatch")
        elif case.is_framework(package) or is_a("framework_libraries", file):
            order = ["library-shadowed", "broken-framework"]
            yield from one_of(where, *(order if owner == "gpu" else order[::-1]))
        elif owner == "framework":
            yield found("extension-mismatch", "sure", where)
        elif owner or is_a("compiled_modules", file.partition(".")[0]):
            rival = "glibcxx-too-old" if owner == "cxx" else "library-shadowed"
            yield from one_of(where, "extension-mismatch", rival)
        else:
            yield from one_of(where, "dependency-mismatch", "library-shadowed")


def missing_libraries(case: Case) -> Iterator[Match]:
    """Those that a cause lists as `missing` are left to it, unless an extension wanted them."""
    for where in case.log.read(_NOT_FOUND):
        name, package = where[1] or where[2], case.running_package(where)
        mismatch = _built_for_another(package, _imported_above(where, case), case)
        if is_a("framework_libraries", name):
            usual = "broken-framework" if case.is_framework(package) else "extension-mismatch"
            yield from one_of(where, mismatch or usual, "torch-cpu-only")
        elif is_a("gpu_libraries", name) and mismatch:
            yield replace(found(mismatch, "possible", where), doubts=("cuda-runtime-missing",))
        elif not (is_a("driver_libraries", name) or _is_listed(name)):
            yield from one_of(where, "system-library-missing", "dependency-mismatch")


def framework_dlls(case: Case) -> Iterator[Match]:
    """Windows names the file that it was loading, but never the one that it missed."""
    for where in case.log.read(_ERROR_LOADING):
        number, file = int(where[1]), where[2].rpartition("/")[2].lower()
        if number in _HAVE_OWN_CAUSES:
            continue
        runtime = _runtime_if_doubtful(case) if number == _MODULE_NOT_FOUND else []
        if number == _COULD_NOT_START:
            order = (*_runtime_if_doubtful(case), "dll-import-order", "vc-runtime-missing")
            yield from one_of(where, *order)
        elif number == _FUNCTION_NOT_FOUND and is_a("gpu_libraries", file):
            yield from one_of(where, "library-shadowed", "broken-framework")
        elif number == _MODULE_NOT_FOUND and file.startswith("fbgemm"):
            yield from one_of(where, "torch-libomp-missing", *runtime)
        elif is_a("gpu_libraries", file) or re.search("_cuda|_nvrtc", file):
            yield from one_of(where, "cuda-runtime-missing", "broken-framework", "driver-missing")
        else:
            yield from one_of(where, *runtime, "broken-framework")


def other_dlls(case: Case) -> Iterator[Match]:
    runtime = _runtime_if_doubtful(case)
    for where in case.log.read(_DLL_FAILED):
        package = package_of(where[2] or "") or case.running_package(where)
        if mismatch := _built_for_another(package, where[1] or "", case):
            yield from one_of(where, mismatch, "cuda-runtime-missing", *runtime)
        elif "127" in where[0]:
            yield from one_of(where, "extension-mismatch", "library-shadowed")
        elif package and not (case.is_framework(package) or is_a("need_runtime", package)):
            yield from one_of(where, "broken-framework", *runtime, "dependency-mismatch")
        else:
            others = ("cuda-runtime-missing", "dependency-mismatch", "broken-framework")
            yield from one_of(where, *runtime, *others)


def _built_for_another(package: str, module: str, case: Case) -> str | None:
    """The cause, if the package that was loading is an add-on to a framework."""
    if case.catalog.is_companion(package):
        return "torchvision-mismatch"
    is_add_on = case.is_extension(package) or is_a("compiled_modules", module)
    return "extension-mismatch" if is_add_on and not case.is_framework(package) else None


def _runtime_if_doubtful(case: Case) -> list[str]:
    return [] if case.machine.vc_runtime else ["vc-runtime-missing"]


def _file_before(where: re.Match[str], case: Case) -> str:
    before = case.log.tight[max(0, where.start() - 400) : where.start() + 12]
    files = re.findall(r"[\w./+~-]{1,300}\.(?:so|dylib)", before)
    return str(files[-1]) if files else ""


def _imported_above(where: re.Match[str], case: Case) -> str:
    """By the line of code just above the error."""
    above = case.log.tight[max(0, where.start() - 100) : where.start()]
    line = re.search(r"import(\w{1,60}?)(as\w+)?$", above)
    return line[1] if line else ""


def _is_listed(name: str) -> bool:
    squeezed = f"{name}.so".lower().replace("_", "")
    return any(pattern(one).search(squeezed) for cause in all_causes() for one in cause.missing)
