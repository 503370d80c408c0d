"""The one loop from data to predictions. A file goes through it in batches, so its length takes no memory."""

from __future__ import annotations

import operator
import os
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from fuzzydsl.compiler.arrays import Floats
from fuzzydsl.compiler.predictor import Counts, Predictor
from fuzzydsl.data.ranges import refuse_outside
from fuzzydsl.data.rows import open_table, read_inputs
from fuzzydsl.data.simulation import run_free
from fuzzydsl.ir.model import Model

if TYPE_CHECKING:
    from fuzzydsl.data.batch import Batch


class Part(NamedTuple):
    results: Floats  # with classes as codes, and probabilities after the outputs
    batch: Batch | None  # the cells that they are for, if those come from a file
    rows: int  # so far
    counts: Counts  # so far


def stream(predictor: Predictor, model: Model, data: Any, simulate: bool, sheet: str | None) -> Iterator[Part]:
    """At least one part."""
    if simulate:
        yield from _free_run(predictor, model, data, sheet)
        return
    rows, counts, held = 0, Counts(), list[float]()
    for inputs, place, batch in _inputs(model, data, sheet):
        refuse_outside(model, inputs, place)
        results, more = predictor.rows(inputs, held)
        rows, counts = rows + len(results), Counts(*map(operator.add, counts, more))
        yield Part(results, batch, rows, counts)


def _inputs(model: Model, data: Any, sheet: str | None) -> Iterator[tuple[Floats, Callable[[int], str], Batch | None]]:
    if not isinstance(data, str | os.PathLike):
        yield *read_inputs(data, model), None
        return
    from fuzzydsl.data.stretches import stretches

    for stretch in stretches(open_table(data, model, outputs=False, sheet=sheet), model, model.inputs):
        yield stretch.inputs()[stretch.start :], stretch.batch.place, stretch.batch


def _free_run(predictor: Predictor, model: Model, data: Any, sheet: str | None) -> Iterator[Part]:
    """Each row waits for the last, so the numbers are read whole."""
    from fuzzydsl.data.table_file import TableFile

    table = open_table(data, model, outputs=False, sheet=sheet)
    results, counts = run_free(predictor, model, table)
    if not isinstance(table, TableFile):
        yield Part(results, None, len(results), counts)
        return
    rows = 0
    for batch in table.batches({}, table.names):
        yield Part(results[rows : (rows := rows + batch.rows)], batch, rows, counts)
