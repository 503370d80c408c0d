import sys
from pathlib import Path
from typing import Any

import click

from fuzzydsl.cli import console
from fuzzydsl.cli._guards import (
    guard_inputs,
    tables_of,
)
from fuzzydsl.cli._intervals import interval_option, widened
from fuzzydsl.formats import FORMATS, format_of
from fuzzydsl.targets import BINARY, SUFFIXES, TARGETS


@click.command("emit")
@click.argument("model")
@click.option("--target", type=click.Choice(TARGETS + FORMATS), help="What to write.  [default: by FILE, or python]")
@click.option("-o", "--output", metavar="FILE", help="Where to write it; C gets a header beside it.  [default: stdout]")
@click.option("--precision", type=click.Choice(["float64", "float32"]), default="float64", help="For c and onnx.")
@click.option("--lookup", type=click.IntRange(2), metavar="N", help="For c: a table with N points on each input.")
@click.option("--self-test", is_flag=True, help="For c: add test vectors, and a main that checks them.")
@click.option("--tool", metavar="NAME", help="For fis, fll and fcl: the tool that will open the file.")
@interval_option
@console.dialect_option
def command(model: str, target: str | None, output: str | None, interval: float | None, **options: Any) -> None:
    """Write a model as a standalone predictor, or as another tool's file."""
    suffix = Path(output or "").suffix.lower()
    target = target or SUFFIXES.get(suffix, "python")
    if target in BINARY and not output and sys.stdout.isatty():
        raise click.UsageError(f"`{target}` is not text: name a file with -o.")
    loaded = console.load(model)
    guard_inputs(output, [model, *tables_of(loaded)])
    if suffix == ".fuzzy":
        raise click.UsageError("A predictor is not a spec: give FILE another ending.")
    if target in FORMATS and not options["tool"] and not format_of(Path(model)):  # a spec has no dialect to be read in
        options["tool"] = console.dialect()
    content = widened(loaded, interval).emit(target, output, note=console.note, **options)
    if output:
        console.note(f"wrote {output}")
    else:
        click.echo(content.encode() if isinstance(content, str) else content, nl=False)
