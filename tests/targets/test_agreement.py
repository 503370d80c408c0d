"""Every target gives the library's answers, on random models of every family, norm and defuzzifier."""

import numpy as np
import pytest
import runners
from random_models import random_model, random_rows, spec_text

import fuzzydsl
from fuzzydsl.targets import python_loops


def case(seed, count=40):
    description = random_model(seed)
    return fuzzydsl.parse(spec_text(description)), random_rows(description, seed, count)


def library(model, rows):
    values, status = zip(*map(model.predictor.plain, rows.tolist()), strict=True)
    return np.array(values), np.array(status)


def sizes(model, expected):
    """Each output's range, or for one that has none, the size of its values."""
    seen = np.max(abs(np.nan_to_num(expected)), axis=0)
    outputs = model.definition.outputs
    return np.array([np.ptp(o.range) if o.terms else max(1, size) for o, size in zip(outputs, seen, strict=True)])


def assert_agrees(model, rows, values, status=None):
    expected, bits = library(model, rows)
    np.testing.assert_allclose(values / sizes(model, expected), expected / sizes(model, expected), 0, 1e-9)
    if status is not None:
        np.testing.assert_array_equal(status, bits)


@pytest.mark.parametrize("seed", range(30))
@pytest.mark.parametrize("run", [runners.run_c, runners.run_js])
def test_source_targets(run, seed, tmp_path):
    model, rows = case(seed)
    assert_agrees(model, rows, *run(model, rows, tmp_path))


@pytest.mark.parametrize("seed", range(30))
def test_python_with_every_loop_unpacked(seed, monkeypatch):
    monkeypatch.setattr(python_loops, "LEAST_WORK", 0)
    model, rows = case(seed, 8)
    exec(model.emit("python"), names := {})
    values, status = zip(*(names["predict_with_status"](*row) for row in rows.tolist()), strict=True)
    assert_agrees(model, rows, np.reshape(values, (len(rows), -1)), status)
    assert "passes_1" in names


def small_cases(count, most=6_000):
    """Without the models whose centroid is integrated over thousands of nodes."""
    cases = (case(seed, 12) for seed in range(10 * count))
    return [pair for pair, _ in zip((c for c in cases if c[0].predictor.cost < most), range(count), strict=False)]


def test_onnx(tmp_path):
    for model, rows in small_cases(24):
        assert_agrees(model, rows, *runners.run_onnx(model, rows, tmp_path))


@pytest.mark.parametrize("precision, tolerance", [("float64", 1e-12), ("float32", 1e-4)])
def test_onnx_stacks_the_terms_of_long_sums(precision, tolerance, tmp_path):
    rng, names = np.random.default_rng(0), [f"x{place}" for place in range(12)]
    centres, slopes = rng.choice([0, 0.3, 0.8], (6, 12)), rng.choice([0, 1, -0.5, 2], (6, 12))  # some fold away
    terms = ["; ".join(f"t{rule} = gaussian({c}, 0.7)" for rule, c in enumerate(column)) for column in centres.T]
    rules = [
        f"if {' and '.join(f'{name} is t{rule}' for name in names)} then y = "
        + " + ".join(f"{slope} * {name}" for slope, name in zip(line, names, strict=True))
        for rule, line in enumerate(slopes)
    ]
    inputs = [f"input {name} in [0, 1] {{ {own} }}" for name, own in zip(names, terms, strict=True)]
    model, rows = fuzzydsl.parse("\n".join([*inputs, "output y", "rules {", *rules, "}"])), rng.random((20, 12))
    weights = np.exp(-0.5 * (((rows[:, None] - centres) / 0.7) ** 2).sum(axis=2))
    expected = (weights * (rows @ slopes.T)).sum(axis=1) / weights.sum(axis=1)
    values, _ = runners.run_onnx(model, rows, tmp_path, precision=precision)
    np.testing.assert_allclose(values[:, 0], expected, 0, tolerance)
    assert b"ReduceSum" in model.emit("onnx")


@pytest.mark.parametrize(("inputs", "precision", "tolerance"), [(12, "float32", 1e-4), (100, "float64", 1e-9)])
def test_a_long_product_of_bells_does_not_underflow(inputs, precision, tolerance, tmp_path):
    names, rows = [f"x{place}" for place in range(inputs)], np.random.default_rng(0).uniform(0.49, 0.51, (9, inputs))
    rules = [f"if {' and '.join(f'{name} is t{end}' for name in names)} then y = {end}" for end in (0, 1)]
    head = f"input {', '.join(names)} in [0, 1] {{ t0 = bell(0, 0.03, 2); t1 = bell(1, 0.03, 2) }}"
    model = fuzzydsl.parse("\n".join([head, "output y", "rules (and = product) {", *rules, "}"]))
    odds = np.prod((1 + (rows / 0.03) ** 4) / (1 + ((rows - 1) / 0.03) ** 4), axis=1)
    np.testing.assert_allclose(model.predict(rows), odds / (1 + odds), 0, 1e-9)
    for run in (runners.run_c, runners.run_onnx):
        values, _ = run(model, rows, tmp_path, precision=precision)
        np.testing.assert_allclose(values[:, 0], odds / (1 + odds), 0, tolerance)


def test_workbooks(tmp_path):
    jobs = small_cases(14, most=1_500)
    for (model, rows), (_, *lines) in zip(jobs, runners.recalculated(jobs, tmp_path), strict=True):
        first, last = len(model.inputs), len(model.inputs) + len(model.outputs)
        assert_agrees(model, rows, runners.numbers(line[first:last] for line in lines))
        expected = [1 if bits & 1 else 4 if bits & 4 else bits for bits in library(model, rows)[1]]
        assert [runners.STATUS.get(line[last], 1) for line in lines] == expected


@pytest.mark.parametrize("seed", range(2))
def test_numba(seed, tmp_path):
    model, rows = case(seed)
    module = runners.imported(model, "numba", tmp_path)
    values, status = zip(*(module.predict_with_status(*row) for row in rows.tolist()), strict=True)
    assert_agrees(model, rows, np.reshape(values, (len(rows), -1)), status)
    many = module.predict_many(np.tile(rows, (2000, 1)))
    assert_agrees(model, rows, many[-len(rows) :].reshape(len(rows), -1))
    assert "fuzzydsl." not in model.emit("numba")


@pytest.mark.parametrize("seed", range(12))
def test_float32_away_from_jumps(seed, tmp_path):
    model, _ = case(seed)
    if any(output.range and output.range[0] > 1e5 for output in model.definition.outputs):
        with pytest.raises(fuzzydsl.FuzzyError, match="too few digits"):
            model.emit("c", precision="float32")
        return
    low, high = np.array([variable.range for variable in model.definition.inputs]).T
    rng = np.random.default_rng(seed)
    rows = rng.uniform(low, high, (40, len(low))).astype(np.float32).astype(float)
    expected, bits = library(model, rows)
    runs = [runners.run_c, *[runners.run_onnx] * (model.predictor.cost < 6_000)]
    for values, status in (run(model, rows, tmp_path, precision="float32") for run in runs):
        same = status == bits  # a rule too weak for float32 does not fire there, which is a jump
        assert same.mean() > 0.8
        np.testing.assert_allclose(
            (values / sizes(model, expected))[same], (expected / sizes(model, expected))[same], 0, 1e-4
        )


@pytest.mark.parametrize("run", [runners.run_c, runners.run_onnx])
@pytest.mark.parametrize(
    ("output", "rules"),
    [
        ("y", "(and = hamacher_product) { if a is high and a is very high then y = 9; if a is low then y = 1 }"),
        (
            "y in [0, 10] (defuzzify = mean_of_max, aggregate = sum) { p = trapezoid(3, 6, 7, 10) }",
            "{ if a is low then y is p }",
        ),
    ],
)
def test_float32_keeps_guards_and_ties_that_it_could_round_away(run, output, rules, tmp_path):
    terms = "low = ramp(11, 0); high = ramp(5, 10)"
    model = fuzzydsl.parse(f"input a in [0, 10] {{ {terms} }}\noutput {output}\nrules {rules}")
    rows = np.linspace(0, 10, 41)[:, None]
    np.testing.assert_allclose(run(model, rows, tmp_path, precision="float32")[0], library(model, rows)[0], atol=1e-4)
