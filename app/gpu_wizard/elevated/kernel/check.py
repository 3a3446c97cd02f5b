"""Whether a kernel, once started, will still have the network and the disks."""

from gpu_wizard.elevated.kernel.in_use import Use, drivers_in_use, is_loaded
from gpu_wizard.elevated.kernel.initramfs import packed_modules
from gpu_wizard.elevated.kernel.modules import Modules, blacklisted, modprobe_rules
from gpu_wizard.elevated.operation import Failure, Host

NOT_IN_KERNEL, NOT_IN_INITRAMFS = "kernel-lacks-module", "initramfs-lacks-module"
CAUSES = (NOT_IN_KERNEL, NOT_IN_INITRAMFS)


def find_lack(host: Host, kernel: str, running: str) -> Failure | None:
    """The failure's details begin with a line for the kernel, and one for what it lacks."""
    now, then = Modules(host.root, running), Modules(host.root, kernel)
    barred = blacklisted(modprobe_rules(host.root))
    # The rest are parts of the kernel proper, such as PCI's ports, which no list names.
    uses = [
        use
        for use in dict.fromkeys(drivers_in_use(host.root))
        if is_loaded(host.root, use.module) or use.module in now.built_in
    ]
    successors = {use: _successors(use, now, then, barred) for use in uses}
    if lacking := [use for use in uses if not successors[use]]:
        return _failure(NOT_IN_KERNEL, kernel, lacking)
    early = [use for use in uses if use.is_early and not successors[use] & then.built_in]
    packed = packed_modules(host, kernel, running) if early else None
    if packed is not None and (lacking := [use for use in early if not successors[use] & packed]):
        return _failure(NOT_IN_INITRAMFS, kernel, lacking)
    host.log(f"kernel {kernel} has the drivers in use: {_listed(uses) or 'none found'}")
    return None


def _successors(use: Use, now: Modules, then: Modules, barred: set[str]) -> set[str]:
    """The modules that would drive the device, under whatever name."""
    claiming = then.claiming(use.modalias)
    # A maker's own Wi-Fi driver bars the kernel's, which then cannot stand in for it.
    names = claiming - barred
    # The same name is not enough if the module has ceased to claim the device.
    was_claimed = use.module in now.claiming(use.modalias)
    if use.module in claiming or use.module in then.built_in or not was_claimed:
        names.add(use.module)
    return set(filter(then.has, names))


def _failure(cause: str, kernel: str, lacking: list[Use]) -> Failure:
    return Failure(cause, f"{kernel}\n{_listed(lacking)}")


def _listed(uses: list[Use]) -> str:
    first_users: dict[str, str] = {}
    for use in uses:
        first_users.setdefault(use.module, use.user)
    return ", ".join(f"{module} ({user})" for module, user in first_users.items())
