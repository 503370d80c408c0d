"""A local worker's side."""

import gc
import os
import pickle
import queue
import sys
import threading
from contextlib import suppress
from typing import Any

import numpy as np

from fuzzydsl.training import fitting  # noqa: F401 (so that no task waits for it)
from fuzzydsl.training.blas import single_threaded_blas
from fuzzydsl.training.clustering.subtractive import potentials
from fuzzydsl.training.remote.parcels import perform

LINGERS = 60.0  # seconds for which an idle worker waits for another run


def serve() -> None:
    """A worker's life. It ends with its parent, even in the middle of a task."""
    requests, replies = queue.SimpleQueue[Any](), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)

    def listen() -> None:
        with suppress(Exception):
            while True:
                requests.put(pickle.load(sys.stdin.buffer))
        os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    try:
        with single_threaded_blas():  # once, and not for each task
            _warm_up()
            reply: Any = True
            loaded: dict[str, Any] = {}
            while True:
                pickle.dump(reply, replies)
                replies.flush()
                content, shares, kept = requests.get(timeout=LINGERS)
                loaded = {name: loaded[name] for name in kept if name in loaded}
                reply = perform(content, shares, loaded)
    finally:
        os._exit(0)


def _warm_up() -> None:
    """Loads the libraries. They are many objects and no garbage, so the collector has been off until now."""
    potentials(np.zeros((1, 1)), 1.0)
    gc.freeze()
    gc.set_threshold(100_000)
    gc.enable()
