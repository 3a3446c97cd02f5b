"""Keeps a continued run to the choice that was agreed, whatever the catalog has gained since."""

from collections.abc import Mapping
from dataclasses import replace

from msgspec import structs

from gpu_wizard.base import files
from gpu_wizard.catalog import Catalog
from gpu_wizard.choose import choose
from gpu_wizard.jobs.pack import by_framework
from gpu_wizard.model.build import Build
from gpu_wizard.model.choice import Choice
from gpu_wizard.model.environment import Environment
from gpu_wizard.model.home import Home
from gpu_wizard.model.journal import Journal, Record
from gpu_wizard.model.lock import Lock
from gpu_wizard.model.recipe import Recipe


def is_sound(journal: Journal, catalog: Catalog) -> bool:
    """A journal that names what the catalog does not know counts as damaged."""
    asked = [(request.name, request.framework) for request in journal.spec.requests]
    selections = journal.choice.selections if journal.choice else ()
    builds = [(name, build) for name, held in journal.packed.items() for build in held]
    builds += [(chosen.framework, chosen.build) for chosen in selections if chosen.build]
    answered = [(chosen.environment, chosen.framework) for chosen in selections]
    return (
        {framework for _name, framework in asked} <= catalog.frameworks.keys()
        and (not journal.choice or asked == answered)
        and all(bool(chosen.build) == bool(chosen.recipe) for chosen in selections)
        and all(catalog.accepts(name, build) for name, build in builds)
    )


def refreshed(journal: Journal, catalog: Catalog) -> Journal:
    """Only the wording may change, and a driver that has since arrived is not installed again."""
    choice = journal.choice
    assert choice
    today = _choose(journal, catalog, journal.packed)
    if today.builds == choice.builds:
        pairs = zip(choice.selections, today.selections, strict=True)
        worded = tuple(replace(old, reasons=new.reasons) for old, new in pairs)
        is_alike = today.driver.target in (None, choice.driver.target)
        choice = Choice(today.driver if is_alike else choice.driver, worded)
    elif choice.driver.action != "keep":
        kept = by_framework((one.framework, one.build) for one in choice.selections if one.build)
        narrowed = _choose(journal, catalog, kept)
        if narrowed.builds == choice.builds and narrowed.driver.action == "keep":
            choice = replace(choice, driver=narrowed.driver)
    return structs.replace(journal, choice=choice)


def recovered(journal: Journal, catalog: Catalog, home: Home) -> Choice:
    """The first release stored no choice, but its locks show which builds it had settled on."""
    today = _choose(journal, catalog, journal.packed)
    offered = journal.packed or {name: catalog.builds(name) for name in catalog.frameworks}
    for chosen in today.selections:
        lock = files.load(Environment(home, chosen.environment, "", Recipe()).lock_file, Lock)
        record = journal.records.get(f"resolve:{chosen.environment}", Record())
        if not lock or record.state != "done" or lock.recipe == chosen.recipe:
            continue
        for build in offered[chosen.framework]:
            narrowed = offered | {chosen.framework: (build,)}
            then = _choose(journal, catalog, narrowed)
            if then[chosen.environment].recipe == lock.recipe:
                today, offered = then, narrowed
                break
    return today


def _choose(journal: Journal, catalog: Catalog, only: Mapping[str, tuple[Build, ...]]) -> Choice:
    return choose(journal.machine, journal.spec, catalog.limited_to(only) if only else catalog)
