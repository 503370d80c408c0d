"""Where a spec's rows come from, and how its `data` statement divides them."""

import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from fuzzydsl.data.rows import Dataset, Rows, open_table
from fuzzydsl.data.split import Split, split
from fuzzydsl.errors import DataError
from fuzzydsl.files import located, shown
from fuzzydsl.ir.expressions import names_in
from fuzzydsl.ir.model import Data, Model
from fuzzydsl.training.fitting import Recipe
from fuzzydsl.training.pipeline import Candidate
from fuzzydsl.training.plan import all_steps
from fuzzydsl.training.stage import child_seed

DEFAULT_SHARE = 0.2


def data_statement(spec: Model, data: Any) -> Data:
    """The spec's, with the path of the data that is really used."""
    stated = spec.data or Data()
    if data is None and stated.path is None:
        fix = 'add a line such as `data "table.csv"`, or give the data with --data'
        raise spec.origin.error("data" if spec.data else "train", "there is no data to train on", fix)
    if data is None and stated.path and not stated.path.exists():
        fix = "the path is relative to the spec; --data replaces it"
        raise spec.origin.error("data", f"there is no file {shown(stated.path)}", fix)
    is_file = isinstance(data, str | os.PathLike) and data != "-"
    return stated if data is None else replace(stated, path=located(data) if is_file else None)


def read_rows(spec: Model, data: Any) -> Rows:
    stated = data_statement(spec, data)
    return Dataset(open_table(stated.path if data is None else data, spec, sheet=stated.sheet), spec).rows()


def read_conditions(recipe: Recipe, dataset: Dataset) -> None:
    """Reads the columns that only `filter where` names, so that a checkpoint and the workers know of them too."""
    given = [dict(step.options)["condition"] for step in all_steps(recipe.plan.steps) if step.method == "where"]
    for condition in (choice for value in given for choice in getattr(value, "choices", [value])):
        for name in names_in(condition):
            with suppress(DataError):  # the filter will report it
                if name not in dataset.model.variables:
                    dataset.column(name)


def check_share(recipe: Recipe) -> float | Path:
    stated = recipe.spec.data.check if recipe.spec.data else None
    return DEFAULT_SHARE * recipe.chooses if stated is None else stated


def divide(rows: Rows, test: float | Path, check: float | Path, seed: np.random.SeedSequence) -> Split:
    """A file of test or check rows takes the place of a share."""
    shares = [0.0 if isinstance(part, Path) else part for part in (test, check)]
    parts = split(rows, shares[0], shares[1], np.random.default_rng(seed))
    files = {name: part for name, part in {"test": test, "check": check}.items() if isinstance(part, Path)}
    model = rows.dataset.model
    others = {name: Dataset(open_table(path, model), model).rows() for name, path in files.items()}
    digests = [part.dataset.table.sha256 for part in (rows, *others.values())]
    if len(set(digests)) < len(digests):
        message = "the training, check and test rows must not come from the same table"
        raise rows.dataset.model.origin.error("data", message, "give a share, such as `test = 20%`")
    return parts._replace(**others)


def check_file(recipe: Recipe, rows: Rows) -> Rows | None:
    """The complete rows of the spec's file of check rows, if it has one."""
    share = check_share(recipe)
    return divide(rows, 0.0, share, np.random.SeedSequence(0)).check.complete()[0] if isinstance(share, Path) else None


def run_seeds(seed: np.random.SeedSequence) -> tuple[np.random.SeedSequence, np.random.SeedSequence]:
    """For the split and for the fit. A stored model's split is drawn again from the first, so it must never change."""
    return child_seed(seed, 0), child_seed(seed, 1)


def fit_fold(recipe: Recipe, rows: Rows, check: Rows | None, seed: np.random.SeedSequence) -> Candidate:
    """Unless check rows are given, they are a share of the fold's own."""
    split_seed, fit_seed = run_seeds(seed)
    train, own, _ = divide(rows, 0.0, check_share(recipe) if check is None else 0.0, split_seed)
    return recipe.fit(train, own if check is None else check, fit_seed)
