"""A study in words and tables, as plain text. The templates escape it."""

from collections.abc import Iterator
from math import isfinite
from typing import Any, NamedTuple

import numpy as np

from fuzzydsl.analysis.coverage import coverage
from fuzzydsl.analysis.explain import brief, in_brief
from fuzzydsl.ir.spelling import spell
from fuzzydsl.ir.variables import Output
from fuzzydsl.report.study import PARTS, Study
from fuzzydsl.syntax.tree import spell_name

COVERAGE_CELLS = 50_000_000  # rows times rules, beyond which rows are sampled
FEW_ROWS = 30
MEASURES = {
    "rmse": "RMSE",
    "mae": "MAE",
    "max_error": "Largest error",
    "r2": "R²",
    "accuracy": "Accuracy",
    "log_loss": "Log loss",
}
FITS = {
    "fuzzy": "This model",
    "linear": "Linear fit",
    "persistence": "Same as last time",
    "free_run": "This model, running free",
    "unconstrained": "Without the requirements",
}


class Card(NamedTuple):
    figure: str
    unit: str
    caption: str


class Verdict(NamedTuple):
    output: Output
    cards: list[Card]
    text: str


class Line(NamedTuple):
    """Of the table of rules."""

    number: int
    premise: str
    conclusions: list[str]
    rows: int | None
    share: float


def number(value: float | None, digits: int = 4) -> str:
    if value is None or not isfinite(value):
        return "\N{EN DASH}"
    return f"{value:,.0f}" if 10 ** (digits - 1) <= abs(value) < 1e9 else f"{value:#.{digits}g}".rstrip(".")


def measured(key: str, value: float | None, digits: int = 4) -> str:
    return f"{value:.1%}" if key == "accuracy" and value is not None else number(value, digits)


def verdicts(study: Study) -> Iterator[Verdict]:
    """By the rows that flatter least."""
    if not (part := next((name for name in PARTS if name in study.fits), None)):
        return
    count = len(study.parts[part]) if part in study.parts else None
    rows = f"{f'{count:,} ' if count else 'the '}{PARTS[part]} rows".replace("scored ", "")
    for output in study.model.outputs:
        key, unit = ("accuracy", "") if output.categories else ("rmse", output.unit)
        found = {name: scores[output.name].get(key) for name, scores in study.fits[part].items()}
        what = "classified rightly" if output.categories else "typical error (RMSE)"
        cards = [Card(measured(key, found["fuzzy"], 3), unit, f"{what} on {rows}")]
        cards += [
            Card(measured(key, value, 3), unit, _CAPTIONS[name])
            for name, value in found.items()
            if name in _CAPTIONS and value is not None
        ]
        if (r2 := study.fits[part]["fuzzy"][output.name].get("r2")) is not None and r2 > 0 and len(cards) < 3:
            cards.append(Card(f"{min(r2, 0.999):.1%}" if r2 < 1 else "100%", "", "of the variation explained (R²)"))
        sentences = [*_comparisons(found, key), _CAVEATS[part]]
        sentences += ["They are few, so the figures are rough."] * bool(count and count < FEW_ROWS)
        yield Verdict(output, cards, " ".join(sentences))


_CAPTIONS = {
    "linear": "for a plain linear fit",
    "persistence": "for “same as last time”",
    "free_run": "when fed its own predictions",
}
_CAVEATS = {
    "test": "The test rows played no part in training.",
    "check": "The check rows helped to choose the model, so their score flatters it.",
    "train": "The model was fitted to these same rows, so their score flatters it.",
    "all": "The linear fit was made on these same rows, which favours it.",
}


def _comparisons(found: dict[str, float | None], key: str) -> Iterator[str]:
    ours = found["fuzzy"]
    for name, rival in (("linear", "a linear fit"), ("persistence", "repeating the last measurement")):
        if ours is None or (theirs := found.get(name)) is None:
            continue
        if key == "accuracy":
            often = "more often than" if ours > theirs else "as often as" if ours == theirs else "less often than"
            yield f"The rules are right {often} {rival}."
        elif abs(ours - theirs) <= 0.03 * theirs:
            yield f"The rules do about as well as {rival}."
        elif ours < theirs:
            yield f"The error is {min(1 - ours / theirs, 0.99):.0%} less than that of {rival}."
        else:
            yield f"The rules do worse than {rival}."


def score_table(study: Study, output: Output) -> tuple[list[str], list[list[Any]]]:
    """Its headings; and for each line the part, its rows, the fit and the measures."""
    first = next(iter(study.fits.values()))["fuzzy"][output.name]
    keys = [key for key in MEASURES if key in first]
    lines = [
        [
            PARTS[part].capitalize() * (name == "fuzzy"),
            f"{len(study.parts[part]):,}" if name == "fuzzy" and part in study.parts else "",
            FITS.get(name, name),
            *(measured(key, scores[output.name].get(key)) for key in keys),
        ]
        for part in PARTS
        for name, scores in study.fits.get(part, {}).items()
        if name == "fuzzy" or any(value is not None for value in scores[output.name].values())
    ]
    return [MEASURES[key] for key in keys], lines


def coverage_step(study: Study) -> int:
    """Rules are counted on one row in so many."""
    return 1 if study.inputs is None else -(-len(study.inputs) * len(study.model.rules) // COVERAGE_CELLS)


def rule_lines(study: Study) -> list[Line]:
    """The most used first, where there are rows to tell."""
    rules, step = study.model.rules, coverage_step(study)
    used = None if study.inputs is None else coverage(study.model, study.traced, study.inputs[::step])
    lines = []
    for index in range(len(rules)) if used is None else np.argsort(-used.share, kind="stable").tolist():
        premise, *parts = (text.partition(" ")[2] for text in in_brief(rules[index]))
        rows, share = (None, 0.0) if used is None else (step * int(used.rows[index]), float(used.share[index]))
        lines.append(Line(index + 1, premise, parts, rows, share))
    return lines


def named_equations(study: Study) -> list[str]:
    return [
        f"{spell_name(output.name)} is {spell_name(term.name)}: {spell(brief(term.expression))}"
        for output in study.model.all_outputs.values()
        for term in output.equations
    ]
