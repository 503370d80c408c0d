import os
import sys
from pathlib import Path
from typing import Any

import click

from fuzzydsl.cli import console
from fuzzydsl.targets import BINARY, TARGETS


@click.command("emit")
@click.argument("model")
@click.option("--target", type=click.Choice(TARGETS), default="python", show_default=True, help="What to write.")
@click.option("-o", "--output", metavar="FILE", help="Where to write it; C gets a header beside it.  [default: stdout]")
@click.option("--precision", type=click.Choice(["float64", "float32"]), default="float64", help="For c and onnx.")
@click.option("--lookup", type=click.IntRange(2), metavar="N", help="For c: a table with N points on each input.")
@click.option("--self-test", is_flag=True, help="For c: add test vectors, and a main that checks them.")
def command(model: str, target: str, output: str | None, **options: Any) -> None:
    """Write a model as a standalone predictor."""
    if target in BINARY and not output and sys.stdout.isatty():
        raise click.UsageError(f"`{target}` is not text: name a file with -o.")
    console.guard_inputs(output, [model])
    content = console.load(model).emit(target, output, **options)
    if options["lookup"]:
        header = Path(output).with_suffix(".h").read_text("utf-8") if output and os.path.isfile(output) else content
        console.note(*(line.removeprefix(" * ") for line in header.splitlines() if line.startswith(" * Worst error")))
    if output:
        console.note(f"wrote {output}")
    else:
        click.echo(content.encode() if isinstance(content, str) else content, nl=False)
