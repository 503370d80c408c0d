"""The exact defuzzifiers under each implication and aggregation, against adaptive quadrature."""

from functools import partial, reduce
from itertools import product

import numpy as np
import oracle
import pytest

import fuzzydsl

OWN = """norm einstein(a, b) = einstein_product(a, b); norm gated(a, b) = where(a * b > 0.1, a * b, 0)
    norm dubois(a, b) = a * b / max(a, b, 0.5); norm yager(a, b) = max(0, 1 - sqrt((1 - a)^2 + (1 - b)^2))"""
IMPLICATIONS = ["min", "product", "bounded_difference", "einstein", "hamacher_product", "drastic_product"]
IMPLICATIONS += ["nilpotent_min", "yager", "gated"]
AGGREGATIONS = ["max", "sum", "probabilistic_sum", "bounded_sum", "einstein_sum", "hamacher_sum", "drastic_sum"]
AGGREGATIONS += ["nilpotent_max"]
PAIRS = list(product(IMPLICATIONS, AGGREGATIONS))
LOW, HIGH = -3, 7


def random_terms(rng):
    """Three kinds: terms that add up to 1, straight ones anywhere, and curved ones among them."""
    kind, count = rng.integers(3), rng.integers(2, 6)
    if not kind:
        peaks = [LOW - 1, LOW, *np.sort(rng.uniform(LOW, HIGH, count - 2)), HIGH, HIGH + 1]
        return [("triangle", tuple(np.round(peaks[n : n + 3], 3).tolist()), 1) for n in range(count)]
    terms = []
    for family in rng.choice(["triangle", "trapezoid", "gaussian", "bell"][: 2 * kind], count):
        numbers = {
            "triangle": np.sort(rng.uniform(LOW - 1, HIGH + 1, 3)),
            "trapezoid": np.sort(rng.uniform(LOW - 1, HIGH + 1, 4)),
            "gaussian": [rng.uniform(LOW, HIGH), rng.uniform(0.4, 1.5)],
            "bell": [rng.uniform(LOW, HIGH), rng.uniform(0.5, 2), rng.uniform(0.7, 1)],
        }[family]
        terms.append((str(family), tuple(np.round(numbers, 3).tolist()), float(rng.choice([1, 1, 0.8]))))
    return terms


def random_strengths(rng, rows, count):
    """Some rows are weak throughout, and some rules are off or fully on."""
    strengths = rng.random((rows, count))
    strengths *= np.where(rng.random((rows, 1)) < 0.25, 10 ** rng.uniform(-3, 0, (rows, 1)), 1)
    return np.select([(draw := rng.random(strengths.shape)) < 0.15, draw > 0.95], [0, 1], strengths)


def model_of(terms, concluded, implication, aggregation, method):
    """Input n is the strength of rule n."""
    names = [f"w{n}" for n in range(len(concluded))]
    spelled = (term if isinstance(term, str) else f"{term[2]} * {term[0]}{term[1]}" for term in terms)
    return fuzzydsl.parse(f"""model m; {OWN}; input {", ".join(names)} in [0, 1] {{ on = ramp(0, 1) }}
        output y in [{LOW}, {HIGH}] (defuzzify = {method}, aggregate = {aggregation}) {{
          {"; ".join(f"t{n} = {term}" for n, term in enumerate(spelled))} }}
        rules (implication = {implication}) {{
          {"; ".join(f"if {w} is on then y is t{n}" for w, n in zip(names, concluded, strict=True))} }}""")


def union(terms, implication, aggregation, strengths, y):
    sets = (oracle.NORMS[implication](w, oracle.degree(t, (), y)) for w, t in zip(strengths, terms, strict=True))
    return reduce(oracle.NORMS[aggregation], sets)


def refined(function, terms):
    """Edges of cells, which are halved until the function is straight, and nearly level, across each."""
    numbers = [number for _, own, _ in terms for number in own if LOW < number < HIGH]
    near = np.add.outer(numbers, [0, *(side * 0.5**n for n in range(8, 24) for side in (-1, 1))]).ravel()
    y = np.union1d(np.linspace(LOW, HIGH, 4001), np.clip(near, LOW, HIGH))
    left, right, found = y[:-1], y[1:], [y]
    area = function((left + right) / 2) @ (right - left)
    while len(left):
        middle = (left + right) / 2
        a, b, c = map(function, (left, middle, right))
        rough = ((abs(a - 2 * b + c) + 1e-4 * abs(a - c)) * (right - left) > 1e-10 * area) | ((a > 0) != (c > 0))
        rough &= right - left > 1e-12
        left, right = np.r_[left[rough], middle[rough]], np.r_[middle[rough], right[rough]]
        found.append(middle[rough])
    return np.unique(np.concatenate(found))


def faults(seed, implication, aggregation, rows):
    rng = np.random.default_rng(seed)
    terms = random_terms(rng)
    concluded = [*range(len(terms)), *rng.integers(len(terms), size=rng.integers(3))]
    strengths, sets = random_strengths(rng, rows, len(concluded)), [terms[n] for n in concluded]
    methods = "centroid", "bisector", "smallest_of_max", "largest_of_max", "mean_of_max"
    models = [model_of(terms, concluded, implication, aggregation, method).predictor for method in methods]
    results = [p.interpreted(strengths)[0][:, 0] for p in models]
    for row, *found in zip(strengths, *results, strict=True):
        function = partial(union, sets, implication, aggregation, row)
        y = refined(function, terms)
        for fault in (*_area_faults(function, y, *found[:2]), *_maximum_faults(function, y, *found[2:])):
            yield fault, row.tolist(), found


def _area_faults(function, y, centroid, bisector):
    middles = (y[1:] + y[:-1]) / 2
    heights = function(middles)
    areas = np.r_[0, np.cumsum(parts := heights * np.diff(y))]
    if areas[-1] <= 1e-6 * heights.max():  # nothing, or mere points
        yield from ["an area"] * (not np.isnan([centroid, bisector]).all())
        return
    if not abs(centroid - parts @ middles / areas[-1]) < 3e-5:
        yield f"the centroid, {parts @ middles / areas[-1]}"
    least, most = np.interp([0.5 - 1e-5, 0.5 + 1e-5], areas / areas[-1], y)
    if not least - 3e-5 < bisector < most + 3e-5:
        yield f"the bisector, {least} to {most}"


def _maximum_faults(function, y, smallest, largest, mean):
    heights = function(y)
    if not heights.any():
        yield from ["a maximum"] * (not np.isnan([smallest, largest, mean]).all())
        return
    near = np.array([-1e-8, -1e-13, 0, 1e-13, 1e-8])  # to either side of a jump, and of where a peak rounds to 1
    reached = [function(np.clip(at + near, LOW, HIGH)).max() for at in (smallest, largest)]
    if not min(reached) >= heights.max() * (1 - 1e-9):
        yield f"a higher point, {y[heights.argmax()]}"
    top = heights >= max(reached) * (1 - 2e-15)
    if top.any() and not smallest - 1e-4 < y[top].min() <= y[top].max() < largest + 1e-4:
        yield f"a wider top, {y[top].min()} to {y[top].max()}"
    widths = np.diff(y) * (top[1:] & top[:-1])
    is_sharp = np.diff(y) @ (heights[1:] > max(reached) * (1 - 1e-10)) < widths.sum() + 0.01
    if widths.sum() > 0.5 and is_sharp and not abs(mean - widths @ (y[1:] + y[:-1]) / 2 / widths.sum()) < 0.01:
        yield "the mean of the top"


@pytest.mark.parametrize(("implication", "aggregation"), PAIRS)
def test_against_quadrature(implication, aggregation):
    assert not list(faults(PAIRS.index((implication, aggregation)), implication, aggregation, 3))


def type_2_errors(seed, implication, aggregation, rows):
    rng = np.random.default_rng(seed)
    uppers = random_terms(rng)
    lowers = [(family, numbers, 0.7 * height) for family, numbers, height in uppers]
    terms = [f"interval({h} * {family}{numbers}, {0.7 * h} * {family}{numbers})" for family, numbers, h in uppers]
    model = model_of(terms, range(len(terms)), implication, aggregation, "centroid")
    strengths = random_strengths(rng, rows, len(terms))
    for row, found in zip(strengths, model.predictor.by_column(strengths)[0][:, 0], strict=True):
        sides = [partial(union, side, implication, aggregation, row) for side in (lowers, uppers)]
        y = np.union1d(*(refined(side, uppers) for side in sides))
        middles = (y[1:] + y[:-1]) / 2
        expected = oracle.reduced_centroid(middles, *(side(middles) * np.diff(y) for side in sides))
        yield 0 if np.isnan(expected) and np.isnan(found) else abs(found - expected)


@pytest.mark.parametrize(
    ("implication", "aggregation"), [("nilpotent_min", "max"), ("min", "nilpotent_max"), ("yager", "drastic_sum")]
)
def test_type_2(implication, aggregation):
    assert np.max(list(type_2_errors(0, implication, aggregation, 3))) < 3e-5


TWO = ["triangle(-3, -2, -1)", "triangle(1, 4, 7)"]
NEIGHBOURS = ["triangle(-3.1, 0.3, 4.9)", "triangle(0.3, 4.9, 7.3)"]


@pytest.mark.parametrize(
    ("terms", "implication", "aggregation", "method", "row", "expected"),
    [
        # Rectangles of height w, over the share w of each base.
        (TWO, "nilpotent_min", "max", "centroid", [0.4, 0.2], (0.32 * -2 + 0.24 * 4) / 0.56),
        (TWO, "nilpotent_min", "max", "centroid", [4e-6, 2e-6], (0.32 * -2 + 0.24 * 4) / 0.56),
        (TWO, "bounded_difference", "sum", "centroid", [1e-5, 1e-5], (-2 + 3 * 4) / 4),
        (TWO, "nilpotent_min", "max", "bisector", [0.4, 0.2], -2.4 + 0.28 / 0.4),
        (TWO, "drastic_product", "drastic_sum", "centroid", [0.9, 0.9], np.nan),  # two points have no area
        (TWO, "drastic_product", "sum", "mean_of_max", [0.9, 0.9], 1),
        (["bell(5, 1, 4)", TWO[0]], "drastic_product", "max", "centroid", [0.5, 0.5], 5),  # level, once rounded
        (["triangle(2, 2, 2)", TWO[1]], "min", "max", "mean_of_max", [0.8, 0.6], 2),
        (["triangle(2, 2, 2)", TWO[0]], "min", "sum", "mean_of_max", [0.8, 0.6], 2),
        (["triangle(8, 9, 10)", "ramp(8, 9)"], "product", "max", "centroid", [0.8, 0.6], np.nan),
        (["ramp(0, 7)", TWO[0]], "bounded_difference", "sum", "smallest_of_max", [1e-4, 0], 7),
        (NEIGHBOURS, "min", "nilpotent_max", "mean_of_max", [1, 1], 2.6),  # they add up to 1 from peak to peak
        (["rectangle(0, 2)", "rectangle(2, 5)"], "min", "sum", "mean_of_max", [0.5, 0.4], 1),  # not where they touch
    ],
)
def test_by_hand(terms, implication, aggregation, method, row, expected):
    found = model_of(terms, [0, 1], implication, aggregation, method).predictor.plain(row)[0][0]
    assert found == pytest.approx(expected, abs=1e-5, nan_ok=True)


@pytest.mark.parametrize("method", ["centroid", "bisector", "mean_of_max"])
def test_a_row_does_not_depend_on_those_beside_it(method):
    predictor = model_of([*NEIGHBOURS, "gaussian(2, 1)"], range(3), "nilpotent_min", "nilpotent_max", method).predictor
    rows = random_strengths(np.random.default_rng(0), 50, 3)
    rows[7, 0] = np.nan
    together = predictor.compiled(rows)[0]
    np.testing.assert_array_equal(together, [predictor.compiled(row[None])[0][0] for row in rows])
    np.testing.assert_allclose(together, predictor.by_column(rows)[0], atol=1e-6)


def test_the_maxima_find_a_narrow_term_anywhere():
    for left in np.linspace(-2.9, 0.5, 22).tolist():
        model = model_of([f"semi_ellipse({left}, {left + 0.05})", TWO[1]], [0, 1], "min", "max", "mean_of_max")
        assert model(0.9, 0.1) == pytest.approx(left + 0.025)


def test_a_plateau_that_rounding_makes_uneven_is_level():
    model = model_of(["gaussian(2, 2)"], [0], "dubois", "max", "largest_of_max")
    found = model.predictor.interpreted(np.linspace(0.01, 0.49, 49)[:, None])[0]
    np.testing.assert_allclose(found, 2 + 2 * np.sqrt(2 * np.log(2)))


def test_a_negated_singleton_is_refused():
    text = "input a { on = ramp(0, 1) }; output y { t = singleton(1) }; rules { if a is on then y is not t }"
    with pytest.raises(fuzzydsl.FuzzyError, match="`t` is a singleton, and with its hedge"):
        fuzzydsl.parse(text)
