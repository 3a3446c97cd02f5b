"""setup.py as syntax, source packages, and a README's commands."""

import pytest

from gpu_wizard.project.reading import read_package
from tests.project.test_reading_lists import PACKAGE, read, words, write_files


def package(tmp_path, files):
    return read_package(write_files(tmp_path / "source", files))


@pytest.mark.parametrize(
    "script",
    [
        'A = ["a"]\nB = A + ["b"]\nsetup(install_requires=B)',
        'A = ["a"]\nA.append("b")\nif windows:\n    A += ["c"]\nsetup(install_requires=A)',
        'given = dict(install_requires=("a", "b"))\nif __name__ == "__main__":\n    setup(**given)',
        'setup(install_requires="""\na\nb  # why\n""".split("\\n"))',
        'with open(os.path.join(here, "x", "r.txt")) as f:\n    A = f.read().splitlines()\n'
        "setup(install_requires=A)",
        'setup(install_requires=[s.strip() for s in (HERE / "x/r.txt").read_text().split("\\n")])',
        'def parse(name="x/r.txt"):\n    return list(deep())\nsetup(install_requires=parse())',
        'A = []\nfor line in open("x/r.txt"):\n    if line:\n        A.append(line.strip())\n'
        "setup(install_requires=A)",
        'print "old"\ntry:\n    x = "\\d"\nexcept OSError, e:\n    pass\n'
        'setup(install_requires=["a", "b"])',
        'A = ["a", "b"]\nB = A\n' + "B = B + B\n" * 80 + "setup(install_requires=A)",
    ],
)
def test_the_list_in_a_setup_script(tmp_path, script):
    assert words(package(tmp_path, {"setup.py": script, "x/r.txt": "a\nb"}).needs) == ["a", "b"]


def test_setup_cfg(tmp_path):
    text = (
        "[metadata]\nname = My_Tool\nversion = 1.0\n[options]\nsetup_requires = cython\n"
        "install_requires =\n    a>=1\n[options.extras_require]\ngpu = b\n"
    )
    found = package(tmp_path, {"setup.cfg": text, "setup.py": "import numpy\nsetup()"})
    assert (found.name, found.version, found.tools) == ("my-tool", "1.0", ("cython", "numpy"))
    assert words(found.needs) == ["a>=1", 'b; extra == "gpu"']


def test_metadata_outranks_the_script(tmp_path):
    files = {
        "setup.py": 'setup(name=NAME, install_requires=["c"])',
        "PKG-INFO": "Name: A.b\nVersion: 2.0\n\nRequires-Dist: only-in-the-description",
        "A.b.egg-info/requires.txt": 'a\n\n[:os_name == "nt"]\nb\n\n[x:os_name == "nt"]\nd',
    }
    found = package(tmp_path, files)
    assert (found.name, found.version) == ("a-b", "2.0")
    assert words(found.needs) == ["a", 'b; os_name == "nt"', 'd; os_name == "nt" and extra == "x"']
    found = package(tmp_path, {"PKG-INFO": "Name: a\nRequires-Dist: e (>=1) ; extra == 'x'\n"})
    assert words(found.needs) == ['e>=1; extra == "x"']
    assert read_package(tmp_path / "absent") is None


BUILD = 'setup(ext_modules=[Extension("a._c", ["c.c"])])'
TRY = "try:\n    {}\nexcept CompileError:\n    {}\n"


@pytest.mark.parametrize(
    ("name", "text", "compiles"),
    [
        ("setup.py", "# CUDAExtension\nsetup(ext_modules=[])", "nothing"),
        ("setup.py", BUILD, "c"),
        ("setup.py", 'setup(ext_modules=cythonize("a.pyx"))', "c"),
        ("setup.py", BUILD.replace("c.c", "c.cu"), "gpu"),
        ("setup.py", "kind = CUDAExtension if gpu else CppExtension\nsetup()", "gpu"),
        ("setup.py", BUILD.replace('"])', '"], optional=True)'), "nothing"),
        ("setup.py", TRY.format(BUILD, "setup()"), "nothing"),
        ("setup.py", TRY.format(BUILD, "raise"), "c"),
        ("setup.py", TRY.format("compiler.compile(flag)", "pass") + BUILD, "c"),
        ("pyproject.toml", '[build-system]\nbuild-backend = "maturin"\n[project]\nname = "a"', "c"),
    ],
)
def test_what_a_package_compiles(tmp_path, name, text, compiles):
    assert package(tmp_path, {name: text}).compiles == compiles


def test_extensions_in_the_tree_are_found_and_are_the_projects_own(tmp_path):
    files = {
        "README.md": "## Setup\n```\npip install torch\ncd models/ops\nsh make.sh\n```",
        "models/ops/setup.py": 'setup(name="Ops", ext_modules=[CUDAExtension("fast_ops", [])])',
        "other/setup.py": 'setup(ext_modules=[CppExtension(name="slow._C")])',
        "plain/setup.py": PACKAGE.format("plain"),
        "train.py": "import fast_ops, slow, torch",
    }
    project = read(tmp_path, files)
    assert [
        (found.folder, found.compiles, found.extensions, found.asked)
        for found in project.buildables
    ] == [
        ("models/ops", "gpu", ("fast_ops",), True),
        ("other", "c", ("slow._C",), False),
    ]
    assert [found.module for found in project.imports if found.use == "always"] == ["torch"]


def test_the_project_itself_with_an_extra(tmp_path):
    script = 'setup(name="Mine", install_requires=["a"], extras_require={"x": ["b"], "y": ["c"]})'
    project = read(tmp_path, {"requirements.txt": "mine\n-e .[x]\ntqdm", "setup.py": script})
    assert words(project.needs) == ["tqdm", "a", "b"]
    [root] = project.buildables
    assert (root.folder, root.asked, root.editable, root.line.text) == (".", True, True, "-e .[x]")


@pytest.mark.parametrize(
    ("text", "needs"),
    [
        ("```\n$ python3 -m pip install -U pip 'x>=1' \\\n  b==2  # why\n```", ["x>=1", "b==2"]),
        ("Run `pip3 install x` and then `uv pip install b`.", ["x", "b"]),
        ("    (env) $ pip install x -i https://a.example/simple && pip install b", ["x", "b"]),
        ("1. conda install -y pytorch=1.7.1 cudatoolkit=11.0 -c pytorch", ["torch==1.7.1"]),
        (
            "```\n# 11.8\npip install x==1+cu118\n# 12.1\npip install x==1+cu121\n```",
            ["x==1+cu118"],
        ),
        ("pip install the packages below\n\n`pip install <name> x==${V}`", ["x"]),
        (
            "# T\n## Install\n`pip install x`\n### More\n`pip install b`\n## Demo\n`pip install c`",
            ["x", "b"],
        ),
        ("`pip install x`\n\nOptionally:\n```\npip install b\n```", ["x"]),
        (
            "Install\n-------\n\n.. code::\n\n   pip install x\n\nUse\n---\n\n   pip install b",
            ["x"],
        ),
        ("安装依赖：pip install x，然后运行", ["x"]),
        ("pip install x 即可 run 3 times", ["x"]),
        ("```\nV=1.2\npip install x==$V\n```", ["x==1.2"]),
    ],
)
def test_the_commands_of_a_readme(tmp_path, text, needs):
    project = read(tmp_path, {"README.md": text})
    assert (words(project.needs), project.left_out) == (needs, [])


def test_what_a_readme_installs_beside_the_list(tmp_path):
    readme = """# Mine
```
git clone https://github.com/a/renamed && cd renamed
conda create -n mine python=3.9 -y
pip install torch==2.0.1 tqdm==4.1
pip install -r requirements.txt -r requirements-dev.txt
git clone https://github.com/NVIDIA/apex
cd apex
pip install -r requirements.txt
python setup.py install
```
"""
    files = {"README.md": readme, "requirements.txt": "tqdm", "requirements-dev.txt": "pytest"}
    project = read(tmp_path, files)
    assert (words(project.needs), words(project.hints)) == (["tqdm", "torch==2.0.1"], ["tqdm==4.1"])
    assert [link.url for link in project.links] == ["https://github.com/NVIDIA/apex"]
    assert (project.named_python, project.left_out) == ("3.9", [])


def test_a_clone_keeps_its_revision_and_its_folder(tmp_path):
    commands = "pip install x\ngit clone https://github.com/a/b c\ncd c/api\ngit checkout v2"
    [link] = read(tmp_path, {"README.md": f"```\n{commands}\npip install .\n```"}).links
    assert (link.url, link.revision, link.subdirectory) == ("https://github.com/a/b", "v2", "api")


def test_an_install_script_is_followed_and_its_conditions_only_give_hints(tmp_path):
    script = "pip install x\nif [ $1 ]; then\n  pip install b==1\nfi\n(cd ops && pip install .)\n"
    files = {
        "README.md": "`bash tools/install.sh`",
        "tools/install.sh": f"{script}bash tools/install.sh\npip install -r more.txt",
        "more.txt": "tqdm",
        "ops/setup.py": PACKAGE.format("ops"),
    }
    project = read(tmp_path, files)
    assert (words(project.needs), words(project.hints)) == (["tqdm", "x"], ["b==1"])
    assert [(found.folder, found.asked) for found in project.buildables] == [("ops", True)]


def test_an_empty_submodule_is_noted(tmp_path):
    [note] = read(tmp_path, {".gitmodules": '[submodule "b"]\n\tpath = third/b\n'}).notes
    assert "third/b is empty" in note


def test_a_readme_that_installs_the_published_project_adds_nothing(tmp_path):
    readme = "`pip install mine torch==1.7.1 git+https://github.com/a/Mine.git`"
    files = {"README.md": readme, "requirements.txt": "tqdm", "setup.py": PACKAGE.format("mine")}
    project = read(tmp_path, files)
    assert (words(project.needs), words(project.hints)) == (["tqdm"], ["torch==1.7.1"])
    assert (project.links, project.buildables[0].asked) == ([], False)


@pytest.mark.parametrize(
    ("text", "python", "hints"),
    [
        ("We used Python 3.10.4, PyTorch v1.12 and CUDA 11.3.", "3.10", ["torch==1.12.*"]),
        ("Python 3.6+ and PyTorch 1.8.1+", None, ["torch>=1.8.1"]),
        ("Based on [`timm==0.3.2`](https://a.example/python3.7)", None, ["timm==0.3.2"]),
    ],
)
def test_sentences_only_give_hints(tmp_path, text, python, hints):
    project = read(tmp_path, {"README.md": text})
    assert (project.needs, project.named_python, words(project.hints)) == ([], python, hints)
