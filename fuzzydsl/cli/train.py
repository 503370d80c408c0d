from __future__ import annotations

import os
from itertools import count
from pathlib import Path

import click

import fuzzydsl
from fuzzydsl import files
from fuzzydsl.cli import _claims, _runs, console
from fuzzydsl.data.writer import write_rows
from fuzzydsl.errors import FuzzyError, counted

HISTORY = ["candidate", "stage", "iteration", "train_rmse", "check_rmse"]


@click.command("train")
@click.argument("spec_path", metavar="SPEC")
@click.option("--data", metavar="FILE", help="Train on this table instead of the spec's.")
@click.option("--seed", type=click.IntRange(0, 2**64), metavar="N", help="[default: a trained model's own, or 0]")
@click.option("-o", "--output", metavar="MODEL", help="Where to write the model.  [default: STEM.trained.fuzzy]")
@click.option("--refit", is_flag=True, help="Keep the rules, and only tune them.")
@click.option("--final", is_flag=True, help="Train on all rows. There is then no test score.")
@click.option("--calibrate", is_flag=True, help="Store what `--interval` needs. It trains again on up to ten folds.")
@click.option("--history", metavar="FILE.csv", help="Write the convergence curves.")
@click.option("--report", metavar="FILE.html", help="Write one offline page on the model and its training.")
@console.figures_option
@console.sheet_option
@_runs.resume_option
@_runs.scheduler_option
@console.jobs_option
@console.json_option
@console.dialect_option
def command(
    spec_path: str,
    data: str | None,
    seed: int | None,
    output: str | None,
    refit: bool,
    final: bool,
    calibrate: bool,
    history: str | None,
    report: str | None,
    figures: str | None,
    sheet: str | None,
    resume: bool,
    scheduler: str | None,
    jobs: int | None,
    as_json: bool,
) -> None:
    """Run a spec's training pipeline, and write the trained model."""
    if not scheduler:
        _runs.start_worker_for(spec_path, jobs)
    from fuzzydsl.cli import _guards
    from fuzzydsl.ir.model import Data
    from fuzzydsl.report import saving

    spec = console.load(spec_path)
    stated, target = spec.definition.data or Data(), output or f"{Path(spec_path).stem}.trained.fuzzy"
    tables = [data, *_guards.tables_of(spec)]
    _guards.guard_inputs(target, tables if spec.definition.trained else [*tables, spec_path])
    _guards.guard_spec_name(output)
    for path in (history, report):
        _guards.guard_inputs(path, [*tables, spec_path, target])
    written = list(filter(None, (target, history, report)))
    if len(set(map(files.located, written))) < len(written):
        raise click.UsageError("The model, the history and the report need a file each.")
    for path in written:
        _guards.guard_folder(path)
    if history and os.path.isfile(history) and not Path(history).read_bytes().startswith(",".join(HISTORY).encode()):
        raise FuzzyError(f"{history}: error: this file exists, and is not an earlier history\n = name another")
    if report:
        saving.guard(Path(report))
    if figures:
        saving.make_folder(figures)
    source = stated.path if data is None else None if data == "-" else files.located(data)
    if not output:
        _guards.guard_earlier_model(target, spec, source, sheet or stated.sheet)
    is_stream = os.path.exists(target) and not os.path.isfile(target)
    stem = Path(spec_path).stem if is_stream else target.removesuffix(".fuzzy").removesuffix(".trained")
    checkpoint = Path(f"{stem}.checkpoint")
    try:
        with _runs.display() as progress:
            result = fuzzydsl.train(
                spec, data, seed, refit=refit, final=final, calibrate=calibrate, sheet=sheet, jobs=jobs,
                progress=progress, executor=scheduler, checkpoint=checkpoint, resume=resume,
            )  # fmt: skip
    except fuzzydsl.Interrupted as interrupted:
        if interrupted.model:
            names = (f"{stem}.unfinished{f'-{number}' * (number > 1)}.fuzzy" for number in count(1))
            path = next(
                name for name in names if not os.path.lexists(name) or _guards.is_draft_of(name, interrupted.model)
            )
            interrupted.model.save(path)
            console.note(f"wrote the best model so far to {path}")
        _runs.point_to(checkpoint)
        raise
    if not output:
        _guards.guard_earlier_model(target, spec, source, sheet or stated.sheet)  # it may have been edited since
    result.model.save(target)
    if (draft := f"{stem}.unfinished.fuzzy") != target and _guards.is_draft_of(draft, result.model):
        os.remove(draft)
    if history:
        with files.replacing(history) as file:
            write_rows(file, [HISTORY, *([entry[name] for name in HISTORY] for entry in result.history)])
    for stage in result.stages:
        console.note(*(": ".join(filter(None, (stage.candidate, stage.stage, text))) for text in stage.notes))
    console.note(*result.notes)
    (_print_json if as_json else _print_tables)(result, target)
    if report or figures:
        result.report(report, figures=figures)
    click.get_current_context().exit(_claims.exit_code(result.claims))


def _print_json(result: fuzzydsl.Result, path: str) -> None:
    console.print_json(
        {
            "model": path,
            "rules": result.model.rule_count,
            "parameters": result.model.parameter_count,
            "seconds": round(result.seconds, 3),
            "rows": result.rows,
            "unanswered": result.unanswered,
            "scores": result.scores,
            "baselines": result.baselines,
            "stages": [{key: value for key, value in s._asdict().items() if key != "curve"} for s in result.stages],
            "candidates": [standing._asdict() for standing in result.candidates],
            "claims": [claim._asdict() for claim in result.claims],
            "notes": result.notes,
        }
    )


def _print_tables(result: fuzzydsl.Result, path: str) -> None:
    measure = "error" if len(result.model.outputs) > 1 else "log loss" if result.model.probabilities else "RMSE"
    console.print_table(
        ["candidate", "stage", "rules", "rows", f"train {measure}", f"check {measure}"],
        [(s.candidate, s.stage, s.rules or None, s.rows, s.train_rmse, s.check_rmse) for s in result.stages],
    )
    if result.candidates:
        click.echo()
        standings = [(c.name, c.rules, c.check_rmse, "kept" * c.kept) for c in result.candidates]
        console.print_table(["candidate", "rules", f"check {measure}", ""], standings)
    click.echo()
    fits = {"fuzzy": result.scores, **result.baselines}
    scored = {part: result.rows[part] - result.unanswered[part] for part in result.scores}
    console.print_scores(
        {part: (rows, {name: fit[part] for name, fit in fits.items()}) for part, rows in scored.items()}
    )
    if result.claims:
        click.echo()
        _claims.print_claims(result.claims, path)
        click.echo(_cost(result))
    size = f"{counted(result.model.rule_count, 'rule')}, {counted(result.model.parameter_count, 'parameter')}"
    click.echo(f"\nwrote {path}: {size}, {result.seconds:.1f} s")


def _cost(result: fuzzydsl.Result) -> str:
    if not (before := result.baselines.get("unconstrained")):
        return "the requirements cost nothing: the model was left as trained"
    changes = [
        f"{part} RMSE{f' of {output}' * (len(scores) > 1)} from {old:#.4g} to {new:#.4g}"
        for part, scores in result.scores.items()
        for output in scores
        if (old := before[part][output].get("rmse")) is not None and (new := scores[output]["rmse"]) is not None
    ]
    return (
        f"the requirements took {', and '.join(changes)}"
        if len(changes) < 3
        else "\n  ".join(["the requirements took", *changes])
    )
