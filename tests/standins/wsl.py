"""A wsl command that runs programs right here, and the parts of the registry that it changes.

It follows microsoft/WSL's WslClient.cpp. A key is a folder, and a value a file.
"""

import hashlib
import os

from gpu_wizard.base import registry
from gpu_wizard.jobs.wsl_ubuntu import DISTRIBUTION, DISTRIBUTIONS_KEY, SERVICES_KEY

_COMMAND = r"""
echo "$*" >> "$HOME/wsl-calls"
register() {
  [ -e "$SERVICES/vmcompute" ] || { echo Wsl/Service/HCS_E_HYPERV_NOT_INSTALLED; exit 255; }
  mkdir -p "$UBUNTU" && cp "$2" "$HOME/image" && printf %s "$1" > "$UBUNTU/DistributionName"
  exit
}
case "$1 $2" in
  "--install --no-distribution") exit 0 ;;
  "--install --from-file") register "$5" "$3" ;;
  --import*) mkdir "$3" && register "$2" "$4" ;;
esac
[ -e "$UBUNTU" ] || { echo WSL_E_DISTRO_NOT_FOUND; exit 255; }
while [ "$1" != --exec ]; do [ "$1" = --cd ] && cd "$2"; shift; done
shift
for name in GPU_WIZARD_MIRRORS GPU_WIZARD_SOURCES http_proxy https_proxy; do
  case ":$WSLENV:" in *":$name/u:"*) ;; *) unset $name ;; esac
done
exec "$@"
"""


def releases():
    """The files of releases.ubuntu.com. Each image holds its own name."""
    kinds = ("9-wsl-amd64.wsl", "10-wsl-amd64.wsl", "11-wsl-arm64.wsl", "11-desktop-amd64.iso")
    names = [f"ubuntu-24.04.{kind}" for kind in kinds]
    lines = [f"{hashlib.sha256(name.encode()).hexdigest()} *{name}\n" for name in names]
    images = {f"/24.04/{name}": name.encode() for name in names}
    return images | {"/24.04/SHA256SUMS": "".join(lines).encode()}


class Windows:
    """It starts without WSL."""

    def __init__(self, user_folder, monkeypatch):
        self._user, self._tools = user_folder, user_folder.with_name("tools")
        self._tools.mkdir()
        self._ubuntu = self._key(DISTRIBUTIONS_KEY) / "{1}"
        monkeypatch.setenv("PATH", f"{self._tools}{os.pathsep}{os.defpath}")
        monkeypatch.setenv("SERVICES", str(self._key(SERVICES_KEY)))
        monkeypatch.setenv("UBUNTU", str(self._ubuntu))
        monkeypatch.setattr(registry, "read", self._read)
        monkeypatch.setattr(registry, "subkeys", self._subkeys)
        self.provide(python3="exit 0")
        self.behave("")

    def provide(self, **scripts):
        for name, text in scripts.items():
            (self._tools / name).write_text(f"#!/bin/sh\n{text}\n")
            (self._tools / name).chmod(0o755)

    def behave(self, first):
        """Puts some lines of shell before the command's own."""
        self.provide(wsl=first + _COMMAND)

    def restart_with_wsl(self):
        for service in ("WSLService", "vmcompute"):
            self._write(self._key(SERVICES_KEY) / service, Start="2")

    def have_ubuntu(self, state="1"):
        self.restart_with_wsl()
        self._write(self._ubuntu, DistributionName=DISTRIBUTION, State=state)

    @property
    def calls(self):
        listed = self._user / "wsl-calls"
        return listed.read_text("utf-8").splitlines() if listed.exists() else []

    def _key(self, key):
        return self._user.joinpath("registry", *key.split("\\"))

    def _write(self, folder, **values):
        folder.mkdir(parents=True, exist_ok=True)
        for name, value in values.items():
            (folder / name).write_text(value)

    def _read(self, key, name):
        value = self._key(key) / name
        return value.read_text() if value.exists() else None

    def _subkeys(self, key):
        return [f"{key}\\{child.name}" for child in self._key(key).glob("*")]
