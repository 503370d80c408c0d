import os
import shlex
from pathlib import Path

import click

import fuzzydsl
from fuzzydsl import files
from fuzzydsl.cli import console
from fuzzydsl.cli._guards import (
    guard_inputs,
)
from fuzzydsl.errors import FuzzyError, suggestion


def examples() -> dict[str, Path]:
    return {path.stem: path for path in sorted(files.shipped("specs").glob("*.fuzzy"))}


@click.command("init")
@click.argument("data", required=False)
@click.option("--target", "targets", multiple=True, metavar="COLUMN", help="The column to predict. May repeat.")
@click.option("-o", "--output", metavar="SPEC", help="Where to write the spec.  [default: the table's stem + .fuzzy]")
@click.option("--example", metavar="NAME", help="Instead, copy this shipped spec and its data here.")
@console.sheet_option
def command(
    data: str | None, targets: tuple[str, ...], output: str | None, example: str | None, sheet: str | None
) -> None:
    """Write a starter spec from a table, or copy a shipped one. With no arguments, list those."""
    if example and (data or targets or output):
        raise click.UsageError("--example takes no table, --target or -o.")
    if example:
        _copy(example)
    elif data and targets and data != "-":
        _start(data, targets, output, sheet)
    elif data or targets or output:
        raise click.UsageError("Give a table's file and the column to predict: fuzzydsl init data.csv --target y")
    else:
        known = examples()
        for name, path in known.items():
            click.echo(f"{name:{max(map(len, known))}}  {path.read_text('utf-8').splitlines()[0].removeprefix('# ')}")


def _start(data: str, targets: tuple[str, ...], output: str | None, sheet: str | None) -> None:
    from fuzzydsl.data.starter import starter_spec

    path = Path(output or f"{Path(data.removesuffix('.gz')).stem}.fuzzy")
    guard_inputs(path, [data])
    if not output and os.path.lexists(path):
        raise FuzzyError(f"{path}: error: this file exists\n = name another with -o, or this one to replace it")
    files.write_text(path, starter_spec(data, targets, files.relative_path(Path(data), path.parent), sheet))
    click.echo(path)
    click.echo(f"next: fuzzydsl train {shlex.quote(str(path))}", err=True)


def _copy(example: str) -> None:
    known = examples()
    if example not in known:
        raise click.BadParameter(f"there is no example `{example}`; {suggestion(example, known, 'examples')}")
    spec = fuzzydsl.load(known[example]).definition
    sources = [known[example], *([spec.data.path] if spec.data and spec.data.path else [])]
    for source in sources:
        if (copy := Path(source.name)).exists() and not (copy.is_file() and copy.read_bytes() == source.read_bytes()):
            raise FuzzyError(
                f"{copy}: error: this file exists, and differs from the example's\n = move it, or use another folder"
            )
    for source in sources:
        if not Path(source.name).exists():
            with files.replacing(source.name) as file:
                file.write(source.read_bytes())
        click.echo(source.name)
    row = " ".join(f"{variable.name}={sum(variable.range or ()) / 2:g}" for variable in spec.inputs)
    click.echo(
        f"next: fuzzydsl {f'train {example}.fuzzy' if spec.data else f'predict {example}.fuzzy {row}'}", err=True
    )
