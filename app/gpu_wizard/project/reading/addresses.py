"""Lines that name a package by where it is: a repository, an archive or a folder."""

import re
from dataclasses import replace
from urllib.parse import parse_qsl, unquote, urlsplit

from gpu_wizard.base import _
from gpu_wizard.model.network import is_address, public
from gpu_wizard.project.facts import Line, Link
from gpu_wizard.project.reading.files import Files, ancestors, join
from gpu_wizard.project.reading.listing import Listing, LocalFolder
from gpu_wizard.project.reading.submodules import empty_submodule, is_empty_submodule
from gpu_wizard.project.reading.values import ARCHIVES, parse_requirement, valid_name

# These serve over https whatever they serve over ssh, and GitHub has closed its git:// port.
_PUBLIC_HOSTS = ("github.com", "gitlab.com", "bitbucket.org", "gitee.com", "codeberg.org")
_NAMED = re.compile(r"([A-Za-z0-9][\w.-]*) ?(\[[\w ,.-]*\])? ?@ ?(?![\w.-]+\.\w+:)(.+)")
_EXTRAS = re.compile(r"\[([\w ,.-]*)\]$", re.ASCII)
_REVISION = re.compile(r"\w[\w./+-]*", re.ASCII)
PACKAGE_FILES = ("pyproject.toml", "setup.py")


def looks_like_address(text: str) -> bool:
    start = text.partition(";")[0].strip()
    has_path = "/" in start or "\\" in start or "@" in start
    return has_path or start.startswith(".") or start.lower().endswith(ARCHIVES)


def is_package(files: Files, folder: str) -> bool:
    return any(files.is_file(join(folder, name)) for name in PACKAGE_FILES)


def add_index(into: Listing, url: str) -> None:
    url = re.sub(r"(?<=://)[^/\s]*@", "", url.strip("\"' "))
    if _is_web(url) and "${" not in url and public(url) not in into.indexes:
        into.indexes.append(public(url))


def add_address(
    files: Files, into: Listing, text: str, line: Line, editable: bool = False, base: str = ""
) -> None:
    """A path starts from `base`, or else from the list's folder or one above it."""
    text, *after = re.split(r"; | ;|;(?=[a-z_]+ ?[=!<>])", text, maxsplit=1)
    marker = after[0] if after else ""
    condition = parse_requirement(f"a; {marker}") if marker else None
    text, name, extras = text.strip().strip("\"'"), None, ""
    if named := _NAMED.fullmatch(text):
        name, extras, text = valid_name(named[1]), named[2] or "", named[3]
    if last := _EXTRAS.search(text):
        text, extras = text[: last.start()], last[0]
    wanted = tuple(filter(None, map(valid_name, re.findall(r"[\w.-]+", extras))))
    link = Link(
        "file", "", line, name, marker=str(condition.marker) if condition else None, extras=wanted
    )
    if (marker and not condition) or not text.isprintable() or "${" in text:
        into.leave_out(line)
    elif re.match(r"[\w+]+://|git[+@]", text) and not text.startswith("file:"):
        _add_remote(into, text, link)
    else:
        _add_local(files, into, text, link, editable, base)


def _is_web(url: str) -> bool:
    return is_address(url) and not str(urlsplit(url).hostname).startswith(("-", "."))


def _add_remote(into: Listing, text: str, link: Link) -> None:
    address, _hash, fragment = text.partition("#")
    options = dict(parse_qsl(fragment.replace("#", "&")))
    is_git = address.startswith(("git+", "git:", "git@", "ssh:"))
    address = re.sub(
        r"^(?:ssh://)?git@([\w.-]+):(?!\d+/)", r"ssh://\1/", address.removeprefix("git+")
    )
    address = re.sub(r"(?<=://)[^/]*@", "", address, count=1)
    scheme, _slashes, rest = address.partition("://")
    host, _slash, path = rest.partition("/")
    if host.lower().removeprefix("www.") in _PUBLIC_HOSTS:
        scheme = "https" if scheme in ("git", "ssh", "http") else scheme
        is_git = is_git or bool(re.fullmatch(r"[^/@]+/[^/@]+/?(@.*)?", path))
    is_git, revision = is_git or path.endswith(".git"), None
    if is_git:
        path, _at, revision = path.partition("@")
        path, revision = path.rstrip("/"), unquote(revision) or None
    url, subdirectory = f"{scheme}://{host}/{path}", options.get("subdirectory", "").rstrip("/")
    egg = re.split(r"[\[=<>]|-[0-9]", options.get("egg", ""))[0]
    digest = options.get("sha256", "").lower()
    if scheme not in ("http", "https"):
        reason = _("The wizard can only download from public web addresses and git repositories.")
        into.leave_out(link.line, reason)
    elif _is_web(url) and _is_revision(revision) and _is_subdirectory(subdirectory):
        link = replace(
            link,
            kind="git" if is_git else "file",
            url=url,
            name=link.name or valid_name(egg) or _wheel_name(urlsplit(url).path),
            revision=revision,
            subdirectory=subdirectory.removeprefix("./"),
            sha256=digest if re.fullmatch("[0-9a-f]{64}", digest) else None,
        )
        into.links.append(link)
    else:
        into.leave_out(link.line)


def _is_revision(revision: str | None) -> bool:
    return revision is None or (bool(_REVISION.fullmatch(revision)) and ".." not in revision)


def _is_subdirectory(path: str) -> bool:
    parts = path.split("/") if path else []
    return all(re.fullmatch(r"[\w.][\w. +-]*", part) and ".." not in part for part in parts)


def _wheel_name(path: str) -> str | None:
    name = unquote(path).rpartition("/")[2]
    return valid_name(name.partition("-")[0]) if name.endswith(".whl") else None


def _add_local(
    files: Files, into: Listing, text: str, link: Link, editable: bool, base: str
) -> None:
    path, line = text.partition("#")[0], link.line
    if path.startswith("file:"):
        path = re.sub(r"^file:(//(localhost)?(/(?=\w:))?)?", "", unquote(path))
    starts = [base] if base else ancestors(line.file)
    names = [name for start in starts if (name := files.inside(start, path))]
    folders = [name for name in names if files.is_folder(name)]
    archives = [name for name in names if name.lower().endswith(ARCHIVES) and files.is_file(name)]
    packages = [name for name in folders if is_package(files, name)]
    if not path or any(name.startswith("-") for name in names):
        into.leave_out(line)
    elif packages:
        into.folders.append(LocalFolder(packages[0], line, editable, link.extras))
    elif archives:
        url, name = (files.root / archives[0]).absolute().as_uri(), _wheel_name(archives[0])
        into.links.append(replace(link, url=url, name=link.name or name))
    elif not names:
        into.leave_out(line, _("It is outside the project, probably on its author’s computer."))
    elif is_empty_submodule(files, names[0]):
        into.leave_out(line, empty_submodule(names[0]))
    elif folders:
        reason = _("That folder has no setup.py or pyproject.toml, so there is nothing to install.")
        into.leave_out(line, reason)
    else:
        into.leave_out(line, _("The project has no such file or folder."))
