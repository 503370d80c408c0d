"""What `auto` chooses, on tables whose truth is known. Most have two inputs and one output, and so share kernels."""

import numpy as np
import pytest
from pytest import approx
from sklearn.linear_model import RidgeCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from training_kit import coefficients, fit, learned, rmse, surface

import fuzzydsl
from fuzzydsl.training import auto, run

pytestmark = pytest.mark.filterwarnings("ignore::fuzzydsl.errors.PredictionWarning")
KINDS = "input a\ninput b in {up, down}\noutput y"


def table_of(function, rows=200, seed=0, noise=0.05):
    table = surface(rows, seed)
    return table | {"y": function(table["a"], table["b"]) + np.random.default_rng([seed, 1]).normal(0, noise, rows)}


def skewed_input(rows=200, seed=0):
    table = table_of(lambda a, b: a + b, rows, seed)
    return table | {"a": np.exp(1.5 * table["a"])}


def skewed_output(rows=200, seed=0):
    table = table_of(lambda a, b: a + b, rows, seed)
    return table | {"y": np.exp(table["y"])}


def skewed_and_curved(rows=200, seed=0):
    table = surface(rows, seed)
    return table | {"a": np.exp(1.5 * table["a"]), "y": np.exp(table["y"])}


def crossed(rows=200, seed=0):
    table = table_of(lambda a, b: np.where(b > 0, 2 * a, 5 - a), rows, seed)
    return table | {"b": np.where(table["b"] > 0, "up", "down")}


def said(result):
    return " ".join(result.stages[0].notes)


def error(result, table):
    return rmse(result.model.predict(table), table["y"])


@pytest.fixture(scope="module")
def curved():
    return fit("auto", surface(200), "test = 20%", seed=7, jobs=1)


def test_noise_gets_one_nearly_flat_rule():
    result = fit("auto", table_of(lambda a, b: 0 * a, noise=1))
    assert result.model.rule_count == 1 and "one linear rule" in said(result)
    assert error(result, table_of(lambda a, b: 0 * a, seed=1, noise=0)) < 0.2


def test_a_plane_gets_one_rule_with_its_coefficients():
    model = fit("auto", table_of(lambda a, b: 2 * a - 3 * b + 1)).model
    assert coefficients(model) == approx(np.array([[2, -3, 1]]), abs=0.03)


def test_a_curved_surface_gets_several_rules_and_is_learned_to_within_its_noise(curved):
    assert 2 <= curved.model.rule_count <= 16 and f"chose {curved.model.rule_count} rules" in said(curved)
    assert error(curved, surface(1000, 1, noise=0)) < 0.05


@pytest.mark.parametrize("most", [1, 2, 3])
def test_max_rules_is_a_limit(most):
    assert min(2, most) <= fit(f"auto(max_rules = {most})").model.rule_count <= most


def test_a_spec_with_neither_rules_nor_a_pipeline_gets_auto():
    model = fuzzydsl.train(fuzzydsl.parse("input a, b\noutput y"), surface(30)).model
    assert "train { auto }" in " ".join(str(model).split())


def test_the_logarithm_of_an_input_is_found():
    result = fit("auto", skewed_input())
    assert result.model.rule_count == 1 and "logarithms of `a`" in said(result)
    assert error(result, skewed_input(seed=1)) < 0.06
    assert np.isfinite(result.model.predict([[0, 0], [-5, 0]])).all()


def test_the_logarithm_of_an_output_is_found():
    model = fit("auto", skewed_output()).model
    assert model.definition.outputs[0].transform == "log"
    assert coefficients(model) == approx(np.array([[1, 1, 0]]), abs=0.03)


def test_an_irrelevant_input_is_left_out():
    """Chance may keep it in any one table, but then it must hardly count."""
    results = [fit("auto", table_of(lambda a, b: np.sin(2 * a), seed=seed), seed=seed) for seed in range(5)]
    grids = [np.c_[np.linspace(0.1, 3.9, 50), np.full(50, b)] for b in (-0.9, 0.9)]
    effects = [rmse(*map(result.model.predict, grids)) for result in results]
    assert ["leaving out `b`" in said(result) for result in results] == [effect == 0 for effect in effects]
    assert np.median(effects) == 0 and max(effects) < 0.05


def test_slopes_may_depend_on_a_category():
    model = fit("auto", crossed(), head=KINDS).model
    assert [model(a, b) for b in ("up", "down") for a in (0.5, 3.5)] == approx([1, 7, 4.5, 1.5], abs=0.1)


@pytest.mark.parametrize("rows", range(2, 11))
def test_a_tiny_table_gets_one_rule_that_is_no_worse_than_the_mean(rows):
    table = surface(rows)
    result = fit("auto", table)
    assert result.model.rule_count == 1 and error(result, table) <= table["y"].std() * (1 + 1e-6)


@pytest.mark.parametrize("constant", ["y", "b", "ab", "aby"])
def test_constant_columns(constant):
    table = surface(60) | dict.fromkeys(constant, np.full(60, 0.7))
    assert error(fit("auto", table), table) <= table["y"].std() + 1e-6


def test_the_number_of_threads_changes_no_byte(curved):
    assert str(fit("auto", surface(200), "test = 20%", seed=7, jobs=2).model) == str(curved.model)


@pytest.mark.parametrize("table", [skewed_input(), skewed_output(), skewed_and_curved()], ids=["in", "out", "both"])
def test_training_the_written_model_reproduces_it(table):
    first = fit("auto(max_rules = 4)", table, "test = 20%", seed=7)
    again = fuzzydsl.train(fuzzydsl.parse(str(first.model)), table)
    assert learned(again.model) == learned(first.model) and again.scores == first.scores


@pytest.mark.parametrize("make", [surface, skewed_input])
def test_a_refit_keeps_the_rules_and_follows_a_drift(make):
    first, table = fit("auto(max_rules = 4)", make(200)).model, make(200, 1)
    table["y"] += 1
    again = fuzzydsl.train(first, table, refit=True)
    assert [rule.premise for rule in again.model.definition.rules] == [rule.premise for rule in first.definition.rules]
    assert error(again, table) < 0.1


def test_nonsense_in_the_test_rows_changes_nothing(curved, monkeypatch):
    table = surface(200)
    splits, divide = [], run.divide
    monkeypatch.setattr(run, "divide", lambda *given: splits.append(divide(*given)) or splits[-1])
    fit("auto(max_rules = 1)", table, "test = 20%", seed=7)
    for column in table.values():
        column[splits[0].test.index] = np.resize([1e12, -1e9, 3e7, np.nan], 40)
    spoilt = fit("auto", table, "test = 20%", seed=7)
    assert learned(spoilt.model) == learned(curved.model) and spoilt.scores["test"] != curved.scores["test"]


@pytest.mark.parametrize("make", [surface, skewed_input, skewed_and_curved, crossed])
def test_the_written_rules_predict_as_the_network_that_was_chosen(make, monkeypatch):
    chosen, write = [], auto.as_model
    monkeypatch.setattr(auto, "as_model", lambda *given: chosen.append(given) or write(*given))
    table = make(200)
    model = fit("auto(max_rules = 4)", table, head=KINDS if make is crossed else "input a, b\noutput y").model
    ((network, context),) = chosen
    assert model.predict(table) == approx(network.predict(context.rows)[:, 0], abs=1e-6 * table["y"].std())


def hard_table(kind, seed):
    """Training rows, and 1,000 fresh ones."""
    rng, rows = np.random.default_rng(seed), 20 if kind in ("few rows", "wide") else 100
    x = rng.normal(size=(rows + 1000, 23 if kind == "wide" else 2))
    if kind == "collinear":
        x[:, 1] = 2 * x[:, 0]
    noise = rng.standard_t(3, len(x)) if kind == "heavy tails" else rng.normal(size=len(x))
    y = (kind != "noise") * (x[:, 0] + 0.5 * x[:, 1]) + noise
    return (x[:rows], y[:rows]), (x[rows:], y[rows:])


@pytest.mark.parametrize("kind", ["noise", "few rows", "wide", "collinear", "heavy tails"])
def test_it_does_no_harm_beside_ridge_regression(kind):
    errors = []
    for seed in range(7):
        (x, y), (fresh, truth) = hard_table(kind, seed)
        table = {f"x{place}": column for place, column in enumerate(x.T)}
        ours = fit("auto", table | {"y": y}, head=f"input {', '.join(table)}\noutput y", seed=seed).model
        ridge = make_pipeline(StandardScaler(), RidgeCV(np.logspace(-3, 4, 30))).fit(x, y)
        errors.append([rmse(model.predict(fresh), truth) for model in (ours, ridge)])
    assert np.median(np.divide(*np.transpose(errors))) <= 1.05


def test_the_concrete_example_runs_as_it_stands(shared):
    result = fuzzydsl.train(shared / "examples" / "concrete_auto.fuzzy")
    assert result.model.rule_count <= 16
    assert result.scores["test"]["strength"]["rmse"] < 0.6 * result.baselines["linear"]["test"]["strength"]["rmse"]


def test_the_debutanizer_example_halves_the_error_of_persistence(shared):
    result = fuzzydsl.train(shared / "examples" / "debutanizer_lags.fuzzy")
    butane = np.genfromtxt(shared / "data" / "debutanizer.csv", delimiter=",", names=True)["butane"]
    persistence = rmse(np.diff(butane)[-result.rows["test"] :], 0)
    assert result.baselines["persistence"]["test"]["butane"]["rmse"] == approx(persistence)
    assert result.scores["test"]["butane"]["rmse"] < persistence / 2
