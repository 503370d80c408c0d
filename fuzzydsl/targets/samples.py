"""Seeded rows throughout a model's ranges, for test vectors and for measuring a lookup table."""

import random
from collections.abc import Iterable, Sequence
from itertools import pairwise, product
from math import isfinite, prod

from fuzzydsl.ir.model import Model
from fuzzydsl.ir.variables import Variable


def spans(variables: Iterable[Variable], fallbacks: Iterable[Iterable[float]]) -> list[tuple[float, float]]:
    """Each variable's range, or where it has no finite one, the span of some values."""
    found = []
    for variable, values in zip(variables, fallbacks, strict=True):
        ends = (
            variable.range if variable.range and all(map(isfinite, variable.range)) else list(filter(isfinite, values))
        )
        low, high = min(ends, default=0.0), max(ends, default=0.0)
        found.append((low, high) if low < high else (low, low + max(1.0, abs(low))))
    return found


def input_spans(model: Model) -> list[tuple[float, float]]:
    return spans(model.inputs, ([value for term in v.terms for value in term.values] for v in model.inputs))


def sample_rows(model: Model, count: int) -> list[Sequence[float]]:
    rng, inputs = random.Random(0), model.inputs
    ends = input_spans(model)

    def draw(variable: Variable, low: float, high: float) -> float:
        codes = list(variable.categories.values) if variable.categories else []
        return codes[int(rng.random() * len(codes))] if codes else low + (high - low) * rng.random()

    return [[draw(variable, *span) for variable, span in zip(inputs, ends, strict=True)] for _ in range(count)]


def corner_rows(model: Model, count: int) -> list[Sequence[float]]:
    """The round numbers that people type: tenths of the ranges, the terms' own, and those halfway between.

    Random rows never meet the ties and the gaps of no width that lie there.
    """
    rng, choices = random.Random(0), []
    for variable, (low, high) in zip(model.inputs, input_spans(model), strict=True):
        own = sorted({low, high, *(n for term in variable.terms for n in term.values if low < n < high)})
        halfway = [(a + b) / 2 for a, b in pairwise(own)]
        tenths = [low + (high - low) * step / 10 for step in range(10)]
        choices.append(sorted(variable.categories.values if variable.categories else {*own, *halfway, *tenths}))
    if prod(map(len, choices)) <= count:
        return list(product(*choices))
    return [list(map(rng.choice, choices)) for _ in range(count)]
