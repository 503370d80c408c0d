"""Why a model gives what it does for one row. The working is read out of the model's own program."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from math import isfinite, isnan
from typing import Any

import numpy as np

from fuzzydsl.analysis.explain.shares import Account, Working, account
from fuzzydsl.compiler.predictor import Predictor
from fuzzydsl.ir.expressions import Expression, Number, map_leaves
from fuzzydsl.ir.familiarity import UNFAMILIAR
from fuzzydsl.ir.model import Model
from fuzzydsl.ir.printer import spell_rule
from fuzzydsl.ir.rules import Equation, Rule
from fuzzydsl.ir.spelling import spell_float, spell_list
from fuzzydsl.ir.variables import Input, Term

Memberships = dict[str, dict[str, float]]  # by variable and term


@dataclass(frozen=True)
class Firing:
    rule: int  # counted from 1
    text: str
    strength: float
    lower_strength: float  # the same, unless type-2 terms make it an interval


@dataclass(frozen=True, repr=False)
class Explanation:
    inputs: dict[str, float | str | None]
    memberships: Memberships
    lower_memberships: Memberships  # of type-2 terms
    rules: list[Firing]
    outputs: dict[str, Account]  # hidden ones too, each after those that it reads
    missing: list[str]  # inputs
    outside: list[str]  # inputs beyond their range
    flags: dict[str, bool]  # the status bits by name, and `unfamiliar`
    notes: list[str]

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)

    def __repr__(self) -> str:
        from fuzzydsl.analysis.explain.text import described

        return "\n".join([described(self), *(f"note: {note}" for note in self.notes)])


def explain(model: Model, traced: Predictor, row: Sequence[float], unfamiliar: bool = False) -> Explanation:
    results, counts = traced.row(row)
    working = Working(model, {key: np.array(results[place]) for key, place in traced.program.readouts.items()})
    given = list(zip(model.inputs, row, strict=True))
    missing = [v.name for v, value in given if not isfinite(value) or (v.is_reading and value in v.missing)]
    outside = [(v, x) for v, x in given if v.name not in missing and v.range and not v.range[0] <= x <= v.range[1]]
    strengths = [np.where(bool(missing), np.nan, np.exp(working.logs(lower))).tolist() for lower in (False, True)]
    notes = [f"`{name}` is missing, so there is no result" for name in missing]
    notes += [_beyond(model, variable, value) for variable, value in outside]
    notes += [UNFAMILIAR] * unfamiliar
    return Explanation(
        inputs={v.name: None if v.name in missing else v.shown(value) for v, value in given},
        memberships=_memberships(working, missing, lower=False),
        lower_memberships=_memberships(working, missing, lower=True),
        rules=[
            Firing(number, " ".join(in_brief(rule)), *ends)
            for number, (rule, *ends) in enumerate(zip(model.rules, *strengths, strict=True), 1)
        ],
        outputs={output.name: account(output, working) for output in model.evaluation_order},
        missing=missing,
        outside=[variable.name for variable, _ in outside],
        flags={name: bool(count) for name, count in counts._asdict().items()} | {"unfamiliar": unfamiliar},
        notes=notes + counts._replace(missing=0, outside=0).notes(1),
    )


def _memberships(working: Working, missing: Sequence[str], lower: bool) -> Memberships:
    model, found = working.model, Memberships()
    readable = [*model.inputs, *(model.all_outputs[name] for name in model.feeding)]
    for variable, reading in zip(readable, working.readouts["readings"], strict=True):
        lacks = variable.name in missing or isnan(working.readouts.get((variable.name, "result"), [0])[0])
        if not lacks and (terms := [term for term in variable.all_terms if term.lower or not lower]):
            found[variable.name] = {term.name: _degree(term, float(reading), lower) for term in terms}
    return found


def _degree(term: Term, x: float, lower: bool) -> float:
    degree = min(term.degree(x), term.lower.degree(x)) if lower and term.lower else term.degree(x)
    return degree + 0.0  # never a truth value, or -0


def _beyond(model: Model, variable: Input, value: float) -> str:
    assert variable.range
    seen = model.trained and variable.name in model.trained.learned_ranges
    effect = {"hold": "its terms see the nearer end", "clamp": "the nearer end is used"}.get(variable.outside)
    place = (
        f"{'below' if value < variable.range[0] else 'above'} {'the range seen in training' if seen else 'its range'}"
    )
    return f"`{variable.name}` is {spell_float(value)}, {place} {spell_list(variable.range)}" + f"; {effect}" * bool(
        effect
    )


def brief(expression: Expression) -> Expression:
    """For reading: its numbers have four digits, and no marks for training."""
    return map_leaves(expression, lambda x: Number(float(f"{x.value:.4g}")) if isinstance(x, Number) else x)


def in_brief(rule: Rule) -> list[str]:
    """A rule's premise, and then each conclusion."""
    parts = [replace(c, expression=brief(c.expression)) if isinstance(c, Equation) else c for c in rule.conclusions]
    return spell_rule(Rule(rule.premise, tuple(parts), rule.weight and Number(float(f"{rule.weight.value:.3g}"))))
