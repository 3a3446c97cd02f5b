"""Unpacks the wheels that have arrived while the others are still on their way."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from gpu_wizard.base import Cancelled, files, process
from gpu_wizard.download.transfer import Transfer
from gpu_wizard.engine.context import Context
from gpu_wizard.environments import wheels
from gpu_wizard.model.recipe import Recipe

_POLL_S = 0.05


@contextmanager
def unpacking(
    transfers: Sequence[Transfer], recipe: Recipe, python: Path, context: Context
) -> Iterator[None]:
    """Only a head start: whatever is left, or fails here, the install step does and reports."""
    over, folder = threading.Event(), context.home.temp / "ahead"
    # uv fills its cache only by installing, so it installs into a folder that we throw away.
    argv = wheels.install_command(python, folder / "wheels.txt")
    argv += ["--target", str(folder / "target"), *wheels.target_options(recipe)]

    def work() -> None:
        waiting = [
            transfer for transfer in transfers if transfer.artifact.file_name.endswith(".whl")
        ]
        with suppress(Cancelled, OSError):
            while waiting and not over.wait(_POLL_S):
                if arrived := [transfer.artifact for transfer in waiting if transfer.done]:
                    waiting = [transfer for transfer in waiting if transfer.artifact not in arrived]
                    listing = wheels.requirements(arrived, context.cache)
                    folder.mkdir(exist_ok=True)
                    (folder / "wheels.txt").write_text(listing, "utf-8")
                    variables = {**wheels.uv_variables(context), **wheels.target_variables(recipe)}
                    process.run(argv, variables=variables, cancel=context.cancel)
                    files.remove(folder)

    worker = threading.Thread(target=work)
    worker.start()
    try:
        yield
    finally:
        over.set()
        worker.join()
