"""`optimise lm`, against known models and closed forms."""

import numpy as np
import pytest
from pytest import approx
from training_kit import GRID, coefficients, design, fit, gaussian_shares, rmse, surface, terms

START = """
input a in [0, 4] { low = gaussian(fixed 1, 1); high = gaussian(2.5, 1) }
input b in [-1, 1]
output y
rules { if a is low then y = 0 * b + 0; if a is high then y = 0 * b + 0 }
"""


@pytest.mark.parametrize(("options", "tolerance"), [("(ridge = 0)", 1e-4), ("", 0.02)])
def test_a_known_model_is_recovered(options, tolerance):
    table = surface()
    a, b = table["a"], table["b"]
    low, high = np.exp(-0.5 * ((a - 1) / 0.8) ** 2), np.exp(-0.5 * ((a - 3) / 1.2) ** 2)
    table["y"] = (low * (2 * b + 1) + high * (5 - b)) / (low + high)
    model = fit(f"optimise lm{options}", table, head=START).model
    assert coefficients(model) == approx(np.array([[2, 1], [-1, 5]]), abs=tolerance)
    assert terms(model, "a") == approx(np.array([[1, 0.8], [3, 1.2]]), abs=tolerance)


def test_with_no_ridge_the_equations_are_the_least_squares_fit_for_the_terms():
    table = surface()
    model = fit("optimise lm(ridge = 0, iterations = 5)", head=START).model
    matrix = design(gaussian_shares(table["a"], *terms(model, "a").T), table["b"], 1)
    assert coefficients(model).ravel() == approx(np.linalg.lstsq(matrix, table["y"])[0], rel=1e-4)


@pytest.mark.parametrize("ridge", [0.1, 30])
def test_a_given_ridge_means_what_it_does_to_least_squares(ridge):
    ours = fit(f"optimise lm(ridge = {ridge}, tune = consequents)", head=START).model
    theirs = fit(f"optimise least_squares(ridge = {ridge})", head=START).model
    assert coefficients(ours) == approx(coefficients(theirs), abs=1e-5)


def test_it_beats_the_hybrid_rule_on_mackey_glass(shared):
    path, head = shared / "data" / "mackey_glass_jang.csv", "input x_m18, x_m12, x_m6, x_0\noutput x_p6"
    lm, hybrid = (
        fit(f"partition kmeans(rules = 16); optimise {method}", path, "test = 50%, split = ordered", head)
        for method in ("lm(iterations = 100)", "hybrid(epochs = 100)")
    )
    assert lm.scores["test"]["x_p6"]["rmse"] < hybrid.scores["test"]["x_p6"]["rmse"]


def test_outputs_on_very_different_scales_are_fitted_alike():
    table = surface()
    table["z"] = np.cos(table["a"]) * table["b"] + np.random.default_rng(1).normal(0, 0.02, 120)
    scaled, head = table | {"y": 1e6 * table["y"], "z": 1e-6 * table["z"]}, "input a, b\noutput y, z"
    plain, far = (fit(f"{GRID}; optimise lm(iterations = 20)", t, head=head).model.predict(t) for t in (table, scaled))
    assert far / [1e6, 1e-6] == approx(plain, abs=1e-4)
    assert all(rmse(column, table[name]) < 0.2 * table[name].std() for name, column in zip("yz", plain.T, strict=True))
