"""A finished model on some rows: its scores, its baselines', and what the user should know of those rows."""

from typing import NamedTuple

import numpy as np

from fuzzydsl.compiler.arrays import Floats
from fuzzydsl.compiler.predictor import Predictor
from fuzzydsl.data.ranges import refuse_outside
from fuzzydsl.data.rows import Dataset, Rows
from fuzzydsl.data.simulation import feedback, simulate
from fuzzydsl.errors import DataError
from fuzzydsl.training.plain_fits import Fit, linear_fit, persistence
from fuzzydsl.training.scores import Scores, scores

FREE_RUN_ROWS = 20_000  # a free run goes one row at a time
LARGEST = 1e150


class Assessment(NamedTuple):
    rows: int  # that were scored
    scores: Scores
    baselines: dict[str, Scores]  # `linear`; and `persistence` and `free_run`, for a model that reads its own past
    notes: list[str]
    unanswered: int  # rows for which the model gives no number


def assess(predictor: Predictor, rows: Rows, linear: Fit, noun: str = "row") -> Assessment:
    """`linear` is the plain fit to the training rows. Baselines are scored only where the model gives an answer too."""
    predicted, counts = predictor.rows(rows.inputs)
    if predictor.holding:  # what is held comes from the row above in the table, whichever part that went to
        predicted = predictor.rows(rows.dataset.inputs())[0][rows.index]
    notes, answered = counts.notes(len(rows), noun), np.isfinite(predicted)
    notes += unscored(len(rows), unanswered := int(np.sum(~answered.all(axis=1))), noun)
    others = {"linear": linear(rows), **from_the_past(predictor, rows, notes, noun)}
    baselines = {name: scores(np.where(answered, values, np.nan), rows) for name, values in others.items()}
    return Assessment(len(rows) - unanswered, scores(predicted, rows), baselines, notes, unanswered)


def from_the_past(predictor: Predictor, rows: Rows, notes: list[str], noun: str) -> dict[str, Floats]:
    """The baselines of a model that reads its own output."""
    if not feedback(rows.dataset.model):
        return {}
    first = int(rows.index[0])
    span = np.arange(first, min(rows.index[-1] + 1, first + FREE_RUN_ROWS))
    free = np.vstack([simulate(predictor, rows.dataset, span.tolist())[0], np.full(predictor.width, np.nan)])
    if span[-1] < rows.index[-1]:
        notes.append(f"the free run covers the first {FREE_RUN_ROWS:,} {noun}s")
    return {
        "persistence": persistence(rows, predictor.width),
        "free_run": free[np.minimum(rows.index - first, len(span))],
    }


def unscored(rows: int, unanswered: int, noun: str) -> list[str]:
    note = f"the scores leave out {unanswered:,} of {rows:,} {noun}s, for which the model gives no number"
    return [note] * bool(unanswered)


def left_out(rows: int, kept: int, noun: str, lacking: str) -> list[str]:
    return [f"left out {rows - kept:,} of {rows:,} {noun}s that lack a value: {lacking}"] * bool(lacking)


def complete(rows: Rows, noun: str, notes: list[str]) -> Rows:
    """The rows that have every value, with a note on the others."""
    kept, lacking = rows.complete()
    notes += [note for note in rows.dataset.table.notes if note not in notes]
    notes += left_out(len(rows), len(kept), noun, lacking)
    return kept


def require_rows(rows: Rows, least: int) -> None:
    kept, lacking = rows.complete()
    if len(kept) < least:
        raise too_few(rows.dataset.table.title, least, len(kept), len(rows), lacking)


def require_moderate(rows: Rows) -> None:
    """Training squares its numbers, which would overflow or vanish."""
    for name, column in rows.columns.items():
        low, high = float(column.min()), float(column.max())
        if (size := max(-low, high)) > LARGEST:
            fault = f"{rows.place(int(abs(column).argmax()))}: error: `{name}` is as large as {size:.3g}"
            raise DataError(f"{fault}\n = training takes up to {LARGEST:g}: rescale it, or mark this as `missing`")
        if 0 < high - low < 1 / LARGEST:
            fault = f"{rows.dataset.table.title}: error: `{name}` varies by only {high - low:.3g}"
            raise DataError(f"{fault}\n = training needs {1 / LARGEST:g}: rescale it")


def too_few(title: str, least: int, kept: int, rows: int, lacking: str) -> DataError:
    detail = f"\n = values are missing: {lacking}" if lacking else ""
    return DataError(
        f"{title}: error: this needs {least} or more complete rows, and there are {kept} among {rows}{detail}"
    )


def score(predictor: Predictor, dataset: Dataset) -> Assessment:
    """With no training rows at hand, the baselines are fitted to the very rows that are scored."""
    notes, everything = list[str](), dataset.rows()
    require_rows(everything, 1)
    rows = complete(everything, "row", notes)
    refuse_outside(dataset.model, rows.inputs, rows.place)
    assessment = assess(predictor, rows, linear_fit(rows))
    return assessment._replace(notes=notes + assessment.notes)
