"""Boxes around the training rows. A point in none is farther from every row than the rows are from each other."""

from functools import reduce
from heapq import heappop, heappush
from itertools import count
from math import floor, isfinite, log10
from typing import Any

import numpy as np

from fuzzydsl.compiler.arrays import Floats, Indices
from fuzzydsl.data.rows import Rows
from fuzzydsl.ir.familiarity import CELLS, LETTERS
from fuzzydsl.ir.model import Model
from fuzzydsl.training.sampling import blocks

BOXES = 32
LEAST_REACH, LONELIEST = 0.05, 0.95  # of each input's span; and the quantile of the rows' distances that sets it
QUERIES, NEIGHBOURS = 128, 1_024


def familiarity(model: Model, rows: Rows) -> dict[str, Any]:
    """As options of `trained`. The grid is coarse, so no row's values can be read from it."""
    lows, widths = rows.inputs.min(axis=0), np.ptp(rows.inputs, axis=0)
    declared = np.array([variable.limits[1] - variable.limits[0] for variable in model.inputs])
    scales = np.where(widths > 0, widths, declared)
    places = [
        at
        for at, v in enumerate(model.inputs)
        if not v.categories and isfinite(scales[at]) and scales[at] > 1e-12 * abs(lows[at])
    ]
    if not places:
        return {}
    sample = rows.inputs[:: -(-len(rows) // NEIGHBOURS), places] / scales[places]
    pads = scales[places] * _reach(sample)
    spans = np.array(
        [_outwards(*ends) for ends in zip(lows[places] - pads, (lows + widths)[places] + pads, strict=True)]
    )
    cell = np.diff(spans)[:, 0] / CELLS
    boxes = np.array(_boxes(rows.inputs, places, scales[places]))
    first, last = (
        np.floor((boxes[:, 0] - pads - spans[:, 0]) / cell),
        np.ceil((boxes[:, 1] + pads - spans[:, 0]) / cell),
    )
    letters = np.array(list(LETTERS))[np.clip(np.stack([first, last], axis=2), 0, CELLS).astype(int)]
    return {
        "familiar_inputs": tuple(model.inputs[place].name for place in places),
        "familiar_spans": tuple(map(tuple, spans.tolist())),
        "familiar_boxes": tuple(sorted({"".join(box.ravel()) for box in letters})),
    }


def _reach(points: Floats) -> float:
    """How far the lonelier points are from their nearest neighbours, in the input in which they differ most."""
    chosen = np.arange(0, len(points), -(-len(points) // QUERIES))
    distances = np.zeros((len(chosen), len(points)), np.float32)
    for column in (points - points.min(axis=0)).T.astype(np.float32):
        np.maximum(distances, abs(column[chosen, None] - column), out=distances)
    distances[np.arange(len(chosen)), chosen] = np.inf
    return float(np.clip(np.quantile(np.minimum(distances.min(axis=1), 1), LONELIEST), LEAST_REACH, 0.5))


def _boxes(inputs: Floats, places: list[int], scales: Floats) -> list[Floats]:
    """The box with the longest side is halved across it, and each half shrinks to the rows that it holds."""
    heap: list[tuple[float, int, int, Floats, Indices]] = []
    order, columns, kept = count(), np.ascontiguousarray(inputs.T), np.array(places)

    def add(members: Indices) -> None:
        parts = (columns.take(members[rows], axis=1) for rows in blocks(len(members)))
        box = reduce(_hull, (np.array([part.min(axis=1), part.max(axis=1)]) for part in parts)).take(kept, axis=1)
        axis = int((sides := (box[1] - box[0]) / scales).argmax())
        heappush(heap, (-float(sides[axis]), next(order), axis, box, members))

    add(np.arange(len(inputs)))
    while len(heap) < BOXES and -heap[0][0] > 2 * LEAST_REACH:
        _, _, axis, box, members = heappop(heap)
        below = columns[places[axis]].take(members) <= (box[0, axis] + box[1, axis]) / 2
        add(members.compress(below))
        add(members.compress(~below))
    return [box for *_, box, _ in heap]


def _hull(a: Floats, b: Floats) -> Floats:
    return np.array([np.minimum(a[0], b[0]), np.maximum(a[1], b[1])])


def _outwards(low: float, high: float) -> tuple[float, float]:
    digits = 1 - floor(log10(high - low))
    step = 10.0**-digits
    return round(float(low - step / 2), digits), round(float(high + step / 2), digits)
