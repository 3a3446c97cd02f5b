"""Turns a folder of students' reports into one table: who is ready, and what stops the rest."""

import csv
import io
import json
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from gpu_wizard.base import BadInput, _, files
from gpu_wizard.base.text import read_user_file
from gpu_wizard.doctor.readiness import Verdict
from gpu_wizard.doctor.report import MARK, Heading
from gpu_wizard.explain.causes import cause

MOST_FILES = 5000
_ENDINGS = (".md", ".json", ".txt")  # chat programs and Notepad add ".txt"
_ORDER = ("not-ready", "unchecked", "cpu", "ready")
_IN_MARKDOWN = re.compile(rf"<!-- {MARK} ([^>]{{1,20000}})-->")


@dataclass(frozen=True)
class Entry:
    name: str  # the file's, since a report holds nobody's name
    heading: Heading

    @property
    def reason(self) -> str:
        verdict = self.heading.verdict
        known = cause(verdict.cause)  # so that the teacher reads it in their own language
        return _(known.meaning) if known and verdict.is_sure else verdict.reason

    def cells(self) -> list[str]:
        heading, label, day = self.heading, self.heading.verdict.label, self.heading.date[:10]
        cells = (self.name, label, self.reason, heading.course, day, heading.computer)
        return list(map(_on_one_line, cells))


@dataclass(frozen=True)
class Roster:
    entries: list[Entry]  # those that need help first
    skipped: dict[str, str]  # files that are no report, and why

    @property
    def ready(self) -> int:
        return sum(entry.heading.verdict.state in ("ready", "cpu") for entry in self.entries)

    def obstacles(self) -> list[tuple[str, int]]:
        stuck = (one for one in self.entries if one.heading.verdict.state == "not-ready")
        return Counter(_on_one_line(entry.reason) for entry in stuck).most_common()

    def as_csv(self) -> str:
        out = io.StringIO()
        for row in (titles(), *(entry.cells() for entry in self.entries)):
            # A spreadsheet would run a cell that starts like a formula.
            cells = (f"'{cell}" if cell.startswith(("=", "+", "-", "@")) else cell for cell in row)
            csv.writer(out).writerow(cells)
        return out.getvalue()


def titles() -> list[str]:
    return [_("Report"), _("Verdict"), _("Reason"), _("Course"), _("Date"), _("Computer")]


def read_roster(folder: Path) -> Roster:
    if not folder.is_dir():
        raise BadInput(_("{path} is not a folder.").format(path=folder))
    paths = (path for path in files.walk(folder) if not re.search(r"(^|/)(\.|__MACOSX/)", path))
    names = sorted(paths)
    if len(names) > MOST_FILES:
        message = _("{path} holds more than {count} files.").format(path=folder, count=MOST_FILES)
        raise BadInput(message, _("Put the reports in a folder of their own."))
    entries, skipped = [], {}
    for name in names:
        try:
            entries.append(Entry(name, _heading_in(folder / name)))
        except BadInput as error:
            skipped[name] = error.problem.message
    if not entries:
        raise BadInput(_("No reports were found in {path}.").format(path=folder))
    entries.sort(key=lambda entry: _ORDER.index(entry.heading.verdict.state))
    return Roster(entries, skipped)


def _on_one_line(text: str) -> str:
    return "".join(filter(str.isprintable, " ".join(text.split())))


def _heading_in(path: Path) -> Heading:
    not_one = BadInput(_("This is not a report from GPU Wizard."))
    if path.suffix.lower() not in _ENDINGS or not path.is_file():
        raise not_one
    text = read_user_file(path).strip()
    try:
        if text.startswith("{"):
            report = json.loads(text)
            return msgspec.convert(report, Heading) if "verdict" in report else _old_heading(report)
        if found := _IN_MARKDOWN.search(text):
            return msgspec.convert(json.loads(" ".join(found[1].split())), Heading)
    except (ValueError, LookupError, TypeError, RecursionError, msgspec.ValidationError):
        raise not_one from None
    if text.startswith("# GPU Wizard"):
        reason = _("This report has no verdict. Ask for a new one.")
        return Heading(verdict=Verdict("unchecked", reason=reason))
    raise not_one


def _old_heading(report: dict[str, Any]) -> Heading:
    """The first release's reports have no verdict, but their steps show one."""
    problems = [step["problem"] for step in report["steps"] if step["state"] == "failed"]
    verdict = Verdict("not-ready", "not-installed", _("No framework is installed."))
    if problems:
        first = next(iter(report["findings"]), problems[0])
        verdict = Verdict("not-ready", str(first["cause"]), str(problems[0]["message"]))
    elif frameworks := report["frameworks"]:
        verdict = Verdict("cpu" if any("(cpu)" in one for one in frameworks) else "ready")
    cards = (str(gpu["name"]) for gpu in report["machine"]["gpus"] or ())
    return Heading(verdict=verdict, computer=", ".join(cards))
