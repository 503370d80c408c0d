"""Each construct of the inference language gives the plain path's answers in kernels and on every target."""

import numpy as np
import pytest
import runners
from test_agreement import assert_agrees

import fuzzydsl

INPUTS = """input a in [0, 10] { p = gaussian2(2, 1, 3, 2); q = pi_shape(2, 5, 6, 9)
    r = points([4, 0], [7, 0.8], [7, 1], [9, 0.5]) }
    input b in [0, 10] { p = z_shape(1, 8); q = cosine(5, 7); r = arc(4, 9) }"""
CURVED = """input a in [0, 10] { p = spike(1, 20); q = semi_ellipse(2, 8); r = concave(6, 9) }
    input b in [0, 10] { p = rectangle(-inf, 4); q = sigmoid_difference(3, 2, 7, 3); r = singleton(7) }"""
INTERVALS = """input a, b in [0, 10] {
    p = interval(gaussian(1, 3), 0.8 * gaussian(1, 2)); q = interval(triangle(0, 5, 10), triangle(3, 5, 7))
    r = gaussian(9, 2) }"""
SETS = "{ p = triangle(0, 2, 5); q = trapezoid(3, 5, 6, 8); r = gaussian(8.3, 1) }"
RULES = """{ if a is p and b is not r then y is p; if intensely (a is q or b is q) then y is q with 0.9
    if a is seldom r and b is any r then y is r with 0.8; if b is p then y is p with 0.7 }"""


def spec(inputs, options, terms=SETS, norms=""):
    return f"model m; {inputs}; output y in [0, 10] ({options}) {terms}; rules {norms} {RULES}"


SPECS = {
    "sampled bisector": spec(
        INPUTS, "defuzzify = bisector(samples = 21)", norms="(and = einstein_product, or = einstein_sum)"
    ),
    "sampled maxima": spec(
        CURVED, "defuzzify = mean_of_max(samples = 21)", norms="(and = hamacher_product, or = hamacher_sum)"
    ),
    "singletons": spec(
        CURVED,
        "",
        "{ p = singleton(1); q = singleton(4); r = singleton(9) }",
        "(and = nilpotent_min, or = drastic_sum)",
    ),
    "tsukamoto": spec(INPUTS, "defuzzify = tsukamoto", "{ p = z_shape(0, 4); q = sigmoid(5, 2); r = concave(7, 9) }"),
    "type-2 sugeno": spec(INTERVALS, "aggregate = max", "{ p = a - b; q = 4; r = 0.5 * b }"),
    "type-2 mamdani": spec(
        INTERVALS,
        "defuzzify = centroid(samples = 11)",
        SETS.replace("gaussian(8.3, 1)", "interval(gaussian(8, 2), gaussian(8, 1))"),
    ),
    "hierarchy": spec(INPUTS, "hidden = true, defuzzify = centroid(samples = 11)")
    + "; output z; rules { if y is p then z = y * b }; rules (chaining = degree) { if y is not q then z = 3 }",
    "exact maxima": spec(INPUTS, "defuzzify = mean_of_max"),
    "exact maxima of a sum": spec(
        INPUTS, "defuzzify = largest_of_max, aggregate = sum", SETS.replace("gaussian(8.3, 1)", "ramp(6, 9)")
    ),
    "no term in the range": spec(
        INPUTS, "default = 1", "{ p = ramp(11, 12); q = ramp(-1, -2); r = ramp(12, 13) }", "(implication = product)"
    ),
    "exact bisector": spec(INPUTS, "defuzzify = bisector"),
    "exact centroid with jumps": spec(INPUTS, "", norms="(implication = nilpotent_min)"),
    "exact bisector with jumps": spec(INPUTS, "defuzzify = bisector, aggregate = nilpotent_max"),
}
SMALL = [name for name in SPECS if "exact" not in name]
ROWS = np.vstack([np.random.default_rng(0).uniform(-1, 11, (9, 2)), [[7, 7], [2, 4], [np.nan, 1]]])


@pytest.mark.parametrize("name", SPECS)
def test_kernel_c_and_js(name, tmp_path):
    model = fuzzydsl.parse(SPECS[name])
    assert_agrees(model, ROWS, model.predictor.compiled(ROWS)[0])
    for run in (runners.run_c, runners.run_js):
        assert_agrees(model, ROWS, *run(model, ROWS, tmp_path))


@pytest.mark.parametrize("name", [*SMALL, "exact maxima", "exact maxima of a sum"])
def test_onnx(name, tmp_path):
    model = fuzzydsl.parse(SPECS[name])
    assert_agrees(model, ROWS, *runners.run_onnx(model, ROWS, tmp_path))


def test_onnx_with_jumps(tmp_path):
    model = fuzzydsl.parse("""model m; input a, b in [0, 10] { on = ramp(0, 10) }
        output y in [0, 10] { p = ramp(8, 0); q = ramp(3, 10) }
        rules (implication = nilpotent_min) { if a is on then y is p; if b is on then y is q }""")
    assert_agrees(model, ROWS, *runners.run_onnx(model, ROWS, tmp_path))


def test_float32_does_not_let_rounding_choose_a_nilpotent_branch(tmp_path):
    model = fuzzydsl.parse("""model m; input a in [0, 7] { p = ramp(7, 0); q = ramp(0, 7) }
        output y (defuzzify = weighted_sum); rules (and = nilpotent_min, or = nilpotent_max) {
          if a is p or a is q then y = 1; if a is p and a is q then y = 10 }""")
    rows = np.linspace(0, 7, 500)[:, None]
    assert set(model.predict(rows)) == set(runners.run_c(model, rows, tmp_path, precision="float32")[0].ravel()) == {1}


def test_float32_finds_a_summit_at_an_upright_edge_far_from_0(tmp_path):
    model = fuzzydsl.parse("""model m; input a, b in [0, 1] { on = ramp(0, 1) }
        output y in [2100, 2110] (defuzzify = largest_of_max, aggregate = sum) {
          p = triangle(2100, 2104, 2104); q = triangle(2104, 2104, 2109) }
        rules (implication = product) { if a is on then y is p; if b is on then y is q }""")
    found = runners.run_c(model, np.array([[0.3, 0.9], [0.9, 0.3]]), tmp_path, precision="float32")[0]
    np.testing.assert_allclose(found, 2104, atol=1e-3)


def test_workbooks(tmp_path):
    jobs = [(fuzzydsl.parse(SPECS[name]), ROWS) for name in SMALL]
    for (model, rows), (_, *lines) in zip(jobs, runners.recalculated(jobs, tmp_path), strict=True):
        assert_agrees(model, rows, runners.numbers(line[2:3] for line in lines))


def test_previous(tmp_path):
    model = fuzzydsl.parse("""model m; input a { on = ramp(0, 1); big = ramp(5, 6) }
        output twice (default = previous(-1)); output y (default = previous) { any = rectangle(-inf, inf) }
        rules { if a is on then y = a; if y is any and a is not big then twice = 2 * y }""")
    rows = np.array([[0, 9, 0, 2, np.nan, -1, 9, 0, 3]]).T
    held, alone = model.predictor.rows(rows)[0], [model.predictor.row(row)[0] for row in rows.tolist()]
    np.testing.assert_equal(runners.run_c(model, rows, tmp_path, steps=True)[0], held)
    np.testing.assert_equal(runners.run_c(model, rows, tmp_path)[0], alone)
    np.testing.assert_equal(runners.run_js(model, rows, tmp_path)[0], alone)
    script = "(state => rows.map(row => state.step(...row)))(new model.State())"
    np.testing.assert_equal(np.array(runners.node(model, tmp_path, script, rows), float), held)
    module = runners.imported(model, "numba", tmp_path)
    np.testing.assert_equal(module.predict_many(rows), held)
    np.testing.assert_equal([module.predict(a) for (a,) in rows], alone)
    for target in ("onnx", "xlsx"):
        with pytest.raises(fuzzydsl.FuzzyError, match="does not support `default = previous`"):
            model.emit(target)


def test_intervals_and_unfamiliar_inputs(tmp_path):
    a = np.linspace(0, 10, 40)
    spec = fuzzydsl.parse("model m; input a, b; output y; train { partition grid(terms = 2, family = gaussian) }")
    model = fuzzydsl.train(spec, {"a": a, "b": a + np.sin(7 * a), "y": np.sin(a)}).model.with_interval(0.9)
    for run in (runners.run_c, runners.run_js):
        assert_agrees(model, ROWS, *run(model, ROWS, tmp_path))
    flags = model.unfamiliar(ROWS).tolist()
    assert set(flags) == {True, False}
    assert runners.node(model, tmp_path, "rows.map(row => model.unfamiliar(...row))", ROWS) == flags
    assert (
        runners.run_c(model, ROWS, tmp_path, entry_call="(y[0] = y[1] = y[2] = 0, m_unfamiliar(x))")[1].tolist()
        == flags
    )
