"""Scores on a file that comes in several batches. Each is scored alone, and the results are pooled."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from fuzzydsl.compiler.arrays import Floats
from fuzzydsl.compiler.predictor import Counts, Predictor
from fuzzydsl.data.ranges import refuse_outside
from fuzzydsl.data.rows import Rows, spell_gaps
from fuzzydsl.data.simulation import feedback
from fuzzydsl.data.stretches import Stretch
from fuzzydsl.training import assessment
from fuzzydsl.training.assessment import Assessment
from fuzzydsl.training.plain_fits import linear_fit, persistence
from fuzzydsl.training.scores import Measures, Scores, scores

SAMPLE = 2_000_000  # numbers from which the linear baseline is made


def score_stretches(predictor: Predictor, stretches: Iterable[Stretch]) -> Assessment:
    tallies, sample, gaps = defaultdict[str, _Tally](_Tally), _Sample(), Counter[str]()
    counts, held, seen, complete, unanswered, remarks = Counts(), list[float](), 0, 0, 0, list[str]()
    for stretch in stretches:
        everything = stretch.rows()[stretch.start :]
        rows, seen = everything.complete()[0], seen + len(everything)
        gaps.update(everything.gaps())
        refuse_outside(stretch.model, rows.inputs, rows.place)
        predicted, more = predictor.rows(rows.inputs)
        if predictor.holding:
            predicted = predictor.rows(everything.inputs, held)[0][rows.index - stretch.start]
        if len(rows):
            answered, counts = np.isfinite(predicted), counts.plus(more)
            tallies["fuzzy"].add(predicted, rows)
            others = {"persistence": persistence(rows, predictor.width)} if feedback(stretch.model) else {}
            if others and not complete:
                others = assessment.from_the_past(predictor, rows, [], "row")
                length = min(rows.index[-1] + 1 - rows.index[0], assessment.FREE_RUN_ROWS)
                remarks.append(f"the free run covers the first {length:,} rows")
            for name, values in others.items():
                tallies[name].add(np.where(answered, values, np.nan), rows)
            complete, unanswered = complete + len(rows), unanswered + int(np.sum(~answered.all(axis=1)))
            sample.add(rows, answered)
    if not complete:
        raise assessment.too_few(stretch.table.title, 1, 0, seen, spell_gaps(gaps))
    notes = [*stretch.table.notes, *assessment.left_out(seen, complete, "row", spell_gaps(gaps))]
    notes += [*counts.notes(complete), *assessment.unscored(complete, unanswered, "row"), *remarks]
    notes += [f"the linear fit is to one row in {sample.stride:,}"] * (sample.stride > 1)
    pooled = {name: tally.scores() for name, tally in tallies.items()}
    return Assessment(
        complete - unanswered, pooled.pop("fuzzy"), {"linear": sample.linear(rows), **pooled}, notes, unanswered
    )


class _Sample:
    """Rows that are thinned as they come. They are drawn at random, as a fixed step could meet a cycle of the plant."""

    def __init__(self) -> None:
        self.parts: list[list[Floats]] = []  # each has lots, inputs, targets and whether the model answers
        self.stride, self.rng = 1, np.random.default_rng(0)

    def add(self, rows: Rows, answered: Any) -> None:
        self.parts.append(self._thinned([self.rng.random(len(rows)), rows.inputs, rows.targets, answered]))
        while sum(inputs.size + targets.size for _, inputs, targets, _ in self.parts) > SAMPLE:
            self.stride *= 2
            self.parts = list(map(self._thinned, self.parts))

    def _thinned(self, part: list[Floats]) -> list[Floats]:
        kept = part[0] < 1 / self.stride
        return [array[kept] for array in part]

    def linear(self, like: Rows) -> Scores:
        _, inputs, targets, answered = map(np.concatenate, zip(*self.parts, strict=True))
        rows = replace(like, inputs=inputs, targets=targets, index=np.arange(len(inputs)))
        return scores(np.where(answered, linear_fit(rows)(rows), np.nan), rows)


class _Share(NamedTuple):
    rows: int
    measures: Measures
    means: Floats  # of the predicted and the actual values
    scatter: Floats  # about those


class _Tally:
    def __init__(self) -> None:
        self.shares: dict[str, list[_Share]] = {}
        self.undefined: Scores = {}

    def add(self, predicted: Floats, rows: Rows) -> None:
        for values, (name, measures) in zip(predicted.T, scores(predicted, rows).items(), strict=False):
            self.undefined[name] = dict.fromkeys(measures)
            if (known := np.isfinite(values)).any():
                pairs = np.array([values[known], rows.columns[name][known]])
                means = np.where(np.ptp(pairs, axis=1), pairs.mean(axis=1), pairs[:, 0])
                pairs -= means[:, None]
                self.shares.setdefault(name, []).append(_Share(int(known.sum()), measures, means, pairs @ pairs.T))

    def scores(self) -> Scores:
        return self.undefined | {name: _pooled(shares) for name, shares in self.shares.items()}


def _pooled(shares: list[_Share]) -> Measures:
    counts, means = np.array([share.rows for share in shares]), np.array([share.means for share in shares])
    each = {name: np.array([share.measures[name] for share in shares], float) for name in shares[0].measures}
    with np.errstate(all="ignore"):
        found = {n: v.max() if n.startswith("max") else np.average(v, weights=counts) for n, v in each.items()}
        if "rmse" in found:
            offsets = means - means[0] - np.average(means - means[0], 0, counts)
            scatter = sum(share.scatter for share in shares) + (counts * offsets.T) @ offsets
            squares = counts @ each["rmse"] ** 2
            found["rmse"], found["r2"] = np.sqrt(squares / counts.sum()), 1 - squares / scatter[1, 1]
            found["r"] = np.clip(scatter[0, 1] / np.sqrt(scatter[0, 0] * scatter[1, 1]), -1, 1)
    return {name: float(value) if np.isfinite(value) else None for name, value in found.items()}
