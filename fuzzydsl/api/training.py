"""`train` and `evaluate`."""

from __future__ import annotations

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from fuzzydsl import files, parallel
from fuzzydsl.api.model import Model, load, parse, trainable
from fuzzydsl.api.reporting import study_of, write_report
from fuzzydsl.errors import FuzzyError
from fuzzydsl.ir import model as ir
from fuzzydsl.ir.printer import spell_model

if TYPE_CHECKING:
    from fuzzydsl.analysis.verify import Claim
    from fuzzydsl.data.rows import Rows
    from fuzzydsl.training.pipeline import StageResult, Standing
    from fuzzydsl.training.scores import Scores
    from fuzzydsl.training.session import Session
    from fuzzydsl.training.stage import Progress
    from fuzzydsl.training.validation import Evaluation


@dataclass(frozen=True)
class Evidence:
    """What only a report needs of a run. It holds the data, so a pickle or a copy leaves it out."""

    split: dict[str, Rows]
    untuned: ir.Model | None

    def __reduce__(self) -> tuple[Any, ...]:
        return type(None), ()


class Result(NamedTuple):
    model: Model
    scores: dict[str, Scores]  # by part (train, check, test), output and measure
    baselines: dict[str, dict[str, Scores]]  # the same for each baseline, such as `linear`
    rows: dict[str, int]
    unanswered: dict[str, int]  # of those rows: the model gives no number, so the scores leave them out
    stages: tuple[StageResult, ...]
    candidates: tuple[Standing, ...]
    notes: list[str]
    seconds: float
    evidence: Evidence | None = None
    claims: tuple[Claim, ...] = ()  # the verdict on each `require`

    @property
    def history(self) -> list[dict[str, Any]]:
        """The convergence curves: one entry for each epoch or generation of each stage."""
        return [
            {"candidate": stage.candidate, "stage": stage.stage, "iteration": number, **epoch._asdict()}
            for stage in self.stages
            for number, epoch in enumerate(stage.curve, 1)
        ]

    def report(self, path: files.StrPath | None = None, *, figures: files.StrPath | None = None) -> str:
        """As `Model.report`, and with how training went."""
        return write_report(study_of(self), path, figures)

    def _repr_html_(self) -> str:
        from fuzzydsl.report.page import notebook

        return notebook(study_of(self))

    def __repr__(self) -> str:
        return f"<Result: {self.model!r}, rows {self.rows}>"


class Interrupted(KeyboardInterrupt):
    """Ctrl-C in `train`. `model` is the best so far, without scores, or None if there was none yet."""

    def __init__(self, model: Model | None) -> None:
        super().__init__()
        self.model = model


def train(
    spec: Model | files.StrPath,
    data: Any = None,
    seed: int | None = None,
    *,
    refit: bool = False,
    final: bool = False,
    calibrate: bool = False,
    sheet: str | None = None,
    jobs: int | None = None,
    progress: Progress | None = None,
    executor: Any = None,
    checkpoint: files.StrPath | None = None,
    resume: bool = False,
) -> Result:
    """Run a spec's training pipeline.

    `data` is a path, a mapping of columns or a frame, and replaces the spec's file. The seed is by default the one
    stored in a trained model, or else 0. `refit` keeps the rules and only tunes them, and `final` holds no rows back.
    `calibrate` stores what prediction intervals need, which takes some more runs of the pipeline.
    `executor` is a Dask client or its address. A long run keeps its state in `checkpoint`, if that is given, and
    `resume` insists on going on from there. Ctrl-C raises Interrupted.
    """
    from fuzzydsl.training import run
    from fuzzydsl.training.plan import Plan, searches
    from fuzzydsl.training.plan_reader import read_plan

    if seed is not None and not (isinstance(seed, Integral) and 0 <= int(seed) <= 2**64):
        raise ValueError(f"the seed must be a whole number from 0 to 2^64, not {seed!r}")
    started, definition = time.perf_counter(), _definition(spec, sheet)
    path = (definition.origin.path or Path("model.fuzzy").absolute()).with_suffix(".trained.fuzzy")
    session = _session(progress, executor, checkpoint, resume)

    def work() -> tuple[run.Outcome, Model]:
        outcome = run.train(definition, data, seed and int(seed), refit, final, session)
        model = parse(spell_model(outcome.model, path.parent), path)
        model.provenance = definition, outcome.winner.rows.dataset.table
        if calibrate:
            from fuzzydsl.api import calibrating

            try:
                model = calibrating.calibrate(model, progress=session.progress)
            except FuzzyError as error:  # the training itself is not to be lost
                outcome.notes.append(f"not calibrated: {str(error).partition('error: ')[2].splitlines()[0]}")
        return outcome, model

    try:
        with parallel.threads(jobs):
            outcome, model = session.run(work, trains_often=searches((read_plan(definition) or Plan()).steps))
    except KeyboardInterrupt:
        best = session.salvage()
        raise Interrupted(parse(spell_model(best, path.parent), path) if best else None) from None
    parts, winner = outcome.parts, outcome.winner
    return Result(
        model=model,
        scores={name: part.scores for name, part in parts.items()},
        baselines={
            kind: {name: part.baselines[kind] for name, part in parts.items()} for kind in parts["train"].baselines
        }
        | ({"unconstrained": outcome.unconstrained} if outcome.unconstrained else {}),
        rows=outcome.rows,
        unanswered={name: part.unanswered for name, part in parts.items()},
        stages=winner.log,
        candidates=winner.standings,
        notes=session.notes + outcome.notes,
        seconds=time.perf_counter() - started,
        evidence=Evidence(outcome.split, winner.untuned),
        claims=tuple(outcome.claims),
    )


def evaluate(
    specs: Model | files.StrPath | Sequence[Model | files.StrPath],
    data: Any = None,
    *,
    folds: int = 5,
    repeats: int = 1,
    seed: int = 0,
    baselines: bool = False,
    sweep: Mapping[str, Any] | None = None,
    sheet: str | None = None,
    jobs: int | None = None,
    progress: Progress | None = None,
    executor: Any = None,
    checkpoint: files.StrPath | None = None,
    resume: bool = False,
) -> list[Evaluation]:
    """Cross-validate whole pipelines on shared folds: one result for each spec and each value of `sweep`.

    `sweep` maps a stage's option, such as "pso.population", to the values to try.
    """
    from fuzzydsl.training import validation
    from fuzzydsl.training.sweep import Sweep

    if folds < 2 or repeats < 1:
        raise ValueError("there must be at least 2 folds and 1 repeat")
    given = specs if isinstance(specs, Sequence) and not isinstance(specs, str) else [specs]
    sweeps = [
        Sweep(*name.partition(".")[::2], values if isinstance(values, str) else ", ".join(map(str, values)))
        for name, values in (sweep or {}).items()
    ]
    scheme, definitions = validation.Scheme(folds, repeats, seed, baselines), [_definition(s, sheet) for s in given]
    session = _session(progress, executor, checkpoint, resume)
    with parallel.threads(jobs):
        found = session.run(lambda: validation.evaluate(definitions, data, scheme, sweeps, session), trains_often=True)
    return [entry._replace(notes=session.notes + entry.notes) for entry in found]


def _session(progress: Any, executor: Any, checkpoint: files.StrPath | None, resume: bool) -> Session:
    """A `progress` with a parameter `error` is told the least error too."""
    from inspect import signature

    from fuzzydsl.training.session import Session

    try:
        wants_error = "error" in signature(progress).parameters
    except (TypeError, ValueError):
        wants_error = False

    def report(title: str, done: int, total: int, error: float | None) -> None:
        progress(title, done, total, **({"error": error} if wants_error else {}))

    return Session(report if progress else None, executor, checkpoint, resume)


def _definition(spec: Model | files.StrPath, sheet: str | None) -> ir.Model:
    definition = trainable((spec if isinstance(spec, Model) else load(spec)).definition)
    return replace(definition, data=replace(definition.data or ir.Data(), sheet=sheet)) if sheet else definition
