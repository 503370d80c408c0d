"""How well predictions match, and the plain fit that a model has to beat."""

import numpy as np

from fuzzydsl.compiler.arrays import Floats
from fuzzydsl.compiler.predictor import Predictor
from fuzzydsl.data.rows import Rows
from fuzzydsl.ir.model import Model

Measures = dict[str, float | None]  # None where a measure is undefined
Scores = dict[str, Measures]  # by output
MEASURES = ("rmse", "mae", "max_error", "mean_relative_error", "max_relative_error", "r", "r2", "aad")


def measures(predicted: Floats, actual: Floats) -> Measures:
    """Over the rows that have both values."""
    known = np.isfinite(predicted) & np.isfinite(actual)
    predicted, actual = predicted[known], actual[known]
    if not len(actual):
        return dict.fromkeys(MEASURES)
    with np.errstate(all="ignore"):
        error = abs(predicted - actual)
        relative = error / abs(actual)
        a, b = (values - values.mean() if np.ptp(values) else 0 * values for values in (predicted, actual))
        r = np.clip(np.sum(a * b) / np.sqrt(np.sum(a * a) * np.sum(b * b)), -1, 1)
        r2 = 1 - np.sum(error**2) / np.sum(b * b)
        values = [
            np.sqrt(np.mean(error**2)),
            error.mean(),
            error.max(),
            relative.mean(),
            relative.max(),
            r,
            r2,
            relative.mean(),
        ]
    return {name: float(value) if np.isfinite(value) else None for name, value in zip(MEASURES, values, strict=True)}


def scores(predicted: Floats, rows: Rows) -> Scores:
    outputs = rows.dataset.model.outputs
    return {output.name: measures(predicted[:, at], rows.targets[:, at]) for at, output in enumerate(outputs)}


def deviations(table: Floats) -> Floats:
    """Each column's standard deviation; 1 for a constant one, which then needs no special care."""
    return np.where(np.ptp(table, axis=0) > 0, table.std(axis=0), 1.0)


def gap_costs(targets: Floats) -> Floats:
    """The squared error charged for a row at which no rule fires, so that no model gains by leaving rows out."""
    return np.maximum(np.ptp(targets, axis=0), deviations(targets)) ** 2


def errors(model: Model, reference: Rows, *parts: Rows) -> list[float]:
    """What models are compared by: RMSE, in deviations of the reference rows if there are several outputs."""
    predictor, units = Predictor(model), deviations(reference.targets) if len(model.outputs) > 1 else 1.0
    with np.errstate(over="ignore"):
        squares = [(predictor.compiled(rows.inputs)[0] - rows.targets) ** 2 for rows in parts]
    charged = [np.where(np.isfinite(part), part, gap_costs(reference.targets)) for part in squares]
    return [float(np.sqrt(np.mean(part / units**2))) for part in charged]


def linear_fit(fitted: Rows, inputs: Floats) -> Floats:
    """Ordinary least squares on the fitted rows, evaluated at `inputs`."""
    centre, scale, level = fitted.inputs.mean(axis=0), deviations(fitted.inputs), fitted.targets.mean(axis=0)
    slopes = np.linalg.lstsq((fitted.inputs - centre) / scale, fitted.targets - level, rcond=1e-10)[0]
    return level + (inputs - centre) / scale @ slopes
