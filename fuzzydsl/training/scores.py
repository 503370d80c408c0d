"""How well predictions match. A prediction is a row of a model's program: its outputs, then any probabilities."""

from collections.abc import Iterator
from math import isfinite

import numpy as np

from fuzzydsl.compiler.arrays import Floats
from fuzzydsl.compiler.predictor import Predictor
from fuzzydsl.data.rows import Rows
from fuzzydsl.ir.categories import Categories
from fuzzydsl.ir.model import Model
from fuzzydsl.ir.variables import Output
from fuzzydsl.training.sampling import LARGE

Measures = dict[str, float | None]  # None where a measure is undefined
Scores = dict[str, Measures]  # by output
MEASURES = ("rmse", "mae", "max_error", "mean_relative_error", "max_relative_error", "r", "r2", "aad")
LEAST_PROBABILITY = 1e-15


def measures(predicted: Floats, actual: Floats) -> Measures:
    """Over the rows that have both values."""
    if not (known := np.isfinite(predicted) & np.isfinite(actual)).all():
        predicted, actual = predicted[known], actual[known]
    if not (count := len(actual)):
        return dict.fromkeys(MEASURES)
    with np.errstate(all="ignore"):
        error = abs(predicted - actual)
        squares, mean, most = (error**2).sum(), error.sum() / count, error.max()
        error /= abs(actual)
        relative, most_relative = error.sum() / count, error.max()
        a, b = (x - x.sum() / count if x.min() < x.max() else 0 * x for x in (predicted, actual))
        scatter = (b * b).sum()
        r = min(max((a * b).sum() / np.sqrt((a * a).sum() * scatter), -1), 1)
        values = np.sqrt(squares / count), mean, most, relative, most_relative, r, 1 - squares / scatter, relative
    return {name: float(value) if isfinite(value) else None for name, value in zip(MEASURES, values, strict=True)}


def by_output(model: Model, predicted: Floats) -> Iterator[tuple[Output, Floats, Floats]]:
    """Each output with its values, and its probabilities, of which a numeric one has none."""
    start = len(model.outputs)
    for place, output in enumerate(model.outputs):
        stop = start + len(output.categories.labels if output.categories else ())
        yield output, predicted[:, place], predicted[:, start:stop]
        start = stop


def log_losses(probabilities: Floats, actual: Floats, categories: Categories) -> Floats:
    likelihoods = np.sum(probabilities * (actual[:, None] == list(categories.values)), axis=1)
    return -np.log(np.maximum(likelihoods, LEAST_PROBABILITY))


def scores(predicted: Floats, rows: Rows) -> Scores:
    found: Scores = {}
    for output, values, probabilities in by_output(rows.dataset.model, predicted):
        actual, known = rows.columns[output.name], np.isfinite(values)
        if not output.categories:
            found[output.name] = measures(values, actual)
        else:
            parts = {"accuracy": values == actual, "log_loss": log_losses(probabilities, actual, output.categories)}
            found[output.name] = {
                name: float(part[known].mean()) if known.any() else None for name, part in parts.items()
            }
    return found


def deviations(table: Floats) -> Floats:
    """Each column's standard deviation; 1 for a constant one, which then needs no special care."""
    if table.ndim > 1 and len(table) > LARGE:  # a column at a time, as `std` makes a copy
        return np.array([deviations(column) for column in table.T])
    return np.where(np.ptp(table, axis=0) > 0, table.std(axis=0), 1.0)


def gap_costs(targets: Floats) -> Floats:
    """The squared error charged for a row at which no rule fires, so that no model gains by leaving rows out."""
    return np.maximum(np.ptp(targets, axis=0), deviations(targets)) ** 2


def row_losses(predicted: Floats, rows: Rows, reference: Rows) -> Floats:
    """For each row and output: the squared error in deviations of the reference rows, or twice the log loss."""
    units, gaps, losses = deviations(reference.targets), gap_costs(reference.targets), []
    for place, (output, values, probabilities) in enumerate(by_output(rows.dataset.model, predicted)):
        if output.categories:
            losses.append(2 * log_losses(np.nan_to_num(probabilities), rows.targets[:, place], output.categories))
            continue
        with np.errstate(over="ignore"):
            squares = (values - rows.targets[:, place]) ** 2
        losses.append(np.where(np.isfinite(squares), squares, gaps[place]) / units[place] ** 2)
    return np.array(losses).T


def headline(model: Model, mean_loss: float, unit: float) -> float:
    """The figure by which models are compared: one output's RMSE or log loss, or an RMSE in deviations for several."""
    if len(model.outputs) > 1:
        return float(mean_loss**0.5)
    return float(mean_loss / 2 if model.outputs[0].categories else mean_loss**0.5 * unit)


def errors(model: Model, reference: Rows, *parts: Rows) -> list[float]:
    predictor, unit = Predictor(model), float(deviations(reference.targets)[0])
    losses = [row_losses(predictor.compiled(rows.inputs)[0], rows, reference) for rows in parts]
    return [headline(model, float(part.mean()), unit) for part in losses]
