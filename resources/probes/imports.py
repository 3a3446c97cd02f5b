"""Runs in the student's Python (3.6 or newer). Imports each module named on standard input."""

import importlib
import importlib.util
import json
import os
import sys
import traceback
from importlib.machinery import EXTENSION_SUFFIXES, PathFinder


def load_alone(name: str) -> None:
    """A project's compiled module, without running the packages that it lies in."""
    path = None
    for word in name.split("."):
        spec = PathFinder.find_spec(word, path)
        if spec is None:
            raise ImportError("No module named " + repr(name))
        path = list(spec.submodule_search_locations or ())
    if (spec.origin or "").endswith(tuple(EXTENSION_SUFFIXES)):
        importlib.util.module_from_spec(importlib.util.spec_from_file_location(name, spec.origin))


def main() -> None:
    del sys.path[0]  # the wizard's own probes
    request = json.load(sys.stdin)
    for name in request["modules"]:
        error = ""
        try:
            (load_alone if name in request["own"] else importlib.import_module)(name)
        except BaseException:  # some packages call sys.exit
            error = traceback.format_exc()[-3000:]
        print("\n@gpu-wizard " + json.dumps({"module": name, "error": error}), flush=True)
    os._exit(0)  # some leave threads behind


if __name__ == "__main__":
    main()
