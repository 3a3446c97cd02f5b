"""Fetches a git repository with dulwich, since few students have git. Runs as a child."""

import io
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urljoin, urlsplit

import truststore
import urllib3
from dulwich.client import default_urllib3_manager, get_transport_and_path_from_url
from dulwich.config import ConfigDict, ConfigFile, parse_submodules
from dulwich.errors import NotTreeError
from dulwich.index import build_index_from_tree, get_path_element_validator, get_symlink_fn
from dulwich.objects import S_ISGITLINK, Commit
from dulwich.objectspec import parse_commit
from dulwich.repo import Repo
from urllib3.contrib.socks import SOCKSProxyManager

from gpu_wizard.base.child import Message, Reply
from gpu_wizard.model.network import authorization, without_login

_SILENCE_S = 60
_DEEPEST = 3  # submodules within submodules
_OVER_SSH = re.compile(r"^(?:ssh://git@|git@|git://)([\w.-]+)[:/]")  # a student has no key


def serve(request: Message, reply: Reply) -> None:
    truststore.inject_into_ssl()
    try:
        depth = _DEEPEST if request["submodules"] else 0
        reply({"commit": _fetch(request["url"], request["revision"], request["folder"], depth)})
    except Exception as error:  # dulwich has no common class for its failures
        reply({"error": f"{type(error).__name__}: {error}"})


def _fetch(url: str, revision: str, folder: str, depth: int) -> str:
    if not url.startswith(("https://", "http://")):
        raise ValueError(url)
    os.makedirs(folder, exist_ok=True)  # noqa: PTH103
    with Repo.init(folder) as repository:
        commit = _receive(repository, url, revision)
        _check_out(repository, commit)
        repository.refs[b"HEAD"] = commit.id  # type: ignore[index]
        listing = Path(folder, ".gitmodules")
        if depth and listing.is_file():
            tree = repository[commit.tree]
            settings = ConfigFile.from_file(io.BytesIO(listing.read_bytes()))
            for path, address, _name in parse_submodules(settings):
                with suppress(KeyError, NotTreeError):  # listed, but no longer in the tree
                    mode, pinned = tree.lookup_path(repository.get_object, path)  # type: ignore[attr-defined]
                    if S_ISGITLINK(mode):
                        inner = urljoin(f"{url}/", _OVER_SSH.sub(r"https://\1/", address.decode()))
                        _fetch(inner, pinned.decode(), str(Path(folder, path.decode())), depth - 1)
        return commit.id.decode()


def _check_out(repository: Repo, commit: Commit) -> None:
    """Without filters, by which a repository could start the user's programs or fetch more."""
    settings = repository.get_config()
    build_index_from_tree(
        repository.path,
        repository.index_path(),
        repository.object_store,
        commit.tree,
        validate_path_element=get_path_element_validator(settings),
        symlink_fn=get_symlink_fn(settings),
    )


def _through_proxy(proxy: str, proxy_headers: object, **options: Any) -> urllib3.PoolManager:
    """dulwich's own knows no SOCKS, and sends a password's %40 as it stands."""
    address, login = without_login(proxy), urlsplit(proxy)
    if login.scheme.startswith("socks"):
        name, password = (part and unquote(part) for part in (login.username, login.password))
        return SOCKSProxyManager(address, name, password, **options)
    headers = {"Proxy-Authorization": authorization(proxy)} if login.username else {}
    return urllib3.ProxyManager(address, proxy_headers=headers, **options)


def _receive(repository: Repo, url: str, revision: str) -> Commit:
    """Only that commit where the server allows it, and otherwise the whole history."""
    pool = default_urllib3_manager(
        ConfigDict(),
        proxy_manager_cls=_through_proxy,  # type: ignore[arg-type]
        base_url=url,
        timeout=_SILENCE_S,
    )
    client, path = get_transport_and_path_from_url(url, ConfigDict(), pool_manager=pool)  # type: ignore[arg-type]
    known = {bytes(name): sha for name, sha in client.get_refs(path.encode()).refs.items()}
    names = (f"{place}{revision or 'HEAD'}" for place in ("", "refs/tags/", "refs/heads/"))
    wanted = next(filter(None, (known.get(name.encode()) for name in names)), revision.encode())
    if re.fullmatch(b"[0-9a-f]{40}", wanted):
        with suppress(Exception):
            client.fetch(path, repository, lambda *_refs, **_options: [wanted], depth=1)  # type: ignore[arg-type]
            return parse_commit(repository, wanted)
    client.fetch(path, repository)
    return parse_commit(repository, wanted)
