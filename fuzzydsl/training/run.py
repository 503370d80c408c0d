"""One whole training run: split the data, fit, round, score, and record in the model how it was made."""

from dataclasses import dataclass, replace
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np

from fuzzydsl.analysis.verify import Claim, Prover, overall
from fuzzydsl.compiler.predictor import Predictor
from fuzzydsl.data.rows import Rows
from fuzzydsl.data.split import Split
from fuzzydsl.ir.intervals import identity
from fuzzydsl.ir.model import FORMAT, Data, Model, Trained
from fuzzydsl.training.assessment import Assessment, assess, complete, require_rows
from fuzzydsl.training.drafts import Drafts
from fuzzydsl.training.familiarity import familiarity
from fuzzydsl.training.fitting import CUT_SHORT, Recipe
from fuzzydsl.training.pipeline import Candidate
from fuzzydsl.training.plain_fits import linear_fit
from fuzzydsl.training.rounding import rounded
from fuzzydsl.training.scores import Scores
from fuzzydsl.training.session import Session
from fuzzydsl.training.sources import (
    DEFAULT_SHARE,
    check_share,
    data_statement,
    divide,
    read_conditions,
    read_rows,
    run_seeds,
)


@dataclass(frozen=True)
class Outcome:
    model: Model
    winner: Candidate
    parts: dict[str, Assessment]  # train, and check and test where they are scored
    rows: dict[str, int]
    notes: list[str]
    split: dict[str, Rows]  # the rows of those parts
    claims: list[Claim]  # the verdict on each requirement
    unconstrained: dict[str, Scores]  # by part, before the model had to move to meet them


def train(spec: Model, data: Any, seed: int | None, refit: bool, final: bool, session: Session) -> Outcome:
    recipe, stated, earlier = Recipe(spec, refit), data_statement(spec, data), spec.trained or Trained()
    seed = (earlier.seed or 0) if seed is None else seed
    split_seed, fit_seed = run_seeds(np.random.SeedSequence(seed))
    everything, notes = read_rows(recipe.spec, data), list[str]()
    require_rows(everything, 2)
    test = 0.0 if final else _stated_parts(stated)[0]
    divided = divide(everything, test, 0.0 if final and not recipe.chooses else check_share(recipe), split_seed)
    if final and isinstance(stated.test, Path):
        notes.append("the file of test rows is not trained on; add its rows to the data to use them")
    parts = {name: complete(part, f"{name} row", notes) for name, part in divided._asdict().items()}
    counts = {name: len(part) for name, part in parts.items()}

    table_id, split_id = _ids(everything, divided.test)
    if split_id and recipe.inherits and split_id != earlier.split_id:
        cause = "the data or its split has changed" if earlier.split_id else "it held no rows back for testing"
        notes.append(f"no test score: this model's earlier training may have seen the test rows, since {cause}")
        split_id, parts["test"] = "", parts["test"][:0]
    if recipe.inherits and len(parts["check"]) and not (split_id and (earlier.check_rmse or earlier.check_accuracy)):
        notes.append("the check scores may flatter: this model's earlier training may have fitted those rows")

    def recorded(model: Model, made: Candidate, **facts: Any) -> Model:
        record = Trained(
            earlier.comments,
            format=FORMAT,
            seed=seed,
            rows=len(made.rows),
            **facts,
            **recipe.learned.after(recipe.spec, model).recorded(model),
            chosen=earlier.chosen if refit else made.path,
            spec=spec.origin.path,
            data_sha256=table_id,
            spec_id=identity(spec) if recipe.builds_on_spec else "",
            split_id=split_id,
        )
        return replace(model, data=None if stated == Data() and not any(stated.comments) else stated, trained=record)

    def salvage() -> Model | None:
        return recorded(recipe.named(best), best, unfinished="interrupted") if (best := drafts.best()) else None

    read_conditions(recipe, everything.dataset)
    session.begin([spec], [everything.dataset, parts["check"].dataset], (seed, refit, final))
    del everything, divided  # each is a copy of the table
    drafts = Drafts(parts["train"], parts["check"])
    session.salvage = salvage
    winner = recipe.fit(parts["train"], parts["check"], fit_seed, session.progress, drafts)
    notes += [CUT_SHORT] * winner.is_cut_short
    notes += [f"these candidates had no model by then: {', '.join(winner.untried)}"] * bool(winner.untried)
    (model, predictor), parts["train"] = rounded(winner.model, winner.rows), winner.rows
    claims = _verdicts(model)
    if overall(claims) == "broken" and overall(exact := _verdicts(winner.model)) != "broken":
        model, claims = winner.model, exact  # it meets them with no room to spare for rounding
        predictor = Predictor(model)
    linear = linear_fit(winner.rows)
    assessed = {name: assess(predictor, part, linear, f"{name} row") for name, part in parts.items() if len(part)}
    facts = _figures(assessed) | familiarity(model, winner.rows)
    model = recorded(model, winner, **facts, unfinished="time_limit" if winner.is_cut_short else None)
    counts["train"] = len(winner.rows)
    notes += [note for part in assessed.values() for note in part.notes]
    split, free = {name: parts[name] for name in assessed}, winner.unconstrained and Predictor(winner.unconstrained)
    unconstrained = {name: assess(free, part, linear).scores for name, part in split.items()} if free else {}
    return Outcome(model, winner, assessed, counts, notes, split, claims, unconstrained)


def _verdicts(model: Model) -> list[Claim]:
    prover = Prover(model)
    return [prover.requirement(requirement).claim for requirement in model.requirements]


def _figures(assessed: dict[str, Assessment]) -> dict[str, Any]:
    return {
        f"{part}_{key}": tuple(
            found[key] and float(f"{found[key]:.7g}") for found in assessment.scores.values() if key in found
        )
        for part, assessment in assessed.items()
        for key in ("rmse", "accuracy")
    }


def recorded_split(model: Model, rows: Rows) -> dict[str, Rows] | None:
    """The parts as training drew them, if the model's record proves that these are the same."""
    record = model.trained
    if not record or record.data_sha256 != data_id(rows):
        return None
    (test, check), checks = _stated_parts(model.data), record.check_rmse or record.check_accuracy
    if any(isinstance(part, Path) and not part.exists() for part in (test, check)) or (checks and not record.split_id):
        return None
    split = _drawn_again(record, rows, test, check if checks else 0.0)
    if record.split_id and record.split_id != _ids(rows, split.test)[1]:
        return None
    return {name: part for name, part in split._asdict().items() if len(part)}


def without_test_rows(model: Model, rows: Rows) -> Rows:
    """Of the table that the model was trained on. Unlike the whole split, this needs no other file."""
    test, _ = _stated_parts(model.data)
    return _drawn_again(model.trained or Trained(), rows, 0.0 if isinstance(test, Path) else test, 0.0).train


def _stated_parts(data: Data | None) -> list[float | Path]:
    """The test rows and the check rows."""
    stated = data or Data()
    return [DEFAULT_SHARE if part is None else part for part in (stated.test, stated.check)]


def _drawn_again(record: Trained, rows: Rows, test: float | Path, check: float | Path) -> Split:
    seed, _ = run_seeds(np.random.SeedSequence(record.seed or 0))
    return divide(rows, test if record.split_id else 0.0, check, seed)


def data_id(rows: Rows) -> str:
    """Of the file, or of the values if they come from none."""
    return rows.dataset.table.sha256 or _fed(sha256(), rows).hexdigest()


def _ids(rows: Rows, test: Rows) -> tuple[str, str]:
    """The data's and the split's, for which the rows are hashed once."""
    if not len(test):
        return data_id(rows), ""
    digest = _fed(sha256(), rows)
    return rows.dataset.table.sha256 or digest.hexdigest(), _fed(digest, test).hexdigest()[:16]


def _fed(digest: Any, rows: Rows) -> Any:
    for table in (rows.inputs, rows.targets, rows.index):
        for column in np.atleast_2d(table.T):
            finite = column if np.isfinite(column).all() else np.nan_to_num(column, nan=-1e308)
            digest.update(np.ascontiguousarray(finite).data)
    return digest
