"""The one place where work is spread over threads. Results come in order, so no answer depends on their number."""

import operator
import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import reduce
from typing import TypeVar

from fuzzydsl.errors import FuzzyError

Item = TypeVar("Item")
Result = TypeVar("Result")

_jobs: ContextVar[int | None] = ContextVar("jobs", default=None)


@contextmanager
def threads(jobs: int | None) -> Iterator[None]:
    """Use this many threads within the block; None leaves the number as it is."""
    if jobs is not None and jobs < 1:
        raise ValueError(f"jobs must be 1 or more, not {jobs}")
    token = _jobs.set(jobs or _jobs.get())
    try:
        yield
    finally:
        _jobs.reset(token)


def thread_count() -> int:
    if jobs := _jobs.get():
        return jobs
    if setting := os.environ.get("FUZZYDSL_JOBS"):
        if not setting.isdecimal() or int(setting) < 1:
            raise FuzzyError(f"error: FUZZYDSL_JOBS must be a whole number of 1 or more, not `{setting}`")
        return int(setting)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def spread(work: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    """`map`, on threads. Nested work runs inline, and few results wait in memory at a time."""
    if len(items) < 2 or (jobs := min(thread_count(), len(items))) == 1:
        yield from map(work, items)
        return
    from concurrent.futures import Future, ThreadPoolExecutor

    # A pool for each call costs microseconds, and leaves no thread behind to be lost in a fork.
    pool = ThreadPoolExecutor(jobs, initializer=_jobs.set, initargs=(1,))
    try:
        pending: deque[Future[Result]] = deque()
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > 2 * jobs:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def total(work: Callable[[Item], Result], items: Sequence[Item]) -> Result:
    """The sum of the results, added in order into the first."""
    return work(items[0]) if len(items) == 1 else reduce(operator.iadd, spread(work, items))
