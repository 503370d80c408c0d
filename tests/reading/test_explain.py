"""Explanations against closed forms, and the sum of their parts against the prediction."""

import json
import warnings
from math import exp, fsum, isnan, sqrt

import numpy as np
import pytest
from click.testing import CliRunner
from random_models import random_model, random_rows, spec_text

import fuzzydsl
from fuzzydsl.cli import main

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

BLEND = """input a in [0, 4] {outside} {{ low = gaussian(1, 1); high = gaussian(3, 1) }}; input b
output y {output}
rules {{ if a is low then y = 2 * b + 1; if a is high then y = -1 * b + 5 }}"""
RAMPS = "input a, b in [0, 1] { low = ramp(1, 0); high = ramp(0, 1) }"
SETS = "{ small = triangle(0, 1, 2); large = triangle(4, 7, 10) }"
VERDICTS = "rules { if a is low then y is small; if a is high then y is large; if b is high then y is large }"
WIDE = "interval(upper = gaussian({0}, 0.6), lower = 0.8 * gaussian({0}, 0.3))".format
TYPE_2 = f"input a, b in [0, 1] {{ low = {WIDE(0)}; high = {WIDE(1)} }}"
EQUATIONS = "rules { if a is low then y = b; if a is high then y = 3 - a; if b is high then y = -2 }"
SCORES = "rules { if a is low then y.small = 2 * b; if a is high then y.large = 1 and y.small = -a }"
METHODS = ["bisector", "mean_of_max", "smallest_of_max", "largest_of_max"]
KINDS = {
    **{m: f"{RAMPS}; output y in [0, 10] (defuzzify = {m}) {SETS}; {VERDICTS}" for m in METHODS},
    **{
        f"sampled {m}": f"{RAMPS}; output y in [0, 10] (defuzzify = {m}(samples = 31)) {SETS}; {VERDICTS}"
        for m in METHODS
    },
    "singletons": f"{RAMPS}; output y {{ small = singleton(1); large = singleton(7) }}; {VERDICTS}",
    "tsukamoto": f"{RAMPS}; output y (defuzzify = tsukamoto) {{ small = ramp(5, 0); large = ramp(4, 9) }}; {VERDICTS}",
    "shared": f"{RAMPS}; output y (aggregate = max) {{ small = a + 1; large = 7 * b }}; {VERDICTS}",
    "shared sum": f"{RAMPS}; output y (aggregate = probabilistic_sum) {{ small = 1; large = 7 * b }}; {VERDICTS}",
    "votes": f"{RAMPS}; output y in {{small, large}}; {VERDICTS}",
    "scores": f"{RAMPS}; output y in {{small, large, none}}; {SCORES}",
    "type-2 sugeno": f"{TYPE_2}; output y; {EQUATIONS}",
    "type-2 scores": f"{TYPE_2}; output y in {{small, large}}; {SCORES}",
    "type-2 mamdani": f"{TYPE_2}; output y in [0, 10] {SETS}; {VERDICTS}",
    "hierarchy": f"""{RAMPS}; output z; output y in [0, 10] (hidden = true) {SETS}; {VERDICTS}
        rules {{ if y is small then z = y; if y is not small then z = a }}""",
    "chained": f"""{RAMPS}; output z; output y in [0, 10] (hidden = true) {SETS}; {VERDICTS}
        rules (chaining = degree) {{ if y is small then z = 1; if y is large then z = a }}""",
}


def blend(output="", outside=""):
    return fuzzydsl.parse(BLEND.format(output=output, outside=outside))


def parts(account):
    return np.array([(share.rule, share.share, share.value, share.contribution) for share in account.shares])


def check_sums(model, row, causes):
    found = model.explain(*row)
    with warnings.catch_warnings(action="ignore"):
        results = model(*row)
        best = model.predict_proba([row]).max() if model.probabilities else None
    for name, result in zip(model.outputs, results if len(model.outputs) > 1 else [results], strict=True):
        account = found.outputs[name]
        assert account.value == result or account.value == pytest.approx(result, rel=1e-12, nan_ok=True)
        amounts = [*(share.contribution for share in account.shares), *account.adjustments.values()]
        if isnan(account.total):
            assert not amounts
            continue
        assert fsum(amounts) == pytest.approx(best or result, rel=1e-9, abs=1e-12)
        assert set(account.adjustments) <= causes
        assert "default" in account.adjustments or fsum(share.share for share in account.shares) == pytest.approx(1)


def test_sugeno_in_closed_form():
    found, (low, high) = blend().explain(a=1.5, b=2), (exp(-0.125), exp(-1.125))
    assert found.memberships == {"a": pytest.approx({"low": low, "high": high})}
    assert [rule.strength for rule in found.rules] == pytest.approx([low, high])
    share = low / (low + high)
    np.testing.assert_allclose(parts(found.outputs["y"]), [(1, share, 5, 5 * share), (2, 1 - share, 3, 3 - 3 * share)])
    assert not (found.notes or any(found.flags.values()))


def test_shares_survive_where_strengths_underflow():
    found = blend(outside="(outside = extrapolate)").explain(60, 0)
    assert [rule.strength for rule in found.rules] == [0, 0]
    np.testing.assert_allclose(parts(found.outputs["y"])[:, :2], [(2, 1), (1, exp(-116))], rtol=1e-9)
    assert found.outside == ["a"]


def test_clamp_log_and_default():
    assert blend("in [0, 3] (clamp = true)").explain(2, 2).outputs["y"].adjustments == pytest.approx({"clamp": -1})
    logged = blend("(transform = log)").explain(2, 0).outputs["y"]
    np.testing.assert_allclose(parts(logged), [(1, 0.5, exp(1), exp(3) / 2), (2, 0.5, exp(5), exp(3) / 2)])
    for default in ("4", "previous(4)"):
        found = fuzzydsl.parse(f"{RAMPS}; output y (default = {default}); rules {{ if a is high then y = b }}").explain(
            0, 1
        )
        assert (found.outputs["y"].shares, found.outputs["y"].adjustments) == ([], {"default": 4})
        assert found.flags["unfired"]


def test_mamdani_divides_the_union_by_area():
    """A triangle clipped at h keeps h * (2 - h) of its area. The weaker rule for `large` lies beneath the stronger."""
    account = fuzzydsl.parse(f"{RAMPS}; output y in [0, 10] {SETS}; {VERDICTS}").explain(0.2, 0.5).outputs["y"]
    small, large = 1 * 0.8 * 1.2, 3 * 0.5 * 1.5
    expected = [(3, large / (small + large), 7), (1, small / (small + large), 1)]
    np.testing.assert_allclose(parts(account)[:, :3], expected, atol=1e-4)


def test_type_2_weights_are_the_means_of_both_ends():
    model = fuzzydsl.parse(f"{TYPE_2}; output y; rules {{ if a is low then y = 0; if a is high then y = 1 }}")
    found = model.explain(0.5, 0)
    upper, lower = exp(-0.5 * (0.5 / 0.6) ** 2), 0.8 * exp(-0.5 * (0.5 / 0.3) ** 2)
    assert (found.rules[0].lower_strength, found.rules[0].strength) == pytest.approx((lower, upper))
    assert found.lower_memberships["a"]["high"] == pytest.approx(lower)
    assert parts(found.outputs["y"])[:, 1] == pytest.approx([0.5, 0.5])


def test_tsukamoto_values_are_the_inverses():
    values = {s.rule: s.value for s in fuzzydsl.parse(KINDS["tsukamoto"]).explain(0.2, sqrt(0.5)).outputs["y"].shares}
    assert values == pytest.approx({1: 1, 2: 5, 3: 4 + 5 * sqrt(0.5)})


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_output_adds_up(kind):
    model, causes = fuzzydsl.parse(KINDS[kind]), {"bisector"} if "bisector" in kind else set()
    for row in [*np.random.default_rng(0).random((8, 2)).tolist(), [0, 0], [0.5, 0.5], [1, 0.2], [None, 1]]:
        if None not in row or not model.probabilities:
            check_sums(model, row, {"type reduction"} if kind == "type-2 mamdani" else causes)


@pytest.mark.parametrize("seed", range(24))
def test_random_models_add_up(seed):
    described = random_model(seed)
    model = fuzzydsl.parse(spec_text(described))
    for row in random_rows(described, seed, 3).tolist():
        check_sums(model, row, {"clamp", "default"})


def test_the_command(tmp_path):
    blend().save(path := tmp_path / "blend.fuzzy")
    text = CliRunner().invoke(main, ["explain", str(path), "a=5", "b=2"], catch_exceptions=False)
    assert "if a is high" in text.stdout
    assert text.stderr == "note: `a` is 5, above its range [0, 4]; its terms see the nearer end\n"
    found = json.loads(CliRunner().invoke(main, ["explain", str(path), "a=2", "b=2", "--json"]).stdout)
    assert [share["contribution"] for share in found["outputs"]["y"]["shares"]] == [2.5, 1.5]
    lacking = json.loads(CliRunner().invoke(main, ["explain", str(path), "a=", "b=2", "--json"]).stdout)
    assert (lacking["missing"], lacking["outputs"]["y"]["value"], lacking["rules"][0]["strength"]) == (
        ["a"],
        None,
        None,
    )
    wrong = CliRunner().invoke(main, ["explain", str(path), "a=1", "c=2"], catch_exceptions=False)
    assert (wrong.exit_code, wrong.stderr.splitlines()[0]) == (1, "error: `c` is not an input")
