"""The project as pip delivers it, used from outside the checkout."""

import re
import tomllib
from pathlib import Path

from installers.macos import wrap as macos
from tests.common import CHECKOUT


def test_a_dmg_is_signed_and_notarized_only_with_credentials(monkeypatch):
    def tools():
        return [
            " ".join(argv[:2]) for argv in macos.commands(Path("A.app"), Path("s"), Path("a.dmg"))
        ][2:]

    monkeypatch.delenv("MACOS_SIGNING_IDENTITY", raising=False)
    assert tools() == []
    for name in ("MACOS_SIGNING_IDENTITY", "APPLE_ID", "APPLE_TEAM_ID", "APPLE_APP_PASSWORD"):
        monkeypatch.setenv(name, "x")
    assert tools() == ["codesign --timestamp", "xcrun notarytool", "xcrun stapler"]


def test_the_route_without_qt_lists_every_other_dependency():
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text("utf-8"))["project"]
    page = (CHECKOUT / "docs/terminal.md").read_text("utf-8").lower()
    names = (re.match(r"[\w-]+", each)[0].lower() for each in project["dependencies"])
    assert [x for x in names if x not in page and not x.startswith("pyside6")] == []
