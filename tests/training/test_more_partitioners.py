"""Gustafson-Kessel, Wang-Mendel and LOLIMOT, against hand-worked cases and their textbook forms."""

import numpy as np
from pytest import approx
from scipy.special import softmax
from training_kit import coefficients, fit, rmse, surface

from fuzzydsl.ir import rules


def terms_by_rule(model):
    """The numbers of the terms that each rule tests and then concludes."""
    values = {(name, t.name): t.values for name, v in model.definition.variables.items() for t in v.terms}
    parts = [[*rules.tests_in(rule.premise), *rule.conclusions] for rule in model.definition.rules]
    return [[values[part.variable, part.term] for part in rule if isinstance(part, rules.Is)] for rule in parts]


def gustafson_kessel(points, weights):
    for _ in range(300):
        centres = [np.average(points, axis=0, weights=w) for w in weights]
        covariances = [np.cov(points.T, aweights=w, bias=True) for w in weights]
        distances = [
            np.linalg.det(f) ** (1 / len(f)) * np.sum((points - v) @ np.linalg.inv(f) * (points - v), axis=1)
            for v, f in zip(centres, covariances, strict=True)
        ]
        weights = softmax(-np.log(distances), axis=0) ** 2
    return np.array(centres), np.sqrt([np.diag(f) for f in covariances])


def test_gustafson_kessel_finds_two_planes_of_unequal_size():
    table = surface(200)
    table["y"] = abs(table["a"] - 1.3) + np.random.default_rng(1).normal(0, 0.03, 200)
    sides = np.array([table["a"] < 1.3, table["a"] >= 1.3], float)
    centres, sigmas = gustafson_kessel(np.column_stack(list(table.values())), sides)
    model = fit("partition gustafson_kessel(rules = 2, iterations = 300)", table).model
    found = sorted(rule[:2] for rule in terms_by_rule(model))
    assert np.array(found) == approx(np.stack([centres, sigmas], axis=2)[:, :2], abs=1e-4)


def test_wang_mendel_lets_the_most_typical_row_of_each_cell_decide():
    """The terms peak at 0, 5 and 10. Rows 2 to 4 share a cell, with degrees 0.36, 0.36 and 0.64."""
    rows = np.array([[0, 0, 0], [3, 10, 2], [7, 10, 2], [4, 10, 9], [10, 10, 5], [10, 1, 10]], float)
    model = fit("partition wang_mendel(terms = 3)", dict(zip("aby", rows.T, strict=True))).model
    found = sorted([round(peak, 6) for _, peak, _ in rule] for rule in terms_by_rule(model))
    assert found == [[0, 0, 0], [5, 10, 10], [10, 0, 10], [10, 10, 5]]


def local_models(boxes, x, y):
    """Each box's weights and coefficients, and the whole model's errors."""
    weights = softmax([-0.5 * np.sum((3 * (x - (a + b) / 2) / (b - a)) ** 2, axis=1) for a, b in boxes], axis=0)
    design = np.c_[x, np.ones(len(x))]
    fits = np.array([np.linalg.lstsq(design * w[:, None] ** 0.5, y * w**0.5)[0] for w in weights])
    return weights, fits, np.sum(weights * (fits @ design.T), axis=0) - y


def lolimot(x, y, count):
    """Only the two new halves are fitted while a cut is tried."""
    boxes, design = [(x.min(axis=0), x.max(axis=0))], np.c_[x, np.ones(len(x))]
    weights, fits, errors = local_models(boxes, x, y)
    while len(boxes) < count:
        low, high = boxes.pop(worst := np.argmax(weights @ errors**2))
        trials = []
        for axis in np.eye(x.shape[1]):
            cut = [*boxes, (low, high - axis * (high - low) / 2), (low + axis * (high - low) / 2, high)]
            shares, fresh, _ = local_models(cut, x, y)
            kept = np.vstack([np.delete(fits, worst, axis=0), fresh[-2:]])
            trials.append((cut, shares, kept, np.sum(shares * (kept @ design.T), axis=0) - y))
        boxes, weights, fits, errors = min(trials, key=lambda trial: rmse(trial[-1], 0))
    return boxes


def test_lolimot_equals_the_textbook_tree():
    table = surface()
    x, y = np.c_[table["a"], table["b"]], table["y"]
    boxes = lolimot(x, y, 6)
    _, fits, errors = local_models(boxes, x, y)
    model = fit("partition lolimot(rules = 6, ridge = 0)").model
    assert np.array(sorted(coefficients(model).tolist())) == approx(np.array(sorted(fits.tolist())), abs=1e-5)
    assert model.predict(x) - y == approx(errors, abs=1e-5)
