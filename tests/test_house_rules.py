"""Rules about the code itself: translations, boundaries, and who may know a name."""

import ast
import re
import string
import subprocess
import sys
import warnings
from contextlib import suppress

import polib
import pytest

from tests.common import CATALOG
from tools import translations

PACKAGE = translations.ROOT / "app/gpu_wizard"
SOURCES = {
    path.relative_to(PACKAGE).as_posix(): ast.parse(path.read_text("utf-8"))
    for path in PACKAGE.rglob("*.py")
}


def placeholders(text):
    return {
        name
        for _text, name, _format, _conversion in string.Formatter().parse(text)
        if name is not None
    }


def imports(tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_every_message_is_translated_with_the_same_placeholders():
    catalog = {
        entry.msgid: entry.msgstr
        for entry in polib.pofile(translations.CATALOG).translated_entries()
    }
    assert set(translations.messages()) == set(catalog)
    assert [text for text in catalog if placeholders(text) != placeholders(catalog[text])] == []


def test_no_sentence_reaches_the_window_unmarked():
    showing = {
        "label",
        "button",
        "copy_button",
        "notice",
        "chip",
        "switch",
        "confirm",
        "show_message",
        "say",
        "setText",
        "setToolTip",
        "BadInput",
        "WizardError",
        "tell",
    }
    unmarked = [
        (name, argument.value)
        for name, tree in SOURCES.items()
        for call in ast.walk(tree)
        if isinstance(call, ast.Call)
        and getattr(call.func, "attr", getattr(call.func, "id", "")) in showing
        for argument in call.args
        if isinstance(argument, ast.Constant) and re.match(r"[A-Z][a-z]+ ", str(argument.value))
    ]
    assert unmarked == []


@pytest.mark.parametrize(
    ("library", "allowed"),
    [
        ("PySide6", "ui/"),
        ("pyqtgraph", "ui/plots.py"),
        ("subprocess", "base/process.py"),
        ("requests", "download/"),
        ("rattler", "environments/rattler_child.py"),
    ],
)
def test_each_boundary_has_one_owner(library, allowed):
    users = [
        name
        for name, tree in SOURCES.items()
        if any(x.split(".")[0] == library for x in imports(tree))
    ]
    assert users and all(name.startswith(allowed) for name in users), users


SUBJECTS = ("frameworks/", "model/makers", *(f"hardware/{one.name}" for one in CATALOG.vendors))


def compared_names(tree):
    """The frameworks, vendors and devices that some code tests for, or looks up, by name."""
    names = {"NVIDIA", "APPLE", "AMD", "INTEL", *CATALOG.frameworks}
    names.update(name for vendor in CATALOG.vendors for name in (vendor.name, *vendor.devices))
    for node in ast.walk(tree):
        match node:
            case ast.Compare():
                parts = [node.left, *node.comparators]
            case ast.MatchValue(part) | ast.Subscript(slice=part):
                parts = [part]
            case ast.Call(ast.Attribute(attr="startswith" | "endswith" | "get"), parts):
                pass
            case _:
                continue
        for part in parts:
            for leaf in getattr(part, "elts", [part]):
                word = getattr(leaf, "id", None) or getattr(
                    leaf, "attr", getattr(leaf, "value", "")
                )
                if isinstance(word, str) and word in names and getattr(leaf, "attr", "") != "cuda":
                    yield word


def test_generic_code_compares_nothing_with_a_frameworks_or_a_vendors_name():
    generic = {name: tree for name, tree in SOURCES.items() if not name.startswith(SUBJECTS)}
    assert [(name, word) for name, tree in generic.items() for word in compared_names(tree)] == []


@pytest.mark.parametrize(
    "slip",
    [
        'name == "torch"',
        '"cuda" != chosen.device',
        'name in ("jax", "other")',
        'choice["toolkit"]',
        'name.startswith("tensorflow")',
        "gpu.maker == makers.NVIDIA",
        'match name:\n case "apple": pass',
    ],
)
def test_such_a_comparison_would_be_found(slip):
    assert list(compared_names(ast.parse(slip)))


def test_what_a_script_carries_needs_only_the_standard_library():
    carried = [tree for name, tree in SOURCES.items() if name.endswith("edits.py")]
    assert len(carried) >= 5
    assert {
        name.split(".")[0] for tree in carried for name in imports(tree)
    } <= sys.stdlib_module_names


def test_the_window_can_paint_before_the_core_loads():
    code = "import sys, gpu_wizard.cli, gpu_wizard.ui.application; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "gpu_wizard.ui.window" in loaded
    assert not {"gpu_wizard.catalog", "gpu_wizard.engine", "pyqtgraph"} & set(loaded)


@pytest.mark.parametrize("command", [["detect"], ["choose", "torch"]])
def test_the_quick_commands_import_nothing_heavy(command):
    argv = [sys.executable, "-X", "importtime", "-m", "gpu_wizard", *command]
    report = subprocess.run(argv, capture_output=True, text=True, check=True).stderr
    loaded = {line.rpartition("|")[2].strip() for line in report.splitlines()}
    assert "gpu_wizard.catalog.catalog" in loaded
    assert not loaded & {"PySide6", "numpy", "requests", "rattler"}


def possessive_groups(parsed):
    """The first operator of each group that is repeated as in `(...)*+`."""
    if isinstance(parsed, re._parser.SubPattern | list | tuple):
        if len(parsed) == 2 and parsed[0] is re._constants.POSSESSIVE_REPEAT:
            repeated = parsed[1][2]
            if repeated.getwidth() != (1, 1):
                yield repeated[0][0] if len(repeated) == 1 else None
        for part in parsed:
            yield from possessive_groups(part)


def test_a_possessive_repeat_of_a_group_works_in_debians_python():
    """Before 3.11.5, a last round that fails moves the position on, unless the group is atomic."""
    found = set()
    for name, tree in SOURCES.items():
        for node in ast.walk(tree):
            if isinstance(node, ast.Constant) and isinstance(node.value, str | bytes):
                with suppress(re.error), warnings.catch_warnings(action="ignore"):
                    kinds = possessive_groups(re._parser.parse(node.value))
                    found |= {(name, kind is re._constants.ATOMIC_GROUP) for kind in kinds}
    assert found
    assert [name for name, is_atomic in found if not is_atomic] == []
