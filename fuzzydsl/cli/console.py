"""What the commands share. Results go to standard output; progress, notes and errors to standard error."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from math import isfinite
from typing import Any

import click

import fuzzydsl
from fuzzydsl.formats import DIALECTS

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON value instead of tables.")
sheet_option = click.option("--sheet", metavar="NAME", help="In a workbook.  [default: the one with the headings]")
figures_option = click.option("--figures", metavar="DIR", help="Save each plot there, as SVG, PDF and PNG.")
jobs_option = click.option("--jobs", type=click.IntRange(1), metavar="N", help="Threads to use.  [default: all cores]")
dialect_option = click.option(
    "--dialect",
    type=click.Choice(sorted({name for names in DIALECTS.values() for name in names}), case_sensitive=False),
    expose_value=False,
    callback=lambda context, _, name: context.meta.update(dialect=name),  # for `load`
    help="Whose reading of a .fis, .fll or .fcl file.  [default: what the file shows]",
)

MEASURES = {
    "rmse": "RMSE",
    "mae": "MAE",
    "max_error": "max error",
    "r": "R",
    "r2": "R2",
    "aad": "AAD",
    "accuracy": "accuracy",
    "log_loss": "log loss",
}


def dialect() -> str | None:
    return click.get_current_context().meta.get("dialect")


def load(path: str) -> fuzzydsl.Model:
    model = fuzzydsl.load(path, dialect())
    for warning in model.warnings:
        click.echo(f"{warning}\n", err=True)
    if (trained := model.definition.trained) and trained.unfinished == "interrupted":
        note(f"{path} is unfinished: its training was interrupted")
    return model


def note(*notes: str) -> None:
    for text in notes:
        click.echo(f"note: {text}", err=True)


def print_json(value: Any) -> None:
    import json

    def finite(part: Any) -> Any:
        if isinstance(part, dict):
            return {key: finite(item) for key, item in part.items()}
        if isinstance(part, list | tuple):
            return [finite(item) for item in part]
        return None if isinstance(part, float) and not isfinite(part) else part

    click.echo(json.dumps(finite(value), indent=2))


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Text to the left and numbers to the right. A column with nothing in it is left out."""
    columns = [
        column for column in zip(headings, *rows, strict=True) if any(cell not in (None, "") for cell in column[1:])
    ]
    aligned = []
    for column in columns:
        cells = [
            "-" if cell is None else f"{cell:#.4g}".rstrip(".") if isinstance(cell, float) else str(cell)
            for cell in column
        ]
        justify = str.ljust if all(isinstance(cell, str) for cell in column) else str.rjust
        aligned.append([justify(cell, max(map(len, cells))) for cell in cells])
    for number, line in enumerate(zip(*aligned, strict=True)):
        click.secho("  ".join(line).rstrip(), bold=number == 0)


def print_scores(parts: Mapping[str, tuple[int, Mapping[str, Any]]]) -> None:
    """Each part has its row count, and the scores of the model and then of its baselines, by name."""
    outputs = next(iter(next(iter(parts.values()))[1].values()))
    print_table(
        ["output", "", "rows", "fit", *MEASURES.values()],
        (
            [
                *([output, part, rows] if name == "fuzzy" else [""] * 3),
                name.replace("_", " "),
                *measures(scores[output]),
            ]
            for output in outputs
            for part, (rows, fits) in parts.items()
            for name, scores in fits.items()
            if name == "fuzzy" or any(value is not None for value in scores[output].values())
        ),
    )


def measures(scores: Mapping[str, float | None]) -> list[object]:
    return [scores.get(key, "") for key in MEASURES]
