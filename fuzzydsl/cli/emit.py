import click

from fuzzydsl.cli import console
from fuzzydsl.targets import TARGETS


@click.command("emit")
@click.argument("model")
@click.option(
    "--target", type=click.Choice(TARGETS), default="python", show_default=True, help="The language to write."
)
@click.option("-o", "--output", metavar="FILE", help="Where to write it.  [default: standard output]")
def command(model: str, target: str, output: str | None) -> None:
    """Write a model as a standalone predictor."""
    console.guard_inputs(output, [model])
    text = console.load(model).emit(target, output)
    if output:
        console.note(f"wrote {output}")
    else:
        click.echo(text.encode(), nl=False)
