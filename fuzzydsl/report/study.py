"""What a report is about: a model, its rows if there are any, and how it was trained if that is known."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from fuzzydsl.analysis.terms import span_of
from fuzzydsl.analysis.verify import Claim
from fuzzydsl.compiler.arrays import Floats
from fuzzydsl.compiler.lowering.shapes import Span
from fuzzydsl.compiler.predictor import Predictor
from fuzzydsl.data.rows import Rows
from fuzzydsl.ir.model import Model
from fuzzydsl.training.pipeline import StageResult, Standing
from fuzzydsl.training.scores import Scores

# `all` are rows of which it is not known whether training saw them.
PARTS = {"test": "test", "check": "check", "train": "training", "all": "scored"}


@dataclass(frozen=True)
class Study:
    model: Model
    parts: Mapping[str, Rows] = field(default_factory=dict)  # those that are scored
    fits: Mapping[str, Mapping[str, Scores]] = field(default_factory=dict)  # by part: `fuzzy`, and the baselines
    inputs: Floats | None = None  # the training rows, or else all that are complete
    source: str = ""
    notes: Sequence[str] = ()
    stages: Sequence[StageResult] = ()
    candidates: Sequence[Standing] = ()
    untuned: Model | None = None
    claims: Sequence[Claim] = ()  # the verdicts with which training ended

    @cached_property
    def predictor(self) -> Predictor:
        return Predictor(self.model, one_off=not self.stages)  # training has loaded a kernel already

    @cached_property
    def traced(self) -> Predictor:
        return Predictor(self.model, traced=True, one_off=True)

    def predict(self, inputs: Floats) -> Floats:
        """Each row stands alone, also with `default = previous`."""
        return (self.predictor.compiled if self.model.holding else self.predictor.rows)(inputs)[0]

    @cached_property
    def predicted(self) -> dict[str, Floats]:
        """By part, just as it was scored."""
        run, holds = self.predictor.rows, self.model.holding
        return {n: run(r.dataset.inputs())[0][r.index] if holds else run(r.inputs)[0] for n, r in self.parts.items()}

    @cached_property
    def columns(self) -> dict[str, Floats]:
        """The values seen of each variable."""
        if rows := self.parts.get("train") or self.parts.get("all"):
            return rows.columns
        return {} if self.inputs is None else dict(zip(self.model.variables, self.inputs.T, strict=False))

    @cached_property
    def spans(self) -> list[Span]:
        return [span_of(variable, self.columns.get(variable.name)) for variable in self.model.inputs]

    @cached_property
    def typical(self) -> list[float]:
        """The row that is nearest to the medians. With no rows, each input's middle or first category."""
        if self.inputs is None:
            return [
                next(iter(v.categories.values)) if v.categories else round(sum(span) / 2, decimals(*span))
                for v, span in zip(self.model.inputs, self.spans, strict=True)
            ]
        rows = self.inputs[:: -(-len(self.inputs) // 10_000)]
        distances = abs(rows - np.median(rows, axis=0)) / np.ptp(self.spans, axis=1)
        nearest = rows[distances.sum(axis=1).argmin()].tolist()
        return [
            value if v.categories else min(max(round(value, decimals(low, high)), low), high)
            for v, value, (low, high) in zip(self.model.inputs, nearest, self.spans, strict=True)
        ]


def decimals(low: float, high: float) -> int:
    """Enough to tell a thousand values of a span apart."""
    return 3 - int(np.floor(np.log10(high - low)))
