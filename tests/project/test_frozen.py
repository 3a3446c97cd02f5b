"""What "pip freeze" and pip's other options put into a requirements file, and files too deep."""

import pytest

from gpu_wizard.base import BadInput
from gpu_wizard.jobs.workspace import load_catalog
from gpu_wizard.project.course import load_course
from tests.common import CATALOG

FROZEN = """\
--pre
--no-binary jieba
-c limits.txt
filelock @ file:///home/conda/feedstock_root/build_artifacts/filelock_1768083183211/work
numpy @ file:///bld/rattler-build_numpy_1770098412/work/dist/numpy-2.4.2-py3-none-any.whl#sha256=0a
six @ file:///C:/ci/six_1605187303045/work
torch==2.7.1a0+git1234567
jieba
"""


def spec_for(folder, requirements):
    (folder / "requirements.txt").write_text(requirements)
    (folder / "course.toml").write_text('requirements = "requirements.txt"')
    return load_course(folder / "course.toml", CATALOG).spec


def test_the_freeze_of_a_conda_environment_is_a_list_of_packages(tmp_path):
    (tmp_path / "limits.txt").write_text("numpy<2.3\njax==0.5.3\npandas[all]<2")
    spec = spec_for(tmp_path, FROZEN)
    assert list(map(str, spec.requests)) == ["torch==2.7.1"]
    assert spec.packages == ("filelock", "numpy", "six", "jieba")
    assert spec.pins == ("numpy<2.3", "pandas<2")


def test_somebodys_own_file_is_not_swapped_for_its_namesake_on_pypi(tmp_path):
    with pytest.raises(BadInput, match="line 2"):
        spec_for(tmp_path, "torch\nmine @ file:///home/li/work/mine-1.0-py3-none-any.whl")


def test_a_long_chain_of_files_is_refused(tmp_path):
    for number in range(1200):
        (tmp_path / f"{number}.txt").write_text(f"-r {number + 1}.txt")
    with pytest.raises(BadInput, match="more than 50 levels deep"):
        spec_for(tmp_path, "-r 0.txt")


@pytest.mark.parametrize("part", ["a.", '"a" . ', "'a.b'."])
@pytest.mark.parametrize("read", [lambda path: load_course(path, CATALOG), load_catalog])
def test_a_key_of_thousands_of_parts_is_refused_unread(tmp_path, part, read):
    (tmp_path / "deep.toml").write_text(f"{part * 20000}a = 1")
    with pytest.raises(BadInput, match="parts separated by dots"):
        read(tmp_path / "deep.toml")
