import click

from fuzzydsl.cli import console
from fuzzydsl.cli._claims import MOST_EFFORT, exit_code, outwards, print_claims
from fuzzydsl.ir.printer import spell_rule


@click.command("verify")
@click.argument("model")
@click.option(
    "--effort",
    type=click.FloatRange(0, MOST_EFFORT, min_open=True),
    default=1.0,
    metavar="X",
    help="Search X times as long.",
)
@console.jobs_option
@console.json_option
@console.dialect_option
def command(model: str, effort: float, jobs: int | None, as_json: bool) -> None:
    """Prove that some rule always fires and that each `require` holds, or give an input that breaks it."""
    loaded = console.load(model)
    found = loaded.verify(effort, jobs=jobs)
    console.note(*found.notes)
    if as_json:
        ranges = {name: ends._asdict() for name, ends in found.ranges.items()}
        console.print_json(found._asdict() | {"claims": [claim._asdict() for claim in found.claims], "ranges": ranges})
    else:
        print_claims(found.claims, model, effort)
        click.echo()
        for name, (guaranteed, reached) in found.ranges.items():
            if reached[0] <= reached[1]:
                click.echo(
                    f"{name} stays within {outwards(*guaranteed)}, and reaches {reached[0]:.6g} and {reached[1]:.6g}"
                )
        for number in found.idle_rules:
            click.echo(f"rule {number} can never fire: {spell_rule(loaded.definition.rules[number - 1])[0]}")
    click.get_current_context().exit(exit_code(found.claims))
