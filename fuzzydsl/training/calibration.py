"""Cross-conformal calibration: errors on rows that neither fitted nor chose the model that predicted them.

The whole pipeline runs again on folds of the rows that are not test rows. Each error is measured against how large
errors are under the rules that fire there, so that intervals are wider where the rules fit worse.
"""

from dataclasses import replace
from math import ceil
from typing import Any

import numpy as np

from fuzzydsl.compiler.arrays import Floats
from fuzzydsl.compiler.predictor import Predictor
from fuzzydsl.data.rows import Rows
from fuzzydsl.data.split import Folds, folds, is_ordered
from fuzzydsl.errors import DataError
from fuzzydsl.ir.intervals import LEVELS, concluding, identity, numeric_outputs, refuse_too_few, rows_needed
from fuzzydsl.ir.model import Model
from fuzzydsl.training import journal, remote
from fuzzydsl.training.fitting import Recipe
from fuzzydsl.training.run import data_id, without_test_rows
from fuzzydsl.training.sources import check_file, fit_fold, read_rows
from fuzzydsl.training.stage import Report, child_seed

FOLDS, SMALL_TABLE = 5, 200  # a smaller table gets twice the folds, so that each trains on nearly all of it
ENOUGH_ERRORS, MOST_ERRORS = 1_000, 5_000
PRIOR_ROWS = 8  # each rule's error starts as the overall one, with the weight of so many rows


def calibrated(model: Model, spec: Model, data: Any, level: int = LEVELS[0], progress: Report | None = None) -> Model:
    """`spec` is one from which the model can be trained afresh. Too few rows for `level` are refused at once."""
    record, outputs, recipe = model.trained, numeric_outputs(model), Recipe(replace(spec, data=model.data))
    assert record
    everything = read_rows(recipe.spec, data)
    if record.data_sha256 != data_id(everything):
        message = "this is not the table that the model was trained on, which calibration needs"
        raise DataError(f"{everything.dataset.table.title}: error: {message}\n = train again, with --calibrate")
    rows = without_test_rows(model, everything).complete()[0]
    seed = child_seed(np.random.SeedSequence(record.seed or 0), 2)  # the first two are training's
    refuse_too_few(len(rows), level)
    unseen, predicted = _out_of_fold(recipe, rows, seed, progress)
    traced = Predictor(model, traced=True)
    strengths = traced.rows(unseen.inputs)[0][:, traced.program.readouts["strengths"]]
    found = []
    for output in outputs:
        pair = np.array([table[:, model.outputs.index(output)] for table in (predicted, unseen.targets)])
        with np.errstate(all="ignore"):
            errors = abs(np.diff(np.log(pair) if output.transform == "log" else pair, axis=0)[0])
            logs = strengths[:, concluding(model, output)]
            shares = np.exp(logs - logs.max(axis=1, keepdims=True))
        answered = np.isfinite(pair[0]) & np.isfinite(shares).all(axis=1)
        refuse_too_few(int(answered.sum()), level)
        found.append(_calibration(errors[answered], shares[answered] / shares[answered].sum(axis=1, keepdims=True)))
    counts, rule_errors, factors = zip(*found, strict=True)
    record = replace(
        record,
        calibration_rows=counts,
        rule_errors=rule_errors,
        interval_factors=factors,
        beyond_range=tuple(o.name for o in outputs if o.clamp and _passes(rows.columns[o.name], *o.limits)),
        calibration_id=identity(model),
    )
    return replace(model, trained=record)


def _out_of_fold(
    recipe: Recipe, rows: Rows, seed: np.random.SeedSequence, progress: Report | None
) -> tuple[Rows, Floats]:
    """A large table needs only its last fold, which is split conformal calibration."""
    units = len(rows) if rows.groups is None else len(np.unique(rows.groups))
    count = max(2, min(FOLDS * (1 + (len(rows) < SMALL_TABLE)), units - is_ordered(rows.dataset.model)))
    parts, seeds = folds(rows, count, np.random.default_rng(seed)), seed.spawn(count)
    chosen = range(count)[-ceil(ENOUGH_ERRORS * count / len(rows)) :]
    check, ended = check_file(recipe, rows), list[int]()
    remote.expect(len(rows), len(chosen))

    def run(number: int) -> Floats:
        found = journal.remembered("fold", lambda: remote.call(_predicted, recipe, parts, number, check, seeds[number]))
        ended.append(number)
        if progress:
            progress("calibrating", len(ended), len(chosen), None)
        return found

    index = np.concatenate([parts[number][1].thinned(MOST_ERRORS).index for number in chosen])
    return rows[np.searchsorted(rows.index, index)], np.vstack(journal.each(run, chosen))


def _predicted(recipe: Recipe, parts: Folds, number: int, check: Rows | None, seed: np.random.SeedSequence) -> Floats:
    fitted, unseen = parts[number]
    model = fit_fold(recipe, fitted, check, seed).model
    return Predictor(model).compiled(unseen.thinned(MOST_ERRORS).inputs)[0][:, : len(model.outputs)]


def _passes(values: Floats, low: float, high: float) -> bool:
    return bool(values.min() < low or values.max() > high)


def _calibration(errors: Floats, shares: Floats) -> tuple[int, tuple[float, ...], tuple[float, ...]]:
    """No error is measured against a scale that it helped to set."""
    parts, scores = np.arange(len(errors)) % 10, np.empty(len(errors))
    for own in (parts == part for part in np.unique(parts)):
        scores[own] = errors[own] / (shares[own] @ _rule_errors(errors[~own], shares[~own]))
    ranks = [-(-(len(errors) + 1) * level // 1000) for level in LEVELS if rows_needed(level) <= len(errors)]
    factors = np.sort(scores)[np.array(ranks) - 1]
    return len(errors), _short(_rule_errors(errors, shares)), _short(factors[np.isfinite(factors)])


def _rule_errors(errors: Floats, shares: Floats) -> Floats:
    """Those whose blend best explains the errors, by expectation maximisation."""
    shares, errors = shares[np.isfinite(errors)], errors[np.isfinite(errors)]
    overall = max(float(errors.sum()) / max(1, len(errors)), 1e-150)
    scales = np.full(shares.shape[1], overall)
    for _ in range(20):
        scales = (scales * (errors / (shares @ scales) @ shares) + PRIOR_ROWS * overall) / (
            shares.sum(axis=0) + PRIOR_ROWS
        )
    return scales


def _short(values: Floats) -> tuple[float, ...]:
    """Four digits, and never less than the value."""
    return tuple(float(f"{value * 1.0005:.4g}") for value in values.tolist())
