"""Terms as curves, from their families' own formulas: for naming, comparing and drawing them."""

from collections.abc import Iterable, Sequence
from math import isfinite

import numpy as np

from fuzzydsl.compiler.arrays import Floats, evaluate_columns
from fuzzydsl.compiler.lowering.shapes import Span
from fuzzydsl.ir.formulas import Formula
from fuzzydsl.ir.variables import Term, Variable

VAST = 1e100  # some tools write such a number for "no limit"


def degrees(term: Term, values: Floats, lower: bool = False) -> Floats:
    """With `lower`, those of a type-2 term's lower bound."""
    numbers = dict(zip(term.family.parameters, np.array(term.values), strict=True))
    upper = evaluate_columns(term.family.membership, numbers | {"x": values}, len(values))
    upper *= term.height.value if term.height else 1
    return np.minimum(upper, degrees(term.lower, values)) if lower and term.lower else upper


def applied(formula: Formula, *operands: Floats | float) -> Floats:
    """A hedge or a norm. The last operand is an array."""
    return evaluate_columns(formula.body, dict(zip(formula.parameters, operands, strict=True)), np.size(operands[-1]))


def span_of(variable: Variable, seen: Floats | None = None) -> Span:
    """Its range. Where that has no finite end, the values seen stand in, or else those at which its terms change."""
    low, high = (end if abs(end) < VAST else end * np.inf for end in variable.limits)
    if isfinite(low) and isfinite(high):
        return low, high
    values = np.array([]) if seen is None else seen[np.isfinite(seen)]
    if not len(values):
        values = np.concatenate([_changing(term) for term in variable.terms] + [[]])
    first, last = (float(values.min()), float(values.max())) if len(values) else (0.0, 1.0)
    first, last = low if isfinite(low) else first, high if isfinite(high) else last
    if first < last:
        return first, last
    return (last - max(1.0, abs(last)), last) if isfinite(high) else (first, first + max(1.0, abs(first)))


def _changing(term: Term) -> Floats:
    numbers = [value for value in term.values if abs(value) < VAST] or [0.0]
    values = landmarks([term], (min(numbers) - (reach := 6 * max(map(abs, numbers)) or 1.0), max(numbers) + reach), 200)
    curve = degrees(term, values)
    changed = np.flatnonzero((abs(curve - curve[0]) > 0.01) & (abs(curve - curve[-1]) > 0.01))
    return values[[max(changed[0] - 1, 0), min(changed[-1] + 1, len(values) - 1)]] if len(changed) else values[:0]


def landmarks(terms: Iterable[Term], span: Span, count: int) -> Floats:
    """Even points across a span, with more at and around the terms' own numbers, so that no narrow term is missed."""
    (low, high), numbers = span, [number.value for term in terms for number in term.all_numbers]
    corners = np.unique([number for number in numbers if low <= number <= high])
    offsets = (high - low) * np.geomspace(1e-9, 30 / count, max(2, count // 5))
    near = corners[:, None] + np.concatenate([-offsets, [0], offsets])
    return np.unique(np.clip(np.append(np.linspace(low, high, count), near), low, high))


def middle(term: Term, span: Span) -> float:
    """Where a term is highest. That may lie beyond the span."""
    named = dict(zip(term.family.parameters, term.values, strict=True))
    if "peak" in named or ("center" in named and not term.family.inverse):  # one with an inverse only rises or falls
        return named["peak" if "peak" in named else "center"]
    values = landmarks([term], span, 200)
    curve = np.nan_to_num(degrees(term, values))
    return float(np.mean(values[curve == curve.max()][[0, -1]]))


def likeness(terms: Sequence[Term], values: Floats) -> Floats:
    """Jaccard's index of each pair over these values: what both cover, as a share of what either does."""
    curves = np.nan_to_num([degrees(term, values) for term in terms])
    both = np.array([np.minimum(curve, curves).sum(axis=1) for curve in curves])
    either = both.diagonal() + both.diagonal()[:, None] - both
    return np.divide(both, either, out=np.zeros_like(both), where=either > 0)
