"""Runs a plan. Each step takes every candidate one stage further; forks multiply them, and `keep best` ends that."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from math import inf
from typing import NamedTuple

import numpy as np

from fuzzydsl import parallel
from fuzzydsl.compiler.arrays import Floats
from fuzzydsl.data.ranges import clamped, refuse_outside
from fuzzydsl.data.rows import Rows
from fuzzydsl.ir.model import Model
from fuzzydsl.ir.numbers import Numbering
from fuzzydsl.syntax.diagnostics import Span, SpecError, spec_error
from fuzzydsl.training.plan import Candidates, KeepBest, Search, Step, Steps, all_steps, decided, genes
from fuzzydsl.training.scores import errors
from fuzzydsl.training.stage import Context, Epoch, Refusal


class StageResult(NamedTuple):
    candidate: str
    stage: str
    rules: int
    rows: int
    train_rmse: float | None
    check_rmse: float | None
    notes: tuple[str, ...]
    curve: tuple[Epoch, ...]
    nodes: tuple[list[int], ...] = ()


class Standing(NamedTuple):
    """A candidate, when the best was chosen."""

    name: str
    rules: int
    check_rmse: float
    kept: bool


@dataclass(frozen=True)
class Candidate:
    model: Model
    rows: Rows
    path: tuple[str, ...] = ()  # the branch that it took at each fork
    log: tuple[StageResult, ...] = ()
    standings: tuple[Standing, ...] = ()
    untuned: Model | None = None  # these rules, as the first optimiser was given them

    @property
    def name(self) -> str:
        return "/".join(self.path)


class Pipeline:
    def __init__(self, rows: Rows, learn_ranges: Callable[[Rows], Model], scores_stages: bool = True) -> None:
        """`learn_ranges` gives the spec with ranges from some rows."""
        self.rows, self.learn_ranges, self.scores_stages = rows, learn_ranges, scores_stages

    def run(self, steps: Steps, start: Candidate, context: Context) -> Candidate:
        return self.best(self.advance(steps, [start], context), context)

    def advance(self, steps: Steps, candidates: list[Candidate], context: Context) -> list[Candidate]:
        for position, item in enumerate(steps):
            here = context.child(position)
            if isinstance(item, KeepBest):
                candidates = [self.best(candidates, context)]
                continue
            branches = item.branches if isinstance(item, Candidates) else [("", (item,))]
            jobs = list(enumerate((candidate, *branch) for candidate in candidates for branch in branches))

            def work(
                job: tuple[int, tuple[Candidate, str, Steps]], item: object = item, here: Context = here
            ) -> list[Candidate]:
                number, (candidate, name, branch) = job
                if isinstance(item, Step):
                    return [self.step(item, candidate, here.child(number))]
                if isinstance(item, Search):
                    return [self.search(item, candidate, here.child(number))]
                return self.advance(branch, [replace(candidate, path=(*candidate.path, name))], here.child(number))

            candidates = [candidate for group in parallel.spread(work, jobs) for candidate in group]
        return candidates

    def step(self, step: Step, candidate: Candidate, context: Context) -> Candidate:
        model, rows, filters = candidate.model, candidate.rows, step.verb == "filter"
        if not filters:
            refuse_outside(model, rows.inputs, rows.place)
            rows = clamped(rows)
        context = replace(context, rows=rows, title=self.title(step, candidate))
        context.advance(0, 1)
        try:
            model, rows = step.build().run(model, context)
        except Refusal as refusal:
            raise self.located(step.span, refusal) from None
        if filters and not any(earlier.rules for earlier in candidate.log):  # a rejected row must not set a range
            model = self.learn_ranges(rows)
        untuned = (candidate.untuned or candidate.model) if step.verb in ("optimise", "simplify") else None
        result = replace(candidate, model=model, rows=rows if filters else candidate.rows, untuned=untuned)
        return self.logged(result, step, context, scored=self.scores_stages and not filters)

    def search(self, search: Search, candidate: Candidate, context: Context) -> Candidate:
        """Every point runs on the same seed, so that points differ only by their settings."""
        context = replace(context, title=self.title(search.method, candidate))
        quiet, inner = (
            Pipeline(self.rows, self.learn_ranges, scores_stages=False),
            replace(context.child(0), progress=None),
        )
        costs: dict[Steps, float] = {}
        failures: dict[Steps, SpecError] = {}

        def attempt(steps: Steps) -> float:
            try:
                found = quiet.run(steps, candidate, inner)
                if max(_equation_sizes(found.model), default=0) > len(found.rows):
                    raise self.located(
                        search.method.span, Refusal("the equations have more numbers than there are rows")
                    )
            except SpecError as failure:
                failures[steps] = failure
                return inf
            return self.check_error(found, context)

        def cost(points: Floats) -> Floats:
            plans = [decided(search.body, point) for point in points.tolist()]
            fresh = list(dict.fromkeys(steps for steps in plans if steps not in costs))
            costs.update(zip(fresh, parallel.spread(attempt, fresh), strict=True))
            context.curve.append(Epoch(None, min(costs.values())))
            return np.array([costs[steps] for steps in plans])

        try:
            search.method.build().explore([gene.count for gene in genes(search.body)], cost, context)
        except Refusal as refusal:
            raise self.located(search.method.span, refusal) from None
        if (winner := min(costs, key=costs.__getitem__)) in failures:
            raise failures[winner]
        context.notes.append(
            f"best of {len(costs):,} settings: {'; '.join(step.spelled() for step in all_steps(winner))}"
        )
        return self.logged(self.run(winner, candidate, inner), search.method, context, self.scores_stages)

    def best(self, candidates: list[Candidate], context: Context) -> Candidate:
        """The first with the least check error. It inherits what the others did, for the record."""
        if len(candidates) == 1:
            return candidates[0]
        costs = [self.check_error(candidate, context) for candidate in candidates]
        winner = candidates[costs.index(min(costs))]
        earlier = dict.fromkeys(standing for candidate in candidates for standing in candidate.standings)
        standings = [
            Standing(c.name, len(c.model.rules), e, c is winner) for c, e in zip(candidates, costs, strict=True)
        ]
        log = {id(result): result for candidate in candidates for result in candidate.log}
        return replace(winner, log=tuple(log.values()), standings=(*earlier, *standings))

    def check_error(self, candidate: Candidate, context: Context) -> float:
        return errors(candidate.model, self.rows, context.check)[0] if candidate.model.rules else inf

    def logged(self, candidate: Candidate, step: Step, context: Context, scored: bool) -> Candidate:
        model, rows, check = candidate.model, candidate.rows, context.check
        found = errors(model, self.rows, *filter(len, [rows, check])) if scored else []
        fit, checked, *_ = [*found, None, None]
        rules = len(model.rules) * (step.verb != "filter")
        result = StageResult(
            candidate.name, step.title, rules, len(rows), fit, checked, tuple(context.notes), tuple(context.curve)
        )
        return replace(candidate, log=(*candidate.log, result._replace(nodes=tuple(context.nodes))))

    def located(self, span: Span, refusal: Refusal) -> SpecError:
        return spec_error(self.rows.dataset.model.origin.source, span, *refusal.args)

    @staticmethod
    def title(step: Step, candidate: Candidate) -> str:
        return f"{candidate.name}: {step.title}" if candidate.path else step.title


def _equation_sizes(model: Model) -> list[int]:
    sizes: dict[str, int] = {}
    for (_, output, _), positions in Numbering(model).equations.items():
        sizes[output] = sizes.get(output, 0) + len(positions)
    return list(sizes.values())
