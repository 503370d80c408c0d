"""The plain path, NumPy, the kernel and emitted Python compute what the textbook says."""

from math import inf

import numpy as np
import oracle
import pytest
from random_models import OWN_FORMULAS, random_model, random_rows, spec_text
from scipy.special import softmax

import fuzzydsl


def is_exact(description, name):
    """Whether the language promises this output in closed form."""
    output = description["outputs"][name]
    if "terms" not in output or "samples" in output:
        return True
    concluded = [results[name] for _, results, _ in description["rules"] if name in results]
    return (
        all(output["terms"][term][0] in oracle.STRAIGHT and not hedges for _, hedges, term in concluded)
        and description["implication"] in ("min", "product")
        and output.get("aggregate", "max") in ("max", "sum")
    )


def assert_close(description, actual, expected, same_method=False):
    for place, (name, output) in enumerate(description["outputs"].items()):
        share = 1e-10 if same_method or is_exact(description, name) else 1e-6
        rtol, atol = (2e-15, share * np.ptp(output["range"])) if "terms" in output else (share, share)
        np.testing.assert_allclose(actual[:, place], expected[:, place], rtol, atol, err_msg=spec_text(description))


def run_emitted(model, rows):
    exec(model.emit("python"), module := {})
    values, status = zip(*(module["predict_with_status"](*row) for row in rows.tolist()), strict=True)
    return np.reshape(values, (len(rows), -1)), tuple(sum(s >> bit & 1 for s in status) for bit in range(3))


def assert_agree(description, rows, everywhere=True):
    model, rows = fuzzydsl.parse(spec_text(description)), np.array(rows, float)
    expected, flags = oracle.predict(description, rows)
    plain, counts = model.predictor.interpreted(rows)
    assert_close(description, plain, expected)
    assert counts == flags
    others = [model.predictor.compiled(rows), run_emitted(model, rows)] if everywhere else []
    if model.predictor.is_uniform:
        others.append(model.predictor.by_column(rows))
    for values, counts in others:
        assert_close(description, values, plain, same_method=True)
        assert_close(description, values, expected)
        assert counts == flags


def two_rules(first, second, weights=(1, 1), span=(0, 10), implication="min", **options):
    """The input is the second rule's strength, and what it lacks to 1 is the first's."""
    return {
        "inputs": {"a": {"range": (0, 1), "terms": {"low": ("ramp", (1, 0), 1), "high": ("ramp", (0, 1), 1)}}},
        "outputs": {"y": {"range": span, "terms": {"p": (*first, 1), "q": (*second, 1)}, **options}},
        "rules": [
            (("is", "a", (), "low"), {"y": ("is", (), "p")}, weights[0]),
            (("is", "a", (), "high"), {"y": ("is", (), "q")}, weights[1]),
        ],
        "and": "min",
        "or": "max",
        "implication": implication,
    }


def test_oracle_gives_a_centroid_worked_by_hand():
    # A right triangle of area 1.5 about 1, clipped at a half to 1.125 about 7/6; and a box of area 1 about 7.
    description = two_rules(("triangle", (0, 0, 3)), ("trapezoid", (6, 6, 8, 8)))
    values, _ = oracle.predict(description, [[0], [0.5], [1]])
    np.testing.assert_allclose(values[:, 0], [1, (1.125 * 7 / 6 + 7) / 2.125, 7], rtol=1e-12)


@pytest.mark.parametrize("seed", range(16))
def test_every_back_end_on_a_random_model(seed):
    description = random_model(seed)
    assert_agree(description, random_rows(description, seed, 21 + seed % 16))


@pytest.mark.parametrize("seed", range(16, 240))
def test_plain_path_on_a_random_model(seed):
    description = random_model(seed)
    assert_agree(description, random_rows(description, seed, 8 if seed % 2 else 16), everywhere=False)


SHAPES = {
    "overlapping": (("triangle", (0, 2, 7)), ("triangle", (3, 8, 9))),
    "shoulders": (("trapezoid", (-inf, -inf, 1, 4)), ("trapezoid", (3, 6, inf, inf))),
    "equal corners": (("triangle", (2, 2, 5)), ("triangle", (4, 10, 10))),
    "narrow": (("triangle", (1.2345, 1.2346, 1.2348)), ("triangle", (7.1, 7.1003, 7.1004))),
    "beyond the range": (("triangle", (-9, -1, 3)), ("triangle", (11, 12, 13))),
    "gaussians": (("gaussian", (2, 0.3)), ("gaussian", (7, 1.5))),
    "narrow gaussians": (("gaussian", (1.2345, 1e-4)), ("gaussian", (7.1, 3e-3))),
}
STRENGTHS = [[0], [1e-30], [1e-9], [0.01], [0.3], [0.5], [0.9], [1]]


@pytest.mark.parametrize("weights", [(1, 1), (1e-30, 3e-30)], ids=["strong", "weak"])
@pytest.mark.parametrize(("implication", "aggregate"), [("min", "max"), ("min", "sum"), ("product", "max")])
@pytest.mark.parametrize("shapes", SHAPES)
def test_awkward_output_terms(shapes, implication, aggregate, weights):
    description = two_rules(*SHAPES[shapes], weights, implication=implication, aggregate=aggregate)
    assert_agree(description, STRENGTHS, everywhere=shapes in ("overlapping", "narrow") or aggregate == "sum")


@pytest.mark.parametrize("implication", ["min", "product"])
def test_offset_ranges_lose_no_digits(implication):
    terms = [("triangle", (1e6, 1e6 + 2, 1e6 + 7)), ("triangle", (1e6 + 3, 1e6 + 8, 1e6 + 9))]
    description = two_rules(*terms, span=(1e6, 1e6 + 10), implication=implication)
    ramps = {"low": ("ramp", (1e6 + 10, 1e6), 1), "high": ("ramp", (1e6, 1e6 + 10), 1)}
    description["inputs"]["a"] = {"range": (1e6, 1e6 + 10), "terms": ramps}
    assert_agree(description, 1e6 + 10 * np.array(STRENGTHS))


@pytest.mark.parametrize(("norm", "join"), [("product", np.sum), ("min", np.min)])
def test_far_from_gaussian_rules_the_strongest_wins(norm, join):
    model = fuzzydsl.parse(f"""
        input a, b in [0, 1] (outside = extrapolate) {{ low = gaussian(0, 0.01); high = gaussian(1, 0.01) }}
        output y
        rules (and = {norm}) {{
          if a is low and b is low then y = 1
          if a is high and b is high then y = 5 with 0.5
        }}""")
    rows = np.array([[-1e6, -1e6], [1e6, 1e6], [40, 3], [-7, 0], [0.5, 0.5], [0.5001, 0.5001], [0.45, 0.45]])
    logs = [join(-0.5 * ((rows - center) / 0.01) ** 2, axis=1) + np.log(w) for center, w in [(0, 1), (1, 0.5)]]
    expected = [1, 5] @ softmax(logs, axis=0)
    for values, counts in model.predictor.interpreted(rows), model.predictor.compiled(rows), run_emitted(model, rows):
        np.testing.assert_allclose(values[:, 0], expected, rtol=1e-10)
        assert counts == (0, 4, 0)


@pytest.mark.parametrize("declared", ["", "in [0, inf]", "in [0, 1] (outside = extrapolate)"])
def test_where_a_gaussians_exponent_would_overflow_the_widest_wins(declared):
    model = fuzzydsl.parse(f"""
        input a {declared} {{ low = gaussian(0, 0.02); high = gaussian(1, 0.01) }}
        output y
        rules {{ if a is low then y = 2 * a; if a is high then y = 5 }}""")
    rows = np.array([[1e100], [1e160], [1e300]])
    for values, _ in model.predictor.interpreted(rows), run_emitted(model, rows):
        np.testing.assert_allclose(values, 2 * rows)


@pytest.mark.parametrize(
    ("premise", "norms"),
    [
        ("a is roughly low", "and = product"),
        ("a is somewhat low", "and = product"),
        ("a is low and (b is low or a is extremely low)", "and = min"),
        ("a is low and b is somewhat low", "and = einstein"),
        *(("a is low or b is low", f"or = {norm}") for norm in ("max", "probabilistic_sum", "bounded_sum")),
    ],
)
def test_hedged_and_joined_gaussians_do_not_underflow(premise, norms):
    model = fuzzydsl.parse(f"""{OWN_FORMULAS}
        input a, b {{ low = 0.5 * gaussian(0, 0.1); high = gaussian(100, 0.1) }}
        output y
        rules ({norms}) {{ if {premise} then y = 1; if a is high then y = 5 }}""")
    assert [model(-50, -50), model(150, 150)] == [1, 5]


def test_ten_thousand_rules():
    rng = np.random.default_rng(0)
    terms = {f"t{i}": ("triangle", (i - 1.5, i, i + 1.5), 1) for i in range(100)}
    description = {
        "inputs": {name: {"range": (0, 99), "terms": terms} for name in "ab"},
        "outputs": {"y": {"range": (-9, 9)}},
        "rules": [
            (("and", ("is", "a", (), p), ("is", "b", (), q)), {"y": ("linear", [rng.normal()], [])}, 1)
            for p in terms
            for q in terms
        ],
        "and": "product",
        "or": "max",
    }
    assert_agree(description, [[0.2, 0.7], [41.3, 77.7], [98.9, 98.6]])


def test_columns_divide_by_a_zero_that_is_the_same_in_every_row():
    model = fuzzydsl.parse("input a { t = ramp(0, 1) }; output y; rules { if a is not any t then y = 1 }")
    traced, rows = model.runner.traced, np.array([[0.0], [0.5]])
    np.testing.assert_equal(traced.by_column(rows), traced.interpreted(rows))
