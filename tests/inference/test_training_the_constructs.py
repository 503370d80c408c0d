"""Each construct learns: started from the wrong numbers, it nears the model that made the rows."""

import numpy as np
import pytest

import fuzzydsl

INPUTS = "input a, b in [0, 1] {{ low = gaussian(0.1, 0.4); high = gaussian(0.8, 0.3) }}\n"
RULES = "rules { if a is low then y is p; if a is high and b is high then y is q; if b is low then y is p with 0.5 }"
CASES = {
    "shared equations": (
        INPUTS + "output y (aggregate = max) {{ p = {} * b + 1; q = {} }}",
        "least_squares(ridge = 0)",
    ),
    "tsukamoto": (INPUTS + "output y (defuzzify = tsukamoto) {{ p = ramp(0, {}); q = sigmoid({}, 2) }}", "lm"),
    "maxima": (
        INPUTS + "output y in [0, 9] (defuzzify = mean_of_max) {{ p = gaussian({}, 1); q = gaussian({}, 1) }}",
        None,
    ),
    "type-2": (
        "input a, b in [0, 1] {{ low = interval(gaussian(0.1, 0.5), gaussian(0.1, 0.3)); high = gaussian(0.8, 0.3) }}\n"
        "output y {{ p = {} * b + 1; q = {} }}",
        "least_squares(ridge = 0)",
    ),
    "hierarchy": (
        "input b in [0, 1] {{ low = gaussian(0.1, 0.4); high = gaussian(0.8, 0.3) }}\n"
        "input c (from = a); output y {{ p = 1; q = {1} * a }}\n"
        "output a (hidden = true) {{ low = gaussian(0, 1); high = gaussian(2, 1) }}\n"
        "rules {{ if b is low then a = {0} * c; if b is high then a = c }}",
        "lm",
    ),
}


def spec(name, numbers, stage=None):
    head = CASES[name][0]
    return fuzzydsl.parse(f"{head.format(*numbers)}; {RULES}" + f"; train {{ optimise {stage} }}" * bool(stage))


def table(name):
    columns = dict(zip("ab", np.random.default_rng(0).random((2, 200)), strict=True))
    return columns | {"y": spec(name, (2, 7)).predict(columns)}


@pytest.mark.parametrize("name", CASES)
def test_it_learns(name):
    rows, start = table(name), spec(name, (3.5, 5.5), CASES[name][1])
    before = start.score(rows).scores["y"]["rmse"]
    result = fuzzydsl.train(start, rows)
    assert result.scores["test"]["y"]["rmse"] < before * (0.5 if name == "maxima" else 0.02)
    assert fuzzydsl.parse(str(result.model)).definition.outputs == result.model.definition.outputs


def test_a_gradient_method_refuses_maxima():
    with pytest.raises(fuzzydsl.SpecError, match="no gradient to follow"):
        fuzzydsl.train(spec("maxima", (3, 5), "adam"), table("maxima"))


def test_a_partition_replaces_hidden_outputs_and_named_equations():
    text = str(spec("hierarchy", (2, 7))) + "train { partition kmeans(rules = 2) }"
    definition = fuzzydsl.train(fuzzydsl.parse(text), table("hierarchy")).model.definition
    assert (definition.hidden, definition.outputs[0].equations, len(definition.rules)) == ((), (), 2)
