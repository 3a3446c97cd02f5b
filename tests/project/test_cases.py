"""The projects of tests/data/projects.jsonl, planned against the real PyPI."""

import json
import os
from datetime import datetime

import pytest
from packaging.specifiers import SpecifierSet

from gpu_wizard.base import within
from tests.common import DATA
from tests.standins import pytorch_index

CASES = [json.loads(line) for line in (DATA / "projects.jsonl").read_text("utf-8").splitlines()]
ALWAYS = ("freeze-new-card", "conda-with-pip-section", "tensorflow1")


@pytest.fixture(scope="module")
def index():
    server = pytorch_index.serve()
    yield server.url
    server.close()
    server.files.index.close()


@pytest.mark.slow
@pytest.mark.parametrize(
    "case",
    [
        pytest.param(it, id=it["id"], marks=() if it["id"] in ALWAYS else pytest.mark.long)
        for it in CASES
    ],
)
def test_the_plan_is_right(case, cli, index, tmp_path):
    for name, text in case["files"].items():
        path = tmp_path / "work" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode(case.get("encoding", "utf-8")))
        os.utime(path, (datetime.fromisoformat(case["date"]).timestamp(),) * 2)
    (tmp_path / "machine.json").write_text(json.dumps(case["machine"]))
    sources = (f"--source=pytorch={index}", "--source=makers=http://127.0.0.1:9")
    machine = ("--machine", tmp_path / "machine.json")
    answer, want = (
        cli("project", tmp_path / "work", "--plan", "--json", *machine, *sources),
        case["expect"],
    )
    if want.get("refused"):
        assert answer.status == 2 and "TensorFlow" in answer.json["error"]["message"]
        return
    assert answer.status == 0, answer.err
    framework, packages = answer.json["frameworks"][want["framework"]], answer.json["packages"]
    low, high = want["versions"]
    assert framework["device"] in want["device"] and within(
        framework["version"], f"{low}-{high or ''}"
    )
    assert framework["python"] in want.get("python", [framework["python"]])
    assert set(want["has"]) <= set(packages) and not set(want["lacks"]) & set(packages)
    for name, span in want.get("within", {}).items():
        assert name not in packages or SpecifierSet(span).contains(packages[name], prereleases=True)
    assert answer.json["changes"] or not want.get("changed")
