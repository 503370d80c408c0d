"""What `train` and `evaluate` share as commands that may run for long."""

import os
import re
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from datetime import timedelta
from pathlib import Path
from time import monotonic
from typing import Any

import click

from fuzzydsl import files, parallel
from fuzzydsl.cli import console
from fuzzydsl.errors import FuzzyError
from fuzzydsl.training import workers

QUIET = 10.0  # seconds before the first plain line; later ones come less and less often
LONGEST_GAP = 60.0
_SEARCH = re.compile(r"^[^#\n]*\bsearch +\w", re.MULTILINE)
Display = Callable[..., None]

resume_option = click.option("--resume", is_flag=True, help="Go on from the checkpoint of a run that was stopped.")
scheduler_option = click.option("--scheduler", metavar="ADDRESS", help="Send independent work to this Dask cluster.")


def start_worker_for(spec: str, jobs: int | None) -> None:
    """A search will want one, and it can load its libraries while this process loads its own.

    The text is only glanced at, as the parser is among those. Where that misses a search, the session starts one.
    """
    with parallel.threads(jobs), suppress(FuzzyError):
        if parallel.thread_count() > 1 and os.path.isfile(spec) and _SEARCH.search(files.read_text(spec)):
            workers.start_early()


def point_to(checkpoint: Path) -> None:
    if checkpoint.is_file():
        console.note(f"to go on from {files.shown(checkpoint)}, run the same command with --resume")


def display() -> AbstractContextManager[Display]:
    """Each running stage, its least error so far and the time that it has left."""
    return _bars() if sys.stderr.isatty() else _lines()


def _best(error: float | None) -> str:
    return "" if error is None else f"best error {error:.4g}"


@contextmanager
def _bars() -> Iterator[Display]:
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

    title, best = TextColumn("{task.description}", markup=False), TextColumn("{task.fields[best]}")
    columns = title, BarColumn(), MofNCompleteColumn(), best, TimeRemainingColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True) as bars:
        tasks: dict[str, Any] = {"": bars.add_task("reading the data", total=None, best="")}
        lock = threading.Lock()

        def advance(title: str, done: int, total: int, error: float | None) -> None:
            line = title.rpartition(": ")[0] or title  # a candidate's next stage takes the place of its last
            with lock:
                if line not in tasks:
                    bars.update(tasks[""], visible=False)
                    tasks[line] = bars.add_task(title, best="")
                if not done:
                    bars.reset(tasks[line])
                bars.update(
                    tasks[line], description=title, completed=done, total=total, best=_best(error), visible=True
                )

        yield advance


@contextmanager
def _lines() -> Iterator[Display]:
    started, lock = monotonic(), threading.Lock()
    due, marks = started + QUIET, dict[str, tuple[float, int]]()  # from which each stage's pace is measured

    def advance(title: str, done: int, total: int, error: float | None) -> None:
        nonlocal due
        with lock:
            now = monotonic()
            if done <= 1:  # the first step may have compiled its kernels, and says nothing of the pace
                marks[title] = now, done
            since, before = marks.setdefault(title, (now, done))
            if now < due or not done:
                return
            due, marks[title] = now + min(LONGEST_GAP, max(QUIET, (now - started) / 4)), (now, done)
            left = (now - since) / (done - before) * (total - done) if total > done > before else 0
            parts = f"{title}: {done:,} of {total:,}", _best(error), _time_left(left)
            click.echo(f"[{timedelta(seconds=round(now - started))}] {', '.join(filter(None, parts))}", err=True)

    yield advance


def _time_left(seconds: float) -> str:
    if seconds > 365 * 86_400:
        return "over a year left"
    return f"about {timedelta(seconds=round(seconds))} left" if seconds else ""
