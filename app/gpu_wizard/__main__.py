"""The entry point. It dispatches before anything heavy is imported."""

import gc
import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from gpu_wizard.jobs.flags import Flags


def main() -> int:
    if sys.platform == "win32" and getattr(sys, "frozen", False):
        import ctypes

        # PyInstaller points the DLL search at its own folder, and children would inherit that.
        ctypes.windll.kernel32.SetDllDirectoryW(None)
    if sys.argv[1:2] == ["--child"]:
        from gpu_wizard.base import child

        child.serve(*sys.argv[2:])
    if sys.argv[1:2] == ["--elevated"]:
        from gpu_wizard.elevated.serve import serve

        return serve(sys.argv[2])
    if sys.argv[1:2] == ["--askpass"]:
        from gpu_wizard.ui.askpass import ask

        return ask(sys.argv[2])
    from gpu_wizard.base import streams
    from gpu_wizard.cli import main as run_command_line

    streams.make_safe()
    status = run_command_line(sys.argv[1:], open_window)
    gc.freeze()  # or Python walks every module's objects on its way out
    return status


def open_window(flags: "Flags", resume: bool) -> bool:
    from gpu_wizard.ui.preflight import require_a_window

    require_a_window()
    from gpu_wizard.ui import application, session

    return application.run(application.create(), session.Session(flags, resume)) == 0


if __name__ == "__main__":
    if not __package__ and not getattr(sys, "frozen", False):  # started by path
        from pathlib import Path

        sys.path.append(str(Path(__file__).parent.parent))
    sys.exit(main())
