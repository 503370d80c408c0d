"""However a spec is mangled, it is refused with a SpecError, or else it works."""

import re
from contextlib import suppress
from random import Random

import numpy as np
import pytest
from random_models import random_model, spec_text

import fuzzydsl

TOKEN = re.compile(r"\d+\.\d+|\w+|\n|\S")
NUMBERS = ["0", "1", "-1", "inf", "-inf", "nan", "1e308", "1e-320", "1e999", "50%", "fixed 1", "1 in [0, 2]", "pi"]
STRAYS = [*'(){}[],;=-^.#"`\\%<\n\0é', "..", "fixed", "not", "in", "lag(a, 1)", '"a"', "[]", "()"]
EXTRAS = 'data "rows.csv" (test = 30%)\ntrain { partition grid(terms = 2); optimise hybrid(epochs = 5) }\n'


def mutated(rng, text):
    tokens = list(TOKEN.finditer(text))
    if rng.random() < 0.3:
        token, new = rng.choice([token for token in tokens if token[0][0].isdigit()]), rng.choice(NUMBERS)
    else:
        token = rng.choice(tokens)
        other = rng.choice([rng.choice(tokens)[0], rng.choice(STRAYS)])
        new = rng.choice(["", other, f"{other} {token[0]}", f"{token[0]} {other}"])
    return text[: token.start()] + new + text[token.end() :]


def exercise(text):
    """The refusal's text, if there is one."""
    try:
        model = fuzzydsl.parse(text)
    except fuzzydsl.SpecError as error:
        return str(error)
    assert fuzzydsl.parse(str(model)) == model
    with suppress(fuzzydsl.SpecError):
        values, _ = model.predictor.interpreted(np.full((1, len(model.inputs)), 0.5))
        assert values.shape == (1, len(model.outputs))


@pytest.mark.parametrize("seed", range(20))
def test_mutations(seed):
    rng, original = Random(seed), spec_text(random_model(seed)) + EXTRAS
    for _ in range(40):
        text = mutated(rng, original if rng.random() < 0.7 else mutated(rng, original))
        try:
            refusal = exercise(text)
        except Exception as error:
            error.add_note(text)
            raise
        assert refusal is None or re.match(r"<spec>:\d+:\d+: (error|warning): ", refusal)
