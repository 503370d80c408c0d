"""Shares a job's cores among its batches of work, however they nest.

A pool would deadlock when its workers wait for batches of their own. Here the thread that asks for a batch's results
works on it too, and helpers join it only while cores are free.
"""

from __future__ import annotations

import operator
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar, copy_context
from functools import reduce
from typing import Any, Generic

from fuzzydsl.parallel.scope import Failure, Item, Result, check, stops, thread_count

_within: ContextVar[_Batch[Any, Any] | None] = ContextVar("batch", default=None)  # the innermost


def spread(work: Callable[[Item], Result], items: Sequence[Item], ahead: int | None = None) -> Iterator[Result]:
    """`map`, on this thread and on any cores that are free. At most `ahead` results wait in memory: by default, few."""
    if len(items) < 2:
        check()
        return map(work, items)
    crew = outer.crew if (outer := _within.get()) else _Crew(thread_count())
    return _Batch(crew, work, items, ahead or 2 * crew.size + 2).results()


def total(work: Callable[[Item], Result], items: Sequence[Item]) -> Result:
    """The sum of the results, added in order into the first."""
    if len(items) == 1:
        check()
        return work(items[0])
    return reduce(operator.iadd, spread(work, items))


def depth() -> int:
    """How many batches of several items the caller is inside."""
    return batch.depth if (batch := _within.get()) else 0


@contextmanager
def idle() -> Iterator[None]:
    """While the caller waits for something, its core may do other work. It goes on once it has a core again."""
    with batch.crew.lending(waits=True) if (batch := _within.get()) else nullcontext():
        yield


class _Crew:
    """The cores of one job, which all its nested batches share. No thread outlives its batch, to be lost in a fork."""

    def __init__(self, size: int) -> None:
        self.size, self.free = size, size - 1
        self.batches: list[_Batch[Any, Any]] = []
        self.returning: deque[threading.Event] = deque()  # each is counted in `free`, but has yet to get its core
        self.lock = threading.RLock()

    def recruit(self) -> None:
        """With the lock held. Work that has begun comes first, and then outer batches, as their items are largest."""
        while self.returning and self.free + len(self.returning) > 0:
            self.returning.popleft().set()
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
    def lending(self, waits: bool = False) -> Iterator[None]:
        with self.lock:
            self.free += 1
            self.recruit()
        try:
            yield
        finally:
            with self.lock:
                self.free -= 1  # if that is one too many, the next helper to finish an item retires
                if waits := waits and self.free < 0:
                    self.returning.append(turn := threading.Event())
            if waits:
                turn.wait()


class _Batch(Generic[Item, Result]):
    """Items are claimed in order, finish in any order, and are taken in order. The crew's lock guards the counts."""

    def __init__(self, crew: _Crew, work: Callable[[Item], Result], items: Sequence[Item], ahead: int) -> None:
        self.crew, self.work, self.items, self.ahead = crew, work, items, ahead
        self.context, self.depth = copy_context(), depth() + 1
        self.claimed = self.taken = self.helpers = 0
        self.end = len(items)  # items from here on are not wanted
        self.done: dict[int, Result | Failure] = {}
        self.finished = threading.Condition(crew.lock)

    def results(self) -> Iterator[Result]:
        with self.crew.lock:
            self.crew.batches.append(self)
        try:
            while self.taken < len(self.items):
                if isinstance(result := self.take(), Failure):
                    raise result.error
                yield result
        finally:
            with self.finished:
                self.end = 0
                self.crew.batches.remove(self)
                if self.helpers:
                    with self.crew.lending():  # a helper may need a core even to stop
                        self.finished.wait_for(lambda: not self.helpers)

    def take(self) -> Result | Failure:
        """The next result. Until it is done, this thread works on items, or with none to claim, lends its core."""
        crew = self.crew
        while True:
            with crew.lock:
                if self.taken in self.done:
                    result = self.done.pop(self.taken)
                    self.taken += 1
                    crew.recruit()
                    return result
                index = self.claim()
                crew.recruit()
            if index is not None:
                self.run(index)
            else:
                with crew.lending(), self.finished:
                    self.finished.wait_for(lambda: self.taken in self.done)

    def claim(self) -> int | None:
        if self.claimed >= min(self.end, self.taken + self.ahead):
            return None
        self.claimed += 1
        return self.claimed - 1

    def run(self, index: int) -> None:
        try:
            result: Result | Failure = self.context.copy().run(self.compute, index)
        except BaseException as error:
            result = Failure(error)
        with self.finished:
            self.done[index] = result
            if isinstance(result, Failure):
                self.end = min(self.end, index + 1)  # an earlier item may yet fail, and its error comes first
            self.finished.notify()

    def compute(self, index: int) -> Result:
        """In a context of its own."""
        _within.set(self)
        stops.set((*stops.get(), lambda: index >= self.end))
        check()
        return self.work(self.items[index])

    def help(self, index: int | None) -> None:
        """A helper's life: items of this batch, for as long as there are some and its core is not wanted back."""
        while index is not None:
            self.run(index)
            with self.finished:
                index = self.claim() if self.crew.free >= 0 else None
                if index is None:
                    self.helpers -= 1
                    self.crew.free += 1
                    self.crew.recruit()
                    self.finished.notify()
