"""Shows uv the files of a framework's own pages, as wheels that hold only their requirements."""

import zipfile
from collections.abc import Collection, Mapping
from pathlib import Path
from urllib.parse import quote

from gpu_wizard.environments.listed_wheels import Release
from gpu_wizard.model.lock import Artifact


def write(
    files: Mapping[Release, Artifact],
    metadata: Mapping[Release, str],
    owned: Collection[str],
    folder: Path,
) -> list[str]:
    """Returns uv's options. The `owned` get pages on an index, past which uv does not look."""
    links = dict.fromkeys(owned, "")
    for release, file in files.items():
        name = _write_wheel(file, metadata.get(release), folder / _place(file.package, owned))
        if file.package in owned:
            links[file.package] += f'<a href="{quote(name)}">{name}</a>\n'
    for package, text in links.items():
        page = folder / _place(package, owned) / "index.html"
        page.parent.mkdir(parents=True, exist_ok=True)
        page.write_text(f"<!DOCTYPE html>\n{text}", "utf-8")
    # A relative name, because uv splits some file options at spaces.
    index = ["--index", (folder / "own").as_uri()] if owned else []
    return ["--find-links", folder.name, *index]


def _place(package: str, owned: Collection[str]) -> str:
    return f"own/{package}" if package in owned else ""


def _write_wheel(file: Artifact, metadata: str | None, folder: Path) -> str:
    name = file.file_name
    if file.is_source:
        name = f"{file.package.replace('-', '_')}-{file.version}-py3-none-any.whl"
    blank = f"Metadata-Version: 2.1\nName: {file.package}\nVersion: {file.version}\n"
    about = "-".join(name.split("-")[:2]) + ".dist-info"
    folder.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(folder / name, "w") as stand_in:
        stand_in.writestr(f"{about}/METADATA", metadata or blank)
        stand_in.writestr(f"{about}/WHEEL", "Wheel-Version: 1.0\n")
        stand_in.writestr(f"{about}/RECORD", "")
    return name
