"""The files of PyTorch's, NVIDIA's and Julia's servers, in their real layouts."""

import base64
import hashlib
import io
import json
import subprocess
import tarfile
import zipfile
from urllib.parse import quote


def sha256(content):
    return hashlib.sha256(
        content if isinstance(content, bytes) else content.read_bytes()
    ).hexdigest()


def zipped(entries):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in entries.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def tarred(entries, compression="gz", links=()):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode=f"w:{compression}") as archive:
        for name, target in dict(links).items():
            info = tarfile.TarInfo(name)
            info.type, info.linkname = tarfile.SYMTYPE, target
            archive.addfile(info)
        for name, text in entries.items():
            info = tarfile.TarInfo(name)
            info.size, info.mode = len(text.encode()), 0o755
            archive.addfile(info, io.BytesIO(text.encode()))
    return buffer.getvalue()


def wheel(name, version, tag="py3-none-any", requires=(), code="", more=(), patched=()):
    """`patched` files are changed after the RECORD is written, as some makers do."""
    info = f"{name}-{version}.dist-info"
    needs = "".join(f"Requires-Dist: {each}\n" for each in requires)
    entries = {
        f"{name}/__init__.py": f"__version__ = {version!r}\n{code}",
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{needs}",
        f"{info}/WHEEL": f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {tag}\n",
    } | {path.replace("INFO", info): text for path, text in dict(more).items()}
    record = f"{info}/RECORD,,\n"
    for path, text in entries.items():
        digest = base64.urlsafe_b64encode(hashlib.sha256(text.encode()).digest()).rstrip(b"=")
        record += f"{path},sha256={digest.decode()},{len(text.encode())}\n"
    return {
        f"{name}-{version}-{tag}.whl": zipped(entries | dict(patched) | {f"{info}/RECORD": record})
    }


def relabelled(path, variant, folder):
    """PyPI's CPU wheel under the name of a CUDA build."""
    name, version, tags = path.name.split("-", 2)
    old, new = f"{name}-{version}.dist-info", f"{name}-{version}+{variant}.dist-info"
    target = folder / f"{name}-{version}+{variant}-{tags}"
    with (
        zipfile.ZipFile(path) as source,
        zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as copy,
    ):
        for entry in source.namelist():
            content = source.read(entry)
            if entry == f"{old}/METADATA":
                content = content.replace(
                    f"\nVersion: {version}".encode(), f"\nVersion: {version}+{variant}".encode(), 1
                )
            elif entry == f"{old}/RECORD":
                content = content.replace(old.encode(), new.encode())
            copy.writestr(entry.replace(old, new), content)
    return {target.name: target}


def pytorch_index(variant, wheels, hashes=True, flat=False):
    """/whl/cuXXX/PROJECT/ lists files that sit in /whl/cuXXX/. Aliyun has only the flat list."""
    files = {f"/whl/{variant}/{name}": content for name, content in wheels.items()}
    for name, content in wheels.items():
        page = f"/whl/{variant}/" + ("" if flat else name.partition("-")[0] + "/")
        fragment = f"#sha256={sha256(content)}" if hashes else ""
        link = f'<a href="/whl/{variant}/{quote(name)}{fragment}">{name}</a><br/>\n'
        files[page] = files.get(page, b"<!DOCTYPE html>\n") + link.encode()
    return files


def simple_index(wheels, hashes=True, folder="/packages"):
    """/simple/PROJECT/ lists files that sit in the folder."""
    files = {f"{folder}/{name}": content for name, content in wheels.items()}
    for name, content in wheels.items():
        page = f"/simple/{name.partition('-')[0]}/"
        fragment = f"#sha256={sha256(content)}" if hashes else ""
        link = f'<a href="{folder}/{name}{fragment}">{name}</a>\n'
        files[page] = files.get(page, b"<!DOCTYPE html>\n") + link.encode()
    return files


def conda_channel(*names, folder="/conda-forge"):
    """Enough to solve and to download, with one empty package of each name at version 3.12."""
    files, records = {f"{folder}/linux-64/repodata.json": b'{"packages": {}}'}, {}
    for name in names:
        file_name, content = f"{name}-3.12-0.tar.bz2", tarred({name: ""}, "bz2")
        about = {"name": name, "version": "3.12", "build": "0", "build_number": 0, "depends": []}
        records[file_name] = about | {"sha256": sha256(content), "size": len(content)}
        files[f"{folder}/noarch/{file_name}"] = content
    listing = {"info": {"subdir": "noarch"}, "packages": records}
    return files | {f"{folder}/noarch/repodata.json": json.dumps(listing).encode()}


def nvidia_redist(product, label, system, parts, variant=""):
    """`parts` gives each component's files. Sizes are strings, as in NVIDIA's manifests."""
    files, manifest = {}, {"release_label": label}
    for name, entries in parts.items():
        top = f"{name}-{system}-{label}.1-archive"
        inside = {f"{top}/{path}": text for path, text in entries.items()}
        windows = system.startswith("windows")
        content = zipped(inside) if windows else tarred(inside, "xz")
        path = f"{name}/{system}/{top}.{'zip' if windows else 'tar.xz'}"
        entry = {"relative_path": path, "sha256": sha256(content), "size": str(len(content))}
        manifest[name] = {"version": f"{label}.1", system: {variant: entry} if variant else entry}
        files[f"/{product}/redist/{path}"] = content
    return files | {f"/{product}/redist/redistrib_{label}.json": json.dumps(manifest).encode()}


def julia_packages(version, code, scratch):
    """A package server whose General registry holds one package: a CUDA with this code."""
    general, cuda = "23338594-aafe-5451-b93e-139f81909106", "052768ef-5323-5732-b1bb-66c8b64840ba"
    identity = f'name = "CUDA"\nuuid = "{cuda}"\n'
    package = {
        "Project.toml": f'{identity}version = "{version}"\n',
        "src/CUDA.jl": f"module CUDA\n{code}\nend",
    }
    package_hash = _tree_hash(package, scratch / "package")
    registry = {
        "Registry.toml": f'name = "General"\nuuid = "{general}"\n[packages]\n'
        f'{cuda} = {{ name = "CUDA", path = "C" }}\n',
        "C/Package.toml": identity,
        "C/Versions.toml": f'["{version}"]\ngit-tree-sha1 = "{package_hash}"\n',
    }
    address = f"/registry/{general}/{_tree_hash(registry, scratch / 'registry')}"
    return {
        "/registries": f"{address}\n".encode(),
        address: tarred(registry),
        f"/package/{cuda}/{package_hash}": tarred(package),
    }


def _tree_hash(entries, folder):
    for name, text in entries.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
        (folder / name).chmod(0o755)
    script = "git init -q && git add -A && git write-tree"
    return subprocess.check_output(["sh", "-c", script], cwd=folder, text=True).strip()
