"""Today's CPU builds from conda-forge, as the real channel resolves them."""

import pytest

from gpu_wizard.environments import conda
from tests.choose.test_companions import TODAY, chosen
from tests.machines import linux


@pytest.mark.long
@pytest.mark.parametrize(
    "build",
    [build for build in TODAY.builds("torch") if build.source == "conda-forge"],
    ids=lambda build: build.version,
)
def test_a_cpu_build_from_conda_forge_brings_no_cuda(build, context_with):
    selection = chosen(linux(), f"torch=={build.version}")
    found = conda.resolve(selection.recipe, context_with())
    assert [file.file_name for file in found if "cuda" in file.file_name] == []
    assert sum(file.size_bytes for file in found) < 1.2e6 * selection.download_mb
