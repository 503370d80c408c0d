import os
import sys
import unicodedata
from contextlib import nullcontext
from typing import Any

import click

import fuzzydsl
from fuzzydsl import files, parallel
from fuzzydsl.cli import console
from fuzzydsl.data.writer import write_columns


@click.command("predict")
@click.argument("model_path", metavar="MODEL")
@click.argument("given", nargs=-1, required=True, metavar="(DATA | NAME=VALUE...)")
@click.option("-o", "--output", metavar="FILE", help="Where to write the CSV.  [default: standard output]")
@click.option("--keep", is_flag=True, help="Put the data's columns before the outputs.")
@click.option("--probabilities", is_flag=True, help="Add a classifier's probability for each category.")
@click.option("--simulate", is_flag=True, help="Feed a lagged model its own outputs instead of the measured ones.")
@console.jobs_option
@console.dialect_option
def command(
    model_path: str,
    given: tuple[str, ...],
    output: str | None,
    keep: bool,
    probabilities: bool,
    simulate: bool,
    jobs: int | None,
) -> None:
    """Predict each row of a table (- is standard input), or one row given as NAME=VALUE pairs."""
    console.guard_inputs(output, [model_path, *given])
    model = console.load(model_path)
    if probabilities and not model.probabilities:
        raise click.UsageError("--probabilities is for classifiers, and this model is none.")
    names = [*model.outputs, *model.probabilities[: None if probabilities else 0]]
    kept: list[tuple[str, list[str]]] = []
    columns: list[Any]
    if len(given) == 1 and ("=" not in given[0] or os.path.exists(given[0])):
        from fuzzydsl.data.csv_file import CsvFile

        table = CsvFile(given[0])
        with parallel.threads(jobs):
            results, counts = model.run(table, simulate)
        columns = [*model.output_columns(results), *results.T[len(model.outputs) : len(names)]]
        kept = [(name, table.column_texts(place)) for place, name in enumerate(table.names) if keep]
    elif simulate:
        raise click.UsageError("--simulate needs a table.")
    else:
        pairs = _pairs(given)
        row, counts = model.run_row((), {name: None if text in ("", "NA") else text for name, text in pairs.items()})
        columns = [[value] for value in [*model.output_values(row), *row[len(model.outputs) : len(names)]]]
        kept = [(name, [text]) for name, text in pairs.items() if keep]
    with files.replacing(output) if output else nullcontext(sys.stdout.buffer) as file:
        write_columns(
            file, [*(_heading(name, model) for name, _ in kept), *names], [*(cells for _, cells in kept), *columns]
        )
        file.flush()
    console.note(*counts.notes(len(columns[0])))


def _pairs(given: tuple[str, ...]) -> dict[str, str]:
    pairs = {}
    for pair in given:
        name, sign, text = unicodedata.normalize("NFC", pair).rpartition("=")
        if not (name and sign):
            raise click.UsageError(f"`{pair}` is not NAME=VALUE. Give one table, or a pair for each input.")
        if name in pairs:
            raise click.UsageError(f"`{name}` is given twice.")
        pairs[name] = text
    return pairs


def _heading(name: str, model: fuzzydsl.Model) -> str:
    """An output's name always heads its prediction, so a kept column of that name makes way."""
    return f"{name}_actual" if name in model.outputs else name
