"""On Windows, a virus scanner holds new files for a moment."""

import ast
import os
import subprocess
import sys
from unittest.mock import Mock

import pytest

from gpu_wizard.base import edits
from tests.common import CHECKOUT
from tests.test_house_rules import SOURCES

WORK = """
import sys
from pathlib import Path
from gpu_wizard.base import edits, files
root = Path(sys.argv[1])
for number in range(12):
    edits.write_atomically(root / "new" / str(number % 3) / str(number), "text")
files.copy_over(root / "new/0/0", root / "new/0/3")
files.merge(root / "new", root / "merged")
files.remove(root / "merged/1")
files.remove(root / "merged/2/2")
files.remove(root / "new")
"""


def test_writing_moving_and_removing_outlast_it(tmp_path):
    scanner = {"PYTHONPATH": str(CHECKOUT / "tests/standins/scanner")}
    scanner["STANDIN_REFUSALS"] = str(tmp_path / "refusals")
    subprocess.run(
        [sys.executable, "-c", WORK, tmp_path / "a"], env=os.environ | scanner, check=True
    )
    left = sorted(int(path.name) for path in (tmp_path / "a").glob("*/*/*"))
    assert left == [0, 3, 5, 6, 8, 9, 11]
    assert set((tmp_path / "refusals").read_text().split()) == {
        "os.rename",
        "os.remove",
        "os.rmdir",
    }


@pytest.mark.parametrize(("number", "tries"), [(32, 10), (5, 10), (2, 1), (None, 1)])
def test_a_lasting_refusal_is_reported_in_the_end(monkeypatch, number, tries):
    monkeypatch.setattr(edits.time, "sleep", Mock())
    error = PermissionError()
    error.winerror = number
    rename = Mock(side_effect=error)
    with pytest.raises(PermissionError):
        edits.patiently(rename, "old", "new")
    assert rename.call_count == tries


def is_bare_rename(node):
    match node:
        case ast.Call(ast.Attribute(ast.Name("os" | "shutil"), "rename" | "replace" | "move")):
            return True
        case ast.Call(ast.Attribute(attr="rename" | "replace"), [_], []):  # str's takes two
            return True
    return False


def test_no_rename_goes_without_patience():
    assert is_bare_rename(ast.parse("draft.replace(path)").body[0].value)
    assert [
        name for name, tree in SOURCES.items() if any(map(is_bare_rename, ast.walk(tree)))
    ] == []
