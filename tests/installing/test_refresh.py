"""`refresh` against the real PyPI. Run with -s to see what each release costs."""

import re
from dataclasses import replace

import msgspec
import pytest

from gpu_wizard.base import minor, numbers, resource
from gpu_wizard.jobs.workspace import load_catalog
from gpu_wizard.model.build import Build
from tools import catalog as maintenance

TODAY = load_catalog()


def without_newest(name):
    """The framework's table less two series, and their versions. One series loses two patches."""
    head, *releases = resource("catalog", f"{name}.toml").read_text("utf-8").split(f"\n[[{name}]]")
    versions = [re.search(r'^version = "(.*)"', text, re.MULTILINE)[1] for text in releases]
    series = list(dict.fromkeys(map(minor, versions)))
    gone = [it for it in versions if minor(it) in series[:2]] if series[2:] else versions[:2]
    kept = [text for text, version in zip(releases, versions, strict=True) if version not in gone]
    return f"\n[[{name}]]".join([head, *kept]), gone


def compared(name, builds):
    """ONNX Runtime names its cards beyond the limit, so they are taken from the release before."""
    return [replace(one, kernels=None) if name == "onnxruntime" else one for one in builds]


@pytest.mark.long
@pytest.mark.parametrize("name", maintenance.readable())
def test_the_newest_two_series_are_found_again_with_the_same_facts(cli, tmp_path, name):
    table, gone = without_newest(name)
    (tmp_path / "older.toml").write_text(f"format = 1\n{table}", "utf-8")
    answer = cli("refresh", name, "--json", "--catalog", tmp_path / "older.toml")
    assert answer.status == 0, answer.err
    found = {release["version"]: release for release in answer.json["releases"]}
    print({version: release["read_bytes"] for version, release in found.items()})
    assert all(release["read_bytes"] <= 10**7 for release in found.values())
    assert set(map(minor, gone)) <= set(map(minor, found))
    for version in gone:
        if version not in found:  # PyPI has gained a patch since the catalog was checked
            assert any(
                minor(it) == minor(version) and numbers(it) > numbers(version) for it in found
            )
            continue
        read = compared(name, msgspec.convert(found[version]["builds"], list[Build]))
        listed = compared(name, (one for one in TODAY.listed(name) if one.version == version))
        assert list(maintenance.differences(listed, read)) == []
