"""What every optimiser promises. They come from the registry, so a new one is held to the same."""

import numpy as np
import pytest
from pytest import approx
from training_kit import GRID, coefficients, fit, rmse, stage, surface, terms

import fuzzydsl
from fuzzydsl.api.model import Model
from fuzzydsl.data.rows import Dataset, open_table
from fuzzydsl.training import registry
from fuzzydsl.training.evolution import Problem
from fuzzydsl.training.evolution.genetic import Genetic, _succession
from fuzzydsl.training.evolution.swarm import Swarm
from fuzzydsl.training.objective import Objective
from fuzzydsl.training.stage import Context

OPTIMISERS = registry.methods("optimise")
TERM_TUNERS = [method for method in OPTIMISERS if method != "least_squares"]
X = np.linspace(0, 10, 90)

CONSTRAINED = """
input a in [0, 4] { low = gaussian(fixed 0.50, 1); high = gaussian(3 in [2.95, 3.05], 1) }
input b in [-1, 1] { low = gaussian(-0.5 in [-0.55, -0.45], 0.6); fixed high = gaussian(0.70, 0.6) }
output y
rules {
  if a is low and b is low then y = fixed 0.1250 * a + 0 * b + 3
  if a is low and b is high then y = (-1 in [-1.1, -0.9]) * a + 0 * b + 3
  if a is high and b is low then y = 0 * a + 0 * b + (-2 in [-2.5, -1.5])
  fixed if a is high and b is high then y = 0.10 * a + 1 * b + 2.5
}
"""
MAMDANI = """
input x in [0, 10] { low = triangle(0, 0, 5); middle = triangle(0, 5, 10); high = triangle(5, 10, 10) }
output y in [0, 30] { small = triangle(0, 5, 10); medium = triangle(10, 15, 20); large = triangle(20, 25, 30) }
rules { if x is low then y is small; if x is middle then y is medium; if x is high then y is large }
"""
OWN_FAMILY = """
family bump(center, a, b) {
  membership (a + b) / (1 + (x - center)^2)
  require a + b < 1
  require a * b > 0.1
}
input x in [0, 10] { near = bump(5, 0.45, 0.45); all = gaussian(fixed 5, fixed 20) }
output y
rules { if x is near then y = fixed 1; if x is all then y = 0 in [-0.01, 0.01] }
"""
CURVE = {"x": X, "y": 7 + 0.16 * X**2}


def sized(method):
    """With 300 steps."""
    stage_class = registry.stage_class("optimise", method)
    return stage_class(**{"generations" if hasattr(stage_class, "generations") else "iterations": 300})


def train_rmse(result):
    return result.scores["train"]["y"]["rmse"]


def start_rmse(head, table):
    return rmse(fuzzydsl.parse(head).predict(table), table["y"])


@pytest.mark.parametrize("method", OPTIMISERS)
def test_fixed_numbers_and_bounds_are_kept(method):
    result = fit(stage("optimise", method), head=CONSTRAINED)
    model, text = result.model, str(result.model)
    a, b, equations = terms(model, "a"), terms(model, "b"), coefficients(model)
    assert train_rmse(result) < 0.9 * start_rmse(CONSTRAINED, surface())
    assert fuzzydsl.parse(text) == model
    assert all(typed in text for typed in ("fixed 0.50", "fixed 0.1250", "0.70", "0.10 * a", "in [-0.55, -0.45]"))
    assert (a[0, 0], *b[1], equations[0, 0], *equations[3]) == (0.5, 0.7, 0.6, 0.125, 0.1, 1, 2.5)
    assert 2.95 <= a[1, 0] <= 3.05 and -0.55 <= b[0, 0] <= -0.45
    assert -1.1 <= equations[1, 0] <= -0.9 and -2.5 <= equations[2, 2] <= -1.5
    assert min(*a[:, 1], *b[:, 1]) > 0


@pytest.mark.parametrize("tune", ["premises", "consequents"])
@pytest.mark.parametrize("method", TERM_TUNERS)
def test_tune_names_the_only_numbers_that_move(method, tune):
    before, after = fuzzydsl.parse(CONSTRAINED), fit(stage("optimise", method, tune=tune), head=CONSTRAINED).model
    assert (before.definition.inputs != after.definition.inputs) == (tune == "premises")
    assert (before.definition.rules != after.definition.rules) == (tune == "consequents")


@pytest.mark.parametrize("method", TERM_TUNERS)
def test_a_mamdani_system_improves_with_its_corners_tied_and_in_order(method):
    result = fit(stage("optimise", method), CURVE, head=MAMDANI)
    x, y = terms(result.model, "x"), terms(result.model, "y")
    assert train_rmse(result) < 0.9 * start_rmse(MAMDANI, CURVE)
    assert x[0, 0] == x[0, 1] <= 0 and x[2, 1] == x[2, 2] >= 10
    assert np.diff([*x, *y]).min() >= 0
    assert np.isfinite(result.model.predict(X)).all()


def test_least_squares_refuses_a_mamdani_system():
    with pytest.raises(fuzzydsl.SpecError, match="no free number is a coefficient"):
        fit("optimise least_squares", CURVE, head=MAMDANI)


@pytest.mark.parametrize("height", [5, 0.05], ids=["sum", "product"])
@pytest.mark.parametrize("method", TERM_TUNERS)
def test_general_requirements_hold_against_data_that_would_break_them(method, height):
    degree = height / (1 + (X - 5.5) ** 2)
    table = {"x": X, "y": degree / (degree + 1)}
    result = fit(stage("optimise", method), table, head=OWN_FAMILY)
    _, a, b = result.model.definition.inputs[0].terms[0].values
    assert a + b < 1 and a * b > 0.1
    assert train_rmse(result) < start_rmse(OWN_FAMILY, table)


@pytest.mark.parametrize("method", OPTIMISERS)
def test_with_check_rows_the_result_is_no_worse_there_than_the_start(method):
    """The check rows follow the starting model, and the training rows contradict it."""
    table = surface()
    table["y"][90:] = fuzzydsl.parse(CONSTRAINED).predict(table)[90:] + 0.01
    result = fit(stage("optimise", method), table, "test = 0%, check = 25%, split = ordered", CONSTRAINED)
    assert result.scores["check"]["y"]["rmse"] <= 0.01 + 1e-6


@pytest.mark.parametrize("method", OPTIMISERS)
def test_the_best_epoch_on_the_check_rows_is_returned(method):
    result = fit(f"{GRID}; {stage('optimise', method)}", surface(40, noise=0.5), "test = 0%, check = 40%")
    best = min(result.stages[0].check_rmse, *(epoch.check_rmse for epoch in result.stages[1].curve))
    assert result.scores["check"]["y"]["rmse"] == approx(best, rel=1e-5)


@pytest.mark.parametrize("rate", [0.015, 1e3, 1e12])
@pytest.mark.parametrize("method", ["hybrid", "backprop"])
def test_a_rate_never_raises_the_training_error(method, rate):
    result = fit(f"optimise {method}(epochs = 25, rate = {rate})", head=CONSTRAINED)
    curve = [entry["train_rmse"] for entry in result.history]
    assert np.all(np.diff(curve) <= 0)
    assert train_rmse(result) == approx(curve[-1], rel=1e-5)
    assert curve[-1] < curve[0], "even an absurd rate is cut back until it helps"


@pytest.mark.parametrize(("factor", "offset"), [(1e-4, 0), (1e3, 0), (1, 1e6)])
@pytest.mark.parametrize(
    "stages",
    [stage("partition", method, rules=3, family="gaussian") for method in registry.methods("partition")]
    + [f"{GRID}; {stage('optimise', method, epochs=8, iterations=8, generations=8)}" for method in OPTIMISERS],
)
def test_units_and_offsets_change_nothing(stages, factor, offset):
    table = surface()
    moved = table | {"a": factor * table["a"] + offset, "y": factor * table["y"] - offset}
    predicted = (fit(stages, moved).model.predict(moved) + offset) / factor
    assert predicted == approx(fit(stages, table).model.predict(table), abs=1e-4)


@pytest.mark.parametrize(
    ("head", "table", "tolerance"), [(CONSTRAINED, surface(), 1e-9), (MAMDANI, CURVE, 1e-3)], ids=["sugeno", "mamdani"]
)
def test_population_losses_equal_the_gradient_kernels_and_the_models_own(head, table, tolerance):
    """Training integrates a centroid more coarsely than prediction does."""
    definition = fuzzydsl.parse(head).definition
    rows = Dataset(open_table(table), definition).rows()
    objective = Objective(definition, Context(rows, rows[:0], np.random.SeedSequence(0)))
    points = objective.space.project(np.random.default_rng(0).normal(0, 0.05, (37, objective.space.size)))
    losses = objective.losses(points)
    assert losses == approx([objective.gradient(point)[0] for point in points], rel=1e-10)
    predicted = Model(objective.space.model_at(points[-1])).predict(table)
    assert losses[-1] == approx(np.sum((predicted - table["y"]) ** 2) / table["y"].var(), rel=tolerance)


@pytest.mark.parametrize(
    "method",
    [
        Genetic(population=60, generations=300),
        Swarm(population=60),
        *(sized(name) for name in ("de", "cmaes", "bee_colony", "ant_colony")),
    ],
    ids=lambda method: type(method).__name__,
)
@pytest.mark.parametrize("centre", [1.5, 9], ids=["inside", "beyond the box"])
def test_a_sphere_is_minimised_within_the_box(method, centre):
    rng, high = np.random.default_rng(0), np.full(8, 5.0)

    def cost(points):
        assert abs(points).max() <= 5
        return np.sum((points - centre) ** 2, axis=1)

    problem = Problem(cost, -high, high, lambda count: rng.uniform(-5, 5, (count, 8)), rng)
    points, costs = zip(*method.minimise(problem), strict=True)
    assert len(costs) == 300 or type(method).__name__ == "Cmaes", "only it stops once it has converged"
    assert np.all(np.diff(costs) <= 0)
    assert points[-1] == approx(np.full(8, min(centre, 5)), abs=0.01)


@pytest.mark.parametrize("method", OPTIMISERS)
def test_constant_columns_do_no_harm(method):
    table = surface() | {"b": np.full(120, 2.0), "y": np.full(120, 7.0)}
    model = fit(f"{GRID}; {stage('optimise', method)}", table).model
    assert model.predict(table) == approx(table["y"])


@pytest.mark.parametrize("seed", range(20))
def test_the_survivors_of_a_generation_are_those_of_a_stable_sort(seed):
    rng = np.random.default_rng(seed)
    old, young = (rng.choice([*rng.random(6).round(1), np.inf], rng.integers(2, 30)) for _ in range(2))
    kept, dropped = np.split(np.argsort(np.append(old, young), kind="stable"), [len(old)])
    entering, leaving = _succession(old, young)
    assert entering.tolist() == (kept[kept >= len(old)] - len(old)).tolist()
    assert leaving.tolist() == dropped[dropped < len(old)].tolist()
