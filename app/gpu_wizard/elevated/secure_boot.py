"""Secure Boot loads a module that was built here only after its key has been enrolled."""

import re
import secrets
from pathlib import Path

from gpu_wizard.base import process
from gpu_wizard.base.text import read_or_empty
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


def is_enforced(host: Host, usually: bool) -> bool:
    """Secure Boot alone does not decide it: Arch's kernels, for one, load unsigned modules."""
    if read_or_empty(host.path("/sys/module/module/parameters/sig_enforce")).startswith("Y"):
        return True
    lockdown = read_or_empty(host.path("/sys/kernel/security/lockdown"))
    return "[none]" not in lockdown if lockdown else usually


def signer(host: Host, module: Path) -> str:
    return host.ask("modinfo", "--field", "signer", str(module)).stdout.strip()


def queue_key(host: Host, module: Path) -> Outcome:
    if re.search("Canonical|SUSE", signer(host, module)):
        return {}
    own = [*map(host.path, _CERTIFICATES), *host.path("/usr/share/nvidia-pubkeys").glob("*.der")]
    keys = [str(path) for path in own if path.exists()]
    results = {key: host.ask("mokutil", "--test-key", key) for key in keys}
    if all(result.exit_code == process.NOT_STARTED for result in results.values()):
        raise Failure("unsigned-module", f"{module}: no key, or no mokutil to enroll it with")
    answers = {key: result.output for key, result in results.items()}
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
