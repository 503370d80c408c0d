"""Verdicts, as `verify` and `train` show them."""

from __future__ import annotations

import shlex
from collections.abc import Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from math import floor, isfinite, isnan
from typing import TYPE_CHECKING, Any

import click

from fuzzydsl.ir.spelling import spell_float, spell_list

if TYPE_CHECKING:
    from fuzzydsl.analysis.verify import Claim


def exit_code(claims: Sequence[Claim]) -> int:
    verdicts = {claim.verdict for claim in claims}
    return 1 if "broken" in verdicts else 3 if "undecided" in verdicts else 0


def print_claims(claims: Sequence[Claim]) -> None:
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
