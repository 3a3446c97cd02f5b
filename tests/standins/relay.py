"""A loopback mirror of conda-forge, which passes each request on to the real channel."""

import json

import rattler
import requests

from tests.standins import indexes
from tests.standins.server import Server


class _Channel(dict):
    def get(self, path):
        if path not in self:
            base = rattler.Channel("conda-forge").base_url
            response = requests.get(base + path.removeprefix("/conda-forge/"), timeout=120)
            self[path] = response.content if response.ok else None
        return self[path]


def conda_forge_mirror(**options):
    """Its address is `server.url + "/conda-forge"`."""
    server = Server(**options)
    server.files = _Channel()
    return server


def supply_if_missing(mirror, subdir, name, entries):
    """Adds a stand-in package, where the machine's copy of the channel lacks the real one."""
    folder = f"/conda-forge/{subdir}"
    listing = json.loads(mirror.files.get(f"{folder}/repodata.json"))
    groups = (listing.setdefault(group, {}) for group in ("packages", "packages.conda"))
    if any(record["name"] == name for group in groups for record in group.values()):
        return
    about = {"name": name, "version": "1.0", "build": "0", "build_number": 0, "subdir": subdir}
    info = {"info/index.json": json.dumps(about), "info/files": "\n".join(entries)}
    file_name, content = f"{name}-1.0-0.tar.bz2", indexes.tarred(entries | info, "bz2")
    listing["packages"][file_name] = about | {
        "depends": [],
        "sha256": indexes.sha256(content),
        "size": len(content),
    }
    mirror.files[f"{folder}/{file_name}"] = content
    mirror.files[f"{folder}/repodata.json"] = json.dumps(listing).encode()
    for other in ("repodata.json.zst", "repodata.json.bz2", "repodata_shards.msgpack.zst"):
        mirror.files[f"{folder}/{other}"] = None
