"""The commands and their flags."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from gpu_wizard import __version__
from gpu_wizard.base.errors import BadInput
from gpu_wizard.base.i18n import LANGUAGES, _


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise BadInput(f"{message}.", _("See “{command} --help”.").format(command=self.prog))


def language_in(argv: Sequence[str]) -> str | None:
    """Read ahead of the rest, so that help and errors are translated too."""
    early = _Parser(prog="gpu-wizard", add_help=False, allow_abbrev=False)
    early.add_argument("--lang", type=_language)
    language: str | None = early.parse_known_args(argv)[0].lang
    return language


def parser() -> argparse.ArgumentParser:
    common = [_common()]
    top = _Parser(
        prog="gpu-wizard",
        description=_(
            "Sets up a framework to compute on the GPU. With no command, opens the wizard."
        ),
        parents=common,
        allow_abbrev=False,
    )
    top.add_argument("--version", action="version", version=f"gpu-wizard {__version__}")
    top.add_argument("--resume", action="store_true", help=_("continue an unfinished run at once"))
    top.set_defaults(handler="launch:wizard")
    commands = top.add_subparsers(title=_("commands"), metavar="COMMAND")

    def command(name: str, handler: str, summary: str) -> argparse.ArgumentParser:
        added = commands.add_parser(
            name, help=summary, description=summary, parents=common, allow_abbrev=False
        )
        added.set_defaults(handler=handler)
        return added

    command("detect", "choose:detect", _("Describe this computer."))
    _add_wish(command("choose", "choose:choose", _("Say which versions fit, and why.")))

    install = command("install", "install:install", _("Download, install and verify."))
    _add_wish(install)
    _add_yes(install)
    install.add_argument("--dry-run", action="store_true", help=_("only print the steps"))

    command("status", "install:status", _("Show the steps of the last run."))
    retry = command("retry", "install:retry", _("Run one step again, or all that are left."))
    retry.add_argument("step", nargs="?", metavar="STEP")
    _add_yes(retry)
    uninstall = command(
        "uninstall", "install:uninstall", _("Remove one environment, or everything.")
    )
    uninstall.add_argument("environment", nargs="?", metavar="ENVIRONMENT")
    _add_yes(uninstall)

    verify = command(
        "verify", "verify:verify", _("Prove that the card and the frameworks compute.")
    )

    doctor = command("doctor", "doctor:doctor", _("Find what is wrong with a set-up."))
    change = doctor.add_mutually_exclusive_group()
    change.add_argument("--fix", action="store_true", help=_("mend what can be mended"))
    change.add_argument("--restore", action="store_true", help=_("undo earlier repairs"))
    _add_yes(doctor)
    explain = command("explain", "doctor:explain", _("Explain an error message or a log."))
    explain.add_argument("file", nargs="?", type=Path, metavar="FILE")
    explain.add_argument("--shell", choices=("powershell", "cmd", "bash"))
    report = command("report", "doctor:report", _("Write a report with nothing personal in it."))
    report.add_argument("--output", "-o", type=Path, metavar="FILE", help=_("a .md or .json file"))
    pack = command("pack", "pack:pack", _("Make an offline pack, for one or several machines."))
    _add_wish(pack)
    pack.add_argument("--output", "-o", type=Path, required=True, metavar="PACK")
    _add_yes(pack)
    script = command("script", "script:script", _("Write the plan as a bash or PowerShell script."))
    _add_wish(script)
    script.add_argument("--output", "-o", type=Path, metavar="FILE")
    script.add_argument("--shell", choices=("bash", "powershell"))
    command("list", "pack:list_home", _("Show the environments and the cache, with their sizes."))
    command("clean", "pack:clean", _("Empty the cache."))
    for add in (install.add_argument, script.add_argument):
        add(
            "--system-cuda",
            action="store_true",
            help=_("also install the toolkit for the whole system"),
        )
        add("--shell-variables", action="store_true", help=_("set its variables in every terminal"))
    for each in (install, pack, script):
        each.add_argument("--jupyter", action="store_true", help=_("also add a Jupyter kernel"))
    for each in (verify, doctor, report):
        each.add_argument(
            "--python", type=Path, metavar="PATH", help=_("check this Python instead")
        )
    return top


def _common() -> _Parser:
    """Flags that work before and after the command. With no defaults, neither hides the other."""
    common = _Parser(add_help=False, argument_default=argparse.SUPPRESS)
    add = common.add_argument
    add("--json", action="store_true", help=_("print one JSON document"))
    add("--home", metavar="DIR", help=_("the folder that holds everything"))
    add("--lang", type=_language, metavar="en|zh_CN", help=_("the language"))
    add(
        "--machine",
        type=Path,
        action="append",
        metavar="FILE",
        help=_("use this instead of detecting"),
    )
    add("--catalog", type=Path, metavar="FILE", help=_("use a newer catalog"))
    add(
        "--mirror",
        action="append",
        metavar="china|SOURCE=URL",
        help=_("also fetch from a region’s mirrors, or your own"),
    )
    add("--source", action="append", metavar="SOURCE=URL", help=_("replace a source altogether"))
    add("--proxy", metavar="URL", help=_("an HTTP or SOCKS proxy"))
    add("--profile", type=Path, metavar="FILE", help=_("a course profile"))
    add("--from", type=Path, dest="pack", metavar="PACK", help=_("install from an offline pack"))
    return common


def _add_wish(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("names", nargs="*", metavar="NAME[==VERSION]", help=_("such as torch, or torch==2.1"))
    add("--python", metavar="VERSION", help=_("the Python version, such as 3.10"))
    add("--registries-only", action="store_true", help=_("use only PyPI and conda-forge"))
    add("--wsl", action="store_true", help=_("on Windows, put TensorFlow and JAX in WSL"))
    add("--update-driver", action="store_true", help=_("take a newer driver if it allows more"))


def _add_yes(command: argparse.ArgumentParser) -> None:
    command.add_argument("--yes", "-y", action="store_true", help=_("do not ask first"))


def _language(text: str) -> str:
    for code in LANGUAGES:
        if text.lower()[:2] == code[:2]:
            return code
    raise argparse.ArgumentTypeError(" | ".join(LANGUAGES))
