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

MOST_EFFORT = 1e6


def exit_code(claims: Sequence[Claim]) -> int:
    verdicts = {claim.verdict for claim in claims}
    return 1 if "broken" in verdicts else 3 if "undecided" in verdicts else 0


def print_claims(claims: Sequence[Claim], path: str, effort: float = 1.0) -> None:
    """`path` and `effort` are the model's file and the search that was made, for the hint on a longer one."""
    for claim in claims:
        colour = {"proved": "green", "broken": "red"}.get(claim.verdict, "yellow")
        click.echo(f"{click.style(f'{claim.verdict:9}', fg=colour)}  {claim.claim}")
        for row, result in zip(claim.witness, claim.results, strict=True):
            outcome = "" if not claim.required else " gives no result" if isnan(result) else f" gives {result!r}"
            click.echo(f"{'':11}{' '.join(map(_pair, row.items()))}{outcome}")
        if claim.verdict == "undecided":
            share = f"{floor(claim.proved_share * 1e4 - 1e-9 * (claim.proved_share > 0)) / 100:g}%"
            what = "it" if claim.claim.endswith("]") else "the slope"
            known = claim.bounds if claim.bounds and any(map(isfinite, claim.bounds)) else None
            bounds = f"; {what} is within {outwards(*known)}" if known else ""
            click.echo(f"{'':11}no fault found; proved for {share} of the space{bounds}")
    if any(claim.verdict == "undecided" for claim in claims) and effort * 10 <= MOST_EFFORT:
        click.echo(f"{'':11}to search longer: fuzzydsl verify {shlex.quote(path)} --effort {effort * 10:g}")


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
