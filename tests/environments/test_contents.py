import json

from gpu_wizard.base.edits import write_atomically
from gpu_wizard.environments.contents import Contents

SITE = "lib/python3.9/site-packages"


def test_a_wheel_that_replaced_a_conda_package_leaves_none_of_its_files_behind(tmp_path):
    owned = {"numpy": ["numpy/a.py", "numpy-2.0.dist-info/METADATA"], "other": ["shared.py"]}
    for name, paths in owned.items():
        listed = [{"_path": f"{SITE}/{path}", "path_type": "hardlink"} for path in paths]
        record = json.dumps({"paths_data": {"paths": listed}})
        write_atomically(tmp_path / f"conda-meta/{name}-2.0-0.json", record)
    for path in ("numpy/a.py", "shared.py"):
        write_atomically(tmp_path / SITE / path, "")
    write_atomically(tmp_path / SITE / "numpy-1.26.dist-info/RECORD", "numpy/a.py,,\nshared.py,,")

    contents = Contents(tmp_path)
    contents.remove(contents.wheels)
    assert [path.name for path in (tmp_path / SITE).iterdir()] == ["shared.py"]
