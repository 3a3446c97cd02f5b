"""Homes that cannot work, streams that are closed, and files that are too deep."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.conftest import run_command

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Linux's paths and mounts")


def refusal(folder, no_gpu, **options):
    answer = run_command("install", "taichi", "-y", "--json", "--home", folder, *no_gpu, **options)
    assert (answer.status, answer.json["error"]["cause"]) == (2, "bad-input")
    assert not Path(folder).exists()
    return answer.json["error"]["message"]


@pytest.mark.parametrize("name", ["a:b", 'a"b', "a$b", "a`b", "a\\b", "a\nb"])
def test_a_sign_that_would_break_python_is_named_before_the_download(tmp_path, no_gpu, name):
    assert repr(name[1]) in refusal(tmp_path / name, no_gpu)


def test_a_path_that_is_too_long_or_not_utf_8(tmp_path, no_gpu):
    assert "too long" in refusal(tmp_path / ("x" * 250), no_gpu)
    assert "UTF-8" in refusal(tmp_path / os.fsdecode("课程".encode("gbk")), no_gpu)


def test_a_disk_that_runs_no_programs(tmp_path, no_gpu, namespaces):
    (tmp_path / "disk").mkdir()
    script = 'mount -t tmpfs -o noexec tmpfs "$0" && "$@"'
    mounted = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, tmp_path / "disk"]
    assert "noexec" in refusal(tmp_path / "disk/home", no_gpu, prefix=mounted)


def test_the_folder_of_a_user_who_does_not_exist(no_gpu):
    assert "does not exist on this computer" in refusal("~nouser/x", no_gpu)


@pytest.mark.parametrize("closed", ["<&-", ">&-", "2>&-", "<&- >&- 2>&-"])
def test_a_closed_stream_is_no_error(cli, no_gpu, closed):
    answer = cli("explain", *no_gpu, prefix=["sh", "-c", f'"$@" {closed}', "_"])
    assert (answer.status, answer.err) == (0, "")


def test_a_pipe_that_nobody_reads_is_no_error():
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run(
        [sys.executable, "-m", "gpu_wizard", "detect"], stdout=writing, stderr=writing
    )
    os.close(writing)
    assert done.returncode == 0
