import click

from fuzzydsl import parallel
from fuzzydsl.cli import console


@click.command("score")
@click.argument("model")
@click.argument("data")
@console.sheet_option
@console.jobs_option
@console.json_option
@console.dialect_option
def command(model: str, data: str, sheet: str | None, jobs: int | None, as_json: bool) -> None:
    """Score a finished model on a table, beside a linear fit to that same table."""
    with parallel.threads(jobs):
        loaded = console.load(model)
        loaded.runner.expect_one_table()
        found = loaded.score(data, sheet=sheet)
    console.note(*found.notes)
    if as_json:
        console.print_json(found._asdict())
    else:
        console.print_scores({"": (found.rows, {"fuzzy": found.scores, **found.baselines})})
