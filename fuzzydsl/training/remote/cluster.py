"""Executors that are the user's: Dask's, or any other with the interface of `concurrent.futures`."""

import logging
import threading
from contextlib import ExitStack, suppress
from typing import Any
from weakref import WeakKeyDictionary

from fuzzydsl import parallel
from fuzzydsl.errors import FuzzyError
from fuzzydsl.training.remote.executor import Executor, Task
from fuzzydsl.training.remote.parcels import Packer, Share, perform
from fuzzydsl.training.versions import code_digest

CONNECTION_SECONDS = 10


def cluster(given: Any) -> Executor:
    if isinstance(given, str) or hasattr(given, "scheduler_info"):
        return Dask(given)
    if not hasattr(given, "submit"):
        raise ValueError("`executor` must be a Dask client, a scheduler's address or a concurrent.futures executor")
    with suppress(RuntimeError):  # a closed pool is reported with the first task
        given.submit(int)  # a pool that forks does so now, before this run has threads and locks for it to inherit
    return Pool(given)


class Pool(Executor):
    """It cannot tell one worker from another, so each task carries its data."""

    def __init__(self, pool: Any) -> None:
        self.pool, self.packer = pool, Packer()

    def submit(self, content: bytes, shares: dict[str, Share]) -> Any:
        return self.pool.submit(_perform, code_digest(), content, [*shares], *(s.content for s in shares.values()))

    def run(self, task: Task) -> Any:
        parcel, finished = self.packer.pack(task), threading.Event()
        with parallel.idle():
            try:
                future = self.submit(parcel.content, parcel.shares)
                future.add_done_callback(lambda _: finished.set())
                while not finished.wait(parallel.TICK):
                    if parallel.stopped():
                        future.cancel()
                        raise parallel.Stopped
                reply = future.result()
            except (FuzzyError, parallel.Stopped):
                raise
            except Exception as error:
                fix = "each worker needs the same fuzzydsl as this machine, and memory for the table"
                fix = "start the scheduler again" if "scheduler-connection-lost" in str(error) else fix
                raise FuzzyError(f"error: the cluster failed: {type(error).__name__}: {error}\n = {fix}") from error
        return parcel.result(reply)


class Dask(Pool):
    """Each share is a task's result, so a worker fetches it once, and the scheduler can restore it if workers die."""

    def __init__(self, client: Any) -> None:
        try:
            import dask.config
            from distributed import Client
        except ImportError:
            raise FuzzyError("error: a cluster needs Dask\n = pip install 'fuzzydsl[dask]'") from None
        self.cleanup, self.lock = ExitStack(), threading.Lock()
        self.placed = WeakKeyDictionary[Share, Any]()
        if isinstance(address := client, str):
            if not address.strip():
                raise FuzzyError("error: the scheduler's address is empty")
            try:
                client = Client(address, timeout=CONNECTION_SECONDS, set_as_default=False)
            except (OSError, ValueError) as error:
                fix = "give the address that `dask scheduler` prints, such as tcp://10.0.0.5:8786"
                raise FuzzyError(f"error: cannot reach the scheduler `{address}`: {error}\n = {fix}") from None
            self.cleanup.callback(client.close)
        self.cleanup.enter_context(dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 TB"}))
        if not client.nthreads():
            logging.getLogger("fuzzydsl").warning("note: the cluster has no workers yet, so this run will wait for one")
        super().__init__(client)

    def submit(self, content: bytes, shares: dict[str, Share]) -> Any:
        with self.lock:
            for name, share in shares.items():
                if share not in self.placed:
                    self.placed[share] = self.pool.submit(bytes, share.content, key=f"{name}-data")
            placed = [self.placed[share] for share in shares.values()]
        return self.pool.submit(_perform_on_dask, code_digest(), content, [*shares], *placed, pure=False)

    def close(self) -> None:
        self.placed.clear()
        self.cleanup.close()


def _perform(version: str, content: bytes, names: list[str], *shares: bytes) -> bytes:
    if version != code_digest():
        raise FuzzyError("error: a worker has another version of fuzzydsl\n = install this machine's version on each")
    return perform(content, dict(zip(names, shares, strict=True)), {})


def _perform_on_dask(version: str, content: bytes, names: list[str], *shares: bytes) -> bytes:
    """Dask does not stop a task that is cancelled while it runs, so the task looks for itself."""
    from distributed import get_worker

    worker = get_worker()
    task = worker.state.tasks[worker.get_current_task()]
    with parallel.until(lambda: task.state == "cancelled"):
        return _perform(version, content, names, *shares)
