"""Which imports Python would find without installing anything."""

import re
import sys
from collections.abc import Collection
from functools import cache

from gpu_wizard.project.reading.files import Files, ancestors, join, parent
from gpu_wizard.project.reading.source import Imported

# Those of Python 2.7 and of 3.x that the running Python may lack.
_OTHER_PYTHONS = """
__builtin__ __main__ _winreg aifc annotationlib anydbm asynchat asyncore audioop BaseHTTPServer
binhex bsddb cgi CGIHTTPServer cgitb chunk commands compiler compression ConfigParser Cookie
cookielib copy_reg cPickle crypt cStringIO dbhash dircache distutils DocXMLRPCServer dumbdbm
dummy_thread dummy_threading exceptions formatter fpectl fpformat future_builtins gdbm hotshot
htmlentitydefs htmllib HTMLParser httplib ihooks imghdr imp imputil lib2to3 macpath mailcap
markupbase md5 mhlib mimetools MimeWriter mimify msilib multifile mutex new nis nntplib ossaudiodev
parser pipes popen2 posixfile profiling Queue repr rexec rfc822 robotparser ScrolledText sets
sgmllib sha SimpleHTTPServer SimpleXMLRPCServer smtpd sndhdr SocketServer spwd statvfs StringIO
symbol telnetlib test thread tkColorChooser Tkconstants tkFileDialog tkFont Tkinter tkMessageBox
tkSimpleDialog ttk urllib2 urlparse user UserDict UserList UserString uu whichdb xdrlib xmllib
xmlrpclib sunau
"""
STANDARD = sys.stdlib_module_names | set(_OTHER_PYTHONS.split())

_ON_PATH = re.compile(
    r"(?:sys\.path\.(?:append|insert|extend)|sys\.path ?\+?=|addsitedir)(.{0,300})"
)
_QUOTED = re.compile(r"""["']([^"'\n]{1,100})["']""")
_DEFINITION = re.compile(r"(?m)^(?:from \..*|(?:(?:def|class) ++)?\w+)")
_MODULES = (".py", ".pyx", ".so", ".pyd")
_MOST_ROOTS = 100


class OwnModules:
    def __init__(self, files: Files, roots: Collection[str], names: Collection[str]) -> None:
        """Modules are looked for in `roots`. `names` are those of its packages and extensions."""
        self._files, self._names = files, set(names)
        self._roots = dict.fromkeys(roots)
        self.wrappers: set[str] = set()  # files such as wandb.py that import their namesake
        self._modules = cache(self._modules_in)
        self._file_modules = cache(self._file_modules_in)
        self._definitions = cache(self._definitions_in)

    def follow_path_changes(self, file: str, text: str) -> None:
        """Takes in the folders that a script puts on sys.path."""
        for change in _ON_PATH.findall(text)[:20]:
            lines = [change]
            if not _QUOTED.search(change):  # the path is in a variable, or passed to a helper
                lines = re.findall(r"(?i)(?:path|dir|root)\w{0,30} ?[=(].{0,300}", text[:5000])[:20]
            for line in lines:
                path = "/".join(_QUOTED.findall(line)).replace("\\", "/")
                parts = [part for part in path.split("/") if part.strip(".") and "{" not in part]
                self._add_root(file, parts[-6:])

    def _add_root(self, file: str, parts: list[str]) -> None:
        for start in range(len(parts)):  # it may begin with folders of its author's computer
            for folder in ancestors(file):
                for part in parts[start:]:
                    if part not in self._files.folder(folder).folders:
                        break
                    folder = join(folder, part)
                else:
                    if len(self._roots) < _MOST_ROOTS:
                        self._roots[folder] = None
                    return

    def has(self, imported: Imported, file: str, is_script: bool) -> bool:
        top = imported.module.partition(".")[0]
        if top in self._names:
            return True
        for folder in (*self._roots, *ancestors(file)):
            if top in self._modules(folder) and self._finds(folder, imported, file, is_script):
                return True
        return False

    def _finds(self, folder: str, imported: Imported, file: str, is_script: bool) -> bool:
        top, _dot, below = imported.module.partition(".")
        path, part = join(folder, top), below.partition(".")[0] or imported.name
        is_folder = top in self._files.folder(folder).folders
        if is_folder and part in self._modules(path):
            return True
        source = f"{path}/__init__.py" if self._is_package(path) else f"{path}.py"
        if not self._is_package(path) and top not in self._file_modules(folder):
            return False  # a folder of data or logs, which an installed package outranks
        if source in self.wrappers and folder != ".":
            return False
        is_nested = any(map(self._is_package, [folder, *ancestors(folder)][:-1]))
        if folder in self._roots or not is_nested:
            return True
        # Inside a package, a neighbour is found only by a script, or by Python 2.
        if part == "*" or (not part and is_script and folder == parent(file)):
            return True
        return part in self._definitions(source)

    def _is_package(self, folder: str) -> bool:
        above, _slash, name = folder.rpartition("/")
        is_there = name in self._files.folder(above or ".").folders
        return is_there and "__init__" in self._modules(folder)

    def _file_modules_in(self, folder: str) -> set[str]:
        names = self._files.folder(folder).files
        return {name.partition(".")[0] for name in names if name.endswith(_MODULES)}

    def _modules_in(self, folder: str) -> set[str]:
        return self._file_modules(folder) | self._files.folder(folder).folders

    def _definitions_in(self, file: str) -> set[str]:
        """Roughly, the names that can be imported from it."""
        found = _DEFINITION.findall(self._files.start_or_empty(file))
        return set(re.findall(r"\w+", " ".join(found)))
