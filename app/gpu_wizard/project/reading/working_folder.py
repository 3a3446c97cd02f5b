"""Follows `cd` and `git clone` in instructions, to know what `pip install .` means."""

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from itertools import pairwise

from gpu_wizard.project.reading import limits
from gpu_wizard.project.reading.addresses import is_package
from gpu_wizard.project.reading.files import Files


def repository_name(url: str) -> str:
    return url.rstrip("/").rpartition("/")[2].removesuffix(".git")


def letters(name: str) -> str:
    """For comparing the names of a repository, its folder and its package."""
    return re.sub(r"[^a-z0-9]|[-_](main|master)$", "", name.lower())


class WorkingFolder:
    def __init__(self, files: Files, home: str, own_names: Collection[str]) -> None:
        """`own_names` are the project's, as `letters` gives them."""
        self._files, self.home, self._own_names = files, home, own_names
        self.folder = home
        self.clone = ""  # the address of somebody else's repository, while inside it
        self._below = ""  # and the folder within it
        self._clones: dict[str, str] = {}  # addresses, by their folders
        self._revisions: dict[str, str] = {}  # by their addresses
        self._perhaps_own = ""  # an address that may be this project's after all
        self.has_begun = False  # something has been cloned or installed

    @property
    def is_elsewhere(self) -> bool:
        return self.clone not in ("", self._perhaps_own)

    def go_home(self) -> None:
        self.folder, self.clone, self._below = self.home, "", ""

    @contextmanager
    def subshell(self) -> Iterator[None]:
        before = self.folder, self.clone, self._below
        try:
            yield
        finally:
            self.folder, self.clone, self._below = before

    def enter(self, path: str) -> None:
        parts = [part for part in path.split("/") if part not in ("", ".")][-8:]
        # The path may start with the repository's own name, or with a variable for it.
        for start in range(len(parts)):
            if folder := self._folder_at(parts[start:]):
                self.folder, self.clone, self._below = folder, "", ""
                return
            if clone := self._clones.get(parts[start]):
                self.clone, self._below = clone, "/".join(parts[start + 1 :])
                return
        if self.clone and parts and ".." not in parts:
            self._below = "/".join(filter(None, (self._below, *parts)))[: limits.LINE_LENGTH]
        else:
            self.go_home()

    def _folder_at(self, parts: list[str]) -> str | None:
        """After cloning, "cd name" enters the project, and not its module of that name."""
        is_own_name = len(parts) == 1 and letters(parts[0]) in self._own_names
        for base in (self.folder, self.home):
            folder = self._files.inside(base, "/".join(parts))
            is_there = folder and self._files.is_folder(folder)
            if folder and is_there and (not is_own_name or is_package(self._files, folder)):
                return folder
        return None

    def remember_clone(self, words: list[str]) -> None:
        url = next((word for word in words if "://" in word or word.startswith("git@")), "")
        if not url:
            return
        following, name = dict(pairwise(words)), repository_name(url)
        # Instructions begin by fetching the project itself, whatever its folder is called.
        is_first, self.has_begun = not self.has_begun, True
        is_named_so = letters(name) in (*self._own_names, letters(self._files.root.name))
        if is_named_so or (is_first and is_package(self._files, self.home)):
            return
        target = following.get(url, "-")
        self._clones[name if target.startswith("-") else repository_name(target)] = url
        self._revisions[url] = following.get("-b") or following.get("--branch", "")
        if is_first:
            self._perhaps_own = url

    def check_out(self, revision: str) -> None:
        if self.clone:
            self._revisions[self.clone] = revision

    def address_of(self, path: str) -> str:
        """As pip would take it, for a path that leads into a clone. Others stay as they are."""
        if self.clone and re.fullmatch(r"\./?(\[.*\])?", path):
            url, below = self.clone, self._below
        else:
            url, below = self._clones.get(path.removeprefix("./").rstrip("/"), ""), ""
        if not url:
            return path
        revision = f"@{self._revisions[url]}" if self._revisions[url] else ""
        return f"git+{url}{revision}#subdirectory={below}"
