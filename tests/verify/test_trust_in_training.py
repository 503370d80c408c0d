"""Training meets `require`, calibrates intervals, and records which inputs are familiar."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

import fuzzydsl
from fuzzydsl.cli import main
from fuzzydsl.training.require.simpler import simpler

SPECS = Path(__file__).parents[2] / "specs"
GRID = "partition grid(terms = 2, family = gaussian)"


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def table(rows, seed=0):
    """Simulated. The noise grows with `a`."""
    rng = np.random.default_rng(seed)
    a, b = rng.uniform(0, 4, (2, rows))
    return {"a": a, "b": b, "y": np.sin(a) + b / 4 + rng.normal(0, 0.02 + 0.08 * a)}


def saved(columns, path):
    np.savetxt(path, np.column_stack(list(columns.values())), delimiter=",", header=",".join(columns), comments="")
    return path


@pytest.mark.parametrize("stages", [f"{GRID}; optimise hybrid(epochs = 5)", f"{GRID}; optimise pso(iterations = 5)"])
def test_training_meets_requirements(stages):
    spec = fuzzydsl.parse(
        f"input a, b; output y; require y increases with a; require y in [0, 1.5]; train {{ {stages} }}"
    )
    result = fuzzydsl.train(spec, table(100))
    assert [claim.verdict for claim in result.claims] == ["proved", "proved"]
    a, b = np.meshgrid(*(np.linspace(*variable.range, 60) for variable in result.model.definition.inputs))
    surface = result.model.predict({"a": a.ravel(), "b": b.ravel()}).reshape(a.shape)
    assert (np.diff(surface).min() >= 0, surface.min() >= 0, surface.max() <= 1.5) == (True, True, True)
    assert (
        result.baselines["unconstrained"]["train"]["y"]["rmse"]
        < result.scores["train"]["y"]["rmse"]
        < np.std(table(100)["y"])
    )


def test_a_stubborn_requirement_gets_a_simpler_model():
    spec = fuzzydsl.parse(
        f"input a, b; output y; require y increases with b; require y in [0, inf]; train {{ {GRID} }}"
    )
    free = fuzzydsl.train(fuzzydsl.Model(replace(spec.definition, requirements=())), table(60)).model.definition
    model, trends, changes = simpler(free, spec.definition.requirements, spec.definition)
    assert (model.inputs[1].terms, model.outputs[0].range, model.outputs[0].clamp) == ((), (0, np.inf), True)
    assert (len(trends), changes) == (1, ["no premise tests `b`", "`y` is clamped"])
    assert simpler(free, spec.definition.requirements, free).model is free


def test_a_requirement_that_cannot_be_met_exits_1(tmp_path):
    (spec := tmp_path / "m.fuzzy").write_text("""input a, b { t = gaussian(2, 2) }; output y; require y decreases with b
        rules { if a is t and b is t then y = 1 + 0.1 * a + fixed 0.3 * b }; train { optimise least_squares }""")
    result = run("train", spec, "--data", saved(table(40), tmp_path / "d.csv"), "-o", tmp_path / "out.fuzzy")
    assert (result.exit_code, "broken     y decreases with b" in result.stdout) == (1, True)


def test_the_shipped_talc_spec_is_proved(tmp_path):
    result = run("train", SPECS / "talc_proved.fuzzy", "-o", tmp_path / "m.fuzzy")
    assert (result.exit_code, result.stdout.count("proved "), "the requirements took" in result.stdout) == (0, 2, True)
    model = fuzzydsl.load(tmp_path / "m.fuzzy")
    assert (model.verify().verdict, model.definition.outputs[0].clamp) == ("proved", False)
    assert len({rule.conclusions for rule in model.definition.rules}) == 2


SPEC = f"model m; input a, b in [0, 4]; output y; train {{ {GRID}; optimise least_squares }}"


def test_intervals_cover_and_are_wider_where_the_fit_is_worse():
    model, fresh = fuzzydsl.train(fuzzydsl.parse(SPEC), table(1500)).model, table(4000, seed=1)
    for share in (0.5, 0.9):
        _, low, high = model.predict(fresh, interval=share).T
        assert np.mean((low <= fresh["y"]) & (fresh["y"] <= high)) == pytest.approx(share, abs=0.03)
    assert np.mean((high - low)[fresh["a"] > 3]) > 2 * np.mean((high - low)[fresh["a"] < 1])


@pytest.mark.parametrize("low, high", [(0.4, 1.2), (-2, 2.4)])
def test_clamping_cuts_no_true_values_off_an_interval(low, high):
    spec, fresh = SPEC.replace("output y", f"output y in [{low}, {high}] (clamp = true)"), table(2000, seed=1)
    model = fuzzydsl.train(fuzzydsl.parse(spec), table(300)).model
    _, lows, highs = model.predict(fresh, interval=0.9).T
    assert np.mean((lows <= fresh["y"]) & (fresh["y"] <= highs)) == pytest.approx(0.9, abs=0.05)
    assert (highs.max() <= high) == (table(300)["y"].max() <= high)


def test_calibration_never_sees_the_test_rows():
    columns = table(60)
    result = fuzzydsl.train(fuzzydsl.parse(SPEC), columns, calibrate=True)
    columns["y"][result.evidence.split["test"].index] += 100
    again = fuzzydsl.train(fuzzydsl.parse(SPEC), columns, calibrate=True)
    assert again.model.definition.trained.calibration_rows == (48,)
    assert again.model.with_interval(0.9)(1, 1) == result.model.with_interval(0.9)(1, 1)


def test_intervals_on_the_command_line(tmp_path):
    (spec := tmp_path / "m.fuzzy").write_text(SPEC)
    data, plain, stored = saved(table(30), tmp_path / "d.csv"), tmp_path / "plain.fuzzy", tmp_path / "stored.fuzzy"
    run("train", spec, "--data", data, "-o", plain)
    run("train", spec, "--data", data, "-o", stored, "--calibrate")
    asked = "a=1", "b=2", "--interval", "90%"
    on_demand = run("predict", plain, *asked)
    assert on_demand.stdout.startswith("y,y_low,y_high\n")
    data.unlink()
    assert run("predict", stored, *asked).stdout == on_demand.stdout
    assert "with --calibrate" in run("predict", plain, *asked).stderr
    assert "needs 99 or more calibration rows, and there are 24" in run("predict", stored, *asked[:3], "99%").stderr
    exec(run("emit", stored, "--interval", "90%").stdout, emitted := {})
    assert emitted["predict"](1, 2) == tuple(map(float, on_demand.stdout.split()[1].split(",")))
    stored.write_text(stored.read_text().replace("model m", "model renamed  # a remark"))
    stored.write_text(stored.read_text().replace("input b in [0, 4]", 'input b in [0, 4] (unit = "kg")'))
    assert "high end of the 90% interval" in run("emit", stored, "--interval", "90%", "--target", "c").stdout
    assert run("predict", stored, *asked).stdout == on_demand.stdout
    stored.write_text(stored.read_text().replace("then y = ", "then y = 1 + "))
    assert "has been edited" in run("predict", stored, *asked).stderr


def test_hand_written_rules_are_calibrated_from_their_own_spec(tmp_path):
    (spec := tmp_path / "m.fuzzy").write_text("""input a, b { p = gaussian(1, 1); q = gaussian(3, 1) }; output y
        rules { if a is p then y = 0.1 * a; if a is q then y = 0.1 * a }; train { optimise least_squares }""")
    fuzzydsl.train(spec, saved(table(30), tmp_path / "d.csv")).model.save(path := tmp_path / "out.fuzzy")
    assert fuzzydsl.load(path).calibrated().is_calibrated
    text, before = spec.read_text(), fuzzydsl.load(path).with_interval(0.9)(1, 1)
    spec.write_text(f"# a remark\n{text}; require y in [5, 6]")
    assert fuzzydsl.load(path).with_interval(0.9)(1, 1) == before
    spec.write_text(text.replace("y = 0.1", "y = fixed 30", 1))
    with pytest.raises(fuzzydsl.FuzzyError, match="came from has changed"):
        fuzzydsl.load(path).calibrated()
    spec.unlink()
    with pytest.raises(fuzzydsl.FuzzyError, match="numbers that have seen no rows"):
        fuzzydsl.load(path).calibrated()


def test_unfamiliar_inputs(tmp_path):
    columns = table(300)
    columns["b"] = np.clip(columns["a"] + (columns["b"] - 2) / 10, 0, 4)  # a band along the diagonal
    result = fuzzydsl.train(fuzzydsl.parse(SPEC), columns)
    model, trained = result.model, result.evidence.split["train"].inputs
    rows = np.vstack([np.random.default_rng(0).uniform(0, 4, (300, 2)), [[-1, 4], [np.nan, 1], [0.2, 3.8]]])
    flags, distances = model.unfamiliar(rows), abs(rows[:, None] - trained).max(axis=2).min(axis=1)
    assert flags[-3:].tolist() == [False, False, True]
    assert (distances[flags].min() > 0.2, distances[:-3][~flags[:-3]].max() < 0.8) == (True, True)
    assert not model.unfamiliar(trained).any()
    assert model.explain(0.2, 3.8).flags["unfamiliar"]
    model.save(path := tmp_path / "m.fuzzy")
    assert "far from all training rows" in run("predict", path, "a=0.2", "b=3.8").stderr
    found = run("predict", path, saved({"a": rows[:, 0], "b": rows[:, 1]}, tmp_path / "d.csv"), "--unfamiliar")
    assert [line.endswith(",1") for line in found.stdout.split()[1:]] == flags.tolist()
    assert f"in {flags.sum()} of 303 rows" in found.stderr
    exec(model.emit("python"), emitted := {})
    assert [emitted["unfamiliar"](*row) for row in rows.tolist()] == flags.tolist()


def test_the_hint_after_undecided_is_a_command_that_searches_longer(tmp_path):
    (spec := tmp_path / "m.fuzzy").write_text("""input a, b in [0, 4] { t = gaussian(2, 2) }; output y
        rules { if a is t then y = a * b - b * a + sin(a) - sin(a) }; require y in [-1e-6, 1e-6]""")
    result = run("verify", spec, "--effort", 0.001)
    assert (result.exit_code, f"fuzzydsl verify {spec} --effort 0.01" in result.stdout) == (3, True)
