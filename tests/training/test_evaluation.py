"""The measures, and cross-validation."""

import gc

import numpy as np
import pytest
from pytest import approx
from threadpoolctl import threadpool_limits
from training_kit import GRID, fit, rmse, spec, surface

import fuzzydsl
from fuzzydsl.data.rows import Rows
from fuzzydsl.syntax.garbage import uncollected
from fuzzydsl.training import validation
from fuzzydsl.training.scores import measures

ONE_PLANE = "partition grid(terms = 1, family = gaussian, ridge = 0)"


@pytest.fixture
def drawn(monkeypatch):
    """The fitted and scored row numbers of every fold that is drawn."""
    found, folds = [], validation.folds

    def recorded(*given):
        parts = folds(*given)
        found.extend((fitted.index.tolist(), scored.index.tolist()) for fitted, scored in parts)
        return parts

    monkeypatch.setattr(validation, "folds", recorded)
    return found


def errors(evaluation):
    return [fold.scores["y"]["rmse"] for fold in evaluation.folds]


def test_measures_by_hand():
    """The errors are 1, 0, -2 and 1; the last two rows lack a value."""
    found = measures(np.array([2, 2, 2, -4, np.nan, 1]), np.array([1, 2, 4, -5, 1, np.nan]))
    expected = {"rmse": 1.5**0.5, "mae": 1, "max_error": 2, "mean_relative_error": 0.425, "max_relative_error": 1}
    assert found == approx(expected | {"r": 33 / (27 * 45) ** 0.5, "r2": 1 - 6 / 45, "aad": 0.425})


@pytest.mark.parametrize(
    ("predicted", "actual", "undefined"),
    [
        ([1, 2], [0, 3], {"aad", "mean_relative_error", "max_relative_error"}),
        ([1, 2, 3], [0.1] * 3, {"r", "r2"}),
        ([0.1] * 3, [1, 2, 3], {"r"}),
    ],
)
def test_undefined_measures_are_none(predicted, actual, undefined):
    found = measures(np.array(predicted, float), np.array(actual, float))
    assert {name for name, value in found.items() if value is None} == undefined


def test_the_linear_baseline_and_a_single_rule_equal_scikit_learn_on_the_same_folds(drawn):
    regression, table = pytest.importorskip("sklearn.linear_model").LinearRegression, surface()
    x, y = np.c_[table["a"], table["b"]], table["y"]
    (found,) = fuzzydsl.evaluate(spec(ONE_PLANE), table, folds=4)
    expected = [rmse(regression().fit(x[fitted], y[fitted]).predict(x[scored]), y[scored]) for fitted, scored in drawn]
    assert [fold.baselines["linear"]["y"]["rmse"] for fold in found.folds] == approx(expected)
    assert errors(found) == approx(expected)
    assert (found.rows, found.scores["y"]["rmse"]) == (120, approx(np.mean(expected)))


def test_specs_share_folds_even_if_one_lacks_rows(drawn):
    table = surface()
    table["c"] = np.where(np.arange(120) < 10, np.nan, table["b"])
    found = fuzzydsl.evaluate([spec(GRID), spec(GRID, head="input a, c\noutput y")], table, folds=3)
    assert drawn[:3] == drawn[3:]
    assert [entry.rows for entry in found] == [110, 110] and errors(found[0]) == approx(errors(found[1]))


def test_ordered_data_gets_forward_folds_and_so_do_its_rivals(drawn):
    fuzzydsl.evaluate([spec(GRID), spec(GRID, "split = ordered")], surface(), folds=3)
    assert drawn == [(list(range(start)), list(range(start, start + 30))) for start in (30, 60, 90)] * 2


def test_folds_keep_groups_whole(drawn):
    batch = np.arange(120) % 12
    fuzzydsl.evaluate(spec(GRID, "group = batch"), surface() | {"batch": batch}, folds=4)
    assert [(len(set(batch[fitted])), len(set(batch[scored]))) for fitted, scored in drawn] == [(9, 3)] * 4


def test_repeats_draw_new_folds_and_threads_change_nothing():
    once, twice = (fuzzydsl.evaluate(spec(GRID), surface(), folds=3, repeats=n, jobs=n)[0] for n in (1, 2))
    assert [(fold.repeat, fold.fold) for fold in twice.folds] == [(r, f) for r in (1, 2) for f in (1, 2, 3)]
    assert errors(twice)[:3] == errors(once) != errors(twice)[3:]
    assert errors(fuzzydsl.evaluate(spec(GRID), surface(), folds=3, seed=1)[0]) != errors(once)


def test_a_sweep_equals_the_specs_written_out():
    sweep = {"fcm.rules": [2, 3], "hybrid.epochs": [1, 4]}
    found = fuzzydsl.evaluate(spec("partition fcm(rules = 9); optimise hybrid"), surface(), folds=2, sweep=sweep)
    pairs = [(rules, epochs) for rules in "23" for epochs in "14"]
    written = [spec(f"partition fcm(rules = {rules}); optimise hybrid(epochs = {epochs})") for rules, epochs in pairs]
    assert [tuple(entry.sweep.values()) for entry in found] == pairs
    assert list(map(errors, found)) == list(map(errors, fuzzydsl.evaluate(written, surface(), folds=2)))


@pytest.mark.parametrize(
    ("sweep", "message"),
    [({"grd.terms": [2]}, "did you mean `grid`"), ({"grid.term": [2]}, "`terms`"), ({"grid.terms": [0]}, "whole")],
)
def test_a_wrong_sweep_is_explained(sweep, message):
    with pytest.raises(fuzzydsl.FuzzyError, match=message):
        fuzzydsl.evaluate(spec(GRID), surface(), sweep=sweep)


def test_every_baseline_beats_a_plane_on_a_curved_surface():
    pytest.importorskip("sklearn.ensemble")
    with threadpool_limits(1):  # OpenMP threads crawl on a busy machine
        (found,) = fuzzydsl.evaluate(spec(GRID), surface(300), folds=2, baselines=True)
    others = {name: scores["y"]["rmse"] for name, scores in found.baselines.items()}
    linear = others.pop("linear")
    assert set(others) == {"bpnn_50", "rbfnn_50", "random_forest", "gradient_boosting"}
    assert all(0.04 < error < linear for error in others.values()), "the noise is 0.05"


def test_numbers_that_are_already_trained_cannot_be_cross_validated():
    head = "input a { t = gaussian(0, 1) }\ninput b\noutput y\nrules { if a is t then y = 1 * b }"
    with pytest.raises(fuzzydsl.SpecError, match="already trained"):
        fuzzydsl.evaluate(fit("optimise least_squares", head=head).model, surface())


def test_too_few_rows_for_the_folds():
    with pytest.raises(fuzzydsl.DataError, match="too little data for 5 folds: 4 rows"):
        fuzzydsl.evaluate(spec(GRID), surface(4))


def test_a_finished_fold_is_freed_without_the_cycle_collector():
    """Which a command puts off for long."""

    def alive():
        return sum(type(each) is Rows for each in gc.get_objects())

    gc.collect()
    with uncollected():
        before = alive()
        fuzzydsl.evaluate(spec(ONE_PLANE), surface(), folds=6, jobs=1)
        assert alive() == before
