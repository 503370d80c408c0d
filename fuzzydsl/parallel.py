"""The one place where work is spread over threads. Results come in order, so no answer depends on their number."""

from __future__ import annotations

import operator
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar, copy_context
from functools import reduce
from typing import Any, Generic, NamedTuple, TypeVar, cast

from fuzzydsl.errors import FuzzyError

Item = TypeVar("Item")
Result = TypeVar("Result")

TICK = 0.1  # seconds between looks at work that is waited for
_NAME = "fuzzydsl"

_jobs: ContextVar[int | None] = ContextVar("jobs", default=None)


@contextmanager
def setting(variable: ContextVar[Item], value: Item) -> Iterator[None]:
    """For the block, and for the work that it spreads."""
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


def threads(jobs: int | None) -> AbstractContextManager[None]:
    """Use this many threads within the block; None leaves the number as it is."""
    if jobs is not None and jobs < 1:
        raise ValueError(f"jobs must be 1 or more, not {jobs}")
    return setting(_jobs, jobs) if jobs else nullcontext()


def thread_count() -> int:
    if jobs := _jobs.get():
        return jobs
    if text := os.environ.get("FUZZYDSL_JOBS"):
        if not text.isdecimal() or int(text) < 1:
            raise FuzzyError(f"error: FUZZYDSL_JOBS must be a whole number of 1 or more, not `{text}`")
        return int(text)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Stopped(Exception):
    """Nobody wants this work's result any more."""


class _Scope(NamedTuple):
    """What work inherits from the work that started it."""

    crew: _Crew | None = None
    stops: tuple[Callable[[], bool], ...] = ()
    depth: int = 0


_scope = ContextVar("scope", default=_Scope())  # noqa: B039 (a tuple)


def depth() -> int:
    """How many batches of several items the caller is inside."""
    return _scope.get().depth


@contextmanager
def until(stop: Callable[[], bool]) -> Iterator[None]:
    """Once `stop` holds, all work within the block raises Stopped at its next `check`."""
    scope = _scope.get()
    with setting(_scope, scope._replace(stops=(*scope.stops, stop))):
        yield


def stopped() -> bool:
    return any(map(operator.call, _scope.get().stops))


def check() -> None:
    """Every piece of spread work begins with this. A long loop that spreads nothing must call it."""
    for stop in _scope.get().stops:
        if stop():
            raise Stopped


@contextmanager
def idle() -> Iterator[None]:
    """While the caller waits for something, its core may do other work."""
    crew = _scope.get().crew
    with crew.lending() if crew else nullcontext():
        yield


def spread(work: Callable[[Item], Result], items: Sequence[Item], ahead: int | None = None) -> Iterator[Result]:
    """`map`, on this thread and on any cores that are free. At most `ahead` results wait in memory: by default, few."""
    if len(items) < 2:
        check()
        return map(work, items)
    crew = _scope.get().crew or _Crew(thread_count())
    return _Batch(crew, work, items, ahead or 2 * crew.size + 2).results()


def total(work: Callable[[Item], Result], items: Sequence[Item]) -> Result:
    """The sum of the results, added in order into the first."""
    if len(items) == 1:
        check()
        return work(items[0])
    return reduce(operator.iadd, spread(work, items))


def watched(work: Callable[[], Result], tick: Callable[[], None]) -> Result:
    """`work`, on a thread of its own, so that this one hears Ctrl-C at once, even during a long native call."""
    outcome: list[Result | _Failure] = []
    over, context = threading.Event(), copy_context()

    def run() -> None:
        try:
            with until(over.is_set):
                outcome.append(work())
        except BaseException as error:
            outcome.append(_Failure(error))
        over.set()

    thread = threading.Thread(target=context.run, args=(run,), name=_NAME, daemon=True)
    try:
        thread.start()
        while not over.wait(TICK):
            tick()
    finally:
        over.set()
        thread.join(2 * TICK)
    if isinstance(result := outcome.pop(), _Failure):
        raise result.error
    return result


def lingering() -> bool:
    """Whether work that was stopped has yet to notice."""
    return any(thread.name == _NAME for thread in threading.enumerate())


class _Crew:
    """The cores of one job, which all its nested batches share. No thread outlives its batch, to be lost in a fork."""

    def __init__(self, size: int) -> None:
        self.size, self.free = size, size - 1
        self.batches: list[_Batch[Any, Any]] = []
        self.lock = threading.RLock()

    def recruit(self) -> None:
        """With the lock held. Outer batches come first, as their items are the largest."""
        for batch in self.batches:
            while self.free > 0 and (index := batch.claim()) is not None:
                try:
                    threading.Thread(target=batch.help, args=(index,), daemon=True).start()
                except RuntimeError:  # the system allows no more threads
                    batch.claimed -= 1
                    return
                self.free -= 1
                batch.helpers += 1

    @contextmanager
    def lending(self) -> Iterator[None]:
        with self.lock:
            self.free += 1
            self.recruit()
        try:
            yield
        finally:
            with self.lock:
                self.free -= 1  # if that is one too many, the next helper to finish an item retires


class _Batch(Generic[Item, Result]):
    def __init__(self, crew: _Crew, work: Callable[[Item], Result], items: Sequence[Item], ahead: int) -> None:
        self.crew, self.work, self.items, self.ahead = crew, work, items, ahead
        self.context, self.scope = copy_context(), _scope.get()
        self.taken, self.claimed, self.end = 0, 0, len(items)  # items from `end` on are not wanted
        self.helpers, self.finished = 0, threading.Condition(crew.lock)
        self.done: dict[int, Result | _Failure] = {}

    def compute(self, index: int) -> Result:
        def inside() -> Result:
            _scope.set(_Scope(self.crew, (*self.scope.stops, lambda: index >= self.end), self.scope.depth + 1))
            check()
            return self.work(self.items[index])

        return self.context.copy().run(inside)

    def results(self) -> Iterator[Result]:
        crew = self.crew
        with crew.lock:
            crew.batches.append(self)
        try:
            while self.taken < len(self.items):
                with crew.lock:
                    index = None if (ready := self.taken in self.done) else self.claim()
                    result = self.done.pop(self.taken, None)
                    self.taken += ready
                    crew.recruit()
                if isinstance(result, _Failure):
                    raise result.error
                if ready:
                    yield cast(Result, result)
                elif index is not None:
                    self.run(index)
                else:
                    with crew.lending(), self.finished:
                        self.finished.wait_for(lambda: self.taken in self.done)
        finally:
            with self.finished:
                self.end = 0
                crew.batches.remove(self)
                self.finished.wait_for(lambda: not self.helpers)

    def claim(self) -> int | None:
        if self.claimed >= min(self.end, self.taken + self.ahead):
            return None
        self.claimed += 1
        return self.claimed - 1

    def run(self, index: int) -> None:
        try:
            result: Result | _Failure = self.compute(index)
        except BaseException as error:
            result = _Failure(error)
        with self.finished:
            self.done[index] = result
            if isinstance(result, _Failure):
                self.end = min(self.end, index + 1)  # an earlier item may yet fail, and its error comes first
            self.finished.notify()

    def help(self, index: int | None) -> None:
        while index is not None:
            self.run(index)
            with self.finished:
                if (index := self.claim() if self.crew.free >= 0 else None) is None:
                    self.helpers -= 1
                    self.crew.free += 1
                    self.crew.recruit()
                    self.finished.notify()


class _Failure(NamedTuple):
    error: BaseException


def ahead(items: Iterator[Item]) -> Iterator[Item]:
    """The same items, none of them None. From the second on, each is made while the one before it is used."""
    if thread_count() == 1:
        yield from items
        return
    from concurrent.futures import ThreadPoolExecutor

    item = next(items, None)
    with ThreadPoolExecutor(1, initializer=_jobs.set, initargs=(thread_count(),)) as pool:
        while item is not None:
            following = pool.submit(next, items, None)
            yield item
            item = following.result()
