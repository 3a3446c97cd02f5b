"""Which packages are the driver's, and the file that takes them out from a text console."""

import re
import shlex
import textwrap
from collections.abc import Iterable

from gpu_wizard.elevated.distributions.family import Family

UNDO_FILE = "/etc/gpu-wizard-undo-driver"  # short, and with no letter that a console cannot type
RULES_FILE = "/etc/modprobe.d/gpu-wizard.conf"

# Python and grep -E read these alike. nouveau needs the firmware, and Ubuntu has a kernel that
# is called "nvidia".
_DRIVER = "nvidia|^cuda-drivers|^libcuda1$"
_NOT_DRIVER = "container|firmware|^linux-(image|headers|tools|nvidia|modules-(extra-)?[0-9])"

# In English, because a text console has no Chinese letters.
_HELP = """\
If the screen stays dark after GPU Wizard installed NVIDIA's driver:
1. Press Ctrl+Alt+F3 (on some laptops, with Fn), and log in.
2. Run:  sudo sh {path}
3. Run:  sudo reboot

That removes NVIDIA's driver, and the open one takes over again. It needs no network. \
Your files and your Python environments stay.

{boot_menu}

If the network or a disk is missing, choose an older kernel in the same menu."""


def driver_packages(names: Iterable[str]) -> list[str]:
    drivers = (name for name in names if re.search(_DRIVER, name))
    return sorted(name for name in drivers if not re.search(_NOT_DRIVER, name))


def undo_script(family: Family) -> str:
    """It looks for the packages when it runs, so it also serves after a half-done install."""
    boot_menu = family.boot_menu.translate(str.maketrans("“”’", '""\''))
    paragraphs = _HELP.format(path=UNDO_FILE, boot_menu=boot_menu).splitlines()
    comments = [f"# {line}".strip() for text in paragraphs for line in _wrapped(text)]
    removal = (
        shlex.join(family.lister),
        "grep -Ev ' (config-files|not-installed)$'",
        "cut -d ' ' -f 1",
        shlex.join(["grep", "-E", _DRIVER]),
        shlex.join(["grep", "-Ev", _NOT_DRIVER]),
        shlex.join(["xargs", "-r", *family.remover, *family.despite_dependents]),
    )
    commands = [
        "export DEBIAN_FRONTEND=noninteractive",
        *(shlex.join(map(str, command.argv)) for command in family.finish_interrupted),
        " |\n  ".join(removal),
        f"rm -f {RULES_FILE}",
        shlex.join(family.initramfs or Family.initramfs),
    ]
    return "\n".join([*comments, "", *commands, ""])


def _wrapped(text: str) -> list[str]:
    return textwrap.wrap(text, 76) or [""]
