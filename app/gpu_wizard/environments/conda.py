"""conda-forge packages, through py-rattler in a child process."""

import json
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path

from gpu_wizard.base import WizardError, _, child, edits
from gpu_wizard.base.actions import Edit
from gpu_wizard.base.errors import UNEXPLAINED
from gpu_wizard.download import http
from gpu_wizard.engine import limits
from gpu_wizard.engine.context import Context
from gpu_wizard.environments.fallback import from_any_address
from gpu_wizard.model.lock import Artifact
from gpu_wizard.model.network import authorization, public, without_login
from gpu_wizard.model.recipe import Recipe


def resolve(recipe: Recipe, context: Context, more: Sequence[str] = ()) -> list[Artifact]:
    return from_any_address("conda-forge", partial(solve_at, recipe, context, more), context)


def solve_at(recipe: Recipe, context: Context, more: Sequence[str], address: str) -> list[Artifact]:
    specs = [f"python={recipe.python}", "pip", *recipe.conda, *more]
    channel = address and context.network.with_password(address)
    request = {
        "task": "solve",
        "cache": str(context.home.lists / "conda"),
        "channel": address or "conda-forge",
        "with_token": without_login(channel),
        "authorization": authorization(channel),
        "user_agent": http.USER_AGENT,
        "specs": specs,
        "platform": recipe.platform,
        "virtual_packages": _virtual_packages(recipe),
    }
    context.log("conda-forge: " + ", ".join(specs))
    try:
        failure = _("The wizard could not get the packages from conda-forge.")
        solution = _ask(request, context, failure, limits.CONDA_LISTS)
    except WizardError as error:
        if error.problem.cause not in UNEXPLAINED:
            raise
        index = address and f"{address}/noarch/repodata.json"
        raise http.diagnosed(error, context.network, index, context.cancel) from None
    return [
        Artifact(
            kind="conda",
            package=found["record"]["name"],
            version=found["record"]["version"],
            file_name=found["file"],
            url=public(found["url"]),
            source="conda-forge",
            path=f"{found['record']['subdir']}/{found['file']}",
            listed_at=address,
            size_bytes=found["record"].get("size"),
            sha256=found["record"].get("sha256"),
            record=found["record"],
        )
        for found in solution
    ]


def escaping_quotes(prefix: Path) -> Edit:
    """The quote in O'Brien's home would end Python's own strings."""
    return Edit(edits.escape_prefix, [prefix, "lib/python*/_sysconfigdata*.py", "'\""])


def link(
    artifacts: Sequence[Artifact],
    prefix: Path,
    platform: str,
    context: Context,
    keep: Iterable[str] = (),
) -> None:
    """Makes the prefix hold these conda packages, and those to keep. Needs no network."""
    packages = [
        {"record": file.record, "sha256": file.sha256, "path": str(context.cache.path(file))}
        for file in artifacts
    ]
    for artifact in artifacts:
        context.log(f"+ {artifact.package} {artifact.version}")
    request = {
        "task": "link",
        "cache": str(context.home.unpacked("conda")),
        "packages": packages,
        "prefix": str(prefix),
        "platform": platform,
        "keep": list(keep),
    }
    _ask(request, context, _("The conda packages could not be unpacked."))


def _virtual_packages(recipe: Recipe) -> dict[str, str]:
    """Describes the target machine to the solver, which may be running on another."""
    if recipe.platform.startswith("win"):
        return {"__win": "10"}
    if recipe.platform.startswith("osx"):
        return {"__unix": "0", "__osx": recipe.system_version}
    return {"__unix": "0", "__linux": "5.10", "__glibc": recipe.system_version}


def _ask(
    request: child.Message, context: Context, failure: str, within: limits.Limits | None = None
) -> list[child.Message]:
    replies: list[child.Message] = []
    context.run(
        child.command("environments.rattler_child"),
        failure,
        stdin=json.dumps(request).encode(),
        on_stdout=child.replies_to(replies.append, context.log),
        variables=context.network.variables(),
        announce=False,
        within=within,
    )
    if replies and "error" in replies[-1]:
        context.log(replies[-1]["error"])
        raise WizardError("step-failed", failure, details=replies[-1]["error"])
    return replies
