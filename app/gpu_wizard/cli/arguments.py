"""The commands and their flags."""

import argparse
from collections.abc import Callable, Sequence
from datetime import date
from pathlib import Path
from typing import Any, NoReturn

from gpu_wizard import __version__
from gpu_wizard.base import LANGUAGES, BadInput, _

Add = Callable[..., object]  # a parser's add_argument


class _Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        super().__init__(allow_abbrev=False, **options)

    def error(self, message: str) -> NoReturn:
        raise BadInput(f"{message}.", _("See “{command} --help”.").format(command=self.prog))


def language_in(argv: Sequence[str]) -> str | None:
    """Read ahead of the rest, so that help and errors are translated too."""
    early = _Parser(prog="gpu-wizard", add_help=False)
    early.add_argument("--lang", type=_language)
    language: str | None = early.parse_known_args(argv)[0].lang
    return language


def parser() -> argparse.ArgumentParser:
    common = [_common()]
    about = _("Sets up a framework to run on your GPU. With no command, opens the wizard.")
    top = _Parser(prog="gpu-wizard", description=about, parents=common)
    top.add_argument("--version", action="version", version=f"gpu-wizard {__version__}")
    top.add_argument(
        "--resume", action="store_true", help=_("continue an unfinished install right away")
    )
    commands = top.add_subparsers(title=_("commands"), metavar="COMMAND", dest="command")

    def command(
        name: str, summary: str, *flags: Callable[[Add], object]
    ) -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=summary, description=summary, parents=common)
        for add_flags in flags:
            add_flags(added.add_argument)
        return added

    command("detect", _("Describe this computer."))
    command("choose", _("Show which versions fit, and why."), _spec)
    install = command("install", _("Download, install and verify."), _spec, _yes, _system, _jupyter)
    upgrade = _("forget the versions that you asked for earlier")
    install.add_argument("--upgrade", action="store_true", help=upgrade)
    conda = _("list the environment in your conda, for VS Code and “conda activate”")
    install.add_argument("--conda", action="store_true", help=conda)
    install.add_argument("--dry-run", action="store_true", help=_("only print the steps"))
    command("project", _("Set up a project’s folder for this computer."), _project, _yes, _jupyter)
    command("status", _("Show the steps of the last run."))
    retry = command("retry", _("Run one step again, or all the remaining steps."), _yes)
    retry.add_argument("step", nargs="?", metavar="STEP")
    command("undo", _("Put an environment back as it was before its last change."), _yes, _one)
    about = _("Print a profile that makes the same environment on another computer.")
    command("export", about, _one).add_argument("--output", "-o", type=Path, metavar="FILE")
    move = command("move", _("Move everything to another folder or disk."), _yes)
    move.add_argument("folder", metavar="FOLDER")
    uninstall = command("uninstall", _("Remove one environment, or everything."), _yes)
    uninstall.add_argument("environment", nargs="?", metavar="ENVIRONMENT")
    command("verify", _("Test the graphics card and the frameworks."), _python)
    watch = command("monitor", _("Watch the graphics cards and the programs that use them."))
    watch.add_argument("--once", action="store_true", help=_("print one reading and stop"))
    between, shown = _("the time between readings"), _("how much time the plots show")
    watch.add_argument("--interval", type=float, default=1, metavar="SECONDS", help=between)
    watch.add_argument("--minutes", type=float, default=1, metavar="1-60", help=shown)
    doctor = command("doctor", _("Find what is wrong with a set-up."), _yes, _python)
    change = doctor.add_mutually_exclusive_group()
    change.add_argument("--fix", action="store_true", help=_("fix what can be fixed"))
    change.add_argument("--restore", action="store_true", help=_("undo earlier repairs"))
    explain = command("explain", _("Explain an error message or a log."))
    explain.add_argument("file", nargs="?", type=Path, metavar="FILE")
    ran = _("the Python that was meant to run the program")
    explain.add_argument("--python", type=Path, metavar="PATH", help=ran)
    explain.add_argument("--shell", choices=("powershell", "cmd", "bash"))
    report = command("report", _("Write a report with nothing personal in it."), _python)
    report.add_argument("--output", "-o", type=Path, metavar="FILE", help=_("a .md or .json file"))
    roster = command("roster", _("Turn a folder of reports into a table of who is ready."))
    roster.add_argument("folder", type=Path, metavar="FOLDER")
    roster.add_argument("--output", "-o", type=Path, metavar="FILE", help=_("a .csv file"))
    about = _("Make an offline pack, for one or several machines.")
    pack = command("pack", about, _spec, _yes, _jupyter)
    pack.add_argument("--output", "-o", type=Path, required=True, metavar="PACK")
    about = _("Write the plan as a bash or PowerShell script.")
    script = command("script", about, _spec, _system, _jupyter)
    script.add_argument("--output", "-o", type=Path, metavar="FILE")
    script.add_argument("--shell", choices=("bash", "powershell"))
    about = _("Look on PyPI for versions that are newer than the wizard knows.")
    only = _("only these frameworks")
    command("refresh", about).add_argument("names", nargs="*", metavar="NAME", help=only)
    command("list", _("Show the environments and the cache, with their states and sizes."))
    clean = command("clean", _("Empty the cache, and delete the snapshots that “undo” needs."))
    clean.add_argument("--keep-undo", action="store_true", help=_("keep the snapshots"))
    return top


def _common() -> _Parser:
    """Flags that work before and after the command. With no defaults, neither hides the other."""
    common = _Parser(add_help=False, argument_default=argparse.SUPPRESS)
    add = common.add_argument
    add("--json", action="store_true", help=_("print one JSON document"))
    add("--home", metavar="DIR", help=_("the folder that holds everything"))
    add("--lang", type=_language, metavar="en|zh_CN", help=_("the language"))
    instead = _("use this description instead of detecting the computer")
    add("--machine", type=Path, action="append", metavar="FILE", help=instead)
    add("--catalog", type=Path, metavar="FILE", help=_("use a newer catalog"))
    mirrors = _("also download from a region’s mirrors, or your own")
    add("--mirror", action="append", metavar="china|SOURCE=URL", help=mirrors)
    add("--source", action="append", metavar="SOURCE=URL", help=_("replace a source altogether"))
    add("--proxy", metavar="URL", help=_("an HTTP or SOCKS proxy"))
    add("--profile", type=Path, metavar="FILE", help=_("a course profile"))
    add("--from", type=Path, dest="pack", metavar="PACK", help=_("install from an offline pack"))
    return common


def _spec(add: Add) -> None:
    add("names", nargs="*", metavar="NAME[==VERSION]", help=_("such as torch, or torch==2.1"))
    add("--name", metavar="ENV", help=_("put the frameworks into this one environment"))
    _choosing(add)
    add("--wsl", action="store_true", help=_("on Windows, put TensorFlow and JAX in WSL"))
    add(
        "--update-driver",
        action="store_true",
        help=_("update the driver if that allows newer versions"),
    )


def _project(add: Add) -> None:
    add("folder", type=Path, metavar="FOLDER", help=_("the project’s folder, or one of its files"))
    add("--name", metavar="ENV", help=_("the environment’s name, if not the folder’s"))
    add("--plan", action="store_true", help=_("only show what would be installed"))
    add("--as-of", type=_day, metavar="DATE", help=_("prefer packages from this date"))
    _choosing(add)
    add("--skip", action="append", metavar="PACKAGE", help=_("do without this package"))
    add("--cpu", action="store_true", help=_("run on the CPU, so that old versions can stay"))
    anyway = _("use a newer framework even if the code is known to need changes")
    add("--anyway", action="store_true", help=anyway)
    trust = _("let packages that are not on PyPI come from the sources that the project names")
    add("--trust-index", action="store_true", help=trust)


def _choosing(add: Add) -> None:
    extra = _("also add this package from PyPI")
    add("--with", action="append", dest="extras", metavar="PACKAGE", help=extra)
    add("--python", metavar="VERSION", help=_("the Python version, such as 3.10"))
    add("--registries-only", action="store_true", help=_("use only PyPI and conda-forge"))
    add("--gpu", metavar="MODEL", help=_("for a card in another computer, such as A100"))


def _day(text: str) -> date:
    try:
        return date.fromisoformat(text.strip().replace("/", "-"))
    except ValueError:
        raise argparse.ArgumentTypeError(_("a date looks like 2023-06-30")) from None


def _one(add: Add) -> None:
    add("environment", metavar="ENVIRONMENT")


def _system(add: Add) -> None:
    whole_system = _("also install the toolkit for the whole system")
    add("--system-cuda", action="store_true", help=whole_system)
    add("--shell-variables", action="store_true", help=_("set its variables in every terminal"))


def _jupyter(add: Add) -> None:
    add("--jupyter", action="store_true", help=_("also add a Jupyter kernel"))


def _python(add: Add) -> None:
    add("--python", type=Path, metavar="PATH", help=_("check this Python instead"))


def _yes(add: Add) -> None:
    add("--yes", "-y", action="store_true", help=_("do not ask first"))


def _language(text: str) -> str:
    for code in LANGUAGES:
        if text.lower()[:2] == code[:2]:
            return code
    raise argparse.ArgumentTypeError(" | ".join(LANGUAGES))
