"""gpu-wizard clean"""

from gpu_wizard.base import _, units
from gpu_wizard.cli.invocation import Exit, Invocation
from gpu_wizard.environments import storage


def run(invocation: Invocation) -> Exit:
    freed = storage.measure(invocation.flags.home).cache_bytes
    storage.clean(invocation.flags.home)
    invocation.answer({"freed_bytes": freed}, _("Freed {size}.").format(size=units.size(freed)))
    return Exit.DONE
