import subprocess
import sys
import venv
from pathlib import Path

from gpu_wizard.base import resource

FILES = {
    "top/__init__.py": """
import typing
from typing import TYPE_CHECKING
from . import near
from .inner import deep
import other.part
try:
    import absent, broken
except ImportError:
    pass
if TYPE_CHECKING:
    from . import for_types
if typing.TYPE_CHECKING:
    from . import for_types
else:
    from . import otherwise
def later():
    from . import in_a_function
open("ran", "w")
""",
    "top/inner/deep.py": "from ..far import name",  # in a namespace package
    "top/near.py": "import top",
    "top/far.py": "name = 1",
    "top/otherwise.py": "",
    "top/for_types.py": "",
    "top/in_a_function.py": "",
    "top/unused.py": "",
    "other/__init__.py": "",
    "other/part.py": "",
    "broken.py": "def (",
}


def test_it_compiles_what_an_import_would_and_runs_none_of_it(tmp_path):
    venv.create(tmp_path / "env")
    python = tmp_path / "env" / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
    site = next((tmp_path / "env").glob("**/site-packages"))
    for name, text in FILES.items():
        (site / name).parent.mkdir(parents=True, exist_ok=True)
        (site / name).write_text(text)
    argv = [python, "-I", resource("compile_imports.py"), "top", "not_installed"]
    subprocess.run(argv, cwd=tmp_path, check=True)
    sources = (path.parents[1] / path.name.partition(".")[0] for path in site.rglob("*.pyc"))
    assert {path.relative_to(site) for path in sources} == {
        *(Path("top", name) for name in ("__init__", "near", "far", "otherwise", "inner/deep")),
        *(Path("other", name) for name in ("__init__", "part")),
    }
    assert not (tmp_path / "ran").exists()
