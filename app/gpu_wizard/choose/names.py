"""Reads the names and versions that people type."""

import re
import unicodedata
from collections.abc import Iterable

from gpu_wizard.base import BadInput, _
from gpu_wizard.catalog import Catalog
from gpu_wizard.model.spec import NAME_PATTERN, Request, Spec

_WINDOWS_DEVICES = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)


def parse_spec(words: Iterable[str], catalog: Catalog, python: str | None = None) -> Spec:
    """Reads words such as "PyTorch", "tf==2.10", "torch==2.7+cu118" and "python==3.10"."""
    requests: dict[str, Request] = {}
    companions = []
    for word in words:
        name, version, variant = _split(word)
        if name == "python":
            python = version or python
            continue
        if catalog.is_companion(name):
            companions.append(name)
        request = Request(framework_name(name, catalog), version, variant)
        earlier = requests.get(request.framework, request)
        version, variant = version or earlier.version, variant or earlier.variant
        if earlier.version not in (None, version) or earlier.variant not in (None, variant):
            message = _(
                "You asked for both {first} and {second}. Please choose one version at a time."
            )
            raise BadInput(message.format(first=earlier, second=request))
        requests[request.framework] = Request(request.framework, version, variant)
    if not requests:
        raise BadInput(_("Please choose at least one framework."), _known_names(catalog))
    python = python_minor(python) if python else None
    return Spec(tuple(requests.values()), python, companions=tuple(companions))


def framework_name(spelling: str, catalog: Catalog) -> str:
    frameworks = catalog.frameworks
    names = {alias: name for name in frameworks for alias in (name, *frameworks[name].aliases)}
    key = re.sub(r"[\s._-]", "", spelling.lower())
    if key in names:
        return names[key]
    import difflib

    hint = _known_names(catalog)
    if close := difflib.get_close_matches(key[:40], names, n=1):
        hint = _("Did you mean “{name}”?").format(name=names[close[0]])
    raise BadInput(_("There is no framework called “{name}”.").format(name=spelling), hint)


def environment_name(text: str) -> str:
    """One that is a plain folder's name on every system, since profiles travel."""
    name = unicodedata.normalize("NFKC", text).strip()
    if not re.match(NAME_PATTERN, name) or name.endswith(".") or _WINDOWS_DEVICES.fullmatch(name):
        remedy = _("Use up to 64 letters, digits, dashes and dots, such as course-2.")
        if len(words := name.split()) > 1 and re.match(NAME_PATTERN, "-".join(words)):
            remedy = _("A name cannot contain spaces. Try “{name}”.").format(name="-".join(words))
        raise BadInput(
            _("“{name}” cannot be used as an environment name.").format(name=text[:100]), remedy
        )
    return name


def _known_names(catalog: Catalog) -> str:
    return _("You can choose from: {names}.").format(names=_(", ").join(catalog.frameworks))


def _split(word: str) -> tuple[str, str | None, str | None]:
    # NFKC turns the full-width letters and signs of a Chinese keyboard into plain ones.
    text = " ".join(unicodedata.normalize("NFKC", word).split()).lower().rstrip(",")
    found = re.fullmatch(
        r"([^=<>~!+@\[]{1,40}?)(?:\[[\w, -]*\])?"  # a name; extras are ours to choose
        r"(?:\s*(?:==?|@|\s)\s*v?([0-9]+(?:\.[0-9]+)*)(?:\.[*x])?)?(?:\+(\w[\w.]*))?",
        text,
    )
    if not found:
        remedy = _("Enter a name, or a name with a version, such as torch==2.1.")
        raise BadInput(_("The wizard did not understand “{word}”.").format(word=word), remedy)
    return found[1], found[2], found[3]


def python_minor(text: str) -> str:
    found = re.fullmatch(r"([23]\.[0-9]{1,2})(\.[0-9]+)?", text.strip())
    if not found:
        raise BadInput(
            _("“{text}” is not a Python version. Enter one such as 3.12.").format(text=text)
        )
    return found[1]
