"""How much each rule is used on some rows."""

from typing import NamedTuple

import numpy as np

from fuzzydsl.compiler.arrays import Floats, Indices
from fuzzydsl.compiler.predictor import Predictor
from fuzzydsl.ir.model import Model

CELLS = 2**21  # of the program's read-outs, at a time


class Coverage(NamedTuple):
    """For each rule. Its rivals are the rules that conclude the same output as its first conclusion."""

    rows: Indices  # in which it is at least half as strong as the strongest rival
    share: Floats  # its mean share of their strength


def coverage(model: Model, traced: Predictor, inputs: Floats) -> Coverage:
    rows, shares = np.zeros(len(model.rules), np.int64), np.zeros(len(model.rules))
    concluded = [[part.variable for part in rule.conclusions] for rule in model.rules]
    size = max(1, CELLS // traced.width)
    for start in range(0, len(inputs), size):
        strengths = traced.rows(inputs[start : start + size])[0][:, traced.program.readouts["strengths"]]
        strengths[np.isnan(strengths)] = -np.inf
        for name in model.all_outputs:
            rivals = np.flatnonzero([name in names for names in concluded])
            own = np.array([concluded[index][0] == name for index in rivals], bool)
            logs = strengths[:, rivals]
            logs = logs[(top := logs.max(axis=1, initial=-np.inf)) > -np.inf]
            relative = np.exp(logs - top[top > -np.inf, None])
            rows[rivals[own]] += np.sum(relative >= 0.5, axis=0)[own]
            shares[rivals[own]] += np.sum(relative / relative.sum(axis=1, keepdims=True), axis=0)[own]
    return Coverage(rows, shares / max(1, len(inputs)))
