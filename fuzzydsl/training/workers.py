"""Local worker processes, from their parent's side. This loads no library, so that one can start at once."""

from __future__ import annotations

import atexit
import os
import pickle
import subprocess
import sys
import threading
from contextlib import suppress
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fuzzydsl.training.remote.parcels import Parcel

_LIFE = "import gc; gc.disable(); from fuzzydsl.training.remote.serving import serve; serve()"


class Worker:
    """Not `multiprocessing`'s: a fork is unsafe among threads, and a spawn would run the user's script again."""

    def __init__(self) -> None:
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-c", _LIFE],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
            start_new_session=True,  # Ctrl-C is for its parent to deal with
        )
        self.has: dict[str, Any] = {}  # the shares that it holds, with a weak reference to each one's original
        self.ready, self.is_starting = False, True
        threading.Thread(target=self._greet, daemon=True).start()

    def _greet(self) -> None:
        with suppress(Exception):
            self.ready = pickle.load(self.process.stdout)  # type: ignore[arg-type]
        self.is_starting = False

    def perform(self, parcel: Parcel) -> bytes:
        new = {name: share for name, share in parcel.shares.items() if name not in self.has}
        self.has = {name: original for name, original in self.has.items() if original() is not None}
        self.has |= {name: share.original for name, share in new.items()}
        pipes: Any = self.process
        pickle.dump((parcel.content, {name: share.content for name, share in new.items()}, [*self.has]), pipes.stdin)
        pipes.stdin.flush()
        return pickle.load(pipes.stdout)

    def end(self) -> None:
        with suppress(OSError), self.process:
            self.process.kill()


spare: list[Worker] = []  # started early, or left by earlier runs


def start_early() -> None:
    """A fresh process has libraries to load first, and a worker may as well load its own meanwhile."""
    if not spare and "numba" not in sys.modules:
        with suppress(OSError):
            spare.append(Worker())


@atexit.register
def _end_spares() -> None:
    while spare:
        spare.pop().end()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=spare.clear)
