"""The kernels' derivatives against central differences of the plain path's predictions."""

from itertools import product

import numpy as np
import pytest
from random_models import OWN_FORMULAS

import fuzzydsl
from fuzzydsl import parallel
from fuzzydsl.data.rows import Dataset, open_table
from fuzzydsl.data.table import Columns
from fuzzydsl.training.khatri_rao import KhatriRao, linear_jacobian
from fuzzydsl.training.objective import Jacobian, Objective
from fuzzydsl.training.stage import Context

INPUTS = "input a, b in [0, 1] { low = gaussian(0.1, 0.4); high = gaussian(0.8, 0.3) }\n"
STRAIGHT = "p = triangle(0.53, 2.71, 6.13); q = 0.9 * trapezoid(3.37, 5.91, 7.23, 9.41)"
CURVED = "p = gaussian(2.7, 1.3); q = bell(7.1, 1.9, 1.7)"


def mamdani(terms, implication, options):
    return f"""{INPUTS} output y in [0, 10] ({options}) {{ {terms} }}
        rules (implication = {implication}) {{
          if a is low and b is low then y is p
          if a is high then y is q with 0.8 in [0.1, 1]
          if b is high then y is very p
        }}"""


SPECS = {
    "gaussians": f"""{INPUTS} output y
        rules {{
          if a is low and b is very low then y = 1 + 2 * a - 0.5 * b
          if a is high or b is somewhat high then y = -1 + 0.3 * a + 0.7 * b with 0.6 in [0, 1]
        }}""",
    "curved families and hedges": """
        input a, b in [0, 1] { p = bell(0.2, 0.3, 1.7); q = 0.8 * sigmoid(0.6, 5); r = cauchy(0.5, 0.2) }
        output y
        rules (and = einstein) {
          if a is extremely p and b is not q then y = 1
          if a is roughly q or not b is somewhat r then y = 2
          if a is r and b is very p then y = -1 with 0.7 in [0.2, 0.9]
        }""",
    "straight families": """
        input a, b in [0, 1] {
          p = triangle(-0.2, 0.3, 0.7); q = trapezoid(0.2, 0.5, 0.6, 0.9); r = ramp(0.4, 0.95); s = ramp(0.8, 0.1)
          t = trapezoid(0.55, 0.85, inf, inf); u = triangle(0.15, 0.15, 0.65)
        }
        output y (defuzzify = weighted_sum, default = 0)
        rules (and = min, or = bounded_sum) {
          if a is p and b is somewhat q then y = 1
          if a is r or b is s then y = 2
          if a is roughly t and b is u then y = -1
        }""",
    "primitives, and two outputs": f"""{INPUTS} output y; output z (transform = log)
        rules {{
          if a is low then y = exp(0.5 * a) + log(1.5 + b) / sqrt(0.7 + a) - abs(a - 0.4) + (a + 0.6)^(1.5 in [1, 2])
          if a is high then y = sin(2 * a) * cos(3 * b) + tan(0.4 * a) + tanh(1.2 * b) and z = 0.3 * a
          if b is low then y = min(0.8 * a, b, 0.6) + max(a, 1.1 * b) + where(a > b, 0.2 * a, -0.9 * b^3)
          if b is high then z = 0.1 - 0.4 * b
        }}""",
    "hierarchy": f"""{INPUTS} output y {{ up = 2 * t - b }}
        output t in [0, 9] (hidden = true) {{ big = s_shape(-1, 5) }}
        rules {{ if a is low then t = 1 + b; if a is high then t = 3; if t is big then y is up
        if b is low then y is up }}
        rules (chaining = degree) {{ if not (y is up and b is high) then y = t^2 }}""",
    "type-2": """input a, b in [0, 1] { p = interval(gaussian(0.1, 0.5), 0.7 * gaussian(0.2, 0.3))
        q = gaussian(0.8, 0.3) }
        output y; output z in [0, 5] (defuzzify = centroid(samples = 11)) {
          u = interval(gaussian(1, 1.2), 0.6 * gaussian(1.1, 0.7)); v = bell(4, 1, 1.5) }
        rules (and = product) {
          if a is p and b is not p then y = 2 * a, z is u; if a is q then y = 1 + b, z is v
          if b is p then y = 0.5 }""",
    "tsukamoto and singletons": f"""{INPUTS} output y (defuzzify = tsukamoto) {{ p = s_shape(0, 4)
        q = sigmoid(5, -2) }}
        output z {{ p = singleton(1); q = singleton(3) }}
        rules {{ if a is low then y is p, z is p; if b is high then y is q, z is q; if b is low then z is q }}""",
    "exact bisector": mamdani(CURVED, "product", "defuzzify = bisector"),
    "sampled min max": mamdani(STRAIGHT, "min", "defuzzify = centroid(samples = 41)"),
    "sampled product sum": mamdani(
        CURVED, "product", "defuzzify = centroid(samples = 30, grid = left), aggregate = sum"
    ),
    "exact min max": mamdani(STRAIGHT, "min", "aggregate = max"),
    "exact product probabilistic_sum": mamdani(CURVED, "product", "aggregate = probabilistic_sum"),
    "exact einstein bounded_sum": mamdani(CURVED, "einstein", "aggregate = bounded_sum"),
}


def objective_of(name, count=37):
    model, rng = fuzzydsl.parse(OWN_FORMULAS + SPECS[name]), np.random.default_rng(0)
    columns = {x: rng.uniform(0, 1, count) for x in model.inputs} | {y: rng.uniform(1, 5, count) for y in model.outputs}
    rows = Dataset(open_table(columns), model.definition).rows()
    return Objective(model.definition, Context(rows, rows[:0], np.random.SeedSequence(0)))


def nearby(objective):
    return objective.space.project(np.random.default_rng(1).normal(0, 0.01, objective.space.size))


def differences(function, point, step=1e-6):
    return np.array([function(point + move) - function(point - move) for move in step * np.eye(len(point))]) / step / 2


def errors(objective, point):
    """In the loss's units, by way of a whole new model."""
    model = fuzzydsl.Model(objective.space.model_at(point))
    values, _ = model.predictor.interpreted(objective.inputs)
    for place, output in enumerate(model.definition.outputs):
        if output.transform == "log":
            values[:, place] = np.log(values[:, place])
    return (values - objective.targets) / objective.spreads


@pytest.mark.parametrize("name", SPECS)
def test_gradient(name):
    objective = objective_of(name)
    point = nearby(objective)
    loss, gradient = objective.gradient(point)
    expected = differences(objective.loss, point) / 2
    assert loss == pytest.approx(np.sum(errors(objective, point) ** 2), rel=1e-3 if "exact" in name else 1e-10)
    assert np.mean(expected != 0) > 0.7
    np.testing.assert_allclose(gradient, expected, rtol=1e-5, atol=1e-6 * np.max(np.abs(expected)))


@pytest.mark.parametrize("name", [name for name in SPECS if "exact" not in name])
def test_gram_matrix(name):
    objective = objective_of(name)
    point, columns = nearby(objective), np.arange(objective.space.size)
    slopes = differences(lambda at: errors(objective, at), point)
    for output, residuals in enumerate(errors(objective, point).T):
        block = np.vstack([slopes[:, :, output], residuals])
        expected = block @ block.T
        gram = Jacobian(objective, output, columns).gram(point)
        np.testing.assert_allclose(gram, expected, rtol=1e-5, atol=1e-8 * np.max(expected))


def test_gram_matrix_of_an_exact_centroid_holds_the_gradient():
    objective = objective_of("exact min max")
    point = nearby(objective)
    loss, gradient = objective.gradient(point)
    gram = Jacobian(objective, 0, np.arange(len(point))).gram(point)
    np.testing.assert_allclose(gram[-1], [*gradient, loss], rtol=1e-9, atol=1e-12)


@pytest.mark.parametrize("name", ["gaussians", "curved families and hedges", "straight families"])
def test_gradient_is_finite_on_centres_and_corners(name):
    objective = objective_of(name)
    objective.inputs[:12] = np.array([0, 0.1, 0.15, 0.2, 0.3, 0.5, 0.55, 0.6, 0.65, 0.8, 0.9, 1])[:, None]
    _, gradient = objective.gradient(np.zeros(objective.space.size))
    assert np.max(np.abs(gradient)) < 1e4


def test_threads_change_no_bit_of_a_derivative():
    objective, results = objective_of("gaussians", 20_001), []
    point = nearby(objective)
    for jobs in (1, 2):
        with parallel.threads(jobs):
            results.append([objective.gradient(point), Jacobian(objective, 0, np.arange(len(point))).gram(point)])
    np.testing.assert_equal(*results)


GRID = """input a, b, c in [0, 1] (outside = {outside}) {{ low = gaussian(0, 0.4); high = gaussian(1, 0.3) }}
output {output}
rules (and = {norm}) {{ {rules} }}"""


@pytest.mark.parametrize(
    ("output", "norm", "outside", "conclusion"),
    [
        ("y", "product", "hold", "y = 1 * a + 2 * b + 0.5 + 3 * c + 1 * a * b"),
        ("y", "product", "clamp", "y = 1 + 1 * a + 2 * b + 3 * c + 1 * a^2 + 1 * b^2 + 1 * c^2 + 1 * a * c"),
        ("y", "min", "hold", "y = 1 * a + 2 * b + 0.5 + 3 * c + 1 * a * b"),
        (
            "y in {p, q}",
            "product",
            "hold",
            "y.p = 1 * a + 2 * b + 3 * c + 1 * a * b + 0, y.q = 3 * a + 0 * b + 1 * c + 2 * a * b + 1",
        ),
    ],
)
def test_factored_normal_equations_are_those_of_the_design_matrix(output, norm, outside, conclusion):
    premises = [f"a is {p} and b is {q} and c is {r}" for p, q, r in product(["low", "high"], repeat=3)]
    rules = [f"if {premise} then {conclusion}" for premise in [*premises, "a is low", "a is low and a is low"]]
    rules[3] += " with 0.4"
    model = fuzzydsl.parse(GRID.format(output=output, norm=norm, outside=outside, rules="; ".join(rules))).definition
    rng = np.random.default_rng(0)
    table = dict(zip("abc", rng.uniform(-0.2, 1.2, (3, 4201)), strict=True))
    table["y"] = rng.choice(["p", "q"], 4201) if "{" in output else rng.random(4201)
    rows = Dataset(Columns(table), model).rows()
    objective = Objective(model, Context(rows, rows, np.random.SeedSequence(0)))
    columns, point = np.flatnonzero(objective.space.outputs == 0), rng.uniform(0, 0.1, objective.space.size)
    factored = linear_jacobian(objective, 0, columns)
    assert isinstance(factored, KhatriRao)
    np.testing.assert_allclose(factored.gram(point), Jacobian(objective, 0, columns).gram(point), rtol=1e-10, atol=1e-9)
