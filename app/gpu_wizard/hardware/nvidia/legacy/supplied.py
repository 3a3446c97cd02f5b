"""Files that the student has to fetch, recognised by content whatever their names."""

import re
import shutil
import tarfile
import webbrowser
import zipfile
import zlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import platformdirs

from gpu_wizard.base import files
from gpu_wizard.base.errors import WizardError
from gpu_wizard.base.i18n import _
from gpu_wizard.base.versions import minor
from gpu_wizard.elevated.nvidia.old_recipes import OldRecipe
from gpu_wizard.engine.context import Context
from gpu_wizard.engine.events import Stage
from gpu_wizard.engine.step import Step
from gpu_wizard.environments.installers import Installer
from gpu_wizard.model.cache import sha256_of
from gpu_wizard.model.lock import Artifact

Recogniser = Callable[[OldRecipe, Path], str | None]  # gives the right file its proper name

_NEWEST_DOWNLOADS = 20
_UNREADABLE = (OSError, EOFError, KeyError, tarfile.TarError, zipfile.BadZipFile, zlib.error)


@dataclass(frozen=True, kw_only=True)
class SupplyFile(Step):
    installer: Installer
    page: str
    what: str
    recognise: Callable[[Path], str | None]
    picked: list[Path] = field(default_factory=list)  # the window adds to it
    stage = Stage.DOWNLOAD

    def is_done(self) -> bool:
        return self.installer.artifact() is not None

    def run(self, context: Context) -> None:
        downloads = platformdirs.user_downloads_path()
        recent = sorted(filter(Path.is_file, downloads.glob("*")), key=lambda x: -x.stat().st_mtime)
        for path in (*self.picked, *recent[:_NEWEST_DOWNLOADS]):
            name = None
            with suppress(*_UNREADABLE):
                name = self.recognise(path)
            if name:
                self._adopt(path, name, context)
                return
        if context.windowed and not context.insisted:
            webbrowser.open(self.page)
        message = _("{file} is not {what}.") if self.picked else _("Only you can download {what}.")
        raise WizardError(
            "file-needed",
            message.format(what=self.what, file=self.picked[-1].name if self.picked else ""),
            _("Get it from {page}, leave it in {folder} under any name, and retry.").format(
                page=self.page, folder=downloads
            ),
        )

    def _adopt(self, path: Path, name: str, context: Context) -> None:
        context.log(str(path))
        copy = Path(shutil.copyfile(path, context.home.temp / "supplied"))
        artifact = Artifact(
            kind="archive",
            package=self.installer.name,
            version="0",
            file_name=name,
            url=self.page,
            size_bytes=copy.stat().st_size,
            sha256=sha256_of(copy),
        )
        context.cache.admit(artifact, copy)
        files.save(self.installer.record, artifact)


def cudnn_archive(old: OldRecipe, path: Path) -> str | None:
    major, lesser = old.cudnn.split(".")[:2]
    library = rf"libcudnn\.{major}\.dylib" if old.system == "macos" else rf"libcudnn\.so\.{major}.*"
    has_header = has_library = False
    with tarfile.open(path) as tarred:
        for member in tarred:
            if member.name.split("/")[0] not in ("cuda", "."):
                return None  # spares reading the whole of somebody's other archive
            has_library |= bool(re.search(f"/{library}$", member.name))
            if member.name.endswith("/cudnn.h") and (header := tarred.extractfile(member)):
                has_header = cudnn_version(header.read(2**16)) == f"{major}.{lesser}"
    return "cudnn.tgz" if has_header and has_library else None


def cudnn_version(header: bytes) -> str:
    return b".".join(re.findall(rb"#define CUDNN_(?:MAJOR|MINOR)\s+(\d+)", header)).decode()


def torch_wheel(old: OldRecipe, path: Path) -> str | None:
    with zipfile.ZipFile(path) as wheel:
        cuda = re.search(r"cuda = '(\d+)\.", wheel.read("torch/version.py").decode("latin-1"))
        info = rf"(torch-{re.escape(minor(old.request))}\.[\w.+]*)\.dist-info/WHEEL"
        found = next(
            filter(None, (re.fullmatch(info, x, re.ASCII) for x in wheel.namelist())), None
        )
        if not found or not cuda or cuda[1] != old.cuda.partition(".")[0]:
            return None
        tags = rf"Tag: (cp{old.python.replace('.', '')}-\w+-macosx_\w+)"
        tag = re.search(tags, wheel.read(found[0]).decode("latin-1"), re.ASCII)
    return f"{found[1]}-{tag[1]}.whl" if tag else None
