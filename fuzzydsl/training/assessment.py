"""A finished model on some rows: its scores, its baselines', and what the user should know of those rows."""

from typing import Any, NamedTuple

import numpy as np

from fuzzydsl.compiler.predictor import Predictor
from fuzzydsl.data.ranges import refuse_outside
from fuzzydsl.data.rows import Dataset, Rows, open_table
from fuzzydsl.data.simulation import feedback, simulate
from fuzzydsl.errors import DataError
from fuzzydsl.ir.model import Model
from fuzzydsl.training.plain_fits import linear_fit, persistence
from fuzzydsl.training.scores import Scores, scores

FREE_RUN_ROWS = 20_000  # a free run goes one row at a time


class Assessment(NamedTuple):
    rows: int  # that were scored
    scores: Scores
    baselines: dict[str, Scores]  # `linear`; and `persistence` and `free_run`, for a model that reads its own past
    notes: list[str]
    unanswered: int  # rows for which the model gives no number


def assess(predictor: Predictor, rows: Rows, fitted: Rows, noun: str = "row") -> Assessment:
    """The baselines learn from the `fitted` rows. They are scored only where the model gives an answer too."""
    predicted, counts = predictor.rows(rows.inputs)
    if predictor.holding:  # what is held comes from the row above in the table, whichever part that went to
        predicted = predictor.rows(rows.dataset.inputs())[0][rows.index]
    notes, answered = counts.notes(len(rows), noun), np.isfinite(predicted)
    if unanswered := int(np.sum(~answered.all(axis=1))):
        notes.append(
            f"the scores leave out {unanswered:,} of {len(rows):,} {noun}s, for which the model gives no number"
        )
    others = {"linear": linear_fit(fitted, rows)}
    if feedback(rows.dataset.model):
        others["persistence"] = persistence(rows, predictor.width)
        first = int(rows.index[0])
        span = np.arange(first, min(rows.index[-1] + 1, first + FREE_RUN_ROWS))
        free = np.vstack([simulate(predictor, rows.dataset, span.tolist())[0], np.full(predictor.width, np.nan)])
        others["free_run"] = free[np.minimum(rows.index - first, len(span))]
        if span[-1] < rows.index[-1]:
            notes.append(f"the free run covers the first {FREE_RUN_ROWS:,} {noun}s")
    baselines = {name: scores(np.where(answered, values, np.nan), rows) for name, values in others.items()}
    return Assessment(len(rows) - unanswered, scores(predicted, rows), baselines, notes, unanswered)


def complete(rows: Rows, noun: str, notes: list[str]) -> Rows:
    """The rows that have every value, with a note on the others."""
    kept, lacking = rows.complete()
    notes += [note for note in rows.dataset.table.notes if note not in notes]
    if lacking:
        notes.append(f"left out {len(rows) - len(kept):,} of {len(rows):,} {noun}s that lack a value: {lacking}")
    return kept


def require_rows(rows: Rows, least: int) -> None:
    kept, lacking = rows.complete()
    if len(kept) < least:
        detail = f"\n = values are missing: {lacking}" if lacking else ""
        message = f"this needs {least} or more complete rows, and there are {len(kept)} among {len(rows)}"
        raise DataError(f"{rows.dataset.table.title}: error: {message}{detail}")


def score(predictor: Predictor, model: Model, data: Any, sheet: str | None = None) -> Assessment:
    """With no training rows at hand, the baselines are fitted to the very rows that are scored."""
    notes, everything = list[str](), Dataset(open_table(data, model, sheet=sheet), model).rows()
    require_rows(everything, 1)
    rows = complete(everything, "row", notes)
    refuse_outside(model, rows.inputs, rows.place)
    assessment = assess(predictor, rows, rows)
    return assessment._replace(notes=notes + assessment.notes)
