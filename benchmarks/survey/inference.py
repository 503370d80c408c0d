"""`Model.predict`, warm, for every construct of the language, and from the smallest rule base to the largest."""

from functools import cache, partial

import numpy as np

import fuzzydsl
from benchmarks.survey import Case, Jobs
from benchmarks.survey._systems import RuleBase, classifier, hierarchy, mamdani, sugeno, tsukamoto
from benchmarks.survey._textbook_inference import DEFUZZIFIERS, FAMILIES, HEDGES, NORMS, S_NORMS, T_NORMS
from benchmarks.timing import Unfair

SMALL, LARGE = 50, 100_000


def _systems():
    """Each with the rows of its large size. Where NumPy has to sample finely, those are fewer."""
    for family in FAMILIES:
        yield f"{family} terms", lambda f=family: sugeno(RuleBase(3, 4, f, "product")), LARGE
    for norm in NORMS:
        yield f"premises by {norm}", lambda n=norm: sugeno(RuleBase(3, 4, "trapezoid", n)), LARGE
    for hedge in HEDGES:
        yield f"hedge {hedge}", lambda h=hedge: sugeno(RuleBase(3, 4, hedge=h)), LARGE
    for samples, rows in (101, 20_000), (None, 2_000):
        how, table = "sampled" if samples else "exact", partial(RuleBase, 2, 5)
        system = partial(mamdani, samples=samples)
        for method in DEFUZZIFIERS:
            for family in "triangle", "gaussian":
                yield f"{how} {method} of {family}s", partial(system, table(), method, family=family), rows
        for norm in list(T_NORMS)[1:]:
            yield (
                f"{how} centroid, implication {norm}",
                partial(system, table(), family="trapezoid", implication=norm),
                rows,
            )
        for norm in list(S_NORMS)[1:]:
            yield f"{how} centroid, aggregation {norm}", partial(system, table(), aggregation=norm), rows
        yield f"{how} centroid, type-2", partial(system, table(lower=0.7)), rows
    yield "type-2 constants", lambda: sugeno(RuleBase(3, 4, "gaussian", "product", lower=0.7)), 20_000
    yield "type-2 equations", lambda: sugeno(RuleBase(3, 4, "gaussian", "product", lower=0.7), linear=True), 20_000
    yield "tsukamoto", lambda: tsukamoto(RuleBase(3, 4)), LARGE
    yield "hierarchy", lambda: hierarchy(RuleBase(3, 4)), LARGE
    yield "five outputs", lambda: sugeno(RuleBase(6, 12, "gaussian", "product", True), True, outputs=5), LARGE
    yield "classifier by votes", lambda: classifier(RuleBase(3, 4), votes=True), LARGE
    yield "classifier by scores", lambda: classifier(RuleBase(6, 12, "gaussian", "product", True), False), LARGE
    yield "1 input, 2 rules", lambda: sugeno(RuleBase(1, 2)), 10_000_000
    yield "30 inputs, 20 rules", lambda: sugeno(RuleBase(30, 20, "gaussian", "product", True), True), 20_000
    yield "2,000 Gaussian rules", lambda: sugeno(RuleBase(5, 2000, "gaussian", "product", True), True), 2_000
    yield "4,096 rules of bells", lambda: sugeno(RuleBase(6, 4, "bell", "product"), True), 2_000
    for inputs, terms in (2, 10), (2, 100), (3, 7), (4, 10), (8, 3):
        name, grid = f"{terms}^{inputs} triangle rules", partial(RuleBase, inputs, terms)
        yield f"{name}, Sugeno", lambda grid=grid: sugeno(grid(norm="product"), linear=True), 5_000
        yield f"{name}, Mamdani", lambda grid=grid: mamdani(grid(), samples=101), 5_000


def _agrees(theirs, ours):
    """Nine rows in ten, since a sampled set's maximum or half-way point can fall on either side of a tie or a gap."""
    if not (gap := np.quantile(np.abs(np.ravel(theirs) - np.ravel(ours)), 0.9)) <= 2e-3:
        raise Unfair(f"NumPy's outputs differ from ours by {gap:.1e}")


def cases():
    for name, system, large in _systems():

        @cache
        def built(system=system):
            spec, numpy = system()
            model = fuzzydsl.parse(spec)
            model.predictor.compiled(np.zeros((1, len(model.inputs))))
            return model, numpy

        def prepare(rows, built=built):
            model, numpy = built()
            X = np.random.default_rng(1).random((rows, len(model.inputs)))
            return Jobs(
                partial(model.predict_proba if model.probabilities else model.predict, X), partial(numpy, X), _agrees
            )

        yield from (
            Case(name, f"{rows:,} rows", partial(prepare, rows)) for rows in [1] * ("rules" in name) + [SMALL, large]
        )
