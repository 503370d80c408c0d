"""The plain fits that a model has to beat. Each gives what a model's program would: outputs, then probabilities."""

from collections.abc import Callable
from typing import Any

import numpy as np

from fuzzydsl.compiler.arrays import Floats
from fuzzydsl.data.features import feature_table
from fuzzydsl.data.ranges import clamped
from fuzzydsl.data.rows import Rows
from fuzzydsl.data.simulation import feedback
from fuzzydsl.training.clustering import Scaling
from fuzzydsl.training.sampling import BLOCK, blocks

# From standardised inputs, their target and new inputs, to predictions. A classifier's has a column for each class.
Learner = Callable[[Floats, Floats, Floats], Floats]


def fit_outputs(fitted: Rows, scored: Rows, regress: Learner, classify: Learner) -> Floats:
    """One model for each output, on the inputs as a spec's rules would get them."""
    model = fitted.dataset.model
    known = feature_table(model, clamped(fitted).inputs)
    known = (standard := Scaling.standard(known)).apply(known)
    new = known if scored is fitted else standard.apply(feature_table(model, clamped(scored).inputs))
    values, probabilities = [], []
    for output, target in zip(model.outputs, fitted.targets.T, strict=True):
        if output.categories:
            codes = np.array(list(output.categories.values))
            probabilities.append(classify(known, (target[:, None] == codes).astype(float), new))
            values.append(codes[probabilities[-1].argmax(axis=1)])
        else:
            scaling = Scaling.standard(target)
            values.append(scaling.undo(regress(known, scaling.apply(target), new)))
    return np.column_stack([*values, *probabilities])


def linear_fit(fitted: Rows, scored: Rows) -> Floats:
    """Ordinary least squares, or for a classifier logistic regression with a unit ridge."""
    return fit_outputs(fitted, scored, _least_squares, _logistic)


def _least_squares(inputs: Floats, target: Floats, new: Floats) -> Floats:
    if len(inputs) > BLOCK:  # the triangle of a QR factorisation has the same solution, and can be built in blocks
        triangle: Any = np.empty((0, inputs.shape[1] + 1))
        for rows in blocks(len(inputs)):
            triangle = np.linalg.qr(np.vstack([triangle, np.c_[inputs[rows], target[rows]]]), mode="r")
        inputs, target = triangle[:, :-1], triangle[:, -1]
    return new @ np.linalg.lstsq(inputs, target, rcond=1e-10)[0]


def _logistic(inputs: Floats, indicators: Floats, new: Floats) -> Floats:
    from scipy.optimize import minimize
    from scipy.special import log_softmax

    design, shape = np.c_[inputs, np.ones(len(inputs))], (inputs.shape[1] + 1, indicators.shape[1])
    ridge = np.append(np.ones(inputs.shape[1]), 1e-6)[:, None]

    def loss(flat: Floats) -> tuple[float, Floats]:
        weights = flat.reshape(shape)
        logs = log_softmax(design @ weights, axis=1)
        gradient = design.T @ (np.exp(logs) - indicators) + ridge * weights
        return float(np.sum(ridge * weights**2) / 2 - np.sum(indicators * logs)), gradient.ravel()

    weights = minimize(loss, np.zeros(shape).ravel(), jac=True, method="L-BFGS-B").x.reshape(shape)
    return np.exp(log_softmax(new @ weights[:-1] + weights[-1], axis=1))


def persistence(rows: Rows, width: int) -> Floats:
    """ "Same as last time": the latest value of each output that the model itself gets to see."""
    dataset, predicted = rows.dataset, np.full((len(rows), width), np.nan)
    lags = feedback(dataset.model)
    for place, output in enumerate(dataset.model.outputs):
        if output.name in lags:
            series = np.append(dataset.evaluate(dataset.source(output)), np.nan)
            predicted[:, place] = series[dataset.earlier(lags[output.name])[rows.index]]
    return predicted
