"""What the elevated process refuses."""

import hashlib
import json
import os
import subprocess
from multiprocessing.connection import Listener

import pytest

from gpu_wizard.elevated import serve
from gpu_wizard.elevated.operation import Failure, Host
from gpu_wizard.engine.elevation import helper_command

GOOD = {"family": "debian", "target": 535, "lowest": 525, "highest": 0, "open_module": False}


def request(operation, **arguments):
    return json.dumps({"operation": operation, "arguments": arguments}).encode()


def test_a_good_request_is_taken():
    assert serve.parse(request("InstallLinuxDriver", **GOOD)).target == 535


@pytest.mark.parametrize(
    "change",
    [
        {"family": "debian; reboot"},
        {"family": "debian\n"},
        {"kernel": "-o APT::Update::Pre-Invoke::=id"},
        {"kernel": "6.1/../../etc"},
        {"kernel": "6.1 evil-package"},
        {"repository": "../../evil"},
        {"server": "developer.download.nvidia.com.example.org"},
        {"release": "$(id)"},
        {"target": "535 evil"},
        {"target": True},
        {"target": -1},
        {"open_module": 1},
        {"packages": ["evil"]},
    ],
    ids=str,
)
def test_hostile_arguments_are_refused(change):
    with pytest.raises(Failure, match="refused"):
        serve.parse(request("InstallLinuxDriver", **GOOD | change))


def test_the_real_process_refuses_what_it_does_not_know(tmp_path_factory):
    address = str(tmp_path_factory.mktemp("s") / "socket")
    with (
        Listener(address) as listener,
        subprocess.Popen([*helper_command(), address]) as helper,
        listener.accept() as line,
    ):
        assert json.loads(line.recv_bytes()) == {"ready": True}
        for bad in (
            request("Run", argv=["id"]),
            request("Operation"),
            request("EnableLongPaths"),
            request("RegisterLibraries", version="../../tmp"),
            b"cos\nsystem\n(S'id'\ntR.",
            b"[]",
        ):
            line.send_bytes(bad)
            assert json.loads(line.recv_bytes())["cause"] == "refused"
    assert helper.returncode == 0  # it ends when its parent hangs up


@pytest.mark.parametrize("swap", ["none", "content", "link", "pipe"])
def test_only_the_downloaded_file_is_staged(tmp_path, swap):
    file, genuine = tmp_path / "installer", tmp_path / "genuine"
    genuine.write_bytes(b"genuine")
    {
        "none": lambda: file.write_bytes(b"genuine"),
        "content": lambda: file.write_bytes(b"swapped"),
        "link": lambda: file.symlink_to(genuine),
        "pipe": lambda: os.mkfifo(file),
    }[swap]()
    staging = Host(print).staged(str(file), hashlib.sha256(b"genuine").hexdigest(), "setup")
    if swap != "none":
        with pytest.raises(Failure, match="file-swapped"), staging:
            pass
        return
    with staging as copy:
        file.write_bytes(b"swapped after the check")
        assert (copy.read_bytes(), copy.parent.stat().st_mode & 0o077) == (b"genuine", 0)
