"""One module per family of Linux distributions."""

from collections.abc import Mapping

from gpu_wizard.elevated.distributions import arch, debian, fedora, rhel, suse, ubuntu
from gpu_wizard.elevated.distributions.family import Family

_ALL = (ubuntu.Ubuntu(), debian.Debian(), fedora.Fedora(), rhel.Rhel(), arch.Arch(), suse.Suse())
FAMILIES: dict[str, Family] = {family.name: family for family in _ALL}

# These have their own kernels and their own tools for drivers, which their family's would fight.
_GO_THEIR_OWN_WAY = ("pop", "manjaro", "cachyos", "steamos", "nobara", "amzn")


def base_of(release: Mapping[str, str]) -> str | None:
    """From os-release's fields, the release that a system is built on, such as "ubuntu 24.04"."""
    ids = [release.get("ID", ""), *release.get("ID_LIKE", "").split()]  # the closest comes first
    if any(name in _GO_THEIR_OWN_WAY for name in ids):
        return None
    families = (family for name in ids for family in FAMILIES.values() if name in family.ids)
    return next((family.base(release) for family in families), None)
