"""Local worker processes. Training on a small table is mostly Python, which threads could only take in turns."""

import atexit
import gc
import os
import pickle
import queue
import subprocess
import sys
import threading
from contextlib import suppress
from contextvars import Context, copy_context
from time import monotonic
from typing import Any

from fuzzydsl import parallel
from fuzzydsl.syntax.garbage import uncollected
from fuzzydsl.training.remote.executor import Executor, Task
from fuzzydsl.training.remote.parcels import Packer, Parcel, perform
from fuzzydsl.training.sampling import LARGE

MOST_WORKERS = 7
STARTS_EVERY = 0.25  # seconds, so that a short run starts none
LINGERS = 60.0  # seconds for which an idle worker waits for another run


class _Worker:
    """Not `multiprocessing`'s: a fork is unsafe among threads, and a spawn would run the user's script again."""

    def __init__(self) -> None:
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-c", f"import {__name__} as module; module.serve()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
            start_new_session=True,  # Ctrl-C is for its parent to deal with
        )
        self.has: dict[str, Any] = {}  # the shares that it holds, with a weak reference to each one's original
        self.ready = False
        threading.Thread(target=self._greet, daemon=True).start()

    def _greet(self) -> None:
        with suppress(Exception):
            self.ready = pickle.load(self.process.stdout)  # type: ignore[arg-type]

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


_spare: list[_Worker] = []  # left by earlier runs


@atexit.register
def _end_spares() -> None:
    while _spare:
        _spare.pop().end()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_spare.clear)


class Processes(Executor):
    """One task at a time runs in this process, and the others in workers as those become ready."""

    def __init__(self, jobs: int) -> None:
        self.most, self.wanted, self.started, self.due = min(jobs - 1, MOST_WORKERS), 0, 0, 0.0
        self.free: list[_Worker] = []
        self.busy: dict[_Worker, Context] = {}
        self.here, self.closed, self.lock, self.packer = 0, False, threading.Lock(), Packer()

    def foresee(self) -> None:
        """A fresh process has libraries to load first, and a worker may as well load its own meanwhile."""
        if self.most and not _spare and "numba" not in sys.modules:
            with suppress(OSError):
                _spare.append(_Worker())

    def expect(self, rows: int, tasks: int) -> None:
        with self.lock:
            self.wanted = max(self.wanted, min(self.most, tasks - 1) if rows <= LARGE else 0)
            self.due = self.due or monotonic() + STARTS_EVERY
            with suppress(IndexError):
                while self.started < self.wanted:
                    if (worker := _spare.pop()).process.poll() is None:
                        self._take(worker)
                    else:
                        worker.end()

    def _take(self, worker: _Worker) -> None:
        self.free.append(worker)
        self.started += 1

    def tick(self) -> None:
        with self.lock:
            for worker, context in self.busy.items():
                if context.run(parallel.stopped):
                    worker.process.kill()
            if self.started < self.wanted and monotonic() > self.due:
                self.due = monotonic() + STARTS_EVERY
                try:
                    self._take(_Worker())
                except OSError:
                    self.most = self.wanted = 0

    def run(self, task: Task) -> Any:
        with self.lock:
            worker = next((w for w in self.free if w.ready), None) if self.here and not task.watched else None
            if worker:
                self.free.remove(worker)
                self.busy[worker] = copy_context()
        if worker and (sent := self._send(worker, task)):
            return sent[0].result(sent[1])
        parallel.check()
        with self.lock:
            self.here += 1
        try:
            return task.run()
        finally:
            with self.lock:
                self.here -= 1

    def _send(self, worker: _Worker, task: Task) -> tuple[Parcel, bytes] | None:
        """Whatever goes wrong with a worker, its task can still be run here."""
        sent = None
        with suppress(Exception):
            sent = (parcel := self.packer.pack(task)), worker.perform(parcel)
        with self.lock:
            del self.busy[worker]
            if sent and not self.closed:
                self.free.append(worker)
            else:
                worker.end()
        return sent

    def close(self) -> None:
        with self.lock:
            self.closed, self.wanted = True, 0
            for worker in self.busy:
                worker.process.kill()
            _spare.extend(self.free)
            self.free = []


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
        with uncollected():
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
    """Loads the libraries, so that no task waits for them."""
    import numpy as np

    from fuzzydsl.training import validation  # noqa: F401
    from fuzzydsl.training.blas import single_threaded_blas
    from fuzzydsl.training.clustering.subtractive import potentials

    with single_threaded_blas():
        potentials(np.zeros((1, 1)), 1.0)
    gc.freeze()  # or every full collection would search them
