"""The study of a model that was not just trained. It is scored anew on a table, or else by its own record."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from fuzzydsl.data.ranges import refuse_outside
from fuzzydsl.data.rows import Dataset, open_table
from fuzzydsl.errors import counted
from fuzzydsl.ir.expressions import names_in
from fuzzydsl.ir.model import Data, Model
from fuzzydsl.ir.printer import is_unedited
from fuzzydsl.report.study import PARTS, Study
from fuzzydsl.training.assessment import assess, complete, require_rows
from fuzzydsl.training.plain_fits import linear_fit
from fuzzydsl.training.run import recorded_split
from fuzzydsl.training.scores import Scores


def of_model(model: Model, data: Any, sheet: str | None) -> Study:
    """With no `data`, the model's own table is used if it is still there."""
    stated = model.data or Data()
    if data is None and not (stated.path and stated.path.exists()):
        lost = [f"the data file `{stated.path.name}` was not found"] if stated.path else []
        return _as_recorded(Study(model, notes=lost))
    is_own = data is None or (isinstance(data, str | Path) and Path(data).resolve() == stated.path)
    table = open_table(
        stated.path if data is None else data, model, outputs=False, sheet=sheet or (stated.sheet if is_own else None)
    )
    dataset, notes, source = Dataset(table, model), list[str](), Path(table.title).name
    if absent := [o.name for o in model.outputs if not set(names_in(dataset.source(o))) <= set(table.names)]:
        inputs = dataset.inputs()
        refuse_outside(model, inputs, table.place)
        inputs, notes = (
            inputs[np.isfinite(inputs).all(axis=1)],
            [f"nothing is scored: there is no column `{absent[0]}`"],
        )
        return _as_recorded(Study(model, inputs=inputs if len(inputs) else None, source=source, notes=notes))
    require_rows(everything := dataset.rows(), 1)
    if not (split := recorded_split(model, everything)):
        split = {"all": everything}
        if model.trained and (is_own or table.sha256 == model.trained.data_sha256):
            notes.append("training may have seen some of these rows: its own split of them cannot be drawn again")
    parts = {name: complete(rows, f"{PARTS[name]} row".removeprefix("scored "), notes) for name, rows in split.items()}
    parts = {name: rows for name, rows in parts.items() if len(rows)}
    study, fitted = Study(model, parts, source=source), parts.get("train") or parts["all"]
    fits, linear = {}, linear_fit(fitted)
    for name, rows in parts.items():
        refuse_outside(model, rows.inputs, rows.place)
        found = assess(study.predictor, rows, linear, f"{PARTS[name]} row".removeprefix("scored "))
        fits[name] = {"fuzzy": found.scores, **found.baselines}
        notes += found.notes
    if model.trained and "train" in parts and model.trained.rows < len(fitted):
        notes.append(f"training kept {counted(model.trained.rows, 'row')} of the {len(fitted):,} that are shown here")
    if model.trained and not is_unedited(model.origin.source.text):
        notes.append("the model has been edited since it was trained; these are its scores now")
    return replace(study, fits=fits, inputs=fitted.inputs, notes=notes)


def _as_recorded(study: Study) -> Study:
    """With the few scores that training wrote into the model, as long as they are still that model's."""
    model, fits = study.model, dict[str, dict[str, Scores]]()
    if not (model.trained and is_unedited(model.origin.source.text)):
        return study
    for part in ("train", "check", "test"):
        figures = {key: iter(getattr(model.trained, f"{part}_{key}")) for key in ("rmse", "accuracy")}
        keys = {output.name: "accuracy" if output.categories else "rmse" for output in model.outputs}
        scores = {name: {key: next(figures[key], None)} for name, key in keys.items()}
        if any(value is not None for measures in scores.values() for value in measures.values()):
            fits[part] = {"fuzzy": scores}
    return replace(study, fits=fits, notes=[*study.notes, "the scores are those that training recorded"])
