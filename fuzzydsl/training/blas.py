"""BLAS on one thread while anything trains: our own threads use the cores, and sums then add up in a fixed order."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any

_lock, _limit, _users = threading.Lock(), ExitStack(), 0


@cache
def _libraries() -> Any:
    import scipy.linalg  # noqa: F401 (it brings a BLAS of its own, which must be loaded to be found)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def _let_go() -> None:
    """threadpoolctl heeds only the thread that last set a limit, until that thread has left one of its blocks."""
    with _libraries().limit():
        pass


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    """The limit is the whole process's, so the last of any overlapping users lifts it."""
    global _users
    with _lock:
        if not _users:
            _limit.callback(_let_go)
            _limit.callback(_libraries().limit(limits=1, user_api="blas").restore_original_limits)
            _let_go()
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                _limit.close()
