"""The live panel: the model's emitted JavaScript, with no rule skipped, and what the sliders need to know."""

import re
from typing import Any

from fuzzydsl.compiler.lowering import lower
from fuzzydsl.compiler.predictor import Counts
from fuzzydsl.ir.familiarity import familiar_boxes
from fuzzydsl.report.study import Study, decimals
from fuzzydsl.targets import js


def model_script(study: Study) -> str:
    """The module, and a line after it that hands the panel its function and the degrees that each call leaves."""
    model = study.model
    program = lower(model, flat=True)
    source, strengths = js.module(model, program), program.strengths
    loads = [node.args[0] if node.op == "exp" else node for node in strengths]
    (degrees,) = {load.value.name for load in loads if load.op == "load"}
    wiring = [
        [load.args[0].value, int(node.op == "exp")] if load.op == "load" else [-1, 0]
        for node, load in zip(strengths, loads, strict=True)
    ]
    extras = ", probabilities" * any(output.categories for output in model.outputs)
    extras += ", unfamiliar" * bool(familiar_boxes(model))
    source += f"\nglobalThis.fuzzyModel = {{ predictWithStatus{extras}, degrees: {degrees}, wiring: {wiring} }};\n"
    return re.sub(r"<(?=[/!])", r"\\x3c", source)  # only comments and strings hold these, which could end the element


def controls(study: Study) -> list[dict[str, Any]]:
    return [
        {"variable": variable, "low": low, "high": high, "value": value, "decimals": decimals(low, high)}
        for variable, (low, high), value in zip(study.model.inputs, study.spans, study.typical, strict=True)
    ]


def settings(study: Study) -> dict[str, Any]:
    outputs, flags = list(study.model.all_outputs), range(len(Counts._fields))
    return {
        "flags": [Counts(*(int(place == bit) for place in flags)).notes(1)[0] for bit in flags],
        "rivals": [outputs.index(rule.conclusions[0].variable) for rule in study.model.rules],
    }
