"""Imports, watched names and notebooks."""

import json

import pytest

from tests.project.test_reading_lists import read, words

WATCHED = ("numpy.float", "torch._six", "tensorflow.placeholder", "skimage.measure.compare_ssim")


def uses(project):
    return {found.module: found.use for found in project.imports}


def notebook(*cells, metadata=None):
    code = [{"cell_type": "code", "outputs": [], "source": cell.splitlines(True)} for cell in cells]
    words_only = {"cell_type": "markdown", "source": "import prose"}
    return json.dumps({"cells": [words_only, *code], "metadata": metadata or {}})


SCRIPT = '''\
"""Usage:
import in_a_docstring
"""
from __future__ import print_function
import os, a.b.c as d, e  # import in_a_comment
from f.g import (h,
    i)
from . import relative
from .near import thing
import cPickle, tomllib, imp; import j
from k \\
    import l
print "Python 2", '\\d'
try: import m
except ImportError:
    import n
else:
    import o
if x:
    import p
class A:
    import q
    def run(self):
        import r
        try:
            import s
        except Exception:
            pass
        import t
def broken(:
import u
'''


def test_how_surely_each_import_runs(tmp_path):
    project = read(tmp_path, {"train.py": SCRIPT})
    assert uses(project) == {
        **dict.fromkeys("aefjkqu", "always"),
        **dict.fromkeys("prt", "sometimes"),
        **dict.fromkeys("mnos", "guarded"),
    }
    assert project.imports[0].submodules == ("a.b.c",)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "gbk", "utf-16"])
def test_a_script_in_another_encoding(tmp_path, encoding):
    text = "import torch\r\n# 训练模型并保存结果\r\nimport cv2\r\n".encode(encoding)
    assert list(uses(read(tmp_path, {"a.py": text}))) == ["cv2", "torch"]


def test_side_folders_count_less_unless_there_is_nothing_else(tmp_path):
    assert uses(read(tmp_path, {"examples/a.py": "import a1, b1"})) == {
        "a1": "always",
        "b1": "always",
    }
    project = read(tmp_path, {"train.py": "import b1"})
    assert uses(project) == {"a1": "sometimes", "b1": "always"}
    assert (project.imports[1].file, project.imports[1].files) == ("train.py", 2)


@pytest.mark.parametrize(
    ("files", "outside"),
    [
        ({"a.py": "import x", "x.py": ""}, False),
        ({"tools/a.py": "import x", "x/__init__.py": ""}, False),
        ({"tools/a.py": "import x", "tools/x.py": ""}, False),
        ({"a.py": "import x", "src/x/__init__.py": ""}, False),
        ({"a.py": "from x import y", "x/y.py": ""}, False),
        ({"code/p/a.py": "import x.y", "code/x/y.py": ""}, False),
        ({"a.py": "sys.path.append(join(HERE, 'p', 'q'))\nimport x", "p/q/x.py": ""}, False),
        ({"p/__init__.py": "", "p/a.py": "from x import f", "p/x.py": "def f(): ..."}, False),
        ({"a.py": "import x", "p/x.py": ""}, True),
        ({"a.py": "import x", "x/train.csv": ""}, True),
        ({"a.py": "from x import load", "x/prepare.py": ""}, True),
        ({"p/__init__.py": "", "p/u/x.py": "import x", "p/u/a.py": "import x"}, True),
        ({"p/__init__.py": "", "p/x.py": "", "p/a.py": "from x import load"}, True),
    ],
)
def test_whether_a_module_is_the_projects_own(tmp_path, files, outside):
    assert list(uses(read(tmp_path, files))) == (["x"] if outside else [])


def test_one_script_knows_its_neighbours_and_its_own_list(tmp_path):
    script = '# /// script\n# dependencies = ["rich"]\n# ///\nimport utils, torch'
    project = read(tmp_path, {"hw1.py": script, "utils.py": "import cv2"}, only="hw1.py")
    assert (project.name, list(uses(project)), words(project.needs)) == ("hw1", ["torch"], ["rich"])


@pytest.mark.parametrize(
    ("code", "used"),
    [
        ("import numpy as np\ndef f():\n    return np.float(1)", "numpy.float"),
        ("import numpy.linalg\nnumpy.float", "numpy.float"),
        ("from numpy import float as real", "numpy.float"),
        ("from torch._six import inf", "torch._six"),
        ("import torch\ntorch._six.string_classes", "torch._six"),
        ("from skimage import measure as m\nm.compare_ssim()", "skimage.measure.compare_ssim"),
        ("try:\n    import numpy as np\nexcept E:\n    pass\nf(\n    np.float)", "numpy.float"),
        ("import numpy as np\nnp.float32, jnp.float, a.np.float, 'np.float'  # np.float", None),
        ("try:\n    from torch._six import inf\nexcept ImportError:\n    pass", None),
        ("import torch\nif torch.__version__ > '2':\n    pass\nelse:\n    torch._six.inf", None),
        ("import tensorflow.compat.v1 as tf\ntf.placeholder()", None),
        ("import tensorflow as tf\ntf = tf.compat.v1\ntf.placeholder()", None),
        ("import numpy as np\nnp.float = float\nnp.float(1)", None),
    ],
)
def test_a_watched_name(tmp_path, code, used):
    files = {"a.py": code, "tests/b.py": "import tensorflow\ntensorflow.placeholder"}
    assert list(read(tmp_path, files, WATCHED).uses) == ([used] if used else [])


def test_a_use_is_shown_as_written(tmp_path):
    code = '"""One\ntwo"""\nimport numpy as np  # why\nx = f("a", np.float)\nnp.float'
    line = read(tmp_path, {"a.py": code}, WATCHED).uses["numpy.float"]
    assert (line.file, line.number, line.text) == ("a.py", 4, 'x = f("a", np.float)')


def test_a_notebook(tmp_path):
    text = notebook(
        "!pip install -q timm==0.6.1\n%pip install einops\n%matplotlib inline\nimport torch",
        "%%bash\npip install lpips\nimport nothing",
        "%%time\n!echo it's\nimport cv2",
        metadata={"language_info": {"codemirror_mode": {"name": "ipython"}, "version": "3.9.1"}},
    )
    for only in ("", "hw.ipynb"):
        project = read(tmp_path, {"hw.ipynb": text}, only=only)
        assert words(project.needs) == ["timm==0.6.1", "einops", "lpips"]
        assert (list(uses(project)), project.named_python) == (["cv2", "torch"], "3.9")
    project = read(tmp_path, {"requirements.txt": "timm"})
    assert (words(project.needs), words(project.hints)) == (["timm"], ["timm==0.6.1"])


def test_notebooks_of_other_editors_and_languages(tmp_path):
    cells = [
        {"source": "import a1", "cell_type": "markdown"},
        {"source": "import b1", "cell_type": "code"},
    ]
    files = {
        "a.ipynb": json.dumps({"cells": cells}, indent=1),
        "b.ipynb": notebook("import Flux", metadata={"language_info": {"name": "julia"}}),
        "c.ipynb": "",
    }
    project = read(tmp_path, files)
    assert list(uses(project)) == ["b1"] and "c.ipynb" in project.notes[0]
