"""What goes into the frozen folder, and what stays out to keep each download under 100 MB."""

import re
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Any

from packaging.requirements import Requirement

ROOT = Path(__file__).parent.parent
CHINESE_FONT = Path("/usr/share/fonts/truetype/wqy/wqy-microhei.ttc")

_UNUSED_FILES = re.compile(
    r"Qt6?(Network|Pdf|Qml|Quick|VirtualKeyboard|EglFS|EglFs|WlShell)"
    r"|PySide6/.*(opengl32sw|translations/(?!qtbase_zh_CN))"
    r"|plugins/(tls|networkinformation|generic|egldevice|iconengines|xcbglintegrations"
    r"|imageformats/(?!(lib)?qsvg)"  # the style sheet has pictures
    r"|wayland-graphics|platformthemes/libqgtk|platforminputcontexts/.*virtual"
    r"|platforms/.*(eglfs|linuxfb|minimal|vnc|vkkhr|direct2d))"
    r"|pyqtgraph/(examples|colors/maps|icons/peegee)"
    # Libraries that only those parts of Qt ask for.
    r"|^lib(gssapi_krb5|krb5\w*|k5crypto|com_err|keyutils|g[td]k[-_]\w+|atk[-\w]*|atspi|pango\w*"
    r"|cairo[-\w]*|pixman-1|epoxy|harfbuzz|graphite2|thai|datrie|fribidi)[-.\d]*\.so"
    # These must be the system's own, to match its graphics driver and X server.
    r"|^lib(GL|EGL|GLX|GLdispatch|OpenGL|drm|gbm|X11|X11-xcb|xcb|wayland-\w+)\.so"
)
_FONT_CONFIGURATION = """<fontconfig>
<dir>/usr/share/fonts</dir>
<include ignore_missing="yes">/etc/fonts/fonts.conf</include>
<cachedir prefix="xdg">fontconfig</cachedir>
</fontconfig>
"""


@dataclass(frozen=True)
class Generated:
    icon: Path | None
    datas: list[tuple[str, str]]


def generate(folder: Path, window: bool) -> Generated:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "THIRD-PARTY.txt").write_text("\n\n".join(_notices()), "utf-8")
    datas = [(str(folder / "THIRD-PARTY.txt"), "."), (str(ROOT / "LICENSE"), ".")]
    if not window:
        return Generated(None, datas)
    if sys.platform == "linux":
        (folder / "fonts.conf").write_text(_FONT_CONFIGURATION)
        datas.append((str(folder / "fonts.conf"), "."))
        if CHINESE_FONT.exists():
            datas.append((str(CHINESE_FONT), "gpu_wizard/resources/fonts"))
        return Generated(None, datas)
    return Generated(
        draw_icon(folder / ("icon.ico" if sys.platform == "win32" else "icon.icns")), datas
    )


def draw_icon(path: Path) -> Path:
    """In the format that the suffix names."""
    from PIL import Image
    from PySide6.QtGui import QImage, QPainter
    from PySide6.QtSvg import QSvgRenderer

    image = QImage(1024, 1024, QImage.Format.Format_RGBA8888)
    image.fill(0)
    with QPainter(image) as painter:
        QSvgRenderer(str(ROOT / "resources/icons/gpu-wizard.svg")).render(painter)
    Image.frombytes("RGBA", (1024, 1024), bytes(image.constBits())).save(path)
    return path


def needs_qt(module: str) -> bool:
    return module.startswith("gpu_wizard.ui.") and not module.endswith("preflight")


def excluded_modules(window: bool) -> list[str]:
    unused = ["tkinter", "PIL", "pytest", "setuptools", "mypy", "hypothesis", "readline", "sqlite3"]
    unused += ["PySide6.QtNetwork", "PySide6.QtTest", "pyqtgraph.opengl", "numpy.f2py"]
    unused += ["pygments", "markdown_it"]  # for parts of rich that we leave alone
    return unused if window else [*unused, "PySide6", "shiboken6", "pyqtgraph", "numpy"]


def needed(entries: Iterable[tuple[str, str, str]]) -> list[tuple[str, str, str]]:
    return [entry for entry in entries if not _UNUSED_FILES.search(entry[0].replace("\\", "/"))]


def windows_version(name: str, version: str) -> Any:
    if sys.platform != "win32":
        return None
    from PyInstaller.utils.win32 import versioninfo as info

    numbers = (*map(int, version.split(".")), 0)
    texts = {
        "ProductName": "GPU Wizard",
        "FileDescription": "GPU Wizard",
        "ProductVersion": version,
        "FileVersion": version,
        "OriginalFilename": f"{name}.exe",
        "LegalCopyright": "The GPU Wizard contributors, MIT licence",
    }
    table = info.StringTable("040904B0", [info.StringStruct(*pair) for pair in texts.items()])
    languages = info.VarFileInfo([info.VarStruct("Translation", [0x409, 1200])])
    return info.VSVersionInfo(
        info.FixedFileInfo(numbers, numbers), [info.StringFileInfo([table]), languages]
    )


def _notices() -> Iterator[str]:
    yield (ROOT / "NOTICES.md").read_text("utf-8")
    yield from (
        path.read_text()
        for path in map(Path("/usr/share/common-licenses").joinpath, ("LGPL-3", "GPL-3"))
        if path.exists()
    )
    names = ["gpu-wizard"]
    for name in names:  # grows as it goes
        try:
            distribution = metadata.distribution(name)
        except metadata.PackageNotFoundError:  # Qt, in the console build
            continue
        needs = map(Requirement, distribution.requires or ())
        names += [
            need.name
            for need in needs
            if need.name not in names and (not need.marker or need.marker.evaluate({"extra": ""}))
        ]
        fields = distribution.metadata.json
        licence = str(fields.get("license_expression") or fields.get("license", ""))
        yield f"==== {name} {distribution.version}: {licence[:200]} ===="
        for file in distribution.files or ():
            if re.search(r"dist-info/.*(LICEN[CS]E|COPYING)", str(file), re.IGNORECASE):
                yield file.read_binary().decode("utf-8", "replace")
