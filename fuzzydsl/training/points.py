"""The settings that one search tries. All run on the same seed, so that they differ by nothing else."""

from __future__ import annotations

import threading
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import count
from math import inf
from operator import itemgetter
from typing import TYPE_CHECKING

import numpy as np

from fuzzydsl.compiler.arrays import Floats
from fuzzydsl.ir.model import Model
from fuzzydsl.ir.numbers import Numbering
from fuzzydsl.syntax.diagnostics import Span, SpecError
from fuzzydsl.training import journal, remote
from fuzzydsl.training.plan import Search, Steps, all_steps, decided
from fuzzydsl.training.stage import Context, Epoch, Refusal

if TYPE_CHECKING:
    from fuzzydsl.training.pipeline import Candidate, Pipeline


@dataclass(frozen=True)
class _Attempt:
    pipeline: Pipeline
    start: Candidate
    context: Context
    span: Span

    def __call__(self, steps: Steps, to_beat: float) -> tuple[float, Candidate | None]:
        """The check error, and the result only if it takes the lead."""
        with suppress(SpecError):
            cost = self.pipeline.check_error(found := self.result(steps), self.context)
            return cost, found if cost < to_beat else None
        return inf, None

    def result(self, steps: Steps) -> Candidate:
        found = self.pipeline.run(steps, self.start, self.context)
        if max(_equation_sizes(found.model), default=0) > len(found.rows):
            raise self.pipeline.located(self.span, Refusal("the equations have more numbers than there are rows"))
        return found


class Points:
    def __init__(self, pipeline: Pipeline, search: Search, start: Candidate, context: Context) -> None:
        self.pipeline, self.search, self.context = pipeline, search, context
        quiet = replace(pipeline, drafts=None, scores_stages=False)
        self.attempt = _Attempt(quiet, start, context.child(0).quiet(), search.method.span)
        self.known: dict[Steps, float] = {}
        self.best: tuple[float, Steps] = inf, ()  # by now, in whatever order the points end
        self.offered, self.lock = inf, threading.RLock()  # the error of this search's draft
        self.remade = inf  # the last leader's error, so that only one thread trains a lost leader again

    def costs(self, points: Floats, stride: int = 0) -> Floats:
        """Of one generation; or with a `stride`, of the whole search, whose curve has a step for every so many."""
        plans = [decided(self.search.body, point) for point in points.tolist()]
        fresh, ended = list(dict.fromkeys(steps for steps in plans if steps not in self.known)), count(1)
        before, first = self.best[0], None if self.known else fresh[0]

        def work(steps: Steps) -> float:
            cost = journal.remembered("point", lambda: self.cost(steps, steps is first))
            with self.lock:
                self.best = min(self.best, (cost, steps), key=itemgetter(0))
                if stride:
                    self.context.advance(next(ended), len(fresh), self.best[0])
            return cost

        self.known.update(zip(fresh, journal.each(work, fresh), strict=True))
        costs, stride = np.array([self.known[steps] for steps in plans]), stride or len(plans) or 1
        for start in range(0, len(plans) or 1, stride):
            self.context.curve.append(Epoch(None, before := min([before, *costs[start : start + stride].tolist()])))
        return costs

    def cost(self, steps: Steps, is_first: bool) -> float:
        attempt, drafts = self.attempt, self.pipeline.drafts
        with self.lock:
            least, leader = self.best
            is_lost, self.remade = least < min(self.offered, self.remade), least
        if is_lost and drafts:  # the leader came from a checkpoint, which holds only its error
            with journal.filing_in(None):
                self.offer(least, attempt.result(leader))
        is_first &= self.pipeline.is_timed or not (drafts and drafts.is_awaited)
        if is_first:  # it offers its stages, so that there is a draft even if no point ever ends
            attempt = replace(attempt, pipeline=replace(attempt.pipeline, drafts=drafts))
        cost, better = remote.call(attempt, steps, self.offered if drafts else -inf, here=is_first)
        if better:
            self.offer(cost, better)
        return cost

    def offer(self, cost: float, found: Candidate) -> None:
        with self.lock:
            if cost < self.offered:
                self.offered = cost
                self.pipeline.offer(self.context.title, lambda: found)

    def winner(self) -> Candidate:
        steps = min(self.known, key=self.known.__getitem__)
        if self.known[steps] == inf:
            self.attempt.result(steps)  # for the reason why it fails
        settings = "; ".join(step.spelled() for step in all_steps(steps))
        self.context.notes.append(f"best of {len(self.known):,} settings: {settings}")
        return self.pipeline.run(steps, self.attempt.start, self.attempt.context)


def _equation_sizes(model: Model) -> list[int]:
    sizes: dict[str, int] = {}
    for (_, output, _), positions in Numbering(model).equations.items():
        sizes[output] = sizes.get(output, 0) + len(positions)
    return list(sizes.values())
