"""The packaged window's first paint, against a bare QWizard frozen with the same Python.

xvfb-run python -m tools.packaged_paint      after `installers/run.py package`
"""

import os
import subprocess
import tempfile
from pathlib import Path

from tests.manual.chroot import CHECKOUT
from tools.window_benchmark import BARE, compare_paints

if __name__ == "__main__":
    prefix = CHECKOUT / "build/window/python"
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "bare.py").write_text(BARE)
        subprocess.run(
            [prefix / "bin/python", "-m", "PyInstaller", "--log-level=ERROR", "bare.py"],
            cwd=scratch,
            env=os.environ | {"LD_LIBRARY_PATH": str(prefix / "lib")},
            check=True,
        )
        ours = CHECKOUT / "dist/gpu-wizard/gpu-wizard-window"
        compare_paints([ours], [Path(scratch, "dist/bare/bare")])
