import click

from fuzzydsl.analysis.advice import advice
from fuzzydsl.cli import console
from fuzzydsl.errors import FuzzyError, counted


@click.command("check")
@click.argument("specs", nargs=-1, required=True, metavar="SPEC...")
@console.dialect_option
def command(specs: tuple[str, ...]) -> None:
    """Report every error and warning in some specs."""
    failed = False
    for path in specs:
        try:
            model = console.load(path)
        except FuzzyError as error:
            click.echo(f"{error}\n", err=True)
            failed = True
            continue
        for warning in advice(model.definition):
            click.echo(f"{warning}\n", err=True)
        counts = {"input": len(model.inputs), "output": len(model.outputs), "rule": model.rule_count}
        facts = [counted(count, noun) for noun, count in counts.items()]
        click.echo(f"{path}: ok: {', '.join(facts)}, {counted(model.parameter_count, 'parameter')}")
    click.get_current_context().exit(int(failed))
