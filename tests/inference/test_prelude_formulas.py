"""The built-in families, hedges and norms against their textbook forms."""

import numpy as np
import pytest
from scipy.special import expit

import fuzzydsl
from fuzzydsl.ir.check import prelude
from fuzzydsl.ir.expressions import evaluate

X = np.unique([*np.linspace(-1, 11, 241), *range(11)])


def s_curve(a, b):
    return np.select(
        [a >= X, (a + b) / 2 >= X, b > X], [0, 2 * ((X - a) / (b - a)) ** 2, 1 - 2 * ((X - b) / (b - a)) ** 2], 1
    )


def flank(center, sigma, side):
    return np.where(side * (X - center) > 0, np.exp(-((X - center) ** 2) / (2 * sigma**2)), 1)


TERMS = {
    "gaussian2(3, 1, 6, 2)": flank(3, 1, -1) * flank(6, 2, 1),
    "gaussian2(6, 1, 3, 2)": flank(6, 1, -1) * flank(3, 2, 1),
    "s_shape(2, 7)": s_curve(2, 7),
    "s_shape(4, 4)": X >= 4,
    "z_shape(2, 7)": 1 - s_curve(2, 7),
    "pi_shape(1, 4, 5, 9)": s_curve(1, 4) * (1 - s_curve(5, 9)),
    "singleton(4)": X == 4,
    "rectangle(2, 5)": (X >= 2) & (X <= 5),
    "rectangle(-inf, 5)": X <= 5,
    "cosine(5, 4)": (abs(X - 5) <= 2) * (1 + np.cos(2 * np.pi * (X - 5) / 4)) / 2,
    "spike(5, 8)": np.exp(-abs(10 / 8 * (X - 5))),
    "concave(4, 6)": np.where(X < 6, 2 / (8 - np.minimum(X, 6)), 1),
    "concave(6, 4)": np.where(X > 4, 2 / (np.maximum(X, 4) - 2), 1),
    "semi_ellipse(2, 8)": np.sqrt(np.maximum(0, 9 - (X - 5) ** 2)) / 3,
    "arc(2, 6)": np.sqrt(16 - (np.clip(X, 2, 6) - 6) ** 2) / 4,
    "arc(6, 2)": np.sqrt(16 - (np.clip(X, 2, 6) - 2) ** 2) / 4,
    "sigmoid_difference(3, 2, 7, 5)": abs(expit(2 * (X - 3)) - expit(5 * (X - 7))),
    "sigmoid_product(3, 2, 7, -5)": expit(2 * (X - 3)) * expit(-5 * (X - 7)),
    "points([1, 0.2], [3, 0.8], [4, 0.3], [8, 0])": np.interp(X, [1, 3, 4, 8], [0.2, 0.8, 0.3, 0]),
    "0.5 * points([2, 0], [2, 1], [5, 1], [5, 0])": ((X >= 2) & (X <= 5)) / 2,
    "points([2, 0.4])": np.full(len(X), 0.4),
}


@pytest.mark.parametrize("term", TERMS)
def test_family(term):
    model = fuzzydsl.parse(
        f"input x {{ t = {term} }}; output y (defuzzify = weighted_sum, default = 0); rules {{ if x is t then y = 1 }}"
    )
    degrees = model.predictor.interpreted(X[:, None])[0][:, 0]
    np.testing.assert_allclose(degrees, TERMS[term], atol=1e-12)
    assert np.array_equal(degrees == 0, TERMS[term] == 0)  # or a rule would fire where it should not
    assert fuzzydsl.parse(str(model)) == model


@pytest.mark.parametrize("name", [name for name, family in prelude().families.items() if family.inverse])
def test_inverses_undo_memberships(name):
    family, rng = prelude().families[name], np.random.default_rng(0)
    draws = [values for values in map(tuple, rng.uniform(-5, 5, (20, 2)).tolist()) if not family.unmet(values)]
    assert len(draws) > 5
    for values, m in zip(draws, rng.uniform(0.01, 0.99, 20), strict=False):
        x = evaluate(family.inverse, dict(zip(family.parameters, values, strict=True), m=m))
        assert family.degree(x, values) == pytest.approx(m)


@pytest.mark.parametrize("name", [name for name, family in prelude().families.items() if family.start])
def test_starts_fall_to_half_at_the_spread(name):
    family = prelude().families[name]
    values = tuple(evaluate(start, {"middle": 3.0, "spread": 2.0}) for start in family.start)
    assert [family.degree(x, values) for x in (1, 3, 5)] == pytest.approx([0.5, 1, 0.5])


@pytest.mark.parametrize(
    ("conjunction", "disjunction", "value"),
    [
        ("einstein_product", "einstein_sum", 0.42 / 1.12),
        ("hamacher_product", "hamacher_sum", 0.42 / 0.88),
        ("drastic_product", "drastic_sum", 0),
        ("nilpotent_min", "nilpotent_max", 0.6),
    ],
)
def test_norms_come_in_dual_pairs(conjunction, disjunction, value):
    t, s = prelude().norms[conjunction], prelude().norms[disjunction]
    assert t(0.6, 0.7) == pytest.approx(value)
    for a in (eighths := [n / 8 for n in range(9)]):
        assert (t(a, 1), t(a, 0), s(a, 0), s(a, 1)) == pytest.approx((a, 0, a, 1))
        for b in eighths:
            assert s(a, b) == pytest.approx(1 - t(1 - a, 1 - b))


def test_hedges():
    hedges = prelude().hedges
    assert [hedges["intensely"](m) for m in (0.25, 0.5, 0.75)] == [0.125, 0.5, 0.875]
    assert [hedges["seldom"](m) for m in (0.125, 0.5, 0.875)] == [0.25, 0.5, 0.75]
    model = fuzzydsl.parse("""input a, b { t = ramp(0, 1) }; output y (defuzzify = weighted_sum)
        rules (and = einstein_product) { if very (somewhat (very (a is t and b is t))) and a is any t then y = 1 }""")
    assert model(0.6, 0.7) == pytest.approx((0.42 / 1.12) ** 2)
    assert fuzzydsl.parse(str(model)) == model


def test_own_names_still_take_precedence():
    model = fuzzydsl.parse("""
        family points(a) { membership a + 0 * x }; family interval(a) { membership a + 0 * x }
        family singleton(at) { membership triangle(at - 1, at, at + 1) }
        input x { p = points(0.5); q = interval(0.25) }; output y in [0, 9] { s = singleton(3); t = singleton(7) }
        rules (implication = product) { if x is p then y is s; if x is q then y is t }""")
    assert model(0) == pytest.approx(13 / 3)
