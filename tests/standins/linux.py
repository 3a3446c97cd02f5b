"""A Linux in a scratch folder, whose package tools are scripts that log their calls."""

import shlex
from pathlib import Path

from gpu_wizard.elevated.operation import Host

KERNEL = "6.8.0-45-generic"
TOOLS = """apt-get apt-mark dpkg dpkg-query ubuntu-drivers dnf rpm akmods kmodgenca pacman zypper
modinfo mokutil update-initramfs dracut mkinitcpio nvidia-uninstall ldconfig apt-helper env dkms
dpkg-reconfigure lsinitramfs""".split()  # noqa: SIM905

# Installing a driver's package records it and, if $BUILDS names a version, leaves such a module.
# A test adds other effects with `when`. An initramfs is the list of its files.
TOOL = r"""#!/bin/sh
PATH=/usr/bin:/bin; name=${0##*/}; call="$name $*"
case $name in
  dpkg-query|rpm) cat "$ROOT/packages"; exit ;;
  lsinitramfs) cat "$1"; exit ;;
  modinfo) [ "$2" = version ] && cat "$3" || echo "$SIGNER"; exit ;;
esac
[ "$call" = "pacman -Qq" ] && { cat "$ROOT/packages"; exit; }
echo "$call" >> "$ROOT/calls"
[ $name = ubuntu-drivers ] && failed=0 || failed=100  # as the real one, it drops apt-get's status
case $call in *"$FAILS"*)
  left=$(cat "$ROOT/failures")
  if [ "$left" -gt 0 ]; then
    echo $((left - 1)) > "$ROOT/failures"; echo "$SAYS" >&2; exit $failed
  fi ;;
esac
case $call in
  *--test-key*) echo "$2 $KEY_STATE" ;;
  "env LC_ALL=en_US.UTF-8 kmodgenca"*)
    mkdir -p "$ROOT/etc/pki/akmods/certs"; : > "$ROOT/etc/pki/akmods/certs/public_key.der" ;;
  *purge*|*remove*|"pacman -R"*) sed -i /nvidia-new/d "$ROOT/packages" ;;
  nvidia-uninstall*) rm "$ROOT/usr/bin/nvidia-uninstall" ;;
  *download-only*|*downloadonly*|*pinning*|*only-upgrade*) ;;
  *install*nvidia[:-]*|*install*cuda-drivers*|"pacman -S"*nvidia*)
    sed -i '/^nvidia-\(old\|new\)$/d' "$ROOT/packages"; echo nvidia-new >> "$ROOT/packages"
    [ -n "$BUILDS" ] && echo "$BUILDS" > "$ROOT/lib/modules/$KERNEL/nvidia.ko.zst" ;;
esac
cd "$ROOT"; . ./effects
exit 0
"""


class ScratchLinux:
    def __init__(self, root):
        self.root, self.log = root, []
        self.write(
            {
                f"lib/modules/{KERNEL}/kernel/fs.ko": "",
                "lib/modules/6.10.0-removed/modules.dep": "",
                "etc/debian_version": "12.5",
                "etc/apt/sources.list": "deb http://mirror.test/debian bookworm main\n",
                "packages": "bash\n",
                "calls": "",
                "effects": "",
            }
            | {f"tools/{name}": TOOL for name in TOOLS}
        )

    def write(self, texts):
        for name, text in texts.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_text(text)
            (self.root / name).chmod(0o755)

    def when(self, words, effect):
        """Runs a line of shell in the root, after each call that has these words."""
        with (self.root / "effects").open("a") as effects:
            print(f"case $call in *{shlex.quote(words)}*) {effect} ;; esac", file=effects)

    def add_kernel(self, name, modules=None, built_in=(), folder="lib/modules"):
        """`modules` gives each one's alias, as depmod lists it."""
        files = {module: f"kernel/{module}.ko.zst" for module in modules or {"fs": ""}}
        aliases = [f"alias {alias} {module}" for module, alias in (modules or {}).items() if alias]
        texts = dict.fromkeys(files.values(), "") | {
            "modules.dep": "".join(f"{file}:\n" for file in files.values()),
            "modules.alias": "\n".join(aliases),
            "modules.builtin": "".join(f"kernel/{module}.ko\n" for module in built_in),
        }
        self.write({f"{folder}/{name}/{file}": text for file, text in texts.items()})

    def host(
        self,
        builds="",
        fails="never",
        times=99,
        says="E: failed",
        signer="DKMS module signing key",
        key="is not enrolled",
    ):
        self.write({"failures": str(times)})
        variables = {
            "PATH": str(self.root / "tools"),
            "ROOT": str(self.root),
            "KERNEL": KERNEL,
            "BUILDS": builds,
            "FAILS": fails,
            "SAYS": says,
            "SIGNER": signer,
            "KEY_STATE": key,
        }
        return _ToolsOnly(self.log.append, self.root, variables)

    @property
    def calls(self):
        return (self.root / "calls").read_text().splitlines()


class _ToolsOnly(Host):
    def run(self, argv, must_succeed=True):
        """Even a program named by its full path is a stand-in."""
        return super().run([Path(argv[0]).name, *argv[1:]], must_succeed)


def reviewable(commands):
    """Commands as text, without the options that every apt-get call carries."""
    usual = " -y -o DPkg::Options::=--force-confold"
    return [shlex.join(argv).replace(usual, "") for argv in commands]
