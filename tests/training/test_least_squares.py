"""Consequents against NumPy's and SciPy's solvers."""

import numpy as np
import pytest
from pytest import approx
from scipy.optimize import lsq_linear
from training_kit import coefficients, design, fit, gaussian_shares, terms

import fuzzydsl

RNG = np.random.default_rng(0)
X = RNG.uniform(0, 4, 80)
Y = 3 + np.sin(1.5 * X) + RNG.normal(0, 0.05, 80)
SHARES = gaussian_shares(X, [1, 3], 0.8)
INPUT = "input x in [0, 4] { low = gaussian(1, 0.8); high = gaussian(3, 0.8) }\n"


def solve(low, high=None, stage="least_squares(ridge = 0)", output="y", y=Y, scale="standard"):
    head = f"{INPUT}output {output}\nrules {{ if x is low then y = {low}; if x is high then y = {high or low} }}"
    return fit(f"optimise {stage}", {"x": X, "y": y}, head=head, scale=scale).model


def lstsq(matrix, targets):
    return np.linalg.lstsq(matrix, targets)[0]


@pytest.mark.parametrize("scale", ["standard", "none"])
@pytest.mark.parametrize(
    ("equation", "bases"),
    [
        ("1", [1]),
        ("1 * x + 1", [X, 1]),
        ("1 * x^2 + 1 * x + 1", [X**2, X, 1]),
        ("1 * sin(x) + 1 * exp(x)", [np.sin(X), np.exp(X)]),
    ],
    ids=["constant", "linear", "quadratic", "no intercept"],
)
def test_equals_lstsq(equation, bases, scale):
    model, matrix = solve(equation, scale=scale), design(SHARES, *bases)
    assert model.predict(X) == approx(matrix @ lstsq(matrix, Y), abs=1e-6)
    assert terms(model, "x").tolist() == [[1, 0.8], [3, 0.8]]


def test_a_ridge_in_raw_units():
    matrix = design(SHARES, X, 1)
    expected = np.linalg.solve(matrix.T @ matrix + 5 * np.eye(4), matrix.T @ Y)
    model = solve("1 * x + 1", stage="least_squares(ridge = 5)", scale="none")
    assert coefficients(model).ravel() == approx(expected, abs=1e-6)


def test_a_ridge_in_standardised_units():
    matrix = design(SHARES, (X - X.mean()) / X.std(), 1)
    expected = Y.mean() + matrix @ np.linalg.solve(matrix.T @ matrix + 5 * np.eye(4), matrix.T @ (Y - Y.mean()))
    assert solve("1 * x + 1", stage="least_squares(ridge = 5)").predict(X) == approx(expected, abs=1e-6)


@pytest.mark.parametrize(("equation", "place"), [("fixed 0.25 * x + 1", 0), ("1 * x + fixed 0.25", 1)])
def test_the_other_numbers_make_up_for_a_fixed_one(equation, place):
    matrix = design(SHARES, X, 1)
    expected = np.insert(lstsq(np.delete(matrix, place, axis=1), Y - 0.25 * matrix[:, place]), place, 0.25)
    assert coefficients(solve(equation, "1 * x + 1")).ravel() == approx(expected, abs=1e-6)


@pytest.mark.parametrize("scale", ["standard", "none"])
def test_bounds_give_the_constrained_optimum(scale):
    limits = [-2, -np.inf, -np.inf, 0], [-1, np.inf, np.inf, 1]
    expected = lsq_linear(design(SHARES, X, 1), Y, limits, method="bvls")
    model = solve("(-1.5 in [-2, -1]) * x + 1", "1 * x + (0.5 in [0, 1])", scale=scale)
    assert expected.active_mask.any()
    assert coefficients(model).ravel() == approx(expected.x, abs=1e-6)


def test_a_number_inside_a_function_is_left_to_the_gradient():
    equation, y = "1 * exp(0.3 * x) + 1", 2 * np.exp(0.4 * X) - 1
    matrix = design(SHARES, np.exp(0.3 * X), 1)
    expected = np.insert(lstsq(matrix, y).reshape(2, 2), 1, 0.3, axis=1)
    assert coefficients(solve(equation, y=y)) == approx(expected, abs=1e-5)
    tuned = solve(equation, stage="hybrid(epochs = 300, tune = consequents, ridge = 0)", y=y)
    assert coefficients(tuned) == approx(np.array([[2, 0.4, -1]] * 2), abs=0.1)


def test_a_logarithmic_output_is_fitted_as_logarithms_and_predicted_in_its_own_units():
    matrix = design(SHARES, X, 1)
    model = solve("1 * x + 1", output="y (transform = log)")
    assert model.predict(X) == approx(np.exp(matrix @ lstsq(matrix, np.log(Y))), abs=1e-6)
    with pytest.raises(fuzzydsl.DataError, match=r"row 8: .*no logarithm"):
        solve("1 * x + 1", output="y (transform = log)", y=np.where(np.arange(80) == 7, 0, Y))


def test_each_output_has_its_own_solution():
    both = "y = 1 * x + 1 and z = 1 * x + 1"
    head = f"{INPUT}output y, z\nrules {{ if x is low then {both}; if x is high then {both} }}"
    model = fit("optimise least_squares(ridge = 0)", {"x": X, "y": Y, "z": 1e4 * X**2}, head=head).model
    for output, targets in enumerate([Y, 1e4 * X**2]):
        assert coefficients(model, output).ravel() == approx(lstsq(design(SHARES, X, 1), targets), rel=1e-5)


@pytest.mark.parametrize(
    "stage", ["least_squares", "least_squares(ridge = 1)", "hybrid(epochs = 5)", "adam(rate = 0.2)"]
)
def test_a_rule_that_no_row_fires_keeps_its_equation(stage):
    head = """
    input x in [0, 100] { near = gaussian(2, 2); far = gaussian(90, 1) }
    output y
    rules { if x is near then y = 1 * x + 1; if x is far then y = 7 * x + 8 }
    """
    model = fit(f"optimise {stage}", {"x": X, "y": 2 * X + 5}, head=head).model
    assert coefficients(model)[1].tolist() == [7, 8]
    assert coefficients(model)[0] == approx([2, 5], abs=0.1)


def test_the_default_ridge_does_not_overfit_with_more_numbers_than_rows():
    rng = np.random.default_rng(0)
    a, b = rng.uniform(0, 1, (2, 300))
    table = {"a": a, "b": b, "y": a - b + rng.normal(0, 0.1, 300)}
    result = fit("partition grid(terms = 4, family = gaussian)", table, "test = 90%")
    assert result.scores["test"]["y"]["rmse"] < 1.3 * result.baselines["linear"]["test"]["y"]["rmse"]
