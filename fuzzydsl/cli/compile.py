import time

import click

from fuzzydsl.cli import console
from fuzzydsl.errors import counted


@click.command("compile")
@click.argument("spec")
@click.option("--show", type=click.Choice(["ir", "kernels"]), help="Print the lowered program, or the kernels' source.")
@console.dialect_option
def command(spec: str, show: str | None) -> None:
    """Build and cache a spec's kernels, so that later runs start at once."""
    from fuzzydsl.api.compiling import compile_kernels, program_listing

    model, started = console.load(spec), time.perf_counter()
    if show == "ir":
        click.echo(program_listing(model))
        return
    sources = compile_kernels(model)
    if show:
        click.echo("\n\n".join(sources))
    else:
        click.echo(f"{spec}: {counted(len(sources), 'kernel')} ready in {time.perf_counter() - started:.1f} s")
