"""Runs the downloader within a step, and reports its progress."""

from collections.abc import Iterable, Sequence

from gpu_wizard.download.transfer import Downloader, Transfer
from gpu_wizard.engine.context import Context
from gpu_wizard.engine.events import Downloading, FileProgress
from gpu_wizard.model.cache import Cache
from gpu_wizard.model.lock import Artifact


def fetch(artifacts: Sequence[Artifact], cache: Cache, context: Context) -> tuple[Artifact, ...]:
    """Returns them with their hashes and sizes."""
    downloader = Downloader(cache, artifacts, context.network)
    download(downloader, context)
    return downloader.artifacts


def download(downloader: Downloader, context: Context) -> None:
    before = context.tally.downloaded_bytes

    def on_progress() -> None:
        fetched = sum(transfer.fetched_bytes for transfer in downloader.transfers)
        context.tally.downloaded_bytes = before + fetched
        announce(context.step_id, downloader.transfers, context)

    downloader.run(context.cancel, on_progress)


def announce(step_id: str, transfers: Iterable[Transfer], context: Context) -> None:
    progress = []
    for transfer in transfers:
        file, failed = transfer.artifact, transfer.error is not None
        names = file.file_name, f"{file.package} {file.version}"
        sizes = file.size_bytes, transfer.held_bytes
        progress.append(FileProgress(*names, *sizes, transfer.done, failed))
    context.emit(Downloading(step_id, tuple(progress), context.tally.downloaded_bytes))
