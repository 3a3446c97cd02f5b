"""The commands that only look: detect and choose."""

import msgspec

from gpu_wizard.base.i18n import _
from gpu_wizard.choose import Choice
from gpu_wizard.cli.invocation import Exit, Invocation
from gpu_wizard.model.machine import Machine


def detect(invocation: Invocation) -> Exit:
    machine = invocation.options.machine_with_inventory()
    invocation.answer(msgspec.to_builtins(machine), machine_text(machine, invocation))
    return Exit.DONE


def choose(invocation: Invocation) -> Exit:
    wish, options = invocation.wish, invocation.options
    choice = options.choose(options.machine(), wish)
    invocation.answer(choice.as_json(), choice_text(choice))
    return Exit.BAD_INPUT if any(each.refused for each in choice.selections) else Exit.DONE


def machine_text(machine: Machine, invocation: Invocation) -> str:
    from gpu_wizard.jobs import summary

    lines = [summary.verdict(machine, invocation.options.catalog), ""]
    for fact in summary.facts(machine):
        lines += [f"{fact.topic}: {fact.text}", *([f"    {fact.detail}"] if fact.detail else [])]
    return "\n".join(lines)


def choice_text(choice: Choice) -> str:
    lines = [_("Driver"), *(f"    {reason}" for reason in choice.driver.reasons)]
    if choice.driver.offer:
        lines.append("    " + _("Add --update-driver to take it."))
    for selection in choice.selections:
        build, recipe = selection.build, selection.recipe
        detail = f" ({build.variant}, Python {recipe.python})" if build and recipe else ""
        lines += [selection.title + detail, *(f"    {reason}" for reason in selection.reasons)]
    return "\n".join(lines)
