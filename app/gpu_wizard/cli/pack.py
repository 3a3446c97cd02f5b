"""The commands for teachers and for housekeeping: pack, list and clean."""

import tempfile

from gpu_wizard.base import units
from gpu_wizard.base.errors import BadInput
from gpu_wizard.base.i18n import _
from gpu_wizard.choose import choose
from gpu_wizard.cli import progress
from gpu_wizard.cli.invocation import Exit, Invocation
from gpu_wizard.engine.run import Run
from gpu_wizard.environments import storage
from gpu_wizard.jobs.packs import AddToPack, portable
from gpu_wizard.model.home import Home
from gpu_wizard.model.machine import load_machine
from gpu_wizard.model.pack import Pack
from gpu_wizard.model.recipe import Recipe


def pack(invocation: Invocation) -> Exit:
    options = invocation.options
    options.pack = None  # a profile may name the very pack that is about to be made
    target = Pack(invocation.flag("output").absolute())
    if target.folder.is_file():
        raise BadInput(_("{path} is not a folder.").format(path=target.folder))
    wish = target.with_earlier_extras(invocation.wish)
    steps: dict[Recipe, AddToPack] = {}
    left_out = []
    for machine in list(map(load_machine, invocation.flag("machine") or ())) or [options.machine()]:
        choice = choose(machine, wish, options.catalog)
        if choice.driver.action != "keep":
            left_out.append(
                _("The driver for {system} is not in the pack, and needs the network.").format(
                    system=machine.system_name
                )
            )
        for selection in choice.selections:
            if not selection.build or selection.in_wsl:
                raise BadInput(f"{machine.system_name}: {' '.join(selection.reasons)}")
            if selection.build.is_old:
                raise BadInput(_("{name} cannot go into a pack.").format(name=selection.title))
            if selection.framework == "julia":
                left_out.append(_("CUDA.jl is not in the pack: Julia fetches it by itself."))
            title = f"{selection.title} ({selection.build.variant}, {machine.platform})"
            step = AddToPack(
                id=f"pack:{len(steps)}",
                title=_("Download {name}").format(name=title),
                pack=target,
                selection=selection,
                wish=wish,
            )
            steps.setdefault(portable(selection), step)
    with tempfile.TemporaryDirectory(prefix="gpu-wizard-", ignore_cleanup_errors=True) as scratch:
        run = Run(list(steps.values()), Home.at(scratch), options.network)
        progress.execute(run, retryable=False)
    again = _("{build} lacks the newest extras. Run this again for it, with its machine file.")
    left_out += [again.format(build=each) for each in target.outdated() if run.succeeded]
    left_out = list(dict.fromkeys(left_out))
    document = {
        "steps": run.as_json(),
        "left_out": left_out,
        "downloaded_bytes": run.tally.downloaded_bytes,
    }
    closing = (
        _("The pack is in {path}.") if run.succeeded else _("Run the same command to continue.")
    )
    invocation.answer(document, "\n".join([*left_out, closing.format(path=target.folder)]))
    return Exit.DONE if run.succeeded else Exit.FAILED


def list_home(invocation: Invocation) -> Exit:
    found = storage.measure(invocation.options.home)
    rows = {
        x.name: {"python": str(x.python), "size_bytes": size}
        for x, size in found.environments.items()
    }
    lines = [
        f"{x.name:<12}{units.size(size):>9}  {x.python}" for x, size in found.environments.items()
    ]
    lines.append(f"{_('Cache'):<12}{units.size(found.cache_bytes):>9}")
    invocation.answer({"environments": rows, "cache_bytes": found.cache_bytes}, "\n".join(lines))
    return Exit.DONE


def clean(invocation: Invocation) -> Exit:
    freed = storage.measure(invocation.options.home).cache_bytes
    storage.clean(invocation.options.home)
    invocation.answer({"freed_bytes": freed}, _("Freed {size}.").format(size=units.size(freed)))
    return Exit.DONE
