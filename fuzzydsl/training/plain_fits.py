"""The plain fits that a model has to beat. Each gives what a model's program would: outputs, then probabilities."""

from collections.abc import Callable

import numpy as np

from fuzzydsl.compiler.arrays import Floats
from fuzzydsl.data.features import feature_table
from fuzzydsl.data.ranges import clamped, limited
from fuzzydsl.data.rows import Rows
from fuzzydsl.data.simulation import feedback
from fuzzydsl.ir.variables import Output
from fuzzydsl.training.clustering import Scaling
from fuzzydsl.training.sampling import blocks

QR_ROWS = 4_096  # at a time, which stay in the processor's cache

Fit = Callable[[Rows], Floats]
Function = Callable[[Floats], Floats]  # of standardised inputs; a classifier's gives a column for each class
Learner = Callable[[Floats, Scaling, Floats], Function]  # from inputs, what standardises them, and their target


def fit_outputs(fitted: Rows, regress: Learner, classify: Learner) -> Fit:
    """One model for each output, on the inputs as a spec's rules would get them."""
    model = fitted.dataset.model
    known = feature_table(model, clamped(fitted).inputs)
    standard = Scaling.standard(known)

    def learned(output: Output, target: Floats) -> Callable[[Floats], tuple[Floats, Floats]]:
        """It gives the output's values, and its probabilities, of which a numeric one has none."""
        if output.categories:
            codes = np.array(list(output.categories.values))
            chances = classify(known, standard, (target[:, None] == codes).astype(float))
            return lambda new: (codes[(table := chances(new)).argmax(axis=1)], table)
        scaling = Scaling.standard(target)
        function = regress(known, standard, scaling.apply(target))
        return lambda new: (scaling.undo(function(new)), new[:, :0])

    functions = list(map(learned, model.outputs, fitted.targets.T))

    def block(inputs: Floats) -> Floats:
        new = standard.apply(feature_table(model, limited(model, inputs, "clamp")))
        values, probabilities = zip(*(function(new) for function in functions), strict=True)
        return np.column_stack([*values, *probabilities])

    return lambda scored: np.vstack([block(scored.inputs[rows]) for rows in blocks(len(scored))])


def linear_fit(fitted: Rows) -> Fit:
    """Ordinary least squares, or for a classifier logistic regression with a unit ridge."""
    return fit_outputs(fitted, _least_squares, _logistic)


def _least_squares(inputs: Floats, standard: Scaling, target: Floats) -> Function:
    """The triangle of a QR factorisation has the same solution as the rows, and can be built a few at a time."""
    from scipy.linalg.lapack import dgeqrf

    triangle = np.zeros((width := inputs.shape[1] + 1, width))
    for rows in blocks(len(inputs), max(QR_ROWS, 8 * width)):
        stack = np.empty((width + len(target[rows]), width), order="F")
        stack[:width], stack[width:, :-1], stack[width:, -1] = triangle, standard.apply(inputs[rows]), target[rows]
        triangle = np.triu(dgeqrf(stack, overwrite_a=True)[0][:width])
    slopes = np.linalg.lstsq(triangle[:, :-1], triangle[:, -1], rcond=1e-10)[0]
    return lambda new: new @ slopes


def _logistic(inputs: Floats, standard: Scaling, indicators: Floats) -> Function:
    from scipy.optimize import minimize
    from scipy.special import log_softmax

    known, truth, shape = standard.apply(inputs), indicators.T.copy(), (inputs.shape[1] + 1, indicators.shape[1])
    ridge = np.append(np.ones(inputs.shape[1]), 1e-6)[:, None]

    def logs(weights: Floats, new: Floats) -> Floats:
        """A row for each class, as sums across so few columns are slow."""
        return log_softmax(weights[:-1].T @ new.T + weights[-1:].T, axis=0)

    def loss(flat: Floats) -> tuple[float, Floats]:
        weights = flat.reshape(shape)
        errors = np.exp(found := logs(weights, known)) - truth
        gradient = np.vstack([(errors @ known).T, errors.sum(axis=1)]) + ridge * weights
        return float(np.sum(ridge * weights**2) / 2 - np.vdot(truth, found)), gradient.ravel()

    weights = minimize(loss, np.zeros(shape).ravel(), jac=True, method="L-BFGS-B").x.reshape(shape)
    return lambda new: np.exp(logs(weights, new)).T


def persistence(rows: Rows, width: int) -> Floats:
    """ "Same as last time": the latest value of each output that the model itself gets to see."""
    dataset, predicted = rows.dataset, np.full((len(rows), width), np.nan)
    lags = feedback(dataset.model)
    for place, output in enumerate(dataset.model.outputs):
        if output.name in lags:
            series = np.append(dataset.evaluate(dataset.source(output)), np.nan)
            predicted[:, place] = series[dataset.earlier(lags[output.name])[rows.index]]
    return predicted
