"""Cross-validation of whole pipelines. Specs that read the same table are scored on the same folds."""

from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from fuzzydsl import parallel
from fuzzydsl.compiler.predictor import Predictor
from fuzzydsl.data.rows import Dataset, Rows, open_table
from fuzzydsl.data.split import folds, is_ordered
from fuzzydsl.data.table import Table
from fuzzydsl.errors import FuzzyError, suggestion
from fuzzydsl.ir.model import Data, Model
from fuzzydsl.training.assessment import assess, complete, require_rows
from fuzzydsl.training.baselines import BASELINES, baseline_fit, require_scikit_learn
from fuzzydsl.training.blas import single_threaded_blas
from fuzzydsl.training.fitting import Recipe
from fuzzydsl.training.plan import all_steps
from fuzzydsl.training.scores import Scores, scores
from fuzzydsl.training.sources import check_share, data_statement, divide
from fuzzydsl.training.stage import Progress
from fuzzydsl.training.sweep import Sweep, swept


class Fold(NamedTuple):
    repeat: int
    fold: int
    rules: int
    rows: int
    scores: Scores
    baselines: dict[str, Scores]
    notes: list[str]
    unanswered: int


class Evaluation(NamedTuple):
    spec: str
    sweep: dict[str, str]
    rows: int
    scores: Scores  # means over the folds
    baselines: dict[str, Scores]
    folds: list[Fold]
    notes: list[str]
    data: str


class Scheme(NamedTuple):
    folds: int
    repeats: int
    seed: int
    baselines: bool


def evaluate(
    specs: Sequence[Model], data: Any, scheme: Scheme, sweeps: Sequence[Sweep], progress: Progress | None
) -> list[Evaluation]:
    if scheme.baselines:
        require_scikit_learn()
    sources = [(stated.path, stated.sheet) for stated in (data_statement(spec, data) for spec in specs)]
    readers = {source: [spec for spec, its in zip(specs, sources, strict=True) if its == source] for source in sources}
    opened = {
        (path, sheet): open_table(path if data is None else data, *models, sheet=sheet)
        for (path, sheet), models in readers.items()
    }
    tables = [next(t for t in opened.values() if t.sha256 == opened[source].sha256) for source in sources]
    peers = [[other for other, its in zip(specs, tables, strict=True) if its is table] for table in tables]
    recipes = [_recipe(spec, others) for spec, others in zip(specs, peers, strict=True)]
    methods = {step.method: None for recipe in recipes for step in all_steps(recipe.plan.steps)}
    for sweep in sweeps:
        if sweep.method not in methods:
            raise FuzzyError(
                f"error: no stage uses `{sweep.method}`\n = {suggestion(sweep.method, methods, 'methods in use')}"
            )
    everything = [Dataset(table, recipe.spec).rows() for table, recipe in zip(tables, recipes, strict=True)]
    with single_threaded_blas():
        return [
            evaluation
            for recipe, rows in zip(recipes, everything, strict=True)
            for evaluation in _evaluate(
                recipe, rows, _scorable(everything, rows.dataset.table), scheme, sweeps, progress
            )
        ]


def _recipe(spec: Model, peers: list[Model]) -> Recipe:
    """With the most careful split that any spec of the same table asks for."""
    groups = {peer.data.group for peer in peers if peer.data and peer.data.group}
    if len(groups) > 1:
        raise spec.origin.error(
            "data", "specs that group the same rows differently cannot share folds", "evaluate them apart"
        )
    split = "ordered" if any(map(is_ordered, peers)) else "random"
    recipe = Recipe(replace(spec, data=replace(spec.data or Data(), split=split, group=next(iter(groups), None))))
    if recipe.inherits:
        message = "this model's numbers are already trained, so its folds would not be unseen"
        raise spec.origin.error("train", message, "evaluate the spec that it came from, or `score` it on new data")
    return recipe


def _scorable(everything: list[Rows], table: Table) -> np.ndarray[Any, Any]:
    """The rows that every spec of this table can be scored on."""
    complete_rows = [rows.complete()[0].index for rows in everything if rows.dataset.table is table]
    return np.all([np.isin(np.arange(table.rows), index) for index in complete_rows], axis=0)


def _evaluate(
    recipe: Recipe, rows: Rows, scorable: Any, scheme: Scheme, sweeps: Sequence[Sweep], progress: Progress | None
) -> Iterator[Evaluation]:
    notes: list[str] = []
    complete(rows, "row", notes)
    require_rows(rows, 3)
    jobs = []
    for repeat, seed in enumerate(np.random.SeedSequence(scheme.seed).spawn(scheme.repeats), 1):
        parts = folds(rows[scorable], scheme.folds, np.random.default_rng(seed))
        jobs += [
            (repeat, number, *part, own)
            for number, (part, own) in enumerate(zip(parts, seed.spawn(scheme.folds), strict=True), 1)
        ]
    rivals = [_rivals(fitted, scored, seed) if scheme.baselines else {} for _, _, fitted, scored, seed in jobs]
    for setting, steps in swept(recipe.plan.steps, sweeps, recipe.spec.origin.scope):
        variant, results = copy(recipe), list[Fold]()
        variant.plan = replace(recipe.plan, steps=steps)
        title = " ".join([recipe.spec.name, *(f"{name}={value}" for name, value in setting.items())])
        for fold, others in zip(parallel.spread(lambda job, r=variant: _fold(r, *job), jobs), rivals, strict=True):  # type: ignore[misc]
            results.append(fold._replace(baselines=fold.baselines | others))
            if progress:
                progress(title, len(results), len(jobs))
        baselines = {name: _means([fold.baselines[name] for fold in results]) for name in results[0].baselines}
        gaps = [f"repeat {f.repeat}, fold {f.fold}: {note}" for f in results if f.unanswered for note in f.notes]
        scored_rows = sum(fold.rows for fold in results) // scheme.repeats
        yield Evaluation(
            recipe.spec.name,
            setting,
            scored_rows,
            _means([f.scores for f in results]),
            baselines,
            results,
            notes + gaps,
            rows.dataset.table.title,
        )


def _fold(recipe: Recipe, repeat: int, number: int, fitted: Rows, scored: Rows, seed: np.random.SeedSequence) -> Fold:
    split_seed, fit_seed = (np.random.SeedSequence(seed.entropy, spawn_key=(*seed.spawn_key, n)) for n in range(2))
    share = check_share(recipe)
    train, check, _ = divide(fitted, 0.0, share, split_seed)
    winner = recipe.fit(train, check.complete()[0] if isinstance(share, Path) else check, fit_seed)
    return Fold(repeat, number, len(winner.model.rules), *assess(Predictor(winner.model), scored, fitted))


def _rivals(fitted: Rows, scored: Rows, seed: np.random.SeedSequence) -> dict[str, Scores]:
    number = int(seed.generate_state(1)[0])
    return {name: scores(baseline_fit(name, fitted, scored, number), scored) for name in BASELINES}


def _means(folds: list[Scores]) -> Scores:
    """A measure that is undefined in one fold is undefined."""
    columns = {
        output: {key: [fold[output][key] for fold in folds] for key in part} for output, part in folds[0].items()
    }
    return {
        output: {key: None if None in values else float(np.mean(np.array(values))) for key, values in part.items()}
        for output, part in columns.items()
    }
