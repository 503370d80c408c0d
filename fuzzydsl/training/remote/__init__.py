"""Where a piece of independent work runs: on the thread that holds it, in a local process, or on a cluster.

Threads share out the work in every case. An executor only takes a piece from its thread, and brings back the result.
"""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

from fuzzydsl import parallel
from fuzzydsl.training import journal
from fuzzydsl.training.remote.executor import Executor, Task

Result = TypeVar("Result")

_executor = ContextVar("executor", default=Executor())  # noqa: B039 (it has no state)


@contextmanager
def using(given: Any) -> Iterator[Executor]:
    """A Dask client or its scheduler's address, any `concurrent.futures` executor, or None for this machine."""
    if given is None:
        from fuzzydsl.training.remote.processes import Processes

        executor: Executor = Processes(parallel.thread_count())
    else:
        from fuzzydsl.training.remote.cluster import cluster

        executor = cluster(given)
    with closing(executor), parallel.setting(_executor, executor):
        yield executor


def expect(rows: int, tasks: int = journal.MOST_AT_ONCE) -> None:
    """Says that trainings on a table of this size are coming, and how many of them could run at once."""
    _executor.get().expect(rows, tasks)


def call(work: Callable[..., Result], *arguments: Any, here: bool = False, watched: bool = False) -> Result:
    """`work(*arguments)`, wherever it is best run. Only a cluster takes a `watched` piece, which shows progress."""
    task = Task(work, arguments, journal.section("task"), watched)
    return task.run() if here else _executor.get().run(task)
