"""A finished model on some rows: its scores, its baselines', and what the user should know of those rows."""

from typing import Any, NamedTuple

import numpy as np

from fuzzydsl.compiler.predictor import Predictor
from fuzzydsl.data.ranges import clamped, refuse_outside
from fuzzydsl.data.rows import Dataset, Rows, open_table
from fuzzydsl.errors import DataError
from fuzzydsl.ir.model import Model
from fuzzydsl.training.scores import Scores, linear_fit, scores


class Assessment(NamedTuple):
    rows: int
    scores: Scores
    baselines: dict[str, Scores]
    notes: list[str]


def assess(predictor: Predictor, rows: Rows, fitted: Rows, noun: str = "row") -> Assessment:
    """The baselines learn from the `fitted` rows. They are scored only where the model gives an answer too."""
    predicted, counts = predictor.rows(rows.inputs)
    notes = counts.notes(len(rows), noun)
    if unanswered := int(np.sum(~np.isfinite(predicted).all(axis=1))):
        notes.append(
            f"the scores leave out {unanswered:,} of {len(rows):,} {noun}s, for which the model gives no number"
        )
    linear = np.where(np.isfinite(predicted), linear_fit(clamped(fitted), clamped(rows).inputs), np.nan)
    return Assessment(len(rows), scores(predicted, rows), {"linear": scores(linear, rows)}, notes)


def complete(rows: Rows, noun: str, notes: list[str]) -> Rows:
    """The rows that have every value, with a note on the others."""
    kept, lacking = rows.complete()
    if lacking:
        notes.append(f"left out {len(rows) - len(kept):,} of {len(rows):,} {noun}s that lack a value: {lacking}")
    return kept


def score(predictor: Predictor, model: Model, data: Any) -> Assessment:
    """With no training rows at hand, the baselines are fitted to the very rows that are scored."""
    notes: list[str] = []
    rows = complete(Dataset(open_table(data), model).rows(), "row", notes)
    if not len(rows):
        raise DataError(f"{rows.dataset.table.title}: error: no row has all the values that are needed to score it")
    refuse_outside(model, rows.inputs, rows.place)
    assessment = assess(predictor, rows, rows)
    return assessment._replace(notes=notes + assessment.notes)
