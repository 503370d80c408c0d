import sys

import click


@click.command("lsp")
@click.option("--stdio", is_flag=True, hidden=True, expose_value=False)  # some editors add it unasked
def command() -> None:
    """Serve an editor, by the Language Server Protocol on standard input and output."""
    from fuzzydsl.lsp.server import server

    if sys.stdin.isatty():
        click.echo("note: an editor starts this command, and it now waits for one; Ctrl+C ends it", err=True)
    server.start_io()
