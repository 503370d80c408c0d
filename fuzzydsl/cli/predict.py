import os
import sys
import unicodedata
from collections.abc import Iterable
from contextlib import nullcontext
from typing import TYPE_CHECKING, BinaryIO

import click

import fuzzydsl
from fuzzydsl import files, parallel
from fuzzydsl.cli import console
from fuzzydsl.cli._guards import (
    guard_inputs,
)
from fuzzydsl.cli._intervals import interval_option, widened
from fuzzydsl.data.writer import write_columns, write_rows
from fuzzydsl.errors import counted
from fuzzydsl.ir.familiarity import UNFAMILIAR

if TYPE_CHECKING:
    from fuzzydsl.api.streaming import Part


@click.command("predict")
@click.argument("model_path", metavar="MODEL")
@click.argument("given", nargs=-1, required=True, metavar="(DATA | NAME=VALUE...)")
@click.option("-o", "--output", metavar="FILE", help="Where to write the CSV.  [default: standard output]")
@click.option("--keep", is_flag=True, help="Put the data's columns before the outputs.")
@click.option("--probabilities", is_flag=True, help="Add a classifier's probability for each category.")
@click.option("--simulate", is_flag=True, help="Feed a lagged model its own outputs instead of the measured ones.")
@interval_option
@click.option("--unfamiliar", is_flag=True, help="Add a column that is 1 where a row is far from all training rows.")
@console.sheet_option
@console.jobs_option
@console.dialect_option
def command(
    model_path: str,
    given: tuple[str, ...],
    output: str | None,
    keep: bool,
    probabilities: bool,
    simulate: bool,
    interval: float | None,
    unfamiliar: bool,
    sheet: str | None,
    jobs: int | None,
) -> None:
    """Predict each row of a table (- is standard input), or one row given as NAME=VALUE pairs."""
    guard_inputs(output, [model_path, *given])
    if output and output.lower().endswith((".xlsx", ".xls", ".ods", ".parquet", ".gz")):
        raise click.UsageError(f"The predictions are plain CSV, so `{output}` would not open. Name a .csv file.")
    model = widened(console.load(model_path), interval, jobs, simulate)
    if unfamiliar and (simulate or not model.runner.familiarity):
        raise click.UsageError("--unfamiliar needs a model that `train` wrote, and no --simulate.")
    if probabilities and not model.probabilities:
        raise click.UsageError("--probabilities is for classifiers, and this model is none.")
    names = [*model.outputs, *model.probabilities[: None if probabilities else 0]]
    is_table = len(given) == 1 and ("=" not in given[0] or os.path.exists(given[0]))
    if not is_table and (simulate or sheet):
        raise click.UsageError(f"{'--simulate' if simulate else '--sheet'} needs a table.")
    with parallel.threads(jobs), files.replacing(output) if output else nullcontext(sys.stdout.buffer) as file:
        if is_table:
            model.runner.expect_one_table()
            parts = model.runner.stream(given[0], simulate=simulate, sheet=sheet, keep=keep)
            notes = _write_table(file, model, names, keep, unfamiliar, parts)
        else:
            notes = _write_row(
                file, model, names, keep, unfamiliar, read_pairs(given, "Give one table, or a pair for each input.")
            )
        file.flush()
    console.note(*notes)


def _write_table(
    file: BinaryIO, model: fuzzydsl.Model, names: list[str], keep: bool, flagged: bool, parts: "Iterable[Part]"
) -> list[str]:
    strangers = 0
    for number, part in enumerate(parts):
        assert part.batch
        kept = [part.batch.with_points(place) for place in range(len(part.batch.names)) if keep]
        if number == 0:
            headings = [_heading(name, model) for name in part.batch.names if keep]
            write_rows(file, [[*headings, *names, *["unfamiliar"] * flagged]])
        columns = [*kept, *model.runner.output_columns(part.results), *part.results.T[len(model.outputs) : len(names)]]
        if model.runner.familiarity and part.inputs is not None:
            flags = model.runner.familiarity.rows(part.inputs)[0][:, 0]
            strangers, columns = strangers + int(flags.sum()), columns + [flags] * flagged
        write_columns(file, columns)
        notes = [*part.batch.notes, *part.counts.notes(part.rows)]
    return notes + [f"{UNFAMILIAR} in {strangers:,} of {counted(part.rows, 'row')}"] * bool(strangers)


def _write_row(
    file: BinaryIO, model: fuzzydsl.Model, names: list[str], keep: bool, flagged: bool, pairs: dict[str, str]
) -> list[str]:
    inputs = model.runner.numbers((), row_of(pairs))
    (row, counts), is_strange = model.runner.run_row(inputs), model.runner.is_unfamiliar(inputs)
    values = [*model.runner.output_values(row), *row[len(model.outputs) : len(names)], *[int(is_strange)] * flagged]
    kept = pairs if keep else {}
    headings = [*(_heading(name, model) for name in kept), *names, *["unfamiliar"] * flagged]
    write_rows(file, [headings, [*kept.values(), *("nan" if value is None else value for value in values)]])
    return counts.notes(1) + [UNFAMILIAR] * is_strange


def row_of(pairs: dict[str, str]) -> dict[str, str | None]:
    return {name: None if text in ("", "NA") else text for name, text in pairs.items()}


def read_pairs(given: tuple[str, ...], usage: str) -> dict[str, str]:
    pairs = {}
    for pair in given:
        name, sign, text = unicodedata.normalize("NFC", pair).rpartition("=")
        if not (name and sign):
            raise click.UsageError(f"`{pair}` is not NAME=VALUE. {usage}")
        if name in pairs:
            raise click.UsageError(f"`{name}` is given twice.")
        pairs[name] = text
    return pairs


def _heading(name: str, model: fuzzydsl.Model) -> str:
    """An output's name always heads its prediction, so a kept column of that name makes way."""
    return f"{name}_actual" if name in model.outputs else name
