"""gpu-wizard detect"""

import msgspec

from gpu_wizard.catalog import Catalog
from gpu_wizard.choose import choose
from gpu_wizard.cli.invocation import Exit, Invocation
from gpu_wizard.jobs import summary
from gpu_wizard.model.machine import Machine
from gpu_wizard.model.spec import Request, Spec


def run(invocation: Invocation) -> Exit:
    machine = invocation.workspace.machine_with_inventory()
    text = "" if invocation.flag("json") else machine_text(machine, invocation.workspace.catalog)
    invocation.answer(msgspec.to_builtins(machine), text)
    return Exit.DONE


def machine_text(machine: Machine, catalog: Catalog) -> str:
    driver = choose(machine, Spec((Request(catalog.usual.name),)), catalog).driver
    lines = [summary.verdict(machine, catalog, wrong_driver=driver.should_change), ""]
    for fact in summary.facts(machine, catalog):
        lines.append(f"{fact.topic}: {fact.text}\n    {fact.detail}".rstrip())
    return "\n".join(lines)
