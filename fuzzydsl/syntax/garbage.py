"""A large spec or a compilation makes a million small objects. To search them for garbage can double its time."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def uncollected() -> Iterator[None]:
    """Python's cycle collector waits until the block ends. Of overlapping blocks, the first to begin restarts it."""
    if not gc.isenabled():
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.enable()
