"""Small tables, specs and textbook formulas. Most tests share two inputs, so that they share kernels too."""

from pathlib import Path

import numpy as np

import fuzzydsl
from fuzzydsl.ir.expressions import numbers_in
from fuzzydsl.ir.options import options_of
from fuzzydsl.training import registry

SPECS = Path(__file__).resolve().parents[2] / "specs"
PLANE = "input a, b\noutput y\n"
GRID = "partition grid(terms = 2, family = gaussian)"
BUDGET = {"epochs": 30, "iterations": 30, "generations": 30, "population": 24}


def surface(rows=120, seed=0, noise=0.05):
    rng = np.random.default_rng(seed)
    a, b = rng.uniform(0, 4, rows), rng.uniform(-1, 1, rows)
    return {"a": a, "b": b, "y": 3 + np.sin(1.5 * a) + a * b / 2 + rng.normal(0, noise, rows)}


def spec(stages, data="test = 0%", head=PLANE, scale="standard"):
    return fuzzydsl.parse(f"{head}\ndata ({data})\ntrain (scale = {scale}) {{\n{stages}\n}}\n")


def fit(stages, table=None, data="test = 0%", head=PLANE, scale="standard", **options):
    return fuzzydsl.train(spec(stages, data, head, scale), surface() if table is None else table, **options)


def stage(verb, method, **settings):
    """A stage's text, with a small budget and those of the settings that it has."""
    known = options_of(registry.stage_class(verb, method))
    given = ", ".join(f"{name} = {value}" for name, value in (BUDGET | settings).items() if name in known)
    return f"{verb} {method}({given})" if given else f"{verb} {method}"


def terms(model, name):
    return np.array([term.values for term in model.definition.variables[name].terms])


def coefficients(model, output=0):
    """A row of numbers for each rule's equation."""
    equations = [rule.conclusions[output].expression for rule in model.definition.rules]
    return np.array([[number.value for number in numbers_in(equation)] for equation in equations])


def learned(model):
    """Ranges, terms and rules."""
    return model.definition.inputs, model.definition.outputs, model.definition.blocks


def gaussian_shares(x, centres, sigma):
    degrees = np.exp(-0.5 * ((x[:, None] - np.array(centres)) / sigma) ** 2)
    return degrees / degrees.sum(axis=1, keepdims=True)


def design(shares, *bases):
    return np.column_stack([share * basis for share in shares.T for basis in bases])


def rmse(predicted, actual):
    return float(np.sqrt(np.mean((predicted - actual) ** 2)))


def write_csv(path, table):
    np.savetxt(path, np.column_stack(list(table.values())), "%.17g", ",", header=",".join(table), comments="")
    return path
