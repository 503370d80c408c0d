"""A spec's training, cut short and on made-up rows. Kernels depend on structure alone, so this builds the real ones."""

from dataclasses import replace
from math import isfinite

import numpy as np

from fuzzydsl.data.rows import Dataset, Rows
from fuzzydsl.data.table import Columns
from fuzzydsl.ir.model import Model
from fuzzydsl.ir.options import options_of
from fuzzydsl.training.fitting import Recipe
from fuzzydsl.training.plan import Candidates, OneOf, Search, Step, Steps, decided, genes

ROWS = 256
_BRIEF = {"epochs": 1, "iterations": 1, "generations": 1, "population": 4, "restarts": 1, "max_rules": 2}


def rehearse(spec: Model) -> Model:
    recipe, rng = Recipe(spec), np.random.default_rng(0)
    recipe.plan = replace(recipe.plan, steps=_brief(recipe.plan.steps))
    spans = [v.range if v.range and all(map(isfinite, v.range)) else (1, 2) for v in spec.variables.values()]
    # A few tight clusters, so that no partitioner makes many rules.
    table = np.clip(
        rng.random((4, len(spans)))[np.arange(ROWS) % 4] + rng.normal(0, 0.01, (ROWS, len(spans))), 0.01, 0.99
    )
    table = np.array(spans)[:, 0] + table * np.ptp(spans, axis=1)
    for place, variable in enumerate(spec.variables.values()):
        if variable.categories:
            table[:, place] = np.resize(list(variable.categories.values), ROWS)
    inputs, targets = np.split(table, [len(spec.inputs)], axis=1)
    rows = Rows(inputs, targets, np.arange(ROWS), Dataset(Columns({}), replace(recipe.spec, data=None)))
    return recipe.fit(rows, rows, np.random.SeedSequence(0)).model


def _brief(steps: Steps) -> Steps:
    kept: list[Step | Candidates] = []
    for item in steps:
        match item:
            case Step() if item.verb != "filter":
                limits = {name: value for name, value in _BRIEF.items() if name in options_of(item.stage)}
                options = dict(item.options) | limits
                if isinstance(options.get("rules"), range):
                    options["rules"] = range(2, 3)
                kept.append(replace(item, options=tuple(options.items())))
            case Candidates(branches):
                kept.append(Candidates(tuple((name, _brief(branch)) for name, branch in branches)))
            case Search(_, body):  # its middle, with the first and with the last of each choice
                points = [[end if isinstance(gene, OneOf) else 0.5 for gene in genes(body)] for end in (0.0, 1.0)]
                kept.append(Candidates(tuple((str(n), _brief(decided(body, point))) for n, point in enumerate(points))))
    return tuple(kept)
