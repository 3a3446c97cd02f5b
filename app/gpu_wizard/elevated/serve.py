"""The elevated process: performs the operations that its parent names, until that hangs up."""

import json
import os
import signal
import sys
from contextlib import suppress
from multiprocessing.connection import Client
from pathlib import Path
from typing import Any

from gpu_wizard.base import registry
from gpu_wizard.elevated import gpu_access, level_zero, windows
from gpu_wizard.elevated.nvidia import linux_cuda, linux_driver, old_installers
from gpu_wizard.elevated.nvidia import windows as nvidia_windows
from gpu_wizard.elevated.operation import Failure, Host, Operation

OPERATIONS: dict[str, type[Operation]] = {
    kind.__name__: kind
    for kind in (
        linux_driver.InstallLinuxDriver,
        linux_cuda.InstallLinuxCuda,
        linux_cuda.RegisterLibraries,
        nvidia_windows.InstallWindowsDriver,
        nvidia_windows.InstallWindowsCuda,
        nvidia_windows.AddWindowsCudnn,
        gpu_access.AllowGpuAccess,
        level_zero.InstallLevelZero,
        windows.InstallVcRuntime,
        windows.EnableLongPaths,
        old_installers.InstallWebDriver,
        old_installers.InstallMacCudaDriver,
        old_installers.InstallMacToolkit,
        old_installers.RunToolkitRunfile,
        old_installers.AddOldCudnn,
    )
}
_UNIX_VARIABLES = {
    "PATH": "/usr/sbin:/usr/bin:/sbin:/bin",
    "LC_ALL": "C",
    "DEBIAN_FRONTEND": "noninteractive",
}


def parse(request: bytes) -> Operation:
    try:
        message = json.loads(request)
        kind = OPERATIONS[message["operation"]]
        operation = kind(**message["arguments"])
    except (ValueError, LookupError, TypeError) as error:
        details = f"not a known operation with its own arguments: {error!r}"
        raise Failure("refused", details) from None
    if kind.system != sys.platform:
        raise Failure("refused", f"{kind.__name__} is not for this system")
    return operation


def serve(address: str) -> int:
    # A handler rather than SIG_IGN, which the services that a package starts would inherit.
    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), lambda *_arguments: None)
    os.umask(0o022)
    with Client(address) as parent:

        def send(**message: Any) -> None:
            with suppress(OSError):  # the work goes on to its end, even if the parent is gone
                parent.send_bytes(json.dumps(message).encode())

        host = _host(send)
        send(ready=True)
        with suppress(EOFError, OSError):
            while request := parent.recv_bytes(2**16):  # never recv(), which would unpickle
                try:
                    send(outcome=parse(request).perform(host))
                except Failure as failure:
                    send(cause=failure.cause, details=failure.details)
                except Exception as error:
                    send(cause="step-failed", details=repr(error))
    return 0


def _host(send: Any) -> Host:
    def log(line: str) -> None:
        send(line=line)

    if sys.platform == "win32":
        return Host(log, private_folder=Path(registry.program_files()))
    return Host(log, variables=_UNIX_VARIABLES, private_folder=Path("/var/tmp"))
