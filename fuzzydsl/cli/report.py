from pathlib import Path

import click

from fuzzydsl import parallel
from fuzzydsl.cli import console
from fuzzydsl.cli._guards import (
    guard_inputs,
    tables_of,
)
from fuzzydsl.report.saving import guard, make_folder


@click.command("report")
@click.argument("model_path", metavar="MODEL")
@click.option("--data", metavar="FILE", help="Show the model on this table.  [default: its own, if it has one]")
@click.option("-o", "--output", metavar="FILE.html", help="Where to write the page.  [default: STEM.html]")
@console.figures_option
@console.sheet_option
@console.jobs_option
@console.dialect_option
def command(
    model_path: str, data: str | None, output: str | None, figures: str | None, sheet: str | None, jobs: int | None
) -> None:
    """Write one offline page on a model: scores, plots, rules, and sliders to try it."""
    model, target = console.load(model_path), output or f"{Path(model_path).stem}.html"
    guard_inputs(target, [model_path, data, *tables_of(model)])
    if not output:
        guard(Path(target))
    if figures:
        make_folder(figures)
    with parallel.threads(jobs):
        model.report(target, data, figures=figures, sheet=sheet)
    click.echo(f"wrote {target}" + f", and figures in {figures}" * bool(figures))
