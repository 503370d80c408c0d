import click

from fuzzydsl.cli import console
from fuzzydsl.cli.predict import read_pairs, row_of


@click.command("explain")
@click.argument("model_path", metavar="MODEL")
@click.argument("given", nargs=-1, required=True, metavar="NAME=VALUE...")
@click.option("--all", "everything", is_flag=True, help="List every term, and every rule with a say, in full.")
@console.json_option
@console.dialect_option
def command(model_path: str, given: tuple[str, ...], everything: bool, as_json: bool) -> None:
    """Show for one row the memberships, the rules that fired and each one's share."""
    from fuzzydsl.analysis.explain.text import described

    found = console.load(model_path).explain(**row_of(read_pairs(given, "Give a pair for each input.")))
    if as_json:
        console.print_json(found.as_dict())
    else:
        click.echo(described(found, everything))
    console.note(*found.notes)
