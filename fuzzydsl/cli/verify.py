import shlex
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from math import floor, isfinite, isnan
from typing import TYPE_CHECKING, Any

import click

from fuzzydsl.cli import console
from fuzzydsl.ir.printer import spell_rule
from fuzzydsl.ir.spelling import spell_float, spell_list

if TYPE_CHECKING:
    from fuzzydsl.analysis.verify import Claim

EXIT_CODES = {"proved": 0, "broken": 1, "undecided": 3}


@click.command("verify")
@click.argument("model")
@click.option(
    "--effort", type=click.FloatRange(0, 1e6, min_open=True), default=1.0, metavar="X", help="Search X times as long."
)
@console.jobs_option
@console.json_option
def command(model: str, effort: float, jobs: int | None, as_json: bool) -> None:
    """Prove that some rule always fires and that each `require` holds, or give an input that breaks it."""
    loaded = console.load(model)
    found = loaded.verify(effort, jobs=jobs)
    console.note(*found.notes)
    if as_json:
        ranges = {name: ends._asdict() for name, ends in found.ranges.items()}
        console.print_json(found._asdict() | {"claims": [claim._asdict() for claim in found.claims], "ranges": ranges})
    else:
        print_claims(found.claims)
        click.echo()
        for name, (guaranteed, reached) in found.ranges.items():
            if reached[0] <= reached[1]:
                click.echo(
                    f"{name} stays within {outwards(*guaranteed)}, and reaches {reached[0]:.6g} and {reached[1]:.6g}"
                )
        for number in found.idle_rules:
            click.echo(f"rule {number} can never fire: {spell_rule(loaded.definition.rules[number - 1])[0]}")
    click.get_current_context().exit(EXIT_CODES[found.verdict])


def print_claims(claims: "list[Claim]") -> None:
    for claim in claims:
        colour = {"proved": "green", "broken": "red"}.get(claim.verdict, "yellow")
        click.echo(f"{click.style(f'{claim.verdict:9}', fg=colour)}  {claim.claim}")
        for row, result in zip(claim.witness, claim.results, strict=True):
            outcome = "" if not claim.required else " gives no result" if isnan(result) else f" gives {result!r}"
            click.echo(f"{'':11}{' '.join(map(_pair, row.items()))}{outcome}")
        if claim.verdict == "undecided":
            share = f"{floor(claim.proved_share * 1e4 - 1e-9 * (claim.proved_share > 0)) / 100:g}%"
            what = "" if not claim.bounds else "; the slope is within" if " with " in claim.claim else "; it is within"
            bounds = f" {outwards(*claim.bounds)}" if claim.bounds else ""
            click.echo(f"{'':11}proved for {share} of the space{what}{bounds}; `verify --effort 10` searches longer")


def _pair(item: tuple[str, Any]) -> str:
    """As `predict` takes it."""
    name, value = item
    return shlex.quote(f"{name}={spell_float(value) if isinstance(value, float) else value}")


def outwards(low: float, high: float) -> str:
    """Rounded so that the interval still holds, once the allowance for rounding error is taken off."""
    noise = 1e-11 * max((abs(end) for end in (low, high) if isfinite(end)), default=0.0)
    ends = (
        0.0 if abs(end) <= noise else float(Context(6, rounding).create_decimal(end + side * noise))
        for end, side, rounding in ((low, 1, ROUND_FLOOR), (high, -1, ROUND_CEILING))
    )
    return spell_list(ends)
