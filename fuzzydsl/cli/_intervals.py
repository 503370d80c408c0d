"""`--interval`, for `predict` and `emit`."""

import click

import fuzzydsl
from fuzzydsl.cli import console


def _read(context: click.Context, parameter: click.Parameter, text: str | None) -> float | None:
    if text is None:
        return None
    try:
        number = float(text.strip().removesuffix("%").replace(",", "."))
    except ValueError:
        number = 0.0
    if not 0 < (share := number / 100 if "%" in text or number > 1 else number) < 1:
        raise click.BadParameter("write a share such as 90%")
    return share


interval_option = click.option(
    "--interval",
    callback=_read,
    metavar="90%",
    help="Add OUTPUT_low and OUTPUT_high, which hold this share of true values.",
)


def widened(
    model: fuzzydsl.Model, share: float | None, jobs: int | None = None, simulate: bool = False
) -> fuzzydsl.Model:
    if share is None:
        return model
    was_calibrated, found = model.is_calibrated, model.with_interval(share, jobs, simulate)
    if not was_calibrated:
        console.note("the model was calibrated on its table for this call; `train --calibrate` stores that in it")
    return found
