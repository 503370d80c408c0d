"""Cross-validation of whole pipelines. Specs that read the same table are scored on the same folds."""

from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from functools import partial
from threading import Lock
from typing import Any, NamedTuple

import numpy as np

from fuzzydsl import parallel
from fuzzydsl.compiler.predictor import Predictor
from fuzzydsl.data.rows import Dataset, Rows, open_table
from fuzzydsl.data.split import Folds, folds, is_ordered
from fuzzydsl.errors import FuzzyError, suggestion
from fuzzydsl.ir.model import Data, Model
from fuzzydsl.training import journal, remote
from fuzzydsl.training.assessment import assess, complete, require_rows
from fuzzydsl.training.baselines import BASELINES, baseline_fit, require_scikit_learn
from fuzzydsl.training.blas import single_threaded_blas
from fuzzydsl.training.fitting import CUT_SHORT, Recipe
from fuzzydsl.training.plain_fits import linear_fit
from fuzzydsl.training.plan import all_steps
from fuzzydsl.training.scores import Scores, scores
from fuzzydsl.training.session import Session
from fuzzydsl.training.sources import check_file, data_statement, fit_fold, read_conditions
from fuzzydsl.training.stage import Report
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
    specs: Sequence[Model], data: Any, scheme: Scheme, sweeps: Sequence[Sweep], session: Session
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
    for recipe, rows in zip(recipes, everything, strict=True):
        read_conditions(recipe, rows.dataset)
    checks = [check_file(recipe, rows) for recipe, rows in zip(recipes, everything, strict=True)]
    session.begin(specs, [rows.dataset for rows in (*everything, *checks) if rows is not None], (scheme, sweeps))
    with single_threaded_blas():
        studies = [
            study
            for recipe, rows, check in zip(recipes, everything, checks, strict=True)
            for study in _studies(recipe, rows, check, _scorable(everything, rows), scheme, sweeps, session.progress)
        ]
        jobs = [(study, job) for study in studies for job in study.jobs]
        remote.expect(max(map(len, everything), default=0), len(jobs))
        journal.each(lambda pair: pair[0].run(pair[1], session.progress), jobs)
    return [study.evaluation(scheme) for study in studies]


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


def _scorable(everything: list[Rows], own: Rows) -> np.ndarray[Any, Any]:
    """The rows that every spec of the same table can be scored on."""
    table = own.dataset.table
    complete_rows = [rows.complete()[0].index for rows in everything if rows.dataset.table is table]
    return np.all([np.isin(np.arange(table.rows), index) for index in complete_rows], axis=0)


class _Job(NamedTuple):
    repeat: int
    number: int
    folds: Folds
    check: Rows | None
    seed: np.random.SeedSequence
    rivals: dict[str, Scores]


@dataclass
class _Study:
    """One spec, at one setting of the sweeps."""

    recipe: Recipe
    setting: dict[str, str]
    jobs: list[_Job]
    notes: list[str]
    results: dict[tuple[int, int], Fold] = field(default_factory=dict)
    lock: Lock = field(default_factory=Lock)

    def run(self, job: _Job, progress: Report | None) -> None:
        fold = Fold(*journal.remembered("fold", lambda: remote.call(_fold, self.recipe, job)))
        with self.lock:
            self.results[job.repeat, job.number] = fold._replace(baselines=fold.baselines | job.rivals)
            if progress:
                title = " ".join([self.recipe.spec.name, *(f"{name}={value}" for name, value in self.setting.items())])
                progress(title, len(self.results), len(self.jobs), None)

    def evaluation(self, scheme: Scheme) -> Evaluation:
        results = [self.results[key] for key in sorted(self.results)]
        gaps = [f"repeat {f.repeat}, fold {f.fold}: {note}" for f in results if f.unanswered for note in f.notes]
        cut = sum(CUT_SHORT in fold.notes for fold in results)
        return Evaluation(
            self.recipe.spec.name,
            self.setting,
            sum(fold.rows for fold in results) // scheme.repeats,
            _means([fold.scores for fold in results]),
            {name: _means([fold.baselines[name] for fold in results]) for name in results[0].baselines},
            results,
            self.notes + gaps + [f"in {cut:,} of {len(results):,} folds, {CUT_SHORT}"] * bool(cut),
            self.jobs[0].folds.rows.dataset.table.title,
        )


def _studies(
    recipe: Recipe,
    rows: Rows,
    check: Rows | None,
    scorable: Any,
    scheme: Scheme,
    sweeps: Sequence[Sweep],
    progress: Report | None,
) -> Iterator[_Study]:
    notes: list[str] = []
    complete(rows, "row", notes)
    require_rows(rows, 3)
    jobs, rows = [], rows[scorable]
    for repeat, seed in enumerate(np.random.SeedSequence(scheme.seed).spawn(scheme.repeats), 1):
        parts = folds(rows, scheme.folds, np.random.default_rng(seed))
        for number, own in enumerate(seed.spawn(scheme.folds)):
            rivals = journal.remembered("rivals", partial(_rivals, parts, number, own)) if scheme.baselines else {}
            jobs.append(_Job(repeat, number + 1, parts, check, own, rivals))
            if rivals and progress:
                progress(f"{recipe.spec.name} baselines", len(jobs), scheme.repeats * scheme.folds, None)
    for setting, steps in swept(recipe.plan.steps, sweeps, recipe.spec.origin.scope):
        variant = copy(recipe)
        variant.plan = replace(recipe.plan, steps=steps)
        yield _Study(variant, setting, jobs, notes)


def _fold(recipe: Recipe, job: _Job) -> Fold:
    fitted, scored = job.folds[job.number - 1]
    winner = fit_fold(recipe, fitted, job.check, job.seed)
    predictor = Predictor(winner.model)
    predictor.budget = 0  # straight to the kernel, which training has loaded
    found = assess(predictor, scored, linear_fit(fitted))
    found.notes.extend([CUT_SHORT] * winner.is_cut_short)
    return Fold(job.repeat, job.number, len(winner.model.rules), *found)


def _rivals(parts: Folds, fold: int, seed: np.random.SeedSequence) -> dict[str, Scores]:
    parallel.check()
    (fitted, scored), number = parts[fold], int(seed.generate_state(1)[0])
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
