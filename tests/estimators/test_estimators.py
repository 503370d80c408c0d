"""`FuzzyRegressor` and `FuzzyClassifier` as scikit-learn's users meet them."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from pytest import approx
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import fuzzydsl
from fuzzydsl.sklearn import FuzzyClassifier, FuzzyRegressor

X, FRESH = np.random.default_rng(0).uniform(-2, 2, (2, 120, 2))
SPEC = "input a, b\noutput y\ntrain { partition kmeans(rules = 1, ridge = 0) }"
FRAMES = pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame], ids=["pandas", "polars"])


def curve(x):
    return np.sin(1.5 * x[:, 0]) + x[:, 1] / 2


@parametrize_with_checks([FuzzyRegressor(max_rules=1), FuzzyClassifier(max_rules=1)])
def test_scikit_learns_checks(estimator, check):
    """With one rule, since the checks' many shapes of table would each compile kernels for every size."""
    check(estimator)


def test_a_search_over_a_pipeline_finds_the_rules_that_a_curve_needs_and_pickles():
    pipeline = make_pipeline(StandardScaler(), FuzzyRegressor())
    search = GridSearchCV(pipeline, {"fuzzyregressor__max_rules": np.array([1, 4])}, cv=2).fit(X, curve(X))
    assert search.best_params_ == {"fuzzyregressor__max_rules": 4} and search.score(FRESH, curve(FRESH)) > 0.99
    assert np.array_equal(pickle.loads(pickle.dumps(search)).predict(FRESH), search.predict(FRESH))


def test_a_classifier_learns_what_no_line_separates_and_pickles():
    def labels(x):
        return np.where(x[:, 0] * x[:, 1] > 0, "same sign", "opposite")

    estimator = FuzzyClassifier(max_rules=4).fit(X, labels(X))
    assert estimator.score(FRESH, labels(FRESH)) > 0.85
    assert np.array_equal(pickle.loads(pickle.dumps(estimator)).predict_proba(FRESH), estimator.predict_proba(FRESH))


@pytest.mark.parametrize(
    "classes", [(False, True), (-1, 1), (2.0, 10.0), ("10", "2"), ("A", "a"), ("if", "x")], ids=str
)
def test_classes_come_back_as_they_were_given(classes):
    estimator = FuzzyClassifier(max_rules=1).fit(X, np.where(X[:, 0] > 0, *classes))
    assert estimator.predict([[1.5, 0], [-1.5, 0]]).tolist() == list(classes)


@FRAMES
def test_frames_are_matched_by_name_and_may_hold_text(frame):
    kind = np.where(X[:, 1] > 0, "new", "worn out")
    table, y = {"flow (m/s)": X[:, 0], "y": kind.tolist()}, 2 * X[:, 0] + 3 * (kind == "new")
    estimator = FuzzyRegressor(max_rules=1).fit(frame(table), y)
    assert estimator.feature_names_in_.tolist() == list(table)
    assert estimator.predict(frame(dict(reversed(table.items())))) == approx(y, abs=1e-3)
    with pytest.raises(ValueError, match="flow"):
        estimator.predict(frame({"y": table["y"]}))


@pytest.mark.parametrize("form", ["text", "path", "name", "model"])
def test_a_spec_trains_on_every_row(form, tmp_path):
    (path := tmp_path / "plane.fuzzy").write_text(SPEC)
    given = {"text": SPEC, "path": path, "name": str(path), "model": fuzzydsl.parse(SPEC)}[form]
    design = np.c_[X, np.ones(len(X))]
    expected = design @ np.linalg.lstsq(design, curve(X))[0]
    assert FuzzyRegressor(spec=given).fit(X, curve(X)).predict(X) == approx(expected, abs=1e-5)


@FRAMES
def test_a_frame_is_matched_to_a_spec_by_name(frame):
    estimator = FuzzyRegressor(spec=SPEC).fit(frame({"b": X[:, 1], "idle": FRESH[:, 0], "a": X[:, 0]}), X @ [2, -1])
    assert estimator.model_(a=1, b=0.5) == approx(1.5)


def test_probabilities_follow_classes_whatever_order_a_spec_declares():
    spec = "input a, b\noutput y in {up, down}\ntrain { auto(max_rules = 1) }"
    estimator = FuzzyClassifier(spec=spec).fit(X, np.where(X[:, 0] > 0, "up", "down"))
    assert estimator.classes_.tolist() == ["down", "up"] and estimator.predict_proba([[1.5, 0]])[0, 1] > 0.9


def test_a_spec_that_does_not_suit_the_data_is_refused():
    with pytest.raises(ValueError, match="do not suit"):
        FuzzyClassifier(spec=SPEC).fit(X, X[:, 0] > 0)
    with pytest.raises(ValueError, match="2 inputs"):
        FuzzyRegressor(spec=SPEC).fit(X[:, :1], curve(X))


@FRAMES
def test_a_category_may_be_called_none(frame):
    table, y = frame({"a": X[:, 0], "damage": np.where(X[:, 1] > 0, "None", "Severe")}), X[:, 0] + 3 * (X[:, 1] > 0)
    assert FuzzyRegressor(max_rules=1).fit(table, y).predict(table) == approx(y, abs=1e-3)


def test_an_array_that_skips_the_checks_gives_the_same_and_a_bad_one_is_still_refused():
    X = np.random.default_rng(0).random((30, 2))
    fitted = FuzzyRegressor(max_rules=1).fit(X, X @ [1, 2])
    np.testing.assert_allclose(fitted.predict(X), fitted.predict(X.tolist()), rtol=1e-12)
    for bad, cause in [(X[:0], "0 sample"), (X[:, :1], "1 features"), (X[0], "2D"), (X * [1, np.nan], "NaN")]:
        with pytest.raises(ValueError, match=cause):
            fitted.predict(bad)
