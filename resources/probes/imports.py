"""Runs in the student's Python (3.6 or newer). Imports each module named on standard input."""

import importlib
import importlib.util
import json
import os
import sys
import traceback
from importlib.machinery import EXTENSION_SUFFIXES, PathFinder


class OwnCode:
    """A finder that refuses the project's own modules, whoever imports them."""

    def __init__(self, folders, files):
        self.folders = tuple(os.path.realpath(folder) + os.sep for folder in folders)
        self.files = set(map(os.path.realpath, files))
        self.environment = os.path.realpath(sys.prefix) + os.sep  # may lie in one of the folders
        self.was_wanted = False

    def find_spec(self, name, path=None, target=None):
        spec = PathFinder.find_spec(name, path)
        if spec and spec.has_location and self.holds(os.path.realpath(spec.origin)):
            self.was_wanted = True
            raise ModuleNotFoundError("No module named " + repr(name), name=name)

    def holds(self, file: str) -> bool:
        is_in_folder = file.startswith(self.folders) and not file.startswith(self.environment)
        return is_in_folder or file in self.files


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
    replies = os.fdopen(os.dup(1), "w")  # some packages redirect the standard output
    own_code = OwnCode(request["folders"], request["files"])
    if own_code.folders or own_code.files:
        sys.meta_path.insert(sys.meta_path.index(PathFinder), own_code)
    for name in request["modules"]:
        error, own_code.was_wanted = "", False
        try:
            (load_alone if name in request["own"] else importlib.import_module)(name)
        except BaseException:  # some packages call sys.exit
            if not own_code.was_wanted:  # or it came as far as we allow
                error = traceback.format_exc()[-3000:]
        reply = json.dumps({"module": name, "error": error})
        print("\n@gpu-wizard " + reply, file=replies, flush=True)
    os._exit(0)  # some leave threads behind


if __name__ == "__main__":
    main()
