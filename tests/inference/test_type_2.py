"""Type reduction against brute force over all corner weights."""

from itertools import product

import numpy as np
import oracle
import pytest

import fuzzydsl
from fuzzydsl.compiler.lowering.type_reduction import _exchanges


def by_brute_force(values, lower, upper):
    corners = np.array(list(product(*zip(lower, upper, strict=True))))
    corners = corners[corners.sum(axis=1) > 0]
    means = corners @ values / corners.sum(axis=1)
    return (means.min() + means.max()) / 2 if len(means) else np.nan


def random_terms(rng, count, family):
    """Pairs of an upper and a lower term, as the oracle takes them."""
    pairs = []
    for center, width, share in rng.uniform([0, 2, 0.3], [10, 5, 0.9], (count, 3)).round(2).tolist():
        shapes = [
            (center - w, center, center + w) if family == "triangle" else (center, w / 2)
            for w in (width, width * share)
        ]
        pairs.append(((family, shapes[0], 1), (family, shapes[1], 0.8)))
    return pairs


def spelled(pairs):
    return "; ".join(
        f"t{n} = interval(upper = {u[0]}{u[1]}, lower = 0.8 * {v[0]}{v[1]})" for n, (u, v) in enumerate(pairs)
    )


def bounds(pair, x):
    return np.array([oracle.degree(term, (), x) for term in pair[::-1]])


@pytest.mark.parametrize("seed", range(24))
def test_sugeno(seed):
    rng = np.random.default_rng(seed)
    count, family, norm = 1 + seed % 9, ["gaussian", "triangle"][seed % 2], ["product", "min"][seed // 2 % 2]
    first, second = random_terms(rng, count, family), random_terms(rng, count, family)
    slopes, negated = rng.integers(-2, 3, (count, 2)), rng.random(count) < 0.3
    rules = [
        f"if a is t{n} and b is {'not very' * bool(negated[n])} t{n} then y = {p} * a + {q} with 0.9"
        for n, (p, q) in enumerate(slopes)
    ]
    model = fuzzydsl.parse(
        f"input a {{ {spelled(first)} }}; input b {{ {spelled(second)} }}; output y; "
        f"rules (and = {norm}) {{ {'; '.join(rules)} }}"
    )
    rows, expected = rng.uniform(0, 10, (20, 2)), []
    for a, b in rows:
        others = [
            1 - bounds(pair, b)[::-1] ** 2 if no else bounds(pair, b) for pair, no in zip(second, negated, strict=True)
        ]
        weights = 0.9 * oracle.NORMS[norm](np.array([bounds(pair, a) for pair in first]), np.array(others))
        expected.append(by_brute_force(slopes @ [a, 1], *weights.T))
    np.testing.assert_allclose(model.predictor.interpreted(rows)[0][:, 0], expected, atol=1e-10)
    assert fuzzydsl.parse(str(model)) == model


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("samples", [11, None])
def test_mamdani(seed, samples):
    rng, family = np.random.default_rng(seed), ["gaussian", "triangle"][seed % 2]
    ins, outs, norm = random_terms(rng, 3, family), random_terms(rng, 3, family), ["min", "product"][seed // 2 % 2]
    model = fuzzydsl.parse(f"""input a {{ {spelled(ins)} }}
        output y in [0, 10] {f"(defuzzify = centroid(samples = {samples}))" * bool(samples)} {{ {spelled(outs)} }}
        rules (implication = {norm}) {{ if a is t0 then y is t0; if a is t1 then y is not t1
        if a is t2 then y is t2 }}""")
    y = np.linspace(0, 10, samples) if samples else (np.arange(1_000_000) + 0.5) / 100_000
    sets = [bounds(outs[0], y), 1 - bounds(outs[1], y)[::-1], bounds(outs[2], y)]
    for a in rng.uniform(0, 10, 2):
        lower, upper = np.max(
            [oracle.NORMS[norm](bounds(p, a)[:, None], s) for p, s in zip(ins, sets, strict=True)], axis=0
        )
        expected = (by_brute_force if samples else oracle.reduced_centroid)(y, lower, upper)  # or too many corners
        np.testing.assert_allclose(model.predictor.plain([a])[0][0], expected, atol=1e-10 if samples else 2e-5)


def test_far_from_every_rule_the_strongest_still_counts():
    model = fuzzydsl.parse("""input a { p = interval(gaussian(0, 1), gaussian(0, 0.9))
        q = interval(gaussian(1, 0.5), gaussian(1, 0.4)) }
        output y; rules { if a is p then y = 3; if a is q then y = 5 }""")
    assert model(60) == 3


def test_the_lower_bound_is_cut_off_at_the_upper():
    text = """input a {{ p = interval(ramp(0, 2), {}); q = ramp(2, 0) }}; output y
        rules {{ if a is p then y = 1; if a is q then y = 0 }}"""
    swapped = fuzzydsl.parse(text.format("ramp(0, 1)"))
    assert swapped(0.5) == 0.25
    assert "swap them" in str(swapped.warnings[0])


def test_the_network_sorts():
    rng = np.random.default_rng(0)
    for count in [*range(1, 40), 100, 257]:
        values, pairs = rng.random((count, 200)), _exchanges(count)
        for a, b in zip(pairs[::2], pairs[1::2], strict=True):
            values[[a, b]] = np.sort(values[[a, b]], axis=0)
        assert (np.diff(values, axis=0) >= 0).all()
