"""A large spec is a million small objects and no garbage. To search them for it would double the time to load."""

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
