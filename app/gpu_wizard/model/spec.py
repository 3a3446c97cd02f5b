"""What the student asks for."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, replace

from gpu_wizard.base.errors import BadInput
from gpu_wizard.base.i18n import _
from gpu_wizard.frameworks import FRAMEWORKS


@dataclass(frozen=True)
class Request:
    framework: str
    version: str | None = None  # "2.1" stands for every 2.1.x
    variant: str | None = None

    def __post_init__(self) -> None:
        if self.framework not in FRAMEWORKS:  # only in a damaged journal
            raise ValueError(f"not a framework: {self.framework!r}")

    def __str__(self) -> str:
        version = f"=={self.version}" if self.version else ""
        return self.framework + version + (f"+{self.variant}" if self.variant else "")


@dataclass(frozen=True)
class Wish:
    requests: tuple[Request, ...]
    python: str | None = None
    update_driver: bool = False  # take the offer of a newer driver
    jupyter: bool = False
    packages: tuple[str, ...] = ()  # extras from PyPI, for every Python framework
    registries_only: bool = False  # the network reaches only PyPI and conda-forge
    wsl: bool = False  # on Windows, put TensorFlow and JAX in WSL
    system_cuda: bool = False  # also install the toolkit for the whole system
    shell_variables: bool = False  # set its variables in every terminal

    def asking(self, request: Request) -> "Wish":
        """The same wish, with another version of one framework."""
        swapped = (request if x.framework == request.framework else x for x in self.requests)
        return replace(self, requests=tuple(swapped))

    @classmethod
    def parse(cls, words: Iterable[str], python: str | None = None) -> "Wish":
        """Reads words such as "PyTorch", "tf==2.10", "torch==2.7+cu118" and "python==3.10"."""
        requests: dict[str, Request] = {}
        for word in words:
            name, version, variant = _split(word)
            if name == "python":
                python = version or python
                continue
            request = Request(framework_name(name), version, variant)
            earlier = requests.get(request.framework, request)
            version, variant = version or earlier.version, variant or earlier.variant
            if earlier.version not in (None, version) or earlier.variant not in (None, variant):
                message = _("Ask for one version at a time, not both {first} and {second}.")
                raise BadInput(message.format(first=earlier, second=request))
            requests[request.framework] = Request(request.framework, version, variant)
        if not requests:
            raise BadInput(_("Name at least one framework."), _known_names())
        return cls(tuple(requests.values()), python_minor(python) if python else None)


def framework_name(spelling: str) -> str:
    names = {
        alias: framework.name
        for framework in FRAMEWORKS.values()
        for alias in (framework.name, *framework.aliases)
    }
    key = re.sub(r"[\s._-]", "", spelling.lower())
    if key in names:
        return names[key]
    import difflib

    close = difflib.get_close_matches(key[:40], names, n=1)
    hint = _("Did you mean “{name}”?").format(name=names[close[0]]) if close else _known_names()
    raise BadInput(_("There is no framework called “{name}”.").format(name=spelling), hint)


def _known_names() -> str:
    return _("The frameworks are: {names}.").format(names=", ".join(FRAMEWORKS))


def _split(word: str) -> tuple[str, str | None, str | None]:
    # NFKC turns the full-width letters and signs of a Chinese keyboard into plain ones.
    text = " ".join(unicodedata.normalize("NFKC", word).split()).lower().rstrip(",")
    found = re.fullmatch(
        r"([^=<>~!+@\[]{1,40}?)(?:\[[\w, -]*\])?"  # a name; extras are ours to choose
        r"(?:\s*(?:==?|@|\s)\s*v?([0-9]+(?:\.[0-9]+)*)(?:\.[*x])?)?(?:\+(\w+))?",
        text,
    )
    if not found:
        raise BadInput(
            _("Cannot read “{word}”.").format(word=word),
            _("Write a name, or a name and a version, such as torch==2.1."),
        )
    return found[1], found[2], found[3]


def python_minor(text: str) -> str:
    found = re.fullmatch(r"([23]\.[0-9]{1,2})(\.[0-9]+)?", text.strip())
    if not found:
        raise BadInput(_("“{text}” is not a Python version such as 3.12.").format(text=text))
    return found[1]
