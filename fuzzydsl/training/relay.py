"""Pieces of work that hand their results on. They begin in order, but each waits only for those that it needs."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from typing import Any, Generic, NamedTuple, TypeVar

from fuzzydsl import parallel
from fuzzydsl.training import journal

Item = TypeVar("Item")


class _Leg(NamedTuple):
    work: Callable[..., list[Any]]
    needs: Sequence[Future[Any]]
    gives: Sequence[Future[Any]]
    is_long: bool

    @property
    def is_ready(self) -> bool:
        return all(need.done() for need in self.needs)

    def run(self) -> None:
        parallel.check()
        if not self.is_ready:
            with parallel.idle():
                while wait(self.needs, parallel.TICK).not_done:
                    parallel.check()  # which fails once earlier work has
        for future, result in zip(self.gives, self.work(*(need.result() for need in self.needs)), strict=True):
            future.set_result(result)


class Relay(Generic[Item]):
    def __init__(self) -> None:
        self.legs: list[_Leg] = []

    def given(self, item: Item) -> Future[Item]:
        (future := Future[Item]()).set_result(item)
        return future

    def add(
        self, work: Callable[..., list[Item]], needs: Sequence[Future[Item]], count: int, is_long: bool = False
    ) -> list[Future[Item]]:
        """The `count` results that `work` will make of those that it needs."""
        self.legs.append(_Leg(work, needs, gives := [Future[Item]() for _ in range(count)], is_long))
        return gives

    def run(self) -> None:
        """All that has been added since the last time. With a core to spare, a long piece gets a head start.

        A failure stops only the pieces that were added after it, and the first is raised, as it would be on one core.
        """
        legs, self.legs = self.legs, []
        failures: dict[int, Exception] = {}

        def run(place: int) -> None:
            try:
                with parallel.until(lambda: bool(failures) and min(failures) < place):
                    legs[place].run()
            except Exception as error:
                failures[place] = error

        long = [place for place, leg in enumerate(legs) if leg.is_long and leg.is_ready]
        journal.each(run, range(len(legs)), first=long[: parallel.thread_count() - 1])
        if failures:
            raise failures.pop(min(failures))
