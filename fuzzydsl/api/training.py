"""`train`, and what it returns."""

from __future__ import annotations

import time
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from fuzzydsl import files, parallel
from fuzzydsl.api.model import Model, load, parse
from fuzzydsl.ir.printer import spell_model

if TYPE_CHECKING:
    from fuzzydsl.training.pipeline import StageResult, Standing
    from fuzzydsl.training.scores import Scores
    from fuzzydsl.training.stage import Progress


class Result(NamedTuple):
    model: Model
    scores: dict[str, Scores]  # by part (train, check, test), output and measure
    baselines: dict[str, dict[str, Scores]]  # the same for each baseline, such as `linear`
    rows: dict[str, int]
    stages: tuple[StageResult, ...]
    candidates: tuple[Standing, ...]
    notes: list[str]
    seconds: float

    @property
    def history(self) -> list[dict[str, Any]]:
        """The convergence curves: one entry for each epoch or generation of each stage."""
        return [
            {"candidate": stage.candidate, "stage": stage.stage, "iteration": number, **epoch._asdict()}
            for stage in self.stages
            for number, epoch in enumerate(stage.curve, 1)
        ]

    def __repr__(self) -> str:
        return f"<Result: {self.model!r}, rows {self.rows}>"


def train(
    spec: Model | files.StrPath,
    data: Any = None,
    seed: int | None = None,
    *,
    refit: bool = False,
    final: bool = False,
    jobs: int | None = None,
    progress: Progress | None = None,
) -> Result:
    """Run a spec's training pipeline.

    `data` is a path, a mapping of columns or a frame, and replaces the spec's file. The seed is by default the one
    stored in a trained model, or else 0. `refit` keeps the rules and only tunes them, and `final` holds no rows back.
    """
    from fuzzydsl.training import run

    started, definition = time.perf_counter(), (spec if isinstance(spec, Model) else load(spec)).definition
    with parallel.threads(jobs):
        outcome = run.train(definition, data, seed, refit, final, progress)
    path = (definition.origin.path or Path("model.fuzzy").absolute()).with_suffix(".trained.fuzzy")
    parts, winner = outcome.parts, outcome.winner
    return Result(
        model=parse(spell_model(outcome.model, path.parent), path),
        scores={name: part.scores for name, part in parts.items()},
        baselines={
            kind: {name: part.baselines[kind] for name, part in parts.items()} for kind in parts["train"].baselines
        },
        rows=outcome.rows,
        stages=winner.log,
        candidates=winner.standings,
        notes=outcome.notes,
        seconds=time.perf_counter() - started,
    )
