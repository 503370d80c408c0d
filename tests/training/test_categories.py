"""Categorical inputs and classifiers."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from pytest import approx
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from training_kit import fit, gaussian_shares, learned, rmse, stage, surface

import fuzzydsl
from fuzzydsl.api.model import Model
from fuzzydsl.data.rows import Dataset, open_table
from fuzzydsl.errors import DataError
from fuzzydsl.training import registry
from fuzzydsl.training.objective import Objective
from fuzzydsl.training.stage import Context

pytestmark = pytest.mark.filterwarnings("ignore::fuzzydsl.errors.PredictionWarning")
MIXED = """
input sex in {M, F, `not known`} { adult = grades(1, 0.8, 0.25) }
input cylinders in {4, 6, 8}
output y
rules {
  if sex is adult then y = 10 * (sex == F) + cylinders
  if sex is not M and cylinders is 6 then y = 100 + 3 * (cylinders == 6)
}
"""
SCORES = """
input a in [0, 4] { low = gaussian(1, 1); high = gaussian(3, 1) }
input b in [-1, 1]
output y in {red, green, blue}
rules {
  if a is low then y.red = 2 * b + 1 and y.green = -1 * b + 0.5 and y.blue = 0.1 * b + 0
  if a is high then y.red = 1 * b - 2 and y.green = -3 * b + 0 and y.blue = 0.5 * b + 1
}
"""
VOTES = """
input a in [0, 4] { low = ramp(4, 0); high = ramp(0, 4) }
input b in [-1, 1] { high = ramp(-1, 1) }
output y in {red, green, blue} (aggregate = max)
rules { if a is low then y is red; if a is high then y is blue with 0.5; if b is high then y is blue }
"""
COLOURS, CLASSIFIER = np.array(["red", "green", "blue"]), "input a, b\noutput y in {red, green, blue}"


def emitted(model):
    exec(model.emit("python"), names := {})
    return names


def coloured(rows=200, seed=0):
    """Classes drawn from a softmax of planes."""
    table = surface(rows, seed)
    scores = np.c_[3 * (table["a"] - 2), 5 * table["b"], np.ones(rows)]
    return table | {"y": COLOURS[np.argmax(scores + np.random.default_rng([seed, 1]).gumbel(size=(rows, 3)), axis=1)]}


def test_every_way_to_predict_from_categories_agrees_with_the_formula():
    model, labels = fuzzydsl.parse(MIXED), np.array(["M", "F", "not known"])
    sex, cylinders = np.repeat([0, 1, 2], 3), np.tile([4, 6, 8], 3)
    first, second = np.array([1, 0.8, 0.25])[sex], (sex != 0) * (cylinders == 6)
    expected = approx((first * (10 * (sex == 1) + cylinders) + second * 103) / (first + second))
    named = {"cylinders": cylinders.tolist(), "sex": labels[sex].tolist()}
    rows = list(zip(named["sex"], named["cylinders"], strict=True))
    frames = pd.DataFrame(named), pd.DataFrame(named).astype("category"), pl.DataFrame(named)
    for data in (named, *frames, np.c_[sex, cylinders], np.array(rows, object)):
        assert model.predict(data) == expected
    for predict in (model, emitted(model)["predict"]):
        assert [predict(*row) for row in rows] == expected
        assert np.isnan(predict(None, 4))
    assert np.isnan(model.predict({"sex": ["", None], "cylinders": [4, 4]})).all()


@pytest.mark.parametrize(("sex", "cylinders", "culprit"), [("X", 4, "sex"), ("M", 5, "cylinders")])
def test_an_unknown_category_is_refused(sex, cylinders, culprit):
    model = fuzzydsl.parse(MIXED)
    with pytest.raises(DataError, match=culprit):
        model(sex, cylinders)
    with pytest.raises(DataError, match=culprit):
        model.predict({"sex": [sex], "cylinders": [cylinders]})
    with pytest.raises(ValueError):
        emitted(model)["predict"](sex, cylinders)


@pytest.mark.parametrize("text", [MIXED, SCORES, VOTES], ids=["inputs", "scores", "votes"])
def test_round_trip(text):
    model = fuzzydsl.parse(text)
    assert fuzzydsl.parse(str(model)) == model


@pytest.mark.parametrize("method", registry.methods("partition"))
def test_every_partitioner_learns_from_a_category(method):
    table, head = surface(), "input a\ninput b in {p, q, r}\noutput y"
    kind = np.arange(120) % 3
    table |= {"b": np.array(list("pqr"))[kind], "y": table["a"] + np.array([0, 8, 3])[kind]}
    model = fit(stage("partition", method, rules=3), table, head=head).model
    assert rmse(model.predict(table), table["y"]) < 0.3 * table["y"].std()
    assert learned(fuzzydsl.train(model, table).model) == learned(model)


def test_scores_are_averaged_and_then_go_through_a_softmax():
    table, model = surface(), fuzzydsl.parse(SCORES)
    (low, high), b = gaussian_shares(table["a"], [1, 3], 1).T[:, :, None], table["b"][:, None]
    expected = softmax(low * (b * [2, -1, 0.1] + [1, 0.5, 0]) + high * (b * [1, -3, 0.5] + [-2, 0, 1]), axis=1)
    classes, rows = COLOURS[expected.argmax(axis=1)].tolist(), np.c_[table["a"], table["b"]].tolist()
    python = emitted(model)
    assert model.predict_proba(table) == approx(expected)
    assert np.array([python["probabilities"](*row) for row in rows]) == approx(expected)
    assert (
        model.predict(table).tolist() == [model(*r) for r in rows] == [python["predict"](*r) for r in rows] == classes
    )
    assert model(None, 0) is None and python["predict"](None, 0) is None
    assert model.predict_proba([[2, 1e6]]).tolist() == [[1, 0, 0]]


def test_rules_that_name_classes_share_the_probability_by_strength():
    table, model = surface(), fuzzydsl.parse(VOTES)
    a, b = table["a"], table["b"]
    votes = np.c_[1 - a / 4, 0 * a, np.maximum(a / 8, (b + 1) / 2)]
    assert model.predict_proba(table) == approx(votes / votes.sum(axis=1, keepdims=True))
    assert model.predict(table).tolist() == COLOURS[votes.argmax(axis=1)].tolist()


def test_one_linear_rule_is_logistic_regression():
    table = coloured()
    x = np.c_[table["a"], table["b"]]
    theirs = LogisticRegression(C=1e9, tol=1e-10, max_iter=1000).fit(x, table["y"]).predict_proba(x)
    result = fit("partition kmeans(rules = 1, ridge = 0)", table, head=CLASSIFIER)
    assert result.model.predict_proba(x)[:, ::-1] == approx(theirs, abs=1e-3)
    scores = result.scores["train"]["y"]
    assert scores["log_loss"] == approx(log_loss(table["y"], theirs), rel=1e-4)
    assert scores["accuracy"] == approx(np.mean(result.model.predict(x) == table["y"]))


def test_the_gradient_of_the_log_loss_equals_finite_differences():
    table, definition = coloured(), fuzzydsl.parse(SCORES).definition
    rows = Dataset(open_table(table), definition).rows()
    objective = Objective(definition, Context(rows, rows[:0], np.random.SeedSequence(0)))
    point = np.random.default_rng(0).normal(0, 0.05, objective.space.size)

    def loss(point):
        probabilities = Model(objective.space.model_at(point)).predict_proba(table)
        return -np.log(probabilities[table["y"][:, None] == COLOURS]).sum()

    twice, gradient = objective.gradient(point)
    assert twice == approx(2 * loss(point)) == objective.losses(point[None])[0]
    differences = [(loss(point + step) - loss(point - step)) / 2e-5 for step in 1e-5 * np.eye(len(point))]
    assert gradient == approx(differences, rel=1e-5, abs=1e-5)


@pytest.mark.parametrize("method", registry.methods("optimise"))
def test_every_optimiser_improves_a_classifier(method):
    before = fuzzydsl.parse(SCORES).score(coloured()).scores["y"]["log_loss"]
    assert fit(stage("optimise", method), coloured(), head=SCORES).scores["train"]["y"]["log_loss"] < 0.9 * before


def test_auto_classifies_iris(shared):
    head = (
        "input sepal_length, sepal_width, petal_length, petal_width\noutput species in {setosa, versicolor, virginica}"
    )
    (evaluation,) = fuzzydsl.evaluate(fuzzydsl.parse(head), shared / "data" / "iris.csv")
    assert evaluation.scores["species"]["accuracy"] >= 0.95
