"""Rules about the code itself: translations, and the direction of imports."""

import ast
import re
import string
import subprocess
import sys

import polib
import pytest

from tests import translations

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
        if isinstance(argument, ast.Constant) and re.match(r"[A-Z][a-z]", str(argument.value))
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


@pytest.mark.parametrize("command", [["detect"], ["choose", "torch"]])
def test_the_quick_commands_import_nothing_heavy(command):
    argv = [sys.executable, "-X", "importtime", "-m", "gpu_wizard", *command]
    report = subprocess.run(argv, capture_output=True, text=True, check=True).stderr
    loaded = {line.rpartition("|")[2].strip() for line in report.splitlines()}
    assert "gpu_wizard.catalog.catalog" in loaded
    assert not loaded & {"PySide6", "numpy", "requests", "rattler"}
