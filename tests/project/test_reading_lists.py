"""Requirements files, conda files, TOML and locks, and which of them leads."""

import json
from itertools import product

import pytest

from gpu_wizard.base import BadInput
from gpu_wizard.project.course import load_course
from gpu_wizard.project.reading import read_project
from tests.common import CATALOG


def write_files(folder, files):
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def read(tmp_path, files, watched=(), only=""):
    return read_project(write_files(tmp_path / "work", files) / only, watched)


def words(needs):
    return [str(need.requirement) for need in needs]


PACKAGE = 'from setuptools import setup\nsetup(name="{}")\n'


@pytest.mark.parametrize(
    ("line", "need"),
    [
        ("Scikit_Learn == 0.21.3  # old", "scikit-learn==0.21.3"),
        ("torch==2.3.1+cu121", "torch==2.3.1+cu121"),
        ("a==1 \\\n  --hash=sha256:00 \\\n  --hash=sha256:11", "a==1"),
        ("a[b]>=1 ; os_name == 'nt'", 'a[b]>=1; os_name == "nt"'),
        ('a==1 --global-option="--x"', "a==1"),
        ("torch==1.7.1 -f https://a.example/torch.html", "torch==1.7.1"),
        ("a; os_name == 'nt' -i https://a.example/simple", 'a; os_name == "nt"'),
        ("six @ file:///tmp/build/80754af9/six_1605205327372/work", "six"),
        ("torch=1.8", "torch==1.8.*"),
        ("pytorch==1.8.0", "torch==1.8.0"),
        ("numpy=1.18.1=py38h4f9e942_0", "numpy==1.18.1"),
        ("numpy==1.18#old", "numpy==1.18"),
        ("numpy>=1.18.*", "numpy>=1.18"),
        ("numpy\uff1d\uff1d1.18,", "numpy==1.18"),
        ("pip install -U numpy", "numpy"),
        ("Package    Version\n---------- -------\nnumpy      1.18.1", "numpy==1.18.1"),
        ("# Name Version Build\npytorch 1.5.0 py3.8_0 pytorch\nzlib 1.2.11 h7b_3", "torch==1.5.0"),
        ("timm  0.4.12  pypi_0  pypi", "timm==0.4.12"),
        ("@EXPLICIT\nhttps://a.example/c/linux-64/scipy-1.4.1-py38_0.conda#0a", "scipy==1.4.1"),
    ],
)
def test_a_line_of_a_requirements_file(tmp_path, line, need):
    project = read(tmp_path, {"requirements.txt": line})
    assert (words(project.needs), project.left_out) == ([need], [])


def test_includes_constraints_indexes_and_python(tmp_path):
    project = read(
        tmp_path,
        {
            "requirements.txt": "python==3.8\n-r lists/a.txt\n-c limits.txt\n--no-binary=x\n"
            "--extra-index-url https://me:secret@a.example/simple\n-f ./wheels\nwhat is this\n",
            "lists/a.txt": "-r ../requirements.txt\ntqdm\n",
            "limits.txt": "numpy<2",
        },
    )
    assert (words(project.needs), words(project.constraints)) == (["tqdm"], ["numpy<2"])
    assert (project.needs[0].line.file, project.needs[0].line.number) == ("lists/a.txt", 2)
    assert (project.indexes, project.named_python) == (["https://a.example/simple"], "3.8")
    assert [left.line.text for left in project.left_out] == ["what is this"]


REPOSITORY = "https://github.com/a/b.git"


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        (f"git+{REPOSITORY}", ("git", REPOSITORY, None, None, "")),
        ("-e git+git://github.com/a/b.git@v1#egg=B_c", ("git", REPOSITORY, "b-c", "v1", "")),
        ("-e git+git@github.com:a/b.git#egg=b", ("git", REPOSITORY, "b", None, "")),
        ("b @ git+ssh://git@github.com/a/b.git@x/y", ("git", REPOSITORY, "b", "x/y", "")),
        (f"git+{REPOSITORY}#subdirectory=api&egg=b", ("git", REPOSITORY, "b", None, "api")),
        ("git+https://me:secret@github.com/a/b.git", ("git", REPOSITORY, None, None, "")),
        (
            "https://a.example/A_b-1-py3-none-any.whl ; os_name == 'nt'",
            ("file", "https://a.example/A_b-1-py3-none-any.whl", "a-b", None, ""),
        ),
    ],
)
def test_an_address(tmp_path, line, expected):
    [link] = read(tmp_path, {"requirements.txt": line}).links
    assert (link.kind, link.url, link.name, link.revision, link.subdirectory) == expected
    assert link.marker == ('os_name == "nt"' if ";" in line else None)
    assert "secret" not in link.line.text


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("-e file:///C:/Users/li/mine", "outside the project"),
        ("mine @ file:///home/li/mine", "outside the project"),
        ("../sibling", "outside the project"),
        ("-r ../outside.txt", "outside the project"),
        ("-r absent.txt", "Cannot read absent.txt"),
        ("-r https://a.example/r.txt", "does not download"),
        ("git+https://${TOKEN}@a.example/b.git", "a setting"),
        ("git+ssh://git@a.example/b.git", "public web addresses"),
        ("-e third_party/empty", "submodule"),
        ("-e .", "no setup.py"),
        (f"git+{REPOSITORY}@--upload-pack=x", "did not understand"),
        (f"git+{REPOSITORY}@%2Dx", "did not understand"),
        (f"git+{REPOSITORY}#subdirectory=a/../../b", "did not understand"),
        (f"git+{REPOSITORY}#subdirectory=-x", "did not understand"),
        ("git+https://-x/b.git", "did not understand"),
        ("./-x", "did not understand"),
        ("a; os_name == 'x --target y'", "did not understand"),
        ("1.7.1", "did not understand"),
        ("--target /x", "did not understand"),
        ("a; os_name ~= 'x' or nothing", "did not understand"),
    ],
)
def test_a_line_that_cannot_be_had_is_left_out_and_the_rest_goes_on(tmp_path, line, reason):
    (tmp_path / "outside.txt").write_text("numpy")
    (tmp_path / "work/third_party/empty").mkdir(parents=True)
    project = read(tmp_path, {"requirements.txt": f"{line}\ntqdm", "-x/setup.py": "setup()"})
    assert (words(project.needs), project.links, project.buildables) == (["tqdm"], [], [])
    [left] = project.left_out
    assert reason in left.reason


def test_a_constraints_file_installs_nothing(tmp_path):
    files = {"requirements.txt": "-c c.txt\ntqdm", "c.txt": f"b @ git+{REPOSITORY}\nnumpy<2"}
    project = read(tmp_path, files)
    assert (words(project.constraints), project.links) == (["numpy<2"], [])
    assert "only limit versions" in project.left_out[0].reason


def test_a_wheel_in_the_project(tmp_path):
    name = "wheels/a-1-py3-none-any.whl"
    [link] = read(tmp_path, {"requirements.txt": f"./{name}", name: ""}).links
    assert (link.url, link.name) == ((tmp_path / "work" / name).as_uri(), "a")


CONDA = """\
name: work
channels: [pytorch]
dependencies:
  - python=3.10
  - pip
  - cudatoolkit=11.3
  - pytorch::pytorch=1.10
  - opencv=4.5.5
  - numpy >=1.19,<2
  - ffmpeg
  - libpng
  - rare-thing 1.2.*
  - pip:
    - einops==0.3.0
    - scipy=1.4.1=py38h0b6359f_0
    - -r more.txt
"""


def test_a_conda_file(tmp_path):
    project = read(tmp_path, {"environment.yml": CONDA, "more.txt": "tqdm"})
    assert words(project.needs) == [
        *("torch==1.10.*", "opencv-python==4.5.5.*", "numpy<2,>=1.19", "rare-thing==1.2.*"),
        *("einops==0.3.0", "scipy==1.4.1", "tqdm"),
    ]
    assert [need.requirement.name for need in project.needs if need.from_conda] == ["rare-thing"]
    assert [(left.line.text, left.line.number) for left in project.left_out] == [("ffmpeg", 10)]
    assert "package manager" in project.left_out[0].reason
    assert (project.named_python, str(project.python)) == ("3.10", "")


def test_an_export_tells_packages_from_libraries_by_their_builds(tmp_path):
    lines = [
        "_libgcc_mutex=0.1=main",
        "ffmpeg=4.3=hf484d3e_0",
        "odd-c=1.0=h7b_0",
        "odd=1.0=pyh9f_0",
    ]
    project = read(
        tmp_path, {"env.yaml": "dependencies:\n" + "".join(f"- {line}\n" for line in lines)}
    )
    assert (words(project.needs), project.left_out) == (["odd==1.0"], [])


def test_aliases_do_not_multiply(tmp_path):
    bomb = "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}, *a{n}]\n" for n in range(60))
    text = f"a0: &a0 [x]\n{bomb}dependencies: [tqdm, *a60]"
    assert words(read(tmp_path, {"environment.yml": text}).needs) == ["tqdm"]


def test_a_broken_list_is_a_note_in_a_folder_and_an_error_alone(tmp_path):
    files = {"environment.yml": "dependencies:\n  - a\n b: [", "a.py": "import torch"}
    project = read(tmp_path, files)
    assert "environment.yml, line 3" in project.notes[0] and project.imports[0].module == "torch"
    with pytest.raises(BadInput, match="line 3"):
        read(tmp_path, files, only="environment.yml")


def test_poetry(tmp_path):
    text = f"""
[tool.poetry]
name = "mine"
[tool.poetry.dependencies]
python = "^3.9"
a = "^0.2.3"
b = "~1.2"
c = {{ version = "1.10", extras = ["x"], python = "<3.11" }}
d = {{ version = "*", optional = true }}
e = {{ git = "{REPOSITORY}", tag = "v1" }}
f = "*"
[tool.poetry.group.dev.dependencies]
pytest = "*"
"""
    project = read(tmp_path, {"pyproject.toml": text})
    assert words(project.needs) == [
        *("a<0.3,>=0.2.3", "b<1.3,>=1.2", 'c[x]==1.10; python_version < "3.11"', "f"),
    ]
    assert (str(project.python), project.links[0].revision) == ("<4,>=3.9", "v1")


def test_uv_sources_and_the_projects_own_extras(tmp_path):
    text = f"""
[build-system]
requires = ["hatchling"]
[project]
name = "mine"
dependencies = ["torch", "b", "inner", "mine[train]"]
optional-dependencies = {{ train = ["wandb"], dev = ["pytest"] }}
[tool.uv.sources]
torch = {{ index = "gpu" }}
b = {{ git = "{REPOSITORY}", rev = "abc" }}
inner = {{ path = "inner", editable = true }}
[[tool.uv.index]]
name = "gpu"
url = "https://a.example/cu121"
"""
    files = {"pyproject.toml": text, "mine/__init__.py": "", "inner/setup.py": PACKAGE.format("i")}
    project = read(tmp_path, files)
    assert (words(project.needs), project.indexes) == (
        ["torch", "wandb"],
        ["https://a.example/cu121"],
    )
    assert [(link.name, link.revision) for link in project.links] == [("b", "abc")]
    assert [(found.folder, found.asked) for found in project.buildables] == [
        (".", True),
        ("inner", True),
    ]


def test_dynamic_dependencies(tmp_path):
    text = '[project]\nname = "a"\n[tool.setuptools.dynamic]\ndependencies = {file = ["x/y.txt"]}'
    assert words(read(tmp_path, {"pyproject.toml": text, "x/y.txt": "tqdm"}).needs) == ["tqdm"]


LOCKED = 'name = "Tqdm"\nversion = "4.1"\n'
LOCKS = {
    "uv.lock": f'[[package]]\n{LOCKED}wheels = [\n    {{ url = "https://a.example/a.whl" }},\n]\n'
    '[[package]]\nname = "mine"\nversion = "1"\nsource = { virtual = "." }\n',
    "poetry.lock": f'[[package]]\n{LOCKED}[[package]]\nname = "b"\nversion = "1"\ngroups = ["dev"]',
    "pdm.lock": f'[[package]]\n{LOCKED}groups = ["default"]',
    "pylock.toml": f"[[packages]]\n{LOCKED}",
    "Pipfile.lock": json.dumps({"default": {"tqdm": {"version": "==4.1"}}, "develop": {"b": {}}}),
}


@pytest.mark.parametrize("name", LOCKS)
def test_a_lock_is_the_list_only_when_there_is_no_other(tmp_path, name):
    assert words(read(tmp_path, {name: LOCKS[name]}).needs) == ["tqdm==4.1"]
    project = read(
        tmp_path, {"Pipfile": '[packages]\ntqdm = "*"\n[requires]\npython_version = 3.10'}
    )
    assert (words(project.needs), words(project.hints)) == (["tqdm"], ["tqdm==4.1"])
    assert project.named_python == "3.10"


@pytest.mark.parametrize(
    "names",
    [
        ["requirements.txt", "requirements-gpu.txt", "environment.yml", "pyproject.toml"],
        ["requirements_gpu.txt", "requirements_cpu.txt", "requirements-dev.txt"],
        ["requirements/base.txt", "requirements/docs.txt", "requirements/web.txt"],
        ["Requirements.txt.txt", "README.md"],
        ["env_cuda.yaml", "pyproject.toml", "requirements-test.txt"],
        ["pyproject.toml", "requirements-web.txt", "README.md"],
        ["readme.MD", "requirements-dev.txt", "docs/requirements.txt"],
        ["my_model.yml", "README.md"],
        ["work-main/requirements.txt"],
        ["code/requirements.txt", "docs/requirements.txt", "README.md"],
    ],
)
def test_which_list_leads(tmp_path, names):
    forms = {"txt": "a", "toml": '[project]\ndependencies = ["a"]', "md": "`pip install x`"}
    conda = "name: x\ndependencies: [a]"
    files = {name: forms.get(name.rpartition(".")[2].lower(), conda) for name in names}
    assert read(tmp_path, files).main_list == names[0]


def test_other_lists_give_hints_and_python(tmp_path):
    files = {
        "requirements.txt": "tqdm",
        "pyproject.toml": "[tool.black]\nline-length = 100",
        "environment.yml": "dependencies: [python=3.8, tqdm=4.2.0]",
        "uv.lock": LOCKS["uv.lock"],
        "README.md": "Tested with Python 3.7 and PyTorch 1.7.1.",
    }
    project = read(tmp_path, files)
    assert words(project.hints) == ["tqdm==4.1", "tqdm==4.2.0", "torch==1.7.1"]
    assert (project.named_python, project.buildables) == ("3.8", [])
    assert read(tmp_path, {".python-version": "3.11.4\n"}).named_python == "3.11"


def test_one_file_is_read_alone_and_may_include_from_outside(tmp_path):
    (tmp_path / "outside.txt").write_text("numpy")
    files = {"mine.list": "-r ../outside.txt", "requirements.txt": "tqdm", "a.py": "import torch"}
    project = read(tmp_path, files, only="mine.list")
    assert (words(project.needs), project.imports) == (["numpy"], [])
    assert (project.name, project.folder, project.main_list) == (
        "work",
        tmp_path / "work",
        "mine.list",
    )


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("letter.txt", "Dear all,\nthe homework is due.\nSee you then!\nLi\n"),
        ("photo.png", bytes(range(256)) * 9),
        ("pyproject.toml", "[tool.black]"),
        ("setup.py", "setup(((("),
        ("a.ipynb", "<html>"),
    ],
)
def test_one_file_that_is_no_list_is_refused(tmp_path, name, content):
    with pytest.raises(BadInput, match=name):
        read(tmp_path, {name: content}, only=name)


def test_a_path_that_is_not_there(tmp_path):
    with pytest.raises(BadInput, match="Cannot read"):
        read_project(tmp_path / "absent")


def test_a_course_takes_any_form_but_leaves_nothing_out(tmp_path):
    conda = "dependencies:\n- python=3.11\n- pytorch=2.7\n- pandas\n"
    write_files(tmp_path, {"course.toml": 'requirements = "env.yml"', "env.yml": conda})
    spec = load_course(tmp_path / "course.toml", CATALOG).spec
    assert (*map(str, spec.requests), *spec.packages, spec.python) == (
        "torch==2.7",
        "pandas",
        "3.11",
    )
    write_files(tmp_path, {"env.yml": f"{conda}- pip:\n  - git+{REPOSITORY}"})
    with pytest.raises(BadInput, match=r"env\.yml, line 6: .* is not a package from PyPI"):
        load_course(tmp_path / "course.toml", CATALOG)


def test_a_course_keeps_its_spelling_which_a_pack_is_matched_by(tmp_path):
    files = {"course.toml": 'requirements = "r.txt"', "r.txt": "torch\nPyYAML>=6\nscikit_learn"}
    spec = load_course(write_files(tmp_path, files) / "course.toml", CATALOG).spec
    assert spec.packages == ("PyYAML>=6", "scikit_learn")


FORMS = {
    "requirements.txt": "# {}\nTqdm==4.1\n",
    "environment.yml": "# {}\ndependencies:\n  - pip:\n    - Tqdm==4.1\n",
    "pyproject.toml": '# {}\n[project]\ndependencies = ["Tqdm==4.1"]\n',
    "uv.lock": f"# {{}}\n[[package]]\n{LOCKED}",
    "setup.cfg": "# {}\n[options]\ninstall_requires =\n    Tqdm==4.1\n",
    "setup.py": '# {}\nsetup(install_requires=["Tqdm==4.1"])\n',
    "README.md": "# {}\n```\npip install Tqdm==4.1\n```\n",
    "install.sh": "# {}\npip install Tqdm==4.1\n",
}
COMMENTS = {
    **dict.fromkeys(("utf-8-sig", "utf-16", "gbk"), "训练模型并保存结果"),
    "big5": "訓練模型並",
    "cp1251": "Обучение модели",
    "cp1252": "Entraînement",
}


@pytest.mark.parametrize("name", FORMS)
def test_however_a_list_was_saved(tmp_path, name):
    for (encoding, comment), end in product(COMMENTS.items(), ("\n", "\r\n", "\r", " \n\n")):
        data = FORMS[name].format(comment).replace("\n", end).encode(encoding)
        project = read(tmp_path, {name: data})
        assert (words(project.needs), project.notes) == (["tqdm==4.1"], []), (encoding, end)
