"""The figures of MATLAB's examples and of the papers."""

import subprocess
import sys

import numpy as np
import pytest
from pytest import approx
from training_kit import SPECS, fit, terms

import fuzzydsl
from fuzzydsl.training.clustering import Scaling
from fuzzydsl.training.clustering.c_means import CMeans, Sharing
from fuzzydsl.training.clustering.kohonen import Map
from fuzzydsl.training.clustering.subtractive import centres, fewest_centres, potentials
from fuzzydsl.training.filter.som import chance_limits
from fuzzydsl.training.optimise._descent import JangStep

X = np.arange(101) / 10
WAVE = {"x": X, "y": np.sin(2 * X) / np.exp(X / 5)}
LINE = "input x\noutput y"
SEVEN = np.array([[0.0], [1], [2], [10], [11], [12], [40]])
TALC = "input talc, water, temperature, feed_speed, air_flow\noutput moisture"
TAR = "input diameter, ventilation, nicotine, co\noutput tar"


def test_matlab_anfis_example():
    stages = "partition grid(terms = 5); optimise hybrid(epochs = 20, step = 0.01)"
    result = fit(stages, WAVE, head=LINE, scale="none")
    curve = [entry["train_rmse"] for entry in result.history]
    assert [curve[0], curve[9], curve[19]] == approx([0.0694086, 0.0571712, 0.0423183], abs=2e-7)
    assert result.scores["train"]["y"]["rmse"] == approx(0.0423183, abs=2e-7)


@pytest.mark.parametrize(
    ("errors", "epochs", "factor"), [(range(20, 0, -1), [5, 9, 13, 17], 1.1), ([1, 2] * 7, [5, 9, 13], 0.9)]
)
def test_jang_step_changes_every_fourth_epoch(errors, epochs, factor):
    step, lengths = JangStep(0.01), [0.01]
    for error in errors:
        step.adapt(error)
        lengths.append(step.length)
    assert (np.flatnonzero(np.diff(lengths)) + 1).tolist() == epochs
    assert step.length == approx(0.01 * factor ** len(epochs))


@pytest.mark.parametrize("scale", ["none", "standard"])
def test_mackey_glass(shared, scale):
    path = shared / "data" / "mackey_glass_jang.csv"
    stages = "partition grid(terms = 2); optimise hybrid(epochs = 500, step = 0.1)"
    result = fit(stages, path, "test = 50%, split = ordered", "input x_m18, x_m12, x_m6, x_0\noutput x_p6", scale)
    test = result.scores["test"]["x_p6"]["rmse"]
    assert (result.model.rule_count, result.model.parameter_count, result.rows["train"]) == (16, 104, 500)
    assert test <= 0.002
    assert test / np.loadtxt(path, delimiter=",", skiprows=1)[500:, -1].std() <= 0.0075  # published as 0.007
    if scale == "none":
        assert result.history[0]["train_rmse"] == approx(0.002952, abs=1e-6)
        assert result.scores["train"]["x_p6"]["rmse"] == approx(0.00162, abs=2e-5)


@pytest.mark.parametrize(
    ("family", "numbers"),
    [
        ("bell", lambda c, a: [c, a, 2]),
        ("gaussian", lambda c, a: [c, a / np.sqrt(2 * np.log(2))]),
        ("triangle", lambda c, a: [c - 2 * a, c, c + 2 * a]),
        ("trapezoid", lambda c, a: [c - 1.4 * a, c - 0.6 * a, c + 0.6 * a, c + 1.4 * a]),
    ],
)
def test_grid_start(family, numbers):
    model = fit(f"partition grid(terms = 5, family = {family})", WAVE, head=LINE).model
    assert terms(model, "x") == approx(np.array([numbers(c, 1.25) for c in (0, 2.5, 5, 7.5, 10)]), abs=1e-6)
    assert [term.degree(1.25) for term in model.definition.inputs[0].terms[:2]] == approx([0.5, 0.5], abs=1e-6)


@pytest.mark.parametrize(("radius", "copies", "least"), [(0.001, 0, 290), (0.02, 0, 10), (0.001, 9, 0), (0.5, 0, 0)])
def test_the_quick_count_of_subtractive_centres_is_a_lower_bound(radius, copies, least):
    table = np.random.default_rng(0).random((300, 3))
    table[:copies] = table[0]
    assert least <= fewest_centres(table, radius, 1.25, 0.15) <= len(list(centres(table, radius, 1.25, 0.5, 0.15)))


def test_subtractive_example():
    table = np.column_stack(list(WAVE.values()))
    scaled = Scaling.unit_cube(table).apply(table)
    found = potentials(scaled, 0.5)
    assert found == approx(np.exp(-16 * np.sum((scaled[:, None] - scaled) ** 2, axis=2)).sum(axis=1))
    assert found.max() == approx(32.6139, abs=1e-4)
    assert X[list(centres(scaled, 0.5, 1.25, 0.5, 0.15))] == approx([7.8, 3.3, 2.7, 1.0])
    result = fit("partition subtractive(ridge = 0)", WAVE, head=LINE)
    assert terms(result.model, "x") == approx(np.array([[c, 1.76777] for c in (1.0, 2.7, 3.3, 7.8)]), abs=1e-5)
    assert result.scores["train"]["y"]["rmse"] == approx(0.072412, abs=1e-6)


@pytest.mark.parametrize("radius", [0.3, 0.5, 0.8, 1.2])
def test_subtractive_gives_talc_one_rule(radius):
    assert fit(f"partition subtractive(radius = {radius})", SPECS / "talc.csv", head=TALC).model.rule_count == 1


def test_fcm_on_iris():
    iris = pytest.importorskip("sklearn.datasets").load_iris().data
    method = CMeans(iris, Sharing.FUZZY)
    clusters = method.fit(method.seeds(3, np.random.default_rng(0)), 200, 1e-7)
    assert clusters.objective == approx(60.5057, abs=1e-4)
    assert min(clusters.centres.tolist()) == approx([5.004, 3.414, 1.483, 0.254], abs=5e-4)
    gaps = iris[:, None] - clusters.centres
    closeness = 1 / np.sum(gaps**2, axis=2, keepdims=True)
    weights = (closeness / closeness.sum(axis=1, keepdims=True)) ** 2
    assert clusters.sigmas == approx(np.sqrt(np.sum(weights * gaps**2, axis=0) / weights.sum(axis=0)))


def test_robust_fcm_ignores_the_far_row_that_fcm_follows():
    robust, start = CMeans(SEVEN, Sharing.ROBUST), np.array([[1.0], [11.0]])
    clusters = robust.fit(start, 200, 1e-6)
    assert clusters.centres.ravel() == approx([0.9984, 11.0172], abs=1e-4)
    assert clusters.objective == approx(0.52256, abs=1e-5)
    assert robust.validity(clusters) == approx(1.7456, abs=1e-4)
    assert CMeans(SEVEN, Sharing.FUZZY).fit(start, 200, 1e-6).centres.ravel() == approx([5.9163, 39.8738], abs=1e-4)


def test_kmeans_equals_scikit_learn():
    rng = np.random.default_rng(0)
    table = rng.normal(size=(203, 3))
    theirs = pytest.importorskip("sklearn.cluster").KMeans(4, init=table[:4], n_init=1, tol=0).fit(table)
    ours = CMeans(table, Sharing.HARD).fit(table[:4], 300, 1e-12)
    assert ours.centres == approx(theirs.cluster_centers_)
    assert ours.objective == approx(theirs.inertia_)


def test_robust_fcm_withstands_outliers_more_often_than_fcm():
    """Three clusters of 60 rows, and 20 rows scattered far to one side."""
    truth, wins = np.array([[0, 0], [4, 0], [2, 4]]), {"fcm": np.zeros(2, int), "robust_fcm": np.zeros(2, int)}
    for seed in range(50):
        rng = np.random.default_rng(seed)
        rows = np.vstack([np.repeat(truth, 60, axis=0) + rng.normal(0, 0.4, (180, 2)), rng.uniform(-10, 30, (20, 2))])
        table = {"a": rows[:, 0], "b": rows[:, 1], "y": np.ones(200)}  # so that both methods see the same columns
        for method, count in wins.items():
            three, chosen = (
                fit(f"partition {method}(rules = {rules}, restarts = 10)", table, seed=seed).model
                for rules in ("3", "2..6")
            )
            places = [{term.name: term.values[0] for term in variable.terms} for variable in three.definition.inputs]
            found = [
                [place[test.term] for place, test in zip(places, rule.premise.parts, strict=True)]
                for rule in three.definition.rules
            ]
            misses = np.linalg.norm(truth[:, None] - np.array(found), axis=2).min(axis=1)
            count += [misses.max() < 0.5, chosen.rule_count == 3]
    print("right centres and right count in 50 seeds:", wins)
    assert np.all(wins["robust_fcm"] >= wins["fcm"] + 10), wins


@pytest.mark.parametrize(("name", "limit"), [("ned_plant", 0.02), ("ned_plant_tuned", 0.0137)])
def test_the_plant(name, limit):
    result = fuzzydsl.train(SPECS / f"{name}.fuzzy")
    assert (result.model.rule_count, result.rows["train"], result.rows["test"]) == (3, 200, 90)
    assert result.scores["test"]["y"]["rmse"] < limit


def test_som_filter_keeps_47_of_the_papers_rows(monkeypatch):
    assert chance_limits(4, 52) == approx((0.1323, 0.3677), abs=5e-5)
    monkeypatch.setattr(Map, "nodes_of", lambda *_: np.repeat(range(4), [25, 22, 4, 1]))
    result = fit("filter som; partition fcm(rules = 10)", SPECS / "talc.csv", head=TALC)
    assert (result.rows["train"], result.model.parameter_count) == (47, 160)
    assert "25/22/4/1" in result.stages[0].notes[0] and "36.77%" in result.stages[0].notes[0]


def test_som_follows_kohonens_update():
    table = np.random.default_rng(1).random((40, 3))
    table = (table - table.min(axis=0)) / np.ptp(table, axis=0)
    rng, places = np.random.default_rng(0), np.argwhere(np.ones((2, 3)))
    nodes = rng.random((6, 3))
    schedule = np.geomspace(0.85, 0.01, 300), np.geomspace(10, 0.5, 300)
    for x, rate, radius in zip(table[rng.integers(40, size=300)], *schedule, strict=True):
        gaps = np.sum((places - places[np.sum((nodes - x) ** 2, axis=1).argmin()]) ** 2, axis=1)
        nodes += rate * np.exp(-gaps / (2 * radius**2))[:, None] * (x - nodes)
    found = Map(grid=(2, 3), iterations=300, final_radius=0.5).nodes_of(table, np.random.default_rng(0))
    assert found.tolist() == np.sum((table[:, None] - nodes) ** 2, axis=2).argmin(axis=1).tolist()


@pytest.mark.parametrize(
    ("method", "genes"),
    [("grid", lambda _: 104), ("grid(consequent = constant)", lambda _: 40), ("subtractive", lambda rules: 13 * rules)],
)
def test_gene_counts(method, genes):
    model = fit(f"partition {method}", SPECS / "tar_simulated.csv", head=TAR).model
    assert model.parameter_count == genes(model.rule_count)


def test_the_script_reproduces_the_simulated_tables(tmp_path):
    subprocess.run([sys.executable, SPECS / "simulate.py", tmp_path], check=True)
    assert {path.name for path in tmp_path.iterdir()} == {path.name for path in SPECS.glob("*_simulated.csv")}
    for path in tmp_path.iterdir():
        made, shipped = (np.genfromtxt(folder / path.name, delimiter=",", names=True) for folder in (tmp_path, SPECS))
        assert made.dtype.names == shipped.dtype.names
        np.testing.assert_allclose(made.tolist(), shipped.tolist(), rtol=0, atol=1e-5)
