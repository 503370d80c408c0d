"""The one loop from data to predictions. A file goes through it in batches, so its length takes no memory."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, NamedTuple

from fuzzydsl.compiler.arrays import Floats
from fuzzydsl.compiler.predictor import Counts, Predictor
from fuzzydsl.data.ranges import refuse_outside
from fuzzydsl.data.rows import Dataset, open_table, read_inputs
from fuzzydsl.data.simulation import run_free
from fuzzydsl.ir.model import Model

if TYPE_CHECKING:
    from fuzzydsl.data.batch import Batch
    from fuzzydsl.training.assessment import Assessment


class Part(NamedTuple):
    results: Floats  # with classes as codes, and probabilities after the outputs
    batch: Batch | None  # the cells that they are for, if those come from a file
    rows: int  # so far
    counts: Counts  # so far
    inputs: Floats | None = None  # unless they come from a free run


def stream(
    predictor: Predictor, model: Model, data: Any, simulate: bool, sheet: str | None, keep: bool
) -> Iterator[Part]:
    """At least one part. With `keep`, its batch has every cell as it was typed."""
    if simulate:
        yield from _free_run(predictor, model, data, sheet)
        return
    rows, counts, held = 0, Counts(), list[float]()
    for inputs, place, batch in batches_of_inputs(model, data, sheet, keep):
        refuse_outside(model, inputs, place)
        results, more = predictor.rows(inputs, held)
        rows, counts = rows + len(results), counts.plus(more)
        yield Part(results, batch, rows, counts, inputs)


def score(predictor: Predictor, model: Model, data: Any, sheet: str | None) -> Assessment:
    from fuzzydsl.training import assessment

    table = open_table(data, model, sheet=sheet)
    if not isinstance(data, str | os.PathLike):
        return assessment.score(predictor, Dataset(table, model))
    from fuzzydsl.data.stretches import stretches
    from fuzzydsl.training.long_scores import score_stretches

    parts = stretches(table, model, list(model.variables.values()))
    if len(first := list(islice(parts, 2))) == 1:
        return assessment.score(predictor, first[0])
    return score_stretches(predictor, chain(first, parts))


def batches_of_inputs(
    model: Model, data: Any, sheet: str | None, keep: bool
) -> Iterator[tuple[Floats, Callable[[int], str], Batch | None]]:
    if not isinstance(data, str | os.PathLike):
        yield *read_inputs(data, model), None
        return
    from fuzzydsl.data.stretches import stretches

    for stretch in stretches(open_table(data, model, outputs=False, sheet=sheet), model, model.inputs, keep):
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
