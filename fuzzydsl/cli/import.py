from pathlib import Path

import click

from fuzzydsl import files
from fuzzydsl.cli import console
from fuzzydsl.cli._guards import (
    guard_inputs,
    guard_spec_name,
)
from fuzzydsl.errors import FuzzyError, counted
from fuzzydsl.formats import format_of


@click.command("import")
@click.argument("path", metavar="FILE")
@click.option("-o", "--output", metavar="SPEC", help="Where to write the spec.  [default: standard output]")
@console.dialect_option
def command(path: str, output: str | None) -> None:
    """Turn a .fis, .fll or .fcl file into a spec."""
    guard_inputs(output, [path])
    guard_spec_name(output)
    if not format_of(Path(path)) and not format_of(Path(path), files.read_text(path)):
        raise FuzzyError(f"{path}:1:1: error: this is not a .fis, .fll or .fcl file")
    model = console.load(path)
    if output:
        model.save(output)
        console.note(f"wrote {output}: {counted(model.rule_count, 'rule')}")
    else:
        click.echo(str(model).encode(), nl=False)
