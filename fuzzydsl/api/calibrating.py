"""Calibrating a trained model: finding the spec that can be trained afresh on folds of its data."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from fuzzydsl.api.model import Model, load, parse, trainable
from fuzzydsl.errors import FuzzyError
from fuzzydsl.ir import model as ir
from fuzzydsl.ir.intervals import LEVELS, identity
from fuzzydsl.ir.printer import is_unedited, spell_model
from fuzzydsl.training.calibration import calibrated
from fuzzydsl.training.fitting import Recipe

if TYPE_CHECKING:
    from fuzzydsl.training.stage import Report

_AGAIN = "train its spec again, with --calibrate"
_CHANGED = "the spec that this model came from has changed"


def calibrate(model: Model, data: Any = None, level: int = LEVELS[0], progress: Report | None = None) -> Model:
    definition, (spec, own_data) = model.definition, model.provenance or (None, None)
    data, stated = own_data if data is None else data, definition.data or ir.Data()
    if not definition.trained:
        raise _refusal(definition, "intervals come from training, and this model is not trained", "train it first")
    if not is_unedited(definition.origin.source.text):
        raise _refusal(
            definition, "this model has been edited since it was trained, so its errors are not known", _AGAIN
        )
    if definition.trained.unfinished == "interrupted":
        raise _refusal(definition, "this model's training was interrupted, so its errors are not known", _AGAIN)
    if data is None and not (stated.path and stated.path.is_file()):
        raise _refusal(
            definition, "this model is not calibrated, and the table that it was trained on is not here", _AGAIN
        )
    path = definition.origin.path
    assert path
    return parse(
        spell_model(calibrated(definition, _untrained(definition, spec), data, level, progress), path.parent), path
    )


def _untrained(model: ir.Model, spec: ir.Model | None) -> ir.Model:
    """The model itself, if its pipeline starts afresh; else the nearest spec behind it that has seen no rows."""
    candidate, seen = spec or model, set()
    while Recipe(trainable(candidate)).inherits:
        path = candidate.trained.spec if candidate.trained else None
        if not (path and path.is_file()) or path in seen:
            cause = "calibration trains again on folds, from numbers that have seen no rows, and their spec is not here"
            raise _refusal(model, cause, _AGAIN)
        seen.add(path)
        recorded, candidate = candidate.trained and candidate.trained.spec_id, load(path).definition
        if recorded and recorded != identity(candidate):
            raise _refusal(model, _CHANGED, _AGAIN)
    if list(candidate.variables) != list(model.variables) or (candidate.train or model.train) != model.train:
        raise _refusal(model, _CHANGED, _AGAIN)
    return replace(candidate, requirements=model.requirements)


def _refusal(model: ir.Model, cause: str, fix: str) -> FuzzyError:
    return FuzzyError(f"{model.origin.source.name}: error: {cause}\n = {fix}")
