from collections.abc import Iterator
from pathlib import Path
from statistics import stdev
from typing import TYPE_CHECKING, Any

import click

import fuzzydsl
from fuzzydsl.cli import _runs, console
from fuzzydsl.report.saving import make_folder

if TYPE_CHECKING:
    from fuzzydsl.training.validation import Evaluation


def _read_sweeps(context: click.Context, parameter: click.Parameter, texts: tuple[str, ...]) -> dict[str, str]:
    sweeps = {name.strip(): values for name, _, values in (text.partition("=") for text in texts)}
    if len(sweeps) < len(texts) or not all(values and "." in name for name, values in sweeps.items()):
        raise click.BadParameter("name each option once, as in pso.population=50,150,450")
    return sweeps


@click.command("evaluate")
@click.argument("specs", nargs=-1, required=True, metavar="SPEC...")
@click.option("--data", metavar="FILE", help="Use this table instead of the specs' own.")
@click.option("--folds", type=click.IntRange(2), default=5, show_default=True, metavar="K")
@click.option(
    "--repeats", type=click.IntRange(1, 10_000), default=1, show_default=True, metavar="N", help="With new folds."
)
@click.option("--seed", type=click.IntRange(0, 2**64), default=0, show_default=True, metavar="N")
@click.option("--baselines", is_flag=True, help="Also fit two neural networks, a random forest and gradient boosting.")
@click.option(
    "--sweep", multiple=True, callback=_read_sweeps, metavar="METHOD.OPTION=A,B", help="Try each value. May repeat."
)
@console.figures_option
@console.sheet_option
@_runs.resume_option
@_runs.scheduler_option
@console.jobs_option
@console.json_option
@console.dialect_option
def command(
    specs: tuple[str, ...], data: str | None, figures: str | None, as_json: bool, scheduler: str | None, **options: Any
) -> None:
    """Cross-validate whole pipelines, all on the same folds."""
    models = [console.load(path) for path in specs]
    if figures:
        make_folder(figures)
    checkpoint = Path(f"{Path(specs[0]).stem}.evaluate.checkpoint")
    options |= {"executor": scheduler, "checkpoint": checkpoint}
    try:
        with _runs.display() as progress:
            found = fuzzydsl.evaluate(models, data, progress=progress, **options)
    except KeyboardInterrupt:
        _runs.point_to(checkpoint)
        raise
    console.note(*dict.fromkeys(f"{entry.spec}: {note}" for entry in found for note in entry.notes))
    if as_json:
        entries = [entry._asdict() | {"folds": [fold._asdict() for fold in entry.folds]} for entry in found]
        console.print_json(entries if len(specs) > 1 or options["sweep"] else entries[0])
    else:
        _print_table(found)
    if figures:
        fuzzydsl.save_figures(found, figures)


def _print_table(found: "list[Evaluation]") -> None:
    headings = ["output", "model", "rules", *console.MEASURES.values(), "sd"]
    tables = len({entry.data for entry in found}) > 1
    ours = [line for entry in found for line in _lines(entry, None, tables)]
    theirs = dict.fromkeys(line for entry in found for name in entry.baselines for line in _lines(entry, name, tables))
    outputs = [line[0] for line in ours]
    console.print_table(headings, sorted([*ours, *theirs], key=lambda line: outputs.index(line[0])))
    click.echo(f"\nmeans over {len(found[0].folds)} folds; sd is the first measure's spread between them")


def _lines(entry: "Evaluation", baseline: str | None, names_table: bool) -> Iterator[tuple[object, ...]]:
    title = " ".join([entry.spec, *(f"{name}={value}" for name, value in entry.sweep.items())])
    if baseline:
        title = f"{title}, free run" if baseline == "free_run" else baseline + f" on {entry.data}" * names_table
    counts = sorted({fold.rules for fold in entry.folds})
    rules = None if baseline else counts[0] if len(counts) == 1 else f"{counts[0]}-{counts[-1]}"
    for output, means in (entry.baselines[baseline] if baseline else entry.scores).items():
        first = next(iter(means))
        each = [(fold.baselines[baseline] if baseline else fold.scores)[output][first] or 0.0 for fold in entry.folds]
        yield output, title, rules, *console.measures(means), None if means[first] is None else stdev(each)
