"""Emitted Python stands alone, and a spec's text never becomes code in it."""

import ast
import json
import subprocess
import sys

import numpy as np
import pytest
from random_models import random_model, random_rows, spec_text

import fuzzydsl

NAMES = [
    *["class", "lambda", "None", "import", "x", "y", "nan", "float", "predict", "predict_with_status", "value", "math"],
    *["_infer", "_outputs", "__debug__", "tuple", "ValueError", "RANGES", "MISSING", "exp", "int", "k", "_", "1st"],
    *["温度", "ﬂoat", "µ", "°C", "😀", "a b", "it's", 'say "hi"', '"""', "'''", "\\", "\\N{", "ends\\", "a`b", "#"],
    *["{0}", "{{ 1 }}", "%s", "coding: ascii", "a\u2028marker()", "a\x0cmarker()", '"""; marker(); """', "a\u202eb"],
]


def quoted(name):
    return f"`{name.replace('`', '``')}`"


def emitted_function(text):
    source = fuzzydsl.parse(text).emit("python").encode()
    assert "marker" not in {
        ast.unparse(node.func) for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Call)
    }
    exec(compile(source, "emitted", "exec"), module := {})
    return module["predict"]


def test_runs_with_the_standard_library_alone(tmp_path):
    description = random_model(1)
    model, rows = fuzzydsl.parse(spec_text(description)), random_rows(description, 0, 20)
    model.emit("python", tmp_path / "emitted.py")
    script = (
        "import json, runpy, sys; predict = runpy.run_path('emitted.py')['predict'];"
        "print(json.dumps([predict(*row) for row in json.load(sys.stdin)]))"
    )
    command = [sys.executable, "-S", "-I", "-c", script]
    output = subprocess.check_output(command, input=json.dumps(rows.tolist()), cwd=tmp_path, text=True)
    np.testing.assert_equal(np.reshape(json.loads(output), (20, -1)), model.predictor.interpreted(rows)[0])


@pytest.mark.parametrize("name", NAMES, ids=ascii)
def test_any_text_can_be_a_name_or_a_unit(name):
    unit = name.replace("\\", "\\\\").replace('"', '\\"')
    n, out = quoted(name), quoted(f"{name}2")
    text = f"""
        model {n}
        input {n} in [0, 4] (unit = "{unit}", outside = error, missing = [9]) {{ {n} = gaussian(0, 1) }}
        output {out}, other (unit = "{unit}")
        rules {n} {{ if {n} is {n} then {out} = 2 * {n} and other = 1 }}  # {name}
    """
    predict = emitted_function(text)
    assert predict(1.5) == (3, 1)
    assert np.isnan([predict(None), predict(9)]).all()
    with pytest.raises(ValueError, match="outside its range"):
        predict(5)
    assert fuzzydsl.parse(str(model := fuzzydsl.parse(text))) == model


def test_names_that_collide_once_cleaned_stay_apart():
    names = ["a b", "a-b", "a_b", "a_b_2", "a  b", "class", "class_", "ﬁ", "fi", "?", "!", "value", "_a", "a", "µ", "μ"]
    equation = " + ".join(f"{2**place} * {quoted(name)}" for place, name in enumerate(names))
    predict = emitted_function(f"""
        input {", ".join(map(quoted, names))} {{ t = ramp(-2, -1) }}
        output y
        rules {{ if a is t then y = {equation} }}""")
    assert [predict(*row) for row in np.eye(len(names))] == [2**place for place in range(len(names))]
