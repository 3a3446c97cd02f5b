"""Where a project's parts come from: a git server, and a PyPI with sources and real build tools."""

import io
import stat
import threading
from collections import defaultdict
from contextlib import closing
from html import escape
from wsgiref.simple_server import WSGIRequestHandler, make_server

from dulwich.index import commit_tree
from dulwich.objects import S_IFGITLINK, Blob, Commit, Tag
from dulwich.repo import MemoryRepo
from dulwich.server import DictBackend
from dulwich.web import make_wsgi_chain

from gpu_wizard.download.listings import Listings
from gpu_wizard.environments.wheels import default_index
from gpu_wizard.model.network import Network
from tests.standins import campus, indexes

_TOOLS = {
    "setuptools": ("68.0.0", "69.5.1", "80.9.0", "82.0.0"),  # the last has no pkg_resources
    "setuptools-scm": ("8.3.1",),
    "wheel": ("0.42.0",),
    "packaging": ("24.2",),
    "flit-core": ("3.12.0",),
}
_AUTHOR = b"Ada <ada@example.org>"


def setup_py(name, first="", **more):
    arguments = {"name": name, "version": "1.0", "py_modules": [name]} | more
    listed = ", ".join(f"{key}={value!r}" for key, value in arguments.items())
    return f"{first}\nfrom setuptools import setup\nsetup({listed})\n"


def package(name, code="", first="", **more):
    """The files of one with a single module. `first` runs when it is built."""
    return {"setup.py": setup_py(name, first, **more), f"{name}.py": code}


def under(folder, entries):
    return {f"{folder}/{path}": text for path, text in entries.items()}


def source(name, entries):
    about = {"PKG-INFO": f"Metadata-Version: 1.1\nName: {name}\nVersion: 1.0\n"}
    return {f"{name}-1.0.tar.gz": indexes.tarred(under(f"{name}-1.0", entries | about))}


def _releases():
    yield source("ancient", package("ancient", first="import pkg_resources"))
    fails = "import os; assert os.environ.get('FORGE_MENDED'), 'a header is missing'"
    yield source("brittle", package("brittle", first=fails))
    yield indexes.wheel("raising", "1.0", code="raise OSError('libGL.so.1 is missing')")
    yield indexes.wheel("crashing", "1.0", code="import os; os.kill(os.getpid(), 9)")
    yield indexes.wheel("muting", "1.0", code="import io, sys; sys.stdout = io.StringIO()")
    yield indexes.wheel("curious", "1.0", code="try: import train\nexcept ImportError: pass")
    yield indexes.wheel("ninja", "1.0")


def fetch_tools(folder):
    with closing(Listings(Network())) as listings:
        for name, versions in _TOOLS.items():
            wanted = [f"{name.replace('-', '_')}-{one}-py3-none-any.whl" for one in versions]
            for file in listings.page(f"{default_index()}/{name}/"):
                if file.filename in wanted:
                    (folder / file.filename).write_bytes(listings.content(file.url))
                    (folder / f"{file.filename}.python").write_text(file.requires_python)


def files(tools):
    served, pages = campus.files(), defaultdict(str)
    contents = {name: content for release in _releases() for name, content in release.items()}
    contents |= {path.name: path.read_bytes() for path in tools.glob("*.whl")}
    for name, content in contents.items():
        pythons = tools / f"{name}.python"
        limit = f' data-requires-python="{escape(pythons.read_text())}"' if pythons.exists() else ""
        link = f'<a href="/packages/{name}#sha256={indexes.sha256(content)}"{limit}>{name}</a>\n'
        pages[f"/simple/{name.partition('-')[0].replace('_', '-')}/"] += link
        served[f"/packages/{name}"] = content
    return served | {page: f"<!DOCTYPE html>\n{links}".encode() for page, links in pages.items()}


class _Quiet(WSGIRequestHandler):
    def log_message(self, *_arguments):
        pass

    def get_stderr(self):
        return io.StringIO()  # dulwich's server raises at a wish for an old commit, and we go on


class GitServer:
    def __init__(self):
        self._repositories = {}
        application = make_wsgi_chain(DictBackend(self._repositories))
        self._http = make_server("127.0.0.1", 0, application, handler_class=_Quiet)
        self.url = f"http://127.0.0.1:{self._http.server_port}"
        threading.Thread(target=self._http.serve_forever, args=(0.02,), daemon=True).start()

    def close(self):
        self._http.shutdown()
        self._http.server_close()

    def commit(self, name, entries, tag=None, submodules=(), links=()):
        """Puts exactly these files in NAME.git, and returns the commit."""
        repository = self._repositories.setdefault(f"/{name}.git", MemoryRepo())
        store, refs = repository.object_store, repository.refs
        listed = [
            (path.encode(), sha.encode(), S_IFGITLINK) for path, sha in dict(submodules).items()
        ]
        for mode, texts in ((stat.S_IFREG | 0o644, entries), (stat.S_IFLNK, dict(links))):
            for path, text in texts.items():
                store.add_object(blob := Blob.from_string(text.encode()))
                listed.append((path.encode(), blob.id, mode))
        commit, branch = Commit(), b"refs/heads/main"
        commit.tree, commit.message = commit_tree(store, listed), b"Work"
        commit.parents = [refs[branch]] if branch in refs else []
        commit.author = commit.committer = _AUTHOR
        commit.author_time = commit.commit_time = 1_700_000_000
        commit.author_timezone = commit.commit_timezone = 0
        store.add_object(commit)
        refs[branch] = commit.id
        refs.set_symbolic_ref(b"HEAD", branch)
        if tag:
            label = Tag()
            label.name, label.message, label.object = tag.encode(), b"Done", (Commit, commit.id)
            label.tagger, label.tag_time, label.tag_timezone = _AUTHOR, commit.commit_time, 0
            store.add_object(label)
            refs[b"refs/tags/" + label.name] = label.id
        return commit.id.decode()
