"""What can be relied on: the verdict on each requirement, and the prediction intervals. As plain text."""

from collections.abc import Iterator
from math import floor, isnan
from typing import NamedTuple

import numpy as np

from fuzzydsl.analysis.verify import Claim, Prover
from fuzzydsl.compiler.predictor import Predictor
from fuzzydsl.errors import FuzzyError
from fuzzydsl.ir.intervals import is_calibrated, numeric_outputs, with_interval
from fuzzydsl.ir.spelling import spell_float
from fuzzydsl.report.study import PARTS, Study
from fuzzydsl.report.summary import number

LEVEL = 900


class Line(NamedTuple):
    verdict: str
    requirement: str
    detail: str


def requirements(study: Study) -> list[Line]:
    """A model's text holds no verdicts, so they are found anew unless training has just found them."""
    claims = study.claims
    if study.model.requirements and not claims:
        claims = [found.claim for found in map(Prover(study.model).requirement, study.model.requirements)]
    return [Line(claim.verdict, claim.claim, _detail(claim)) for claim in claims]


def _detail(claim: Claim) -> str:
    if claim.verdict == "undecided":
        return f"No fault was found, but only {min(floor(claim.proved_share * 100), 99)}% of the space is proved."
    rows = (
        ", ".join(f"{name} = {spell_float(x) if isinstance(x, float) else x}" for name, x in row.items())
        for row in claim.witness
    )
    results = ("no result" if isnan(result) else spell_float(result) for result in claim.results)
    return " ".join(f"At {row} it gives {result}." for row, result in zip(rows, results, strict=True))


def intervals(study: Study) -> Iterator[str]:
    """A sentence or two for each output that has them, with how they fare on the rows that flatter least."""
    if not is_calibrated(model := study.model):
        return
    assert model.trained
    try:
        widened = with_interval(model, LEVEL)
    except FuzzyError:  # too few rows for this level
        yield "It is calibrated for prediction intervals, but cannot give one of 90%."
        return
    part = next((name for name in PARTS if name in study.parts), "")
    ends = Predictor(widened, one_off=True).rows(study.parts[part].inputs)[0][:, len(model.outputs) :] if part else None
    for place, (output, count) in enumerate(zip(numeric_outputs(model), model.trained.calibration_rows, strict=True)):
        text = f"Predictions of {output.name} can carry an interval, calibrated on the errors of {count:,} rows."
        if ends is not None and np.isfinite(ends[:, 2 * place]).any():
            (low, high), actual = ends.T[2 * place : 2 * place + 2], study.parts[part].columns[output.name]
            width = f"{number(float(np.nanmedian(high - low)), 3)} {output.unit}".strip()
            held = f"{int(((low <= actual) & (actual <= high)).sum()):,} of the {len(actual):,} {PARTS[part]} rows"
            text += f" The 90% interval is typically {width} wide, and holds {held}."
        yield text
