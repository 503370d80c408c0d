from collections.abc import Callable
from typing import Any, NamedTuple

from fuzzydsl.training import journal


class Task(NamedTuple):
    work: Callable[..., Any]  # a function, or a dataclass that holds what many tasks have in common
    arguments: tuple[Any, ...]
    entries: journal.Entries | None
    watched: bool = False

    def run(self) -> Any:
        with journal.filing_in(self.entries):
            return self.work(*self.arguments)


class Executor:
    """Runs each task on the thread that brings it."""

    def run(self, task: Task) -> Any:
        return task.run()

    def foresee(self) -> None:
        """Called before the table is read, if tasks are likely."""

    def expect(self, rows: int, tasks: int) -> None:
        pass

    def tick(self) -> None:
        """Called several times a second."""

    def close(self) -> None:
        pass
