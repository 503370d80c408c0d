"""What work inherits from the work that started it: how many threads it may use, and when it must stop."""

import operator
import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from typing import NamedTuple, TypeVar

from fuzzydsl.errors import FuzzyError

Item = TypeVar("Item")
Result = TypeVar("Result")

jobs: ContextVar[int | None] = ContextVar("jobs", default=None)
stops: ContextVar[tuple[Callable[[], bool], ...]] = ContextVar("stops", default=())


class Stopped(Exception):
    """Nobody wants this work's result any more."""


class Failure(NamedTuple):
    """What work on another thread raised, for the thread that waits to raise in turn."""

    error: BaseException


@contextmanager
def setting(variable: ContextVar[Item], value: Item) -> Iterator[None]:
    """For the block, and for the work that it spreads."""
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


def threads(count: int | None) -> AbstractContextManager[None]:
    """Use this many threads within the block; None leaves the number as it is."""
    if count is not None and count < 1:
        raise ValueError(f"jobs must be 1 or more, not {count}")
    return setting(jobs, count) if count else nullcontext()


def thread_count() -> int:
    if count := jobs.get():
        return count
    if text := os.environ.get("FUZZYDSL_JOBS"):
        if not text.isdecimal() or int(text) < 1:
            raise FuzzyError(f"error: FUZZYDSL_JOBS must be a whole number of 1 or more, not `{text}`")
        return int(text)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def until(stop: Callable[[], bool]) -> AbstractContextManager[None]:
    """Once `stop` holds, all work within the block raises Stopped at its next `check`."""
    return setting(stops, (*stops.get(), stop))


def stopped() -> bool:
    return any(map(operator.call, stops.get()))


def check() -> None:
    """Every piece of spread work begins with this. A long loop that spreads nothing must call it."""
    for stop in stops.get():
        if stop():
            raise Stopped
