"""What a workload is, and how its contestants are timed."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from math import inf
from typing import Any, NamedTuple

OURS, NUMPY = "fuzzydsl", "tuned NumPy"


class Unavailable(Exception):
    """A contestant cannot run on this machine."""


class Unfair(Exception):
    """The contestants did not do the same work, so their times say nothing."""


class Run(NamedTuple):
    seconds: float
    answer: Any


@dataclass(frozen=True)
class Contestant:
    """`prepare()` gives a job, and `job(size)` does that many rows or steps and gives its answer.

    With two sizes, the time is that of the larger less that of the smaller, which cancels the set-up.
    A job in another process times itself, and gives a Run.
    """

    name: str
    prepare: Callable[[], Callable[[int], Any]]
    sizes: tuple[int] | tuple[int, int]
    judge: Callable[[Any, Any], str] | None = None  # of this answer and ours: a remark, or raises Unfair
    units_per_step: float = 1


@dataclass(frozen=True)
class Workload:
    title: str
    unit: str
    contestants: list[Contestant]  # ours first
    target: tuple[float, str]  # ours should be so many times as fast as this contestant
    as_rate: bool = False


class Result(NamedTuple):
    seconds: float | None  # for one unit
    remark: str


def measure(workload, repeats):
    """Each contestant's result, by name. The runs take turns, so that a busy spell slows all alike."""
    results, entries, our_answer = {}, [], None
    for contestant in workload.contestants:
        try:
            job = contestant.prepare()
            answer = run_once(job, contestant.sizes[-1]).answer
        except Unavailable as reason:
            results[contestant.name] = Result(None, str(reason))
            continue
        if contestant.name == OURS:
            our_answer = answer
        try:
            results[contestant.name] = Result(None, contestant.judge(answer, our_answer) if contestant.judge else "")
        except Unfair as fault:
            raise Unfair(f"{contestant.name}: {fault}") from None
        entries.append((contestant, job, dict.fromkeys(contestant.sizes, inf)))

    for _ in range(repeats):
        for _, job, best in entries:
            for size in best:
                best[size] = min(best[size], run_once(job, size).seconds)

    for contestant, _, best in entries:
        (few, short), (many, long) = [(0, 0.0), *best.items()][-2:]
        if long <= short:
            raise Unfair(f"{contestant.name}: {many:,} steps took no longer than {few:,}; is the machine busy?")
        seconds = (long - short) / ((many - few) * contestant.units_per_step)
        results[contestant.name] = results[contestant.name]._replace(seconds=seconds)
    return results


def run_once(job, size):
    started = time.perf_counter()
    answer = job(size)
    return answer if isinstance(answer, Run) else Run(time.perf_counter() - started, answer)
