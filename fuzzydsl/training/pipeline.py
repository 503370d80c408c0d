"""Runs a plan. Each step takes every candidate one stage further; forks multiply them, and `keep best` ends that."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from math import inf
from typing import Any, NamedTuple

from fuzzydsl.data.ranges import clamped, refuse_outside
from fuzzydsl.data.rows import Rows
from fuzzydsl.ir.model import Model
from fuzzydsl.syntax.diagnostics import Span, SpecError, spec_error
from fuzzydsl.training import remote
from fuzzydsl.training.drafts import Drafts
from fuzzydsl.training.plan import Candidates, KeepBest, Search, Step, Steps, genes, searches, width
from fuzzydsl.training.points import Points
from fuzzydsl.training.relay import Relay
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
    is_cut_short: bool = False  # by the time limit
    untried: tuple[str, ...] = ()  # the candidates that had no model by then
    unconstrained: Model | None = None  # as it was before it had to move to meet the requirements

    @property
    def name(self) -> str:
        return "/".join(self.path)


@dataclass(frozen=True)
class Pipeline:
    rows: Rows
    learn_ranges: Callable[[Rows], Model]  # gives the spec with ranges from some rows
    drafts: Drafts | None = None
    scores_stages: bool = True
    is_timed: bool = False  # its stages then stay on this machine, where their drafts are at hand

    def run(self, steps: Steps, start: Candidate, context: Context) -> Candidate:
        return self.best(self.advance(steps, start, context), context)

    def advance(self, steps: Steps, start: Candidate, context: Context) -> list[Candidate]:
        """Stage by stage. But while one candidate is slow, the others go on to their next stages on idle cores."""
        relay = Relay[Candidate]()
        coming = [relay.given(start)]
        for position, item in enumerate(steps):
            if len(coming) == 1:  # nothing can run beside it, so no thread need wait for it
                relay.run()
            here, needs, coming = context.child(position), coming, []
            if isinstance(item, KeepBest):
                coming = relay.add(lambda *candidates: [self.best(candidates, context)], needs, 1)
                continue
            branches = item.branches if isinstance(item, Candidates) else [("", (item,))]
            for number, (need, (name, branch)) in enumerate(product(needs, branches)):
                go = partial(self.fork, name, branch) if isinstance(item, Candidates) else partial(self.go_on, item)
                is_long = searches(branch) and not self.is_timed
                coming += relay.add(partial(go, here.child(number)), [need], width(branch), is_long)
        relay.run()
        return [future.result() for future in coming]

    def fork(self, name: str, branch: Steps, context: Context, candidate: Candidate) -> list[Candidate]:
        return self.advance(branch, replace(candidate, path=(*candidate.path, name)), context)

    def go_on(self, item: Any, context: Context, candidate: Candidate) -> list[Candidate]:
        return [(self.search if isinstance(item, Search) else self.step)(item, candidate, context)]

    def step(self, step: Step, candidate: Candidate, context: Context) -> Candidate:
        filters, title = step.verb == "filter", self.title(step, candidate)
        untuned = (candidate.untuned or candidate.model) if step.verb in ("optimise", "simplify", "require") else None

        def draft(make: Callable[[], Model]) -> Candidate:
            cut = replace(context, notes=[*context.notes, "cut short"])
            return self.logged(replace(candidate, model=make(), untuned=untuned), step, cut, scored=False)

        context = replace(context, rows=candidate.rows, title=title)
        context.advance(0, 1)
        if self.drafts and candidate.path and not filters:
            self.drafts.is_awaited = True
        # `draft` must not hold this one, which holds it: the cycle would keep every fold's rows in memory.
        offering = replace(context, keep=lambda make: self.offer(title, partial(draft, make)))
        stays = filters or self.is_timed or not candidate.path
        try:
            model, kept, records = remote.call(_staged, step, candidate.model, offering, here=stays, watched=True)
        except Refusal as refusal:
            raise self.located(step.span, refusal) from None
        context, rows = replace(context, **records), kept or candidate.rows
        if filters and not any(earlier.rules for earlier in candidate.log):  # a rejected row must not set a range
            model = self.learn_ranges(rows)
        result = replace(candidate, model=model, rows=rows, untuned=untuned)
        result = self.logged(result, step, context, scored=self.scores_stages and not filters)
        if not filters:
            self.offer(title, lambda: result)
        return result

    def search(self, search: Search, candidate: Candidate, context: Context) -> Candidate:
        context = replace(context, title=self.title(search.method, candidate))
        points = Points(self, search, candidate, context)
        try:
            search.method.build().explore([gene.count for gene in genes(search.body)], points.costs, context)
        except Refusal as refusal:
            raise self.located(search.method.span, refusal) from None
        return self.logged(points.winner(), search.method, context, self.scores_stages)

    def offer(self, stage: str, make: Callable[[], Candidate]) -> None:
        if self.drafts:
            self.drafts.offer(stage, make)

    def best(self, candidates: Sequence[Candidate], context: Context) -> Candidate:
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


def _staged(step: Step, model: Model, context: Context) -> tuple[Model, Rows | None, dict[str, Any]]:
    """The new model, the rows that a filter keeps, and what the stage put on record."""
    if not (filters := step.verb == "filter"):
        refuse_outside(model, context.rows.inputs, context.rows.place)
        context = replace(context, rows=clamped(context.rows))
    model, rows = step.build().run(model, context)
    return model, rows if filters else None, {"notes": context.notes, "curve": context.curve, "nodes": context.nodes}
