"""Times a download from a slow origin with a fast mirror, against the fast one alone.

python -m tools.mirror_benchmark
"""

import os
import tempfile
import threading
import time
from pathlib import Path

from gpu_wizard.download.transfer import Downloader
from gpu_wizard.model.cache import Cache
from gpu_wizard.model.lock import Artifact
from gpu_wizard.model.network import Network
from tests.standins.indexes import sha256
from tests.standins.server import Server

FILES = {f"/{n}.conda": os.urandom(size * 10**6) for n, size in enumerate([40, 10, 5, 2, 1, 1, 1])}


def seconds(origin, *mirrors):
    artifacts = [
        Artifact(
            kind="conda",
            package="x",
            version="1",
            file_name=path[1:],
            url=origin.url + path,
            source="conda-forge",
            path=path[1:],
            size_bytes=len(content),
            sha256=sha256(content),
        )
        for path, content in FILES.items()
    ]
    network = Network().with_mirrors(f"conda-forge={each.url}" for each in mirrors)
    with tempfile.TemporaryDirectory() as folder:
        started = time.monotonic()
        Downloader(Cache(Path(folder)), artifacts, network).run(threading.Event(), lambda: None)
        return time.monotonic() - started


if __name__ == "__main__":
    slow, fast = Server(FILES, bytes_per_s=0.2e6), Server(FILES, bytes_per_s=10e6)
    alone = seconds(fast)
    print(f"fast alone: {alone:.2f} s")
    print(f"slow origin, fast mirror: {seconds(slow, fast) / alone:.2f} times that")
    print(f"slow mirror, fast origin: {seconds(fast, slow) / alone:.2f} times that")
