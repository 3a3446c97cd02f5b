"""PyTorch's own index, made from what the real PyPI says of each release. Only for planning."""

import re
import threading
from pathlib import Path

from gpu_wizard.model.network import Network
from gpu_wizard.project.planning.index import Index
from tests import machines
from tests.standins.server import Server


class _Files:
    def __init__(self):
        self.index = Index(machines.linux(glibc="2.39"), Network(), Path(), threading.Event())

    def get(self, path):
        if found := re.fullmatch(r"/(\w+)/(\w+)/", path):
            variant, name = found.groups()
            files = (
                f"{name}-{release.version}+{variant}-{'-'.join(tags)}-{system}.whl"
                for release in self.index.releases(name)
                for tags in (wheel.filename.split("-")[-3:-1] for wheel in release.wheels)
                for system in ("linux_x86_64", "win_amd64")
            )
            return "".join(f'<a href="/{file}">{file}</a>' for file in files).encode()
        if found := re.fullmatch(r"/(\w+)-(.+?)\+.*\.metadata", path):
            release = next(
                it for it in self.index.releases(found[1]) if str(it.version) == found[2]
            )
            text = self.index.metadata(release.wheels[0])
            return re.sub(r"(?m)^Requires-Dist: (nvidia|cuda)-.*\n", "", text).encode()
        return None


def serve():
    server = Server()
    server.files = _Files()
    return server
