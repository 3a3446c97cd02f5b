"""gpu-wizard list"""

from gpu_wizard.base import _, units
from gpu_wizard.cli.invocation import Exit, Invocation
from gpu_wizard.environments import storage


def run(invocation: Invocation) -> Exit:
    found, rows, lines = storage.measure(invocation.flags.home), {}, []
    for made, size in found.environments.items():
        rows[made.name] = {"python": str(made.python), "size_bytes": size}
        lines.append(f"{made.name:<12}{units.size(size):>9}  {made.python}")
    lines.append(f"{_('Cache'):<12}{units.size(found.cache_bytes):>9}")
    invocation.answer({"environments": rows, "cache_bytes": found.cache_bytes}, "\n".join(lines))
    return Exit.DONE
