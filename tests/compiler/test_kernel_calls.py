"""What a kernel accepts, and what makes it a different kernel."""

import numpy as np
import pytest
from random_models import random_model, random_rows, spec_text

import fuzzydsl
from fuzzydsl.compiler import predictor
from fuzzydsl.compiler.kernels.kernel import recording


@pytest.fixture(scope="module")
def case():
    description = next(m for m in map(random_model, range(0, 24, 2)) if len(m["inputs"]) > 1 and len(m["outputs"]) > 1)
    return fuzzydsl.parse(spec_text(description)), random_rows(description, 0, 5003)


@pytest.mark.parametrize("count", [0, 1, 15, 16, 17, 33])
def test_any_number_of_rows(case, count):
    model, rows = case
    values, counts = model.predictor.compiled(rows[:count])
    expected, expected_counts = model.predictor.interpreted(rows[:count])
    np.testing.assert_allclose(values, expected, rtol=1e-10, strict=True)
    assert counts == expected_counts


@pytest.mark.parametrize(
    "arrange",
    [
        np.asfortranarray,
        lambda rows: np.repeat(rows, 3, axis=0)[::3],
        lambda rows: np.repeat(rows, 2, axis=1)[:, ::2],
        lambda rows: rows[::-1, ::-1].copy()[::-1, ::-1],
        lambda rows: np.broadcast_to(rows, rows.shape),
    ],
    ids=["by column", "strided rows", "strided columns", "reversed", "read-only"],
)
def test_any_layout_in_memory(case, arrange):
    model, rows = case
    np.testing.assert_equal(model.predictor.compiled(arrange(rows)), model.predictor.compiled(rows))


def test_threads_change_no_bit(case, monkeypatch):
    model, rows = case
    whole, _ = model.predictor.compiled(rows)
    monkeypatch.setattr(predictor, "CHUNK_WORK", 1)
    with pytest.warns(fuzzydsl.PredictionWarning) as notes:
        results = [model.predict(rows, jobs=jobs) for jobs in (1, 2)]
    np.testing.assert_equal(results, [whole, whole])
    assert str(notes[0].message) == str(notes[1].message)


def clusters(rng, count):
    terms = "; ".join(f"t{i} = gaussian({rng.normal()}, {rng.uniform(0.5, 2)})" for i in range(count))
    rules = "\n".join(
        f"if a is t{i} and b is t{i} then y = {rng.normal()} * a {rng.normal():+} * b {rng.normal():+}"
        for i in range(count)
    )
    return f"input a, b in [{-rng.uniform()}, {rng.uniform()}] {{ {terms} }}\noutput y\nrules {{\n{rules}\n}}"


def controller(rng, count):
    terms = "; ".join(f"t{i} = triangle{tuple(np.sort(rng.uniform(-1, 1, 3)).tolist())}" for i in range(count))
    rules = "\n".join(
        f"if a is t{i} and b is t{j} then y is t{(i + j) % count}" for i in range(count) for j in range(count)
    )
    return f"input a, b in [-1, 1] {{ {terms} }}\noutput y in [-1, 1] {{ {terms} }}\nrules {{\n{rules}\n}}"


@pytest.mark.parametrize("write", [clusters, controller])
def test_other_numbers_and_more_rules_need_no_new_kernel(write):
    rng = np.random.default_rng(0)
    models = [fuzzydsl.parse(write(rng, count)) for count in (3, 3, 3, 2, 5, 12)]
    rows = rng.uniform(-1, 1, (20, 2))
    with recording() as sources:
        for model in models:
            assert model.predictor.program.code == models[0].predictor.program.code
            values, expected = model.predictor.compiled(rows)[0], model.predictor.interpreted(rows)[0]
            np.testing.assert_allclose(values, expected, atol=1e-10, rtol=0)
    assert len(sources) == 1


def test_zeros_and_ones_are_numbers_like_any_other():
    spec = "input a {{ t = gaussian({0}, 1) }}\noutput y\nrules {{ if a is t then y = {0} * a + {0} }}"
    codes = [fuzzydsl.parse(spec.format(number)).predictor.program.code for number in (0.5, 0, 1, -1)]
    assert codes[1:] == codes[:1] * 3
