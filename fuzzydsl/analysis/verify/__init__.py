"""Proofs about a model over its inputs' ranges: that rules always fire, and that its requirements hold."""

from collections.abc import Iterator
from dataclasses import replace
from math import isfinite
from typing import Any, NamedTuple

import numpy as np

from fuzzydsl.analysis.verify.boxes import Axis
from fuzzydsl.analysis.verify.goals import AtLeast, Least, Rises
from fuzzydsl.analysis.verify.idle import idle_rules
from fuzzydsl.analysis.verify.search import Outcome, search
from fuzzydsl.analysis.verify.subject import Subject
from fuzzydsl.compiler.arrays import Floats
from fuzzydsl.ir.model import Model
from fuzzydsl.ir.requirements import Bounds, Requirement, Trend
from fuzzydsl.syntax.tree import spell_name

VERDICTS = ("proved", "undecided", "broken")
STEPS = 5e9  # for one claim at an effort of 1: some seconds
FINE_STEPS = 1e9  # with fewer, it would take longer to set a finer bound up than to use it
FIRST_ORDER_SHARE = 0.1  # of those for a trend, before second derivatives are brought in
RANGE_SHARE = 0.03  # of those, for each end of a guaranteed range


class Claim(NamedTuple):
    claim: str
    verdict: str  # proved, broken or undecided
    witness: list[dict[str, Any]]  # one row of inputs, or two for a trend
    results: list[float]  # the output at each of those
    proved_share: float  # of the inputs' space
    bounds: tuple[float, float] | None = None  # the best known, on the output or for a trend on its slope
    required: bool = True  # by the spec


class Range(NamedTuple):
    guaranteed: tuple[float, float]
    reached: tuple[float, float]


class Verification(NamedTuple):
    claims: list[Claim]
    ranges: dict[str, Range]  # of each numeric output, wherever it has a value
    idle_rules: list[int]  # that can never fire, counted from 1
    notes: list[str]

    @property
    def verdict(self) -> str:
        return overall(self.claims)


def overall(claims: list[Claim]) -> str:
    return max((claim.verdict for claim in claims), key=VERDICTS.index, default="proved")


def verify(model: Model, effort: float = 1.0) -> Verification:
    prover = Prover(model, effort)
    claims = [*prover.coverage(), *(prover.requirement(requirement).claim for requirement in model.requirements)]
    ranges = {output.name: prover.range(output.name) for output in model.outputs if not output.categories}
    for requirement, claim in zip(model.requirements[::-1], claims[::-1], strict=False):
        if isinstance(requirement, Bounds) and claim.bounds and (known := ranges.get(requirement.output)):
            ends = max(known.guaranteed[0], claim.bounds[0]), min(known.guaranteed[1], claim.bounds[1])
            ranges[requirement.output] = known._replace(guaranteed=ends)
    open_ended = [f"`{variable.name}`" for variable in model.inputs if not Axis(variable).bounded]
    notes = [f"with no finite range, {', '.join(open_ended)} may be as far out as 1e30"] if open_ended else []
    return Verification(claims, ranges, idle_rules(model, prover.steps), notes)


class Attempt(NamedTuple):
    claim: Claim
    suspects: Floats  # what breaks a requirement, or nearly does: lists of one row, or for a trend of two


class Prover:
    def __init__(self, model: Model, effort: float = 1.0) -> None:
        self.model, self.steps = model, STEPS * effort
        self.subjects = {name: Subject(model, output) for name, output in model.all_outputs.items()}

    def coverage(self) -> Iterator[Claim]:
        for output in self.model.evaluation_order:
            outcome = search((subject := self.subjects[output.name]).coverage, self.steps)
            yield self._claim(f"some rule always fires for {spell_name(output.name)}", subject, [outcome])._replace(
                required=False
            )

    def requirement(self, requirement: Requirement) -> Attempt:
        subject = self.subjects[requirement.output]
        if (
            isinstance(requirement, Trend) and subject.output.holds
        ):  # what it holds in a gap could be any earlier result
            subject = Subject(self.model, replace(subject.output, default=None))
        attempt = self._attempt(requirement, subject)
        if attempt.claim.verdict == "undecided" and self.steps >= FINE_STEPS and subject.finer:
            return self._attempt(requirement, subject.finer)
        return attempt

    def _attempt(self, claim: Requirement, subject: Subject) -> Attempt:
        return self._bounds(claim, subject) if isinstance(claim, Bounds) else self._trend(claim, subject)

    def _bounds(self, bounds: Bounds, subject: Subject) -> Attempt:
        outcomes, known = list[Outcome](), [-np.inf, np.inf]
        suspects = []
        for side, (sign, end) in enumerate([(1, bounds.low), (-1, bounds.high)]):
            if isfinite(end):
                outcomes.append(outcome := search(goal := AtLeast(subject, sign, sign * end), self.steps / 2))
                known[side] = sign * outcome.bound
                suspects += [*_found(outcome), goal.space.points(*_worst(outcome), np.random.default_rng(0))[:, None]]
        claim = self._claim(str(bounds), subject, outcomes)._replace(bounds=(known[0], known[1]))
        return Attempt(claim, np.vstack([np.empty((0, 1, len(subject.axes))), *suspects]))

    def _trend(self, trend: Trend, subject: Subject) -> Attempt:
        along, share = list(self.model.variables).index(trend.input), FIRST_ORDER_SHARE if subject.is_small else 1
        outcome = search(goal := Rises(subject, trend.sign, along), self.steps * share)
        if share < 1 and outcome.witness is None and not outcome.proved:
            outcome = search(goal := Rises(subject, trend.sign, along, curved=True), self.steps * (1 - share))
        least = max(outcome.bound, 0.0) if outcome.proved else outcome.bound
        slopes = (least, np.inf) if trend.sign > 0 else (-np.inf, -least + 0.0)
        suspects = [*_found(outcome), goal.pairs(*_worst(outcome), np.random.default_rng(0))]
        return Attempt(self._claim(str(trend), subject, [outcome])._replace(bounds=slopes), np.vstack(suspects))

    def range(self, name: str) -> Range:
        goals = [Least(self.subjects[name], sign) for sign in (1, -1)]
        low, high = (search(goal, self.steps * RANGE_SHARE).bound for goal in goals)
        return Range((low, -high), (float(goals[0].lowest), -float(goals[1].lowest)))

    def _claim(self, text: str, subject: Subject, outcomes: list[Outcome]) -> Claim:
        rows = next((outcome.witness for outcome in outcomes if outcome.witness is not None), np.empty(0))
        verdict = "broken" if len(rows) else "proved" if all(outcome.proved for outcome in outcomes) else "undecided"
        share = 1.0 if verdict == "proved" else max(0.0, 1 - sum(1 - outcome.share for outcome in outcomes))
        witness = [{v.name: v.shown(x) for v, x in zip(self.model.inputs, row, strict=True)} for row in rows.tolist()]
        return Claim(text, verdict, witness, list(map(subject.value, rows)), share)


def _worst(outcome: Outcome, count: int = 100) -> tuple[Floats, Floats]:
    return outcome.doubts[0][:count], outcome.doubts[1][:count]


def _found(outcome: Outcome) -> list[Floats]:
    return [] if outcome.witness is None else [outcome.witness[None]]
