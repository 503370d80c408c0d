"""Trained numbers with no more digits than matter."""

from math import floor, isfinite, log10

import numpy as np

from fuzzydsl.compiler.arrays import Floats
from fuzzydsl.compiler.predictor import Predictor
from fuzzydsl.data.rows import Rows
from fuzzydsl.ir.model import Model
from fuzzydsl.ir.numbers import with_values
from fuzzydsl.training.coordinates import Coordinates
from fuzzydsl.training.scores import deviations

# Of the output's deviation. The promise is 1e-7 everywhere in the ranges, and probes may miss the worst point.
ALLOWED_MOVE = 2e-8
PROBES = 1_000  # of each kind
SLACKS = [10.0**power for power in np.arange(-6.5, -14, -0.5).tolist()]  # in standardised units


def rounded(model: Model, rows: Rows) -> tuple[Model, Predictor]:
    """Numbers that are still as the user typed them stay. The predictor is the result's, with its kernel loaded."""
    coordinates, predictor, probes = Coordinates(model, rows), Predictor(model), probe_rows(model, rows)
    exact, numbering = predictor.compiled(probes)[0], coordinates.numbering
    allowed = ALLOWED_MOVE * np.append(deviations(rows.targets), np.ones(exact.shape[1] - len(model.outputs)))
    trained = [c for c in coordinates.all if numbering.numbers[c.positions[0]].text is None and c.unit]
    sizes = [c.unit / (1 + abs(c.mean) * c.unit / (c.constant.unit if c.constant else 1)) for c in trained]

    def agrees(other: Predictor) -> bool:
        return np.allclose(other.compiled(probes)[0], exact, rtol=0, atol=allowed, equal_nan=True)

    values = list(numbering.values)
    for attempt, slack in enumerate(SLACKS):
        for c, size in zip(trained, sizes, strict=True):
            low, high = max(c.low, c.value - slack * size), min(c.high, c.value + slack * size)
            if not attempt or not low <= values[c.positions[0]] <= high:  # or it is still the shortest
                value = _shortest(c.value, low, high)
                for position in c.positions:
                    values[position] = value
        if not agrees(Predictor(model, program=predictor.program.refilled(values))):  # a quick guide
            continue
        short = with_values(model, values)
        terms = (bound for variable in short.all_variables.values() for term in variable.terms for bound in term.bounds)
        if not any(term.family.unmet(term.values) for term in terms) and agrees(own := Predictor(short)):
            return short, own
    return model, predictor


def _shortest(value: float, low: float, high: float) -> float:
    if low <= 0 <= high:
        return 0.0
    first = max(0, floor(log10(abs(value)) - log10(high - low)) - 2) if low < high else 16
    return next((short for digits in range(first, 17) if low <= (short := float(f"{value:.{digits}e}")) <= high), value)


def probe_rows(model: Model, rows: Rows) -> Floats:
    """Training rows, and points throughout the ranges and at their corners."""
    rng, spans = np.random.default_rng(0), []
    for variable, column in zip(model.inputs, rows.inputs.T, strict=True):
        seen = column.min(), column.max()
        spans.append(
            [end if isfinite(end) else fallback for end, fallback in zip(variable.range or seen, seen, strict=True)]
        )
    low, high = np.array(spans).T[..., None]
    inside = rng.random((3 * PROBES, len(spans))).T.copy()  # by column, as NumPy and kernels are quicker along those
    shares = np.hstack([inside, inside[:, :PROBES].round(), np.clip(2 * inside[:, PROBES : 2 * PROBES] - 0.5, 0, 1)])
    points = low + shares * (high - low)
    for place, variable in enumerate(model.inputs):
        if variable.categories:
            points[place] = rng.choice(list(variable.categories.values), points.shape[1])
    return np.hstack([rows.thinned(PROBES).inputs.T, points]).T
