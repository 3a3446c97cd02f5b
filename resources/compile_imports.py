"""Runs in the student's Python (3.6 or newer): compile_imports.py MODULE...

Writes the bytecode that importing these modules would, but on every core, and without running
them, so it works while their libraries are still missing. It follows only the imports at the top
level of each file. The rest of a framework is over twice as large, and mostly never loaded.
"""

import dis
import gc
import os
import sys
from concurrent import futures
from functools import lru_cache
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import CodeType
from typing import Iterator, List, Optional

MOST_WORKERS = 8
FILES_PER_TASK = 8


@lru_cache(maxsize=None)
def find(name: str) -> Optional[ModuleSpec]:
    """Unlike importlib's find_spec, this does not import the module's package."""
    package, _dot, last = name.rpartition(".")
    folders = getattr(find(package), "submodule_search_locations", None) if package else sys.path
    return PathFinder.find_spec(last, list(folders)) if folders else None


def imports_in(code: CodeType, package: List[str]) -> Iterator[str]:
    """Each name that may be a module, except those under `if TYPE_CHECKING`."""
    values, skip_to = [None, None], 0
    last_import = 2 * code.co_code[::2].rfind(dis.opmap["IMPORT_NAME"])
    for instruction in dis.get_instructions(code):
        if instruction.offset > last_import:  # taking code apart is slow
            return
        if instruction.offset < skip_to or instruction.opname == "EXTENDED_ARG":
            continue
        if instruction.opname.endswith("IF_FALSE") and "TYPE_CHECKING" in values[-2:]:
            skip_to = instruction.argval
        elif instruction.opname == "IMPORT_NAME":
            level, members = values[-2:]
            parts = package[: len(package) - level + 1] if level else []
            for part in filter(None, instruction.argval.split(".")):
                parts.append(part)
                yield ".".join(parts)
            for member in members or ():
                yield ".".join([*parts, member])
        values.append(instruction.argval)


def compile_modules(names: List[str]) -> List[str]:
    """Returns the modules that they import."""
    gc.disable()  # nothing here makes garbage, and the worker is short-lived
    imported = set()
    for name in names:
        spec = find(name)
        if spec and isinstance(spec.loader, SourceFileLoader):
            try:
                code = spec.loader.get_code(spec.name)  # this saves the bytecode
            except (SyntaxError, ValueError, OSError):  # for a real import to report
                continue
            parts = name.split(".")
            is_package = spec.submodule_search_locations is not None
            imported.update(imports_in(code, parts if is_package else parts[:-1]))
    return list(filter(find, imported))


def main(*modules: str) -> None:
    seen, waiting, running = set(modules), list(modules), set()
    with futures.ProcessPoolExecutor(min(os.cpu_count() or 1, MOST_WORKERS)) as pool:
        while waiting or running:
            for start in range(0, len(waiting), FILES_PER_TASK):
                running.add(pool.submit(compile_modules, waiting[start : start + FILES_PER_TASK]))
            done, running = futures.wait(running, return_when=futures.FIRST_COMPLETED)
            waiting = sorted({name for task in done for name in task.result()} - seen)
            seen.update(waiting)


if __name__ == "__main__":
    main(*sys.argv[1:])
