"""Logarithms, missing values, time series, and models that were edited by hand."""

import re

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from training_kit import GRID, coefficients, fit, learned, rmse, spec, surface, terms

import fuzzydsl
from fuzzydsl.errors import DataError

pytestmark = pytest.mark.filterwarnings("ignore::fuzzydsl.errors.PredictionWarning")
LOGGED, LINEAR = "input a, b\noutput y (transform = log)", "partition kmeans(rules = 1, ridge = 0)"
LAGGED = "input u\ninput lags(y, 1..1)\noutput y"


def series(rows=120):
    rng = np.random.default_rng(0)
    u, y = rng.normal(size=rows), np.zeros(rows)
    for row in range(1, rows):
        y[row] = 0.8 * y[row - 1] + u[row] + rng.normal(0, 0.2)
    return {"u": u, "y": y}


def test_rules_model_the_logarithm_and_scores_are_in_the_users_units():
    table = surface()
    logs = fit(GRID).model.predict(table)
    table["y"] = np.exp(table["y"])
    result = fit(GRID, table, head=LOGGED)
    assert result.model.predict(table) == approx(np.exp(logs), rel=1e-5)
    assert result.scores["train"]["y"]["rmse"] == approx(rmse(np.exp(logs), table["y"]), rel=1e-4)
    exec(result.model.emit("python"), python := {})
    assert python["predict"](1, 0.5) == approx(result.model(1, 0.5))


def test_a_target_without_a_logarithm_is_refused():
    table = surface()
    table["y"][5] = 0
    with pytest.raises(DataError, match="`y` is 0, which has no logarithm"):
        fit(GRID, table, head=LOGGED)


@pytest.mark.parametrize("stages", [GRID, "auto(max_rules = 2)"])
def test_training_drops_incomplete_rows_and_prediction_keeps_them(stages):
    table, head = surface(), "input a (missing = [-999])\ninput b\noutput y"
    table["a"][:2], table["b"][2:5], table["y"][5:9] = -999, np.nan, np.nan
    result, rest = fit(stages, table, head=head), {name: column[9:] for name, column in table.items()}
    assert result.rows["train"] == 111 and any("9 of 120" in note for note in result.notes)
    assert learned(result.model) == learned(fit(stages, rest, head=head).model)
    assert np.flatnonzero(np.isnan(result.model.predict(table))).tolist() == [0, 1, 2, 3, 4]


def test_a_lagged_model_is_scored_beside_persistence_and_running_free():
    u, y = series().values()
    result = fit(LINEAR, series(), "test = 25%", LAGGED)
    start, ((gain, pole, constant),) = 120 - result.rows["test"], coefficients(result.model)
    design = np.c_[u[1:start], y[: start - 1], np.ones(start - 1)]
    assert [gain, pole, constant] == approx(np.linalg.lstsq(design, y[1:start])[0], abs=1e-5)
    free = y.copy()
    for row in range(start, 120):
        free[row] = gain * u[row] + pole * free[row - 1] + constant
    for name, predicted in {"persistence": y[start - 1 : -1], "free_run": free[start:]}.items():
        assert result.baselines[name]["test"]["y"]["rmse"] == approx(rmse(predicted, y[start:]))


def test_lagged_data_gets_forward_folds():
    u, y = series(121).values()
    (evaluation,) = fuzzydsl.evaluate(spec(LINEAR, head=LAGGED), series(121), folds=3)
    design, y = np.c_[u[1:], y[:-1], np.ones(120)], y[1:]
    expected = [rmse(design[n:][:30] @ np.linalg.lstsq(design[:n], y[:n])[0], y[n:][:30]) for n in (30, 60, 90)]
    assert [fold.scores["y"]["rmse"] for fold in evaluation.folds] == approx(expected, rel=1e-5)


def edited(model, pattern, replacement):
    text, count = re.subn(pattern, replacement, str(model), count=1)
    assert count
    return fuzzydsl.parse(text)


@pytest.mark.parametrize("stages", [GRID, "auto(max_rules = 1)"])
def test_an_edited_range_survives_training_and_the_others_are_learned_again(stages):
    model, table = edited(fit(stages).model, r"input a in \[.*?\]", "input a in [-1, 9]"), surface(seed=1)
    for _ in range(2):
        model = fuzzydsl.train(model, table).model
        assert [v.range for v in model.definition.inputs] == [(-1, 9), (table["b"].min(), table["b"].max())]


def test_edited_terms_survive_training_and_the_others_are_learned_again():
    model, table = edited(fit(GRID).model, r"gaussian\(.*?\)", "gaussian(0.5, 1.25)"), surface(seed=1)
    own = terms(model, "a")
    for _ in range(2):
        model = fuzzydsl.train(model, table).model
        assert terms(model, "a") == approx(own) and own[0].tolist() == [0.5, 1.25]
        assert terms(model, "b") == approx(terms(fit(GRID, table).model, "b"), abs=1e-5)


def test_a_pandas_series_is_matched_by_name():
    model = fit(GRID).model
    assert model.predict(pd.Series({"y": 9, "b": 0.5, "a": 1})) == approx([model(a=1, b=0.5)])
