"""The models that a run has made so far, for when it is cut short."""

from __future__ import annotations

from collections.abc import Callable
from itertools import count
from typing import TYPE_CHECKING

from fuzzydsl.data.rows import Rows
from fuzzydsl.training.sampling import LARGE
from fuzzydsl.training.scores import errors

if TYPE_CHECKING:
    from fuzzydsl.training.pipeline import Candidate


class Drafts:
    def __init__(self, rows: Rows, check: Rows) -> None:
        self.rows, self.check, self.clock = rows, check, count()
        self.latest: dict[str, tuple[int, Callable[[], Candidate]]] = {}  # by stage; each is made only if it is needed
        self.is_awaited = False  # whether some candidate has begun a stage that will offer one

    def offer(self, stage: str, make: Callable[[], Candidate]) -> None:
        self.latest[stage] = next(self.clock), make

    @property
    def candidates(self) -> set[str]:
        """Those that have offered one. A stage's title begins with its candidate's path."""
        return {name for title in self.latest.copy() for name in title.rpartition(": ")[0].split("/")}

    def settle(self, winner: Candidate) -> None:
        self.latest = {"": (next(self.clock), lambda: winner)}

    def best(self) -> Candidate | None:
        """On the check rows. Without them there is one line of stages, and its last model is taken."""
        makers = [make for _, make in sorted(self.latest.copy().values(), reverse=True)]
        if len(makers) < 2 or not len(self.check):
            return makers[0]() if makers else None
        rows, check = (part.thinned(LARGE) for part in (self.rows, self.check))
        return min((make() for make in makers), key=lambda candidate: errors(candidate.model, rows, check)[0])
