"""Local worker processes. Training on a small table is mostly Python, which threads could only take in turns."""

import threading
from contextlib import suppress
from contextvars import Context, copy_context
from time import monotonic, sleep
from typing import Any

from fuzzydsl import parallel
from fuzzydsl.training import workers
from fuzzydsl.training.remote.executor import Executor, Task
from fuzzydsl.training.remote.parcels import Packer, Parcel
from fuzzydsl.training.sampling import LARGE
from fuzzydsl.training.workers import Worker

MOST_WORKERS = 7
STARTS_EVERY = 0.25  # seconds, so that a short run starts none


class Processes(Executor):
    """Tasks go to workers as those become ready. One that finds none free runs in this process."""

    def __init__(self, jobs: int) -> None:
        self.most, self.wanted, self.started, self.due = min(jobs - 1, MOST_WORKERS), 0, 0, 0.0
        self.free: list[Worker] = []
        self.busy: dict[Worker, Context] = {}
        self.here, self.closed, self.lock, self.packer = 0, False, threading.Lock(), Packer()

    def foresee(self) -> None:
        if self.most:
            workers.start_early()

    def expect(self, rows: int, tasks: int) -> None:
        with self.lock:
            self.wanted = max(self.wanted, min(self.most, tasks - 1) if rows <= LARGE else 0)
            self.due = self.due or monotonic() + STARTS_EVERY
            with suppress(IndexError):
                while self.started < self.wanted:
                    if (worker := workers.spare.pop()).process.poll() is None:
                        self._take(worker)
                    else:
                        worker.end()

    def _take(self, worker: Worker) -> None:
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
                    self._take(Worker())
                except OSError:
                    self.most = self.wanted = 0

    def run(self, task: Task) -> Any:
        while not task.watched and self._is_worth_waiting():
            sleep(0.005)
        with self.lock:
            worker = None if task.watched else next((worker for worker in self.free if worker.ready), None)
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

    def _is_worth_waiting(self) -> bool:
        """For a worker that is starting. In this process a task would only take turns with those that run already."""
        starting = [worker.is_starting for worker in self.free.copy()]
        return bool(self.here and starting) and all(starting) and not parallel.stopped()

    def _send(self, worker: Worker, task: Task) -> tuple[Parcel, bytes] | None:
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
            workers.spare.extend(self.free)
            self.free = []
