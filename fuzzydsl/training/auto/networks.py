"""`auto`'s candidates: Gaussian rules with linear equations, on a table of plain numbers.

Indicators and logarithms are columns of that table, and an input that is left out has its numbers fixed. So all
candidates for one table share their kernels.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress

import numpy as np

from fuzzydsl.compiler.arrays import Flags, Floats
from fuzzydsl.compiler.predictor import Predictor
from fuzzydsl.data.features import Feature, channel_table, feature_table, features
from fuzzydsl.data.ranges import with_learned_ranges
from fuzzydsl.data.rows import Dataset, Rows
from fuzzydsl.data.table import Columns
from fuzzydsl.ir.check import prelude
from fuzzydsl.ir.expressions import Name, Number, numbers_in
from fuzzydsl.ir.model import Model
from fuzzydsl.ir.numbers import Numbering, with_values
from fuzzydsl.ir.rules import Equation
from fuzzydsl.ir.variables import Input, Term
from fuzzydsl.training import ridge
from fuzzydsl.training.clustering import Scaling
from fuzzydsl.training.clustering.c_means import CMeans, Sharing
from fuzzydsl.training.consequents import solved
from fuzzydsl.training.objective import Objective
from fuzzydsl.training.optimise.lm import Lm
from fuzzydsl.training.rule_bases import cluster_partition, equations, with_rules
from fuzzydsl.training.scores import deviations
from fuzzydsl.training.stage import Context

MOST_COLUMNS = 24  # in a model of several rules; a wider table is screened
FIRST_LOOK = Lm(iterations=30, caution=3.0)


@dataclass(frozen=True)
class View:
    """How a candidate sees the model's variables."""

    floors: tuple[tuple[str, float], ...] = ()  # inputs whose logarithm is taken, each with the least value it is given
    logged: tuple[str, ...] = ()  # outputs
    dropped: frozenset[str] = frozenset()

    def table(self, model: Model, inputs: Floats, chosen: Sequence[int] | None = None) -> Floats:
        """It is the inputs themselves, where those will do."""
        floors, known = dict(self.floors), features(model)
        wanted = known if chosen is None else [known[place] for place in chosen]
        if not floors and len(wanted) == len(known):
            return feature_table(model, inputs)
        table = np.empty((len(inputs), len(wanted)), order="F")
        for column, feature in zip(table.T, wanted, strict=True):
            values, floor = feature.column(inputs), floors.get(feature.variable.name)
            column[:] = np.log(np.maximum(values, floor)) if floor else values
        return table

    def applied(self, model: Model) -> Model:
        outputs = (replace(o, transform="log") if o.name in self.logged else o for o in model.outputs)
        return replace(model, outputs=tuple(outputs))


@dataclass(frozen=True, eq=False)
class Network:
    spec: Model
    view: View
    columns: tuple[int, ...]  # of the view's table
    model: Model  # whose inputs are those columns

    @classmethod
    def fitted(cls, spec: Model, view: View, rules: int, context: Context) -> Network:
        table, targets = view.table(spec, context.rows.inputs), channel_table(view.applied(spec), context.rows)
        columns = tuple(range(table.shape[1])) if rules == 1 else _screened(table, targets)
        known = features(spec)
        table = table[:, columns] if len(columns) < len(known) else table
        names = [known[column].variable.name for column in columns]
        active = np.array([name not in view.dropped for name in names]) & (np.ptp(table, axis=0) > 0)
        scaling = Scaling.standard(table)
        scaled = scaling.apply(table)
        scaled *= active
        if rules == 1:
            centres, coefficients = scaling.origin[None], _linear(scaled, targets, scaling)
        else:
            method = CMeans(scaled, Sharing.HARD)
            centres = scaling.undo(method.fit(method.seeds(rules, context.rng()), 30, 1e-3).centres)
            coefficients = np.c_[np.zeros((targets.shape[1], len(columns))), targets.mean(axis=0)]
        network = cls(spec, view, columns, _model(view.applied(spec), centres, scaling.unit, coefficients, active))
        return network.trained(FIRST_LOOK, context)

    @property
    def size(self) -> int:
        return len(self.model.rules)

    def rows(self, rows: Rows) -> Rows:
        table = self.view.table(self.spec, rows.inputs, self.columns)
        return Rows(table, rows.targets, rows.index, Dataset(Columns({}), self.model))

    def trained(self, lm: Lm, context: Context, shown: bool = False) -> Network:
        rows = self.rows(context.rows)
        model = with_learned_ranges(self.model, rows, [variable.name for variable in self.model.inputs], widen=False)
        quiet = replace(context.quiet(), rows=rows, check=rows[:0], scaled=True)
        if self.size > 1:
            model = lm.run(model, replace(quiet, progress=context.progress) if shown else quiet)[0]
        elif any(output.categories for output in model.outputs):
            model = solved(Objective(model, quiet, "consequents"))
        return replace(self, model=_unbiased(model, rows, self.view.logged))

    @property
    def tested(self) -> list[int]:
        """The columns on which the rules' terms differ."""
        return [
            place for place, variable in enumerate(self.model.inputs) if variable.terms and not variable.terms[0].fixed
        ]

    def untested(self, place: int) -> Network:
        """With one column's terms made all alike, so that they cancel and no premise need mention them."""
        inputs = list(self.model.inputs)
        terms = inputs[place].terms
        inputs[place] = replace(
            inputs[place], terms=tuple(replace(terms[0], name=term.name, fixed=True) for term in terms)
        )
        return replace(self, model=replace(self.model, inputs=tuple(inputs)))

    @cached_property
    def predictor(self) -> Predictor:
        return Predictor(self.model)

    def predict(self, rows: Rows) -> Floats:
        return (self.predictor.rows if self.size == 1 else self.predictor.compiled)(self.rows(rows).inputs)[0]

    def numbers(self) -> tuple[Floats, Floats, Floats]:
        """Centres and sigmas by rule and column; coefficients by rule, channel and column, the constant last."""
        terms = np.array([[term.values for term in variable.terms] for variable in self.model.inputs if variable.terms])
        rules = [
            [_values(part) for part in rule.conclusions if isinstance(part, Equation)] for rule in self.model.rules
        ]
        return terms[:, :, 0].T, terms[:, :, 1].T, np.array(rules)


def _values(equation: Equation) -> list[float]:
    return [number.value for number in numbers_in(equation.expression)]


def _linear(scaled: Floats, targets: Floats, scaling: Scaling) -> Floats:
    """Ridge regression for each channel, in the user's units. The mean has used up one row."""
    matrix, rows = scaled.T @ scaled, []
    for target in targets.T:
        centred = target - target.mean()
        moments = scaled.T @ centred
        strength = ridge.by_evidence(matrix, moments, float(centred @ centred), len(target) - 1)
        slopes = ridge.solve(matrix, strength, moments) / scaling.unit
        rows.append([*slopes, target.mean() - slopes @ scaling.origin])
    return np.array(rows)


def _screened(table: Floats, targets: Floats) -> tuple[int, ...]:
    """The columns whose own cubics explain the most of the targets."""
    if table.shape[1] <= MOST_COLUMNS:
        return tuple(range(table.shape[1]))
    scaled, goals = Scaling.standard(table).apply(table), targets / deviations(targets)
    designs = (np.vander(np.tanh(column / 2), 4) for column in scaled.T)
    misfits = [np.sum((design @ np.linalg.lstsq(design, goals)[0] - goals) ** 2) for design in designs]
    return tuple(sorted(np.argsort(misfits, kind="stable")[:MOST_COLUMNS].tolist()))


def _model(spec: Model, centres: Floats, sigmas: Floats, coefficients: Floats, active: Flags) -> Model:
    """A single rule tests only the first column, since what it tests makes no difference."""
    gaussian, names = prelude().families["gaussian"], [f"\n{column}" for column in range(len(sigmas))]
    outputs = tuple(replace(output, terms=(), equations=(), defuzzify=None, aggregate=None) for output in spec.outputs)
    bare = replace(spec, inputs=tuple(map(Input, names)), outputs=outputs, hidden=(), blocks=())

    def term(column: Feature, name: str, centre: float, sigma: float) -> Term:
        return Term(name, gaussian, (Number(centre), Number(sigma)), fixed=not active[column.place])

    tested = features(bare)[: None if len(centres) > 1 else 1]
    partition = cluster_partition(tested, centres, np.broadcast_to(sigmas, centres.shape), term)
    conclusions = equations(spec, list(map(Name, names)), coefficients, set(map(Name, compress(names, ~active))))
    return with_rules(bare, partition._replace(conclusions=[conclusions] * len(centres)), [])


def _unbiased(model: Model, rows: Rows, logged: tuple[str, ...]) -> Model:
    """A fit to logarithms predicts the median. Duan's smearing factor raises that to the mean, which RMSE asks for."""
    if not logged:
        return model
    predicted, numbering = Predictor(model).rows(rows.inputs)[0], Numbering(model)
    values = list(numbering.values)
    for place, output in enumerate(model.outputs):
        if output.name in logged:
            shift = float(np.log(np.mean(rows.targets[:, place] / np.maximum(predicted[:, place], 1e-300))))
            for index in range(len(model.rules)):
                values[numbering.equations[index, output.name, None][-1]] += shift
    return with_values(model, values)
