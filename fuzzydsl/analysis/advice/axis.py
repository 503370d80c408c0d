"""Sets of an input's values, as integers with a bit for each stretch."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from functools import reduce
from math import inf, isfinite, nextafter
from operator import or_

from fuzzydsl.analysis.advice.supports import Stretch, corners, grading, has_corners, point, support
from fuzzydsl.ir.formulas import hedged
from fuzzydsl.ir.rules import Is
from fuzzydsl.ir.variables import Input

ANYWHERE = -1


class Axis:
    """An input's values, cut into stretches on each of which every test is 0 throughout or not known to be."""

    def __init__(self, variable: Input, tests: set[Is]) -> None:
        self.variable, self.terms = variable, {term.name: term for term in variable.all_terms}
        marks = [value for test in tests for value in self.terms[test.term].values if isfinite(value)] or [0.0]
        low, high = variable.limits
        self.span = (low if isfinite(low) else min(*marks, high), high if isfinite(high) else max(*marks, low))
        supports = {test: self._support(test) for test in tests}
        self.domain = (
            [*map(point, variable.categories.values)]
            if variable.categories
            else [(self.span[0], point(self.span[1])[1])]
        )
        self.cuts = sorted({end for found in (self.domain, *supports.values()) for pair in found or () for end in pair})
        self.masks = {test: ANYWHERE if found is None else self.mask(found) for test, found in supports.items()}

    def _support(self, test: Is) -> list[Stretch] | None:
        term = self.terms[test.term]
        if self.variable.categories:
            degrees = {code: hedged(term.degree(code), test.hedges) for code in self.variable.categories.values}
            return None if term.lower else [point(code) for code, degree in degrees.items() if degree != 0]
        return None if term.family.is_point else support(term, test.hedges, self.span)  # singletons: a discrete input

    def mask(self, stretches: Sequence[Stretch]) -> int:
        ends = ((bisect_left(self.cuts, start), bisect_left(self.cuts, end)) for start, end in stretches)
        return reduce(or_, ((1 << end) - (1 << start) for start, end in ends), 0)

    def peaks(self, name: str) -> list[float]:
        """The first and the last corner at which a term is highest."""
        term = self.terms[name]
        if not (self.variable.categories or has_corners(term.family)):
            return []
        knots = list(self.variable.categories.values) if self.variable.categories else corners(term, self.span)
        degrees = list(map(grading(term), knots))
        tops = [knot for knot, degree in zip(knots, degrees, strict=True) if degree == max(degrees) > 0]
        return sorted({*tops[:1], *tops[-1:]})

    def described(self, mask: int) -> list[str]:
        """Each run of the mask's bits. Beyond the terms of an input with no range, nobody has claimed anything."""
        if self.variable.categories:
            return [self.at(code) for code in self.variable.categories.values if mask & self.mask([point(code)])]
        texts = []
        for run in re.finditer("1+", f"{mask:b}"[::-1]):
            first, last = self.cuts[run.start()], nextafter(self.cuts[run.end()], -inf)
            if {first, last} & set(self.span) <= set(self.variable.range or ()):
                start, end = self.at(first), self.at(last)
                texts.append(start if start == end else f"from {_beside(first)}{start} to {_beside(last)}{end}")
        return texts

    def at(self, x: float) -> str:
        if self.variable.categories and self.variable.has_labels:
            return f"`{self.variable.shown(x)}`"
        return f"{0.0 if abs(x) < 1e-300 else x:.10g}"


def _beside(x: float) -> str:
    """A stretch that stops short of a corner ends on the next float."""
    corner = float(f"{x:.15g}") if abs(x) > 1e-300 else 0.0
    return {nextafter(corner, inf): "just above ", nextafter(corner, -inf): "just below "}.get(x, "")
