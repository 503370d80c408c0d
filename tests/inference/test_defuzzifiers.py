"""Each defuzzifier against a dense grid, and against cases worked by hand."""

from functools import reduce

import numpy as np
import oracle
import pytest

import fuzzydsl

MAXIMA = ["mean_of_max", "smallest_of_max", "largest_of_max"]


def model_of(terms, options, implication="min", span=(-3, 7)):
    """Input n is the strength of the rule for term n."""
    names = [f"w{n}" for n in range(len(terms))]
    return fuzzydsl.parse(f"""input {", ".join(names)} {{ on = ramp(0, 1) }}
        output y in {list(span)} ({options}) {{ {"; ".join(f"t{n} = {term}" for n, term in enumerate(terms))} }}
        rules (implication = {implication}) {{
          {"; ".join(f"if {w} is on then y is t{n}" for n, w in enumerate(names))} }}""")


def random_case(seed):
    rng, terms = np.random.default_rng(seed), []
    for _ in range(rng.integers(2, 5)):
        family = rng.choice(["triangle", "trapezoid", "gaussian", "bell"][: 2 + 2 * (seed % 2)])
        numbers = {
            "triangle": np.sort(rng.uniform(-4, 8, 3)),
            "trapezoid": np.sort(rng.uniform(-4, 8, 4)),
            "gaussian": [rng.uniform(-2, 6), rng.uniform(0.3, 1.5)],
            "bell": [rng.uniform(-2, 6), rng.uniform(0.5, 2), rng.uniform(0.7, 1.2)],
        }[family]
        terms.append((family, tuple(np.round(numbers, 3).tolist()), rng.choice([1, 1, 0.8])))
    implication, aggregate = (
        ["min", "product"][seed // 2 % 2],
        ["max", "sum", "max", "probabilistic_sum"][seed // 4 % 4],
    )

    def union(strengths, y):
        sets = (
            oracle.NORMS[implication](w, oracle.degree(term, (), y)) for w, term in zip(strengths, terms, strict=True)
        )
        return reduce(oracle.NORMS[aggregate], sets)

    def model(method):
        spelled = [f"{height} * {family}{numbers}" for family, numbers, height in terms]
        return model_of(spelled, f"defuzzify = {method}, aggregate = {aggregate}", implication)

    return model, union, rng.uniform(0.05, 1, (2, len(terms)))


def plain(model, rows):
    return model.predictor.interpreted(np.array(rows, float))[0][:, 0]


@pytest.mark.parametrize("seed", range(16))
def test_exact_bisector_halves_the_area(seed):
    model, union, rows = random_case(seed)
    y = np.linspace(-3, 7, 400_001)
    for row, found in zip(rows, plain(model("bisector"), rows), strict=True):
        areas = np.cumsum(union(row, (y[1:] + y[:-1]) / 2))
        assert found == pytest.approx(np.interp(0.5, areas / areas[-1], y[1:]), abs=3e-5)


@pytest.mark.parametrize("seed", range(16))
def test_exact_maxima(seed):
    model, union, rows = random_case(seed)
    y = np.linspace(-3, 7, 1_000_001)
    tops = [y[degrees >= degrees.max() * (1 - 1e-13)] for degrees in (union(row, y) for row in rows)]
    for method, pick in zip(MAXIMA, (np.mean, np.min, np.max), strict=True):
        np.testing.assert_allclose(plain(model(method), rows), list(map(pick, tops)), atol=3e-5)


@pytest.mark.parametrize("seed", range(8))
def test_sampled(seed):
    model, union, rows = random_case(seed)
    y = np.linspace(-3, 7, 101)
    picks = {
        "bisector(samples = 101)": lambda d: y[np.argmax(np.cumsum(d) >= d.sum() / 2)],
        "mean_of_max(samples = 101)": lambda d: y[d == d.max()].mean(),
        "smallest_of_max(samples = 101)": lambda d: y[d == d.max()].min(),
        "largest_of_max(samples = 101)": lambda d: y[d == d.max()].max(),
        "smallest_of_max(samples = 101, by = magnitude)": lambda d: min(y[d == d.max()], key=abs),
        "largest_of_max(samples = 101, by = magnitude)": lambda d: max(y[d == d.max()], key=abs),
    }
    for method, pick in picks.items():
        np.testing.assert_allclose(plain(model(method), rows), [pick(union(row, y)) for row in rows], atol=1e-12)


TWO = ["triangle(-3, -2, -1)", "triangle(1, 4, 7)"]


@pytest.mark.parametrize(
    ("terms", "implication", "row", "expected"),
    [
        (TWO, "min", [0.5, 0.5], [2.5, -2.5, 5.5]),  # two plateaus, weighed by their widths
        (TWO, "product", [0.5, 0.5], [1, -2, 4]),  # two peaks
        (TWO, "min", [0.1 + 0.2, 0.3], [2.5, -2.7, 6.1]),  # a tie but for rounding
        (TWO, "min", [0.2, 1], [4, 4, 4]),
        (["rectangle(0, 2)", "rectangle(1, 5)"], "min", [0.4, 0.4], [2.5, 0, 5]),
        (["points([0, 0], [2, 0.5], [2, 1], [4, 1], [4, 0])", TWO[0]], "min", [0.7, 0], [3, 2, 4]),
        (["gaussian(9, 1)", TWO[0]], "min", [0.9, 0], [7, 7, 7]),  # the peak lies beyond the range
        (["cosine(2, 4)", TWO[0]], "min", [0.5, 0], [2, 1, 3]),
        (["sigmoid_product(0, 2, 3, -2)", TWO[0]], "product", [0.5, 0], [1.5, 1.5, 1.5]),
    ],
)
def test_maxima_by_hand(terms, implication, row, expected):
    found = [model_of(terms, f"defuzzify = {method}", implication)(*row) for method in MAXIMA]
    assert found == pytest.approx(expected, abs=1e-7)


def test_the_bisector_of_two_equal_areas_is_between_them():
    assert model_of(["triangle(-3, -2, -1)", "triangle(3, 4, 5)"], "defuzzify = bisector")(0.6, 0.6) == pytest.approx(
        1, abs=5e-3
    )


@pytest.mark.parametrize("method", ["bisector", *MAXIMA, "bisector(samples = 11)", "mean_of_max(samples = 11)"])
def test_an_empty_set_gives_the_default(method):
    for terms, row in ((TWO, [0, 0]), (["triangle(8, 9, 10)"], [1])):
        values, counts = model_of(terms, f"defuzzify = {method}, default = 42").predictor.row(row)
        assert (values, counts.unfired) == ([42], 1)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("", (0.6 * 1 + 0.6 * 5 + 0.25 * 9) / 1.45),
        ("aggregate = sum", (0.9 * 1 + 0.6 * 5 + 0.25 * 9) / 1.75),
        ("defuzzify = mean_of_max", 3),
        ("defuzzify = smallest_of_max", 1),
        ("defuzzify = largest_of_max", 5),
        ("defuzzify = bisector", 5),
    ],
)
def test_singletons(options, expected):
    model = fuzzydsl.parse(f"""input a, b {{ on = ramp(0, 1) }}
        output y ({options}) {{ high = 0.25 * singleton(9); low = singleton(1); mid = singleton(5) }}
        rules {{ if a is on then y is low; if b is on then y is low; if a is on then y is mid
        if b is on then y is high }}""")
    assert model(0.6, 0.3) == pytest.approx(expected)


def test_tsukamoto():
    terms = ["ramp(0, 4)", "0.5 * z_shape(2, 6)", "sigmoid(1, 2)"]
    values = np.array([0.3 * 4, 6 - 4 * np.sqrt(0.4 / 2), 1 + np.log(9) / 2])
    strengths = np.array([0.3, 0.2, 0.9])
    assert model_of(terms, "defuzzify = tsukamoto")(*strengths) == pytest.approx(values @ strengths / 1.4)
    assert model_of(terms, "defuzzify = tsukamoto(combine = sum)")(*strengths) == pytest.approx(values @ strengths)
    assert model_of(terms, "defuzzify = tsukamoto")(0.3, 0, 0) == pytest.approx(1.2)  # the sigmoid has no inverse at 0
    assert np.isfinite(model_of(terms, "defuzzify = tsukamoto")(0, 0, 1))


@pytest.mark.parametrize(
    ("options", "low"), [("", 0.9), ("(aggregate = max)", 0.6), ("(aggregate = probabilistic_sum)", 0.72)]
)
@pytest.mark.parametrize("term", ["ramp(0, 1)", "gaussian(1, 1)"])
def test_shared_equations(options, low, term):
    model = fuzzydsl.parse(f"""input a, b {{ on = {term} }}; output y {options} {{ low = 2 * a + 1; high = 7 }}
        rules {{ if a is on then y is low; if b is on then y is low; if a is on and b is on then y is high
                 if b is on then y = 3 }}""")
    a, b = (0.6, 0.3) if "ramp" in term else 1 - np.sqrt(-2 * np.log([0.6, 0.3]))
    assert model(a, b) == pytest.approx((low * (2 * a + 1) + 0.18 * 7 + 0.3 * 3) / (low + 0.48))
    assert model.parameter_count == 8
    assert fuzzydsl.parse(str(model)) == model
