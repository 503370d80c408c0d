"""Rules that read outputs, and `default = previous`."""

import warnings

import numpy as np
import pytest

import fuzzydsl

COMFORT = "comfort in [0, 10] {} {{ low = triangle(0, 2, 6); high = triangle(4, 8, 10) }}"
INNER = "rules inner { if heat is hot then comfort is low; if heat is cold then comfort is high }"
OUTER = """rules outer {} {{ if comfort is low and noise is hot then fan = 2 * comfort
    if comfort is high then fan = noise }}"""
TERMS = "in [0, 1] { cold = ramp(0.9, 0.1); hot = ramp(0.2, 1) }"
ROWS = np.random.default_rng(0).random((30, 2))


def hierarchy(options="", chaining=""):
    rules = "; ".join([OUTER.format(chaining), INNER][:: -1 if chaining else 1])
    return fuzzydsl.parse(f"input heat, noise {TERMS}; output fan; output {COMFORT.format(options)}; {rules}")


def test_a_hierarchy_is_one_model_fed_by_another():
    inner = fuzzydsl.parse(f"input heat {TERMS}; output {COMFORT.format('')}; {INNER}")
    outer = fuzzydsl.parse(f"input {COMFORT.format('')}; input noise {TERMS}; output fan; {OUTER.format('')}")
    comfort = inner.predict(ROWS[:, :1])
    with warnings.catch_warnings(action="ignore"):
        fan = outer.predict(np.column_stack([comfort, ROWS[:, 1]]))
        np.testing.assert_allclose(hierarchy().predict(ROWS), np.column_stack([fan, comfort]))
        np.testing.assert_allclose((hidden := hierarchy("(hidden = true)")).predict(ROWS), fan)
    assert hidden.outputs == ("fan",)
    assert fuzzydsl.parse(str(hidden)) == hidden


def test_chaining_by_degree():
    comfort, low, high = hierarchy()(0.6, 0.8).comfort, 0.5, 0.375
    expected = (low * 0.75 * 2 * comfort + high * 0.8) / (low * 0.75 + high)
    assert hierarchy(chaining="(chaining = degree)")(0.6, 0.8).fan == pytest.approx(expected)


def test_a_degree_counts_only_the_rules_above():
    model = fuzzydsl.parse("""input a { on = ramp(0, 1) }; output y (defuzzify = weighted_sum) { p = 1; q = 10
        r = 100 }
        rules (chaining = degree) { if y is p then y is r; if a is on then y is p; if y is p then y is q
        if a is on then y is p }""")
    assert model(0.25) == 0.5 + 2.5


def test_no_result_upstream_gives_none_downstream():
    model = fuzzydsl.parse("""input a { on = ramp(0, 1); any = rectangle(-inf, inf) }; output y; output z (default = 7)
        rules { if a is on then y = 3; if a is any then z = max(0, y) }""")
    assert model(1) == (3, 3)
    with pytest.warns(fuzzydsl.PredictionWarning):
        assert np.isnan(model(0)).all()


def test_an_output_named_pi_leaves_the_constant_alone():
    assert fuzzydsl.parse("input a { on = ramp(0, 1) }; output pi; rules { if a is on then pi = pi * a }")(1) == np.pi


HOLDING = """input a { on = ramp(0, 1); big = ramp(5, 6) }
    output twice (default = previous(-1)); output y (default = previous) { any = rectangle(-inf, inf) }
    rules { if a is on then y = a; if y is any and a is not big then twice = 2 * y }"""
READINGS = [0, 2, 0, np.nan, -1, 9, 0, 3]
HELD = np.array([[np.nan, 4, 4, np.nan, 4, 4, 18, 6], [np.nan, 2, 2, np.nan, 2, 9, 9, 3]]).T


def test_previous_holds_down_a_table_and_across_chunks():
    model, rows = fuzzydsl.parse(HOLDING), np.array(READINGS)[:, None]
    values, counts = model.predictor.rows(rows)
    np.testing.assert_equal(values, HELD)
    assert counts == (1, 0, 5)
    for cut in range(len(rows)):
        held = []
        np.testing.assert_equal(
            np.vstack([model.predictor.rows(part, held)[0] for part in np.split(rows, [cut])]), HELD
        )
    assert fuzzydsl.parse(str(model)) == model


def test_a_state_holds_and_a_call_does_not():
    model = fuzzydsl.parse(HOLDING)
    state = model.state()
    np.testing.assert_equal([state.step(a) for a in READINGS], HELD)
    state.reset()
    assert state.step(a=9) == (-1, 9)
    with pytest.warns(fuzzydsl.PredictionWarning):
        assert model(2) == (4, 2)
        assert np.isnan(model(0).y)
    with pytest.raises(fuzzydsl.DataError, match="one value for each of a"):
        state.step(b=1)
