"""Changes to a model that training made, after which a stubborn requirement is easy to prove."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from fuzzydsl.ir.model import Model
from fuzzydsl.ir.requirements import Bounds, Requirement, Trend
from fuzzydsl.training.rewriting import without_tests


class Simpler(NamedTuple):
    model: Model
    trends: list[Trend]  # which each rule's own equation is now to follow
    changes: list[str]


def simpler(model: Model, doubted: Sequence[Requirement], spec: Model) -> Simpler:
    """What the spec itself states is left alone: its rules, its terms and its ranges."""
    doubted = [] if spec.rules and all(v.terms for v in spec.inputs if model.variables[v.name].terms) else doubted
    # If no premise tests an input, the slope along it is a mean of the equations' own, and has their sign.
    trends = [each for each in doubted if isinstance(each, Trend) and not spec.variables[each.input].terms]
    trends = [trend for trend in trends if model.has_equations(model.all_outputs[trend.output])]
    names = list(dict.fromkeys(trend.input for trend in trends))
    changes = [f"no premise tests {', '.join(f'`{name}`' for name in names)}"] * bool(names)
    model = without_tests(model, np.ones(len(model.rules)), names) if names else model
    for bounds in (each for each in doubted if isinstance(each, Bounds) and each.output in spec.variables):
        output, stated = model.all_outputs[bounds.output], spec.variables[bounds.output].range
        low, high = stated or (max(bounds.low, 0.0) if output.transform == "log" else bounds.low, bounds.high)
        low = max(low, output.limits[0]) if output.clamp else low
        if model.has_equations(output) and bounds.low <= low < high <= bounds.high:
            clamped = replace(output, range=(low, high), clamp=True)
            model = replace(model, outputs=tuple(clamped if each is output else each for each in model.outputs))
            changes.append(f"`{output.name}` is clamped")
    return Simpler(model, trends, changes)
