"""Secure Boot loads a module that was built here only after its key has been enrolled."""

import re
import secrets
from pathlib import Path

from gpu_wizard.elevated.operation import Failure, Host, Outcome

COMMANDS: list[list[str]] = [
    ["mokutil", "--delete", "<module key, if it is only queued>"],
    ["mokutil", "--import", "<module key>"],
]

_CERTIFICATES = (
    "/var/lib/shim-signed/mok/MOK.der",
    "/var/lib/dkms/mok.pub",
    "/etc/pki/akmods/certs/public_key.der",
)
# mokutil skips such a key and reports success, so no blue screen would follow.
_TRUSTED = re.compile(r"is already (enrolled|in db|in the built-in trusted keyring)")


def queue_key(host: Host, module: Path) -> Outcome:
    signer = host.ask("modinfo", "--field", "signer", str(module)).stdout
    if re.search("Canonical|SUSE", signer):
        return {}
    own = [*map(host.path, _CERTIFICATES), *host.path("/usr/share/nvidia-pubkeys").glob("*.der")]
    keys = [str(path) for path in own if path.exists()]
    if not keys or not signer.strip():
        raise Failure("unsigned-module", str(module))
    answers = {key: host.ask("mokutil", "--test-key", key).output for key in keys}
    waiting = [key for key in keys if not _TRUSTED.search(answers[key])]
    if not waiting:
        return {}
    # A queued key would keep its earlier password. Deleting it leaves the rest of the queue.
    if queued := [key for key in waiting if "enrollment request" in answers[key]]:
        host.run(["mokutil", "--delete", *queued])
    # Digits, because the blue screen reads every keyboard as a US one.
    password = f"{secrets.randbelow(10**8):08d}"
    with host.scratch() as folder:
        hashed = host.ask("mokutil", f"--generate-hash={password}").stdout
        (folder / "hash").write_text(f"{hashed}\n")
        host.run(["mokutil", "--import", *waiting, "--hash-file", str(folder / "hash")])
    return {"mok_password": password}
