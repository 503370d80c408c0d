"""Models of one form share a lowering, which must be the one that each would get."""

import numpy as np
import pytest
from random_models import random_model, spec_text

import fuzzydsl
from fuzzydsl.compiler.lowering import lower
from fuzzydsl.compiler.lowering.forms import program_of
from fuzzydsl.ir.numbers import Numbering, with_values

SPEC = """input a in [0, 1] { p = gaussian(0, 1); q = gaussian(1, 1) }
output y in [0, 9]
rules { if a is p then y = 2 * a + 1; if not (a is q) then y = 3 }"""
CHANGES = [
    ("[0, 1]", "[0, 2]"), ("[0, 1]", "[0, 1] (outside = clamp)"), ("[0, 1]", "[0, 1] (missing = [7])"),
    ("[0, 9]", "[0, 9] (default = 1)"), ("[0, 9]", "[0, 9] (clamp = true)"), ("q = g", "q = 0.5 * g"),
    ("q = gaussian", "q = sigmoid"), ("2 * a", "2 * a^2"), ("2 * a", "2 / a"), ("a is p", "a is very p"),
    ("y = 3", "y = 3 with 0.5"), ("not (a is q)", "a is q"),
]  # fmt: skip


@pytest.mark.parametrize("training", [False, True])
def test_other_numbers_get_their_own_program(training):
    models = [fuzzydsl.parse(spec_text(random_model(seed))).definition for seed in range(40)]
    models = [model for model in models if not any(output.terms for output in model.outputs)]
    assert len(models) > 8
    for model in models:
        values = Numbering(model).values
        other = with_values(model, values * np.random.default_rng(0).choice([0.5, 1, 2], len(values)))
        assert program_of(model, training).code is program_of(other, training).code
        assert program_of(other, training) == lower(other, training)


@pytest.mark.parametrize(("old", "new"), CHANGES)
def test_any_other_change_is_another_form(old, new):
    first, second = (fuzzydsl.parse(text).definition for text in (SPEC, SPEC.replace(old, new)))
    assert program_of(first) != program_of(second) == lower(second)


def test_training_a_hierarchy_leaves_its_hidden_output_hidden():
    text = """input a in [0, 1] { p = gaussian(0, 0.5); q = gaussian(1, 0.5) }
    output h (hidden = true)
    output y
    rules { if a is p then h = 200 * a; if a is q then h = 500 }
    rules { if a is p then y = 0.002 * h + 1; if a is q then y = 0.001 * h + 3 }
    train { optimise adam(epochs = 2) }"""
    a, before = np.linspace(0, 1, 30), fuzzydsl.parse(text)(0.5)
    assert isinstance(fuzzydsl.train(fuzzydsl.parse(text), {"a": a, "y": 1 + 3 * a * a}).model(0.5), float)
    assert fuzzydsl.parse(text)(0.5) == before == pytest.approx((1.6 + 3.3) / 2)
