"""Work that goes on in another thread for as long as a block runs."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def running(work: Callable[[], None], stop: threading.Event) -> Iterator[None]:
    """When the block ends, sets `stop` and waits for the work."""
    worker = threading.Thread(target=work)
    worker.start()
    try:
        yield
    finally:
        stop.set()
        worker.join()
