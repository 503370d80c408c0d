"""Terms that can play no part: no rule names them, or they lie beyond the range."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from math import isfinite

from fuzzydsl.analysis.advice.sites import Finding, Sites, listing
from fuzzydsl.ir.model import Model
from fuzzydsl.ir.rules import Is, tests_in
from fuzzydsl.ir.spelling import spell_list
from fuzzydsl.ir.variables import Input, Term
from fuzzydsl.syntax.tree import Statement

FAINT = 1e-3  # of a term's degree outside the range; a curve's tail never quite reaches 0
_STEPS = 64


def unused_terms(model: Model, sites: Sites) -> Iterator[Finding]:
    """Variables that share a block share its terms, so it is enough that one of them uses each."""
    if not model.rules or (model.train and model.train.statement and _makes_rules(model.train.statement)):
        return
    used = defaultdict(set)
    for rule in model.rules:
        for part in (*tests_in(rule.premise), *rule.conclusions):
            if isinstance(part, Is):
                used[sites.declarations[part.variable].start].add(part.term)
    for start, name in {statement.start: name for name, statement in reversed(sites.declarations.items())}.items():
        if idle := [node for term, node in sites.terms(name).items() if term not in used[start]]:
            terms, several = listing([f"`{node.text}`" for node in idle]), len(idle) > 1
            fix = f"use {'them' if several else 'it'} in a rule, or remove {'them' if several else 'it'}"
            yield Finding(idle[0], f"no rule uses the term{'s' * several} {terms} of `{name}`", fix)


def _makes_rules(stage: Statement) -> bool:
    return any(word.text in ("partition", "auto") for word in stage.head.children[:1]) or any(
        map(_makes_rules, stage.body or ())
    )


def stray_terms(model: Model, sites: Sites) -> Iterator[Finding]:
    """Training may move a curve far out and use only its tail, so a trained term is stray only if it has none."""
    faint, told = 0.0 if model.trained else FAINT, set()
    for name, variable in model.all_variables.items():
        statement = sites.declarations[name]
        if (
            not variable.range
            or statement.start in told
            or (isinstance(variable, Input) and variable.outside == "extrapolate")
        ):
            continue
        told.add(statement.start)
        nodes = sites.terms(name)
        for term in variable.terms:
            if _lies_outside(term, *variable.range, faint):
                message = f"`{term.name}` lies outside the range of `{name}`, {spell_list(variable.range)}"
                yield Finding(nodes[term.name], message, "move the term, or widen the range")


def _lies_outside(term: Term, low: float, high: float, faint: float) -> bool:
    """A term's own numbers are where it peaks or turns, so they are tried as well as an even grid."""
    marks = [*filter(isfinite, (*term.values, low, high))]
    if not marks:
        return False
    first, last = min(marks), max(marks)
    marks += [2 * first - last - 1, 2 * last - first + 1, *((a + b) / 2 for a, b in pairwise(sorted(marks)))]
    inside = [x for x in marks if low <= x <= high]
    if not inside or any(term.degree(x) > FAINT for x in inside):
        return False
    inside += [min(inside) + (max(inside) - min(inside)) * step / _STEPS for step in range(1, _STEPS)]
    outside = max((term.degree(x) for x in marks if not low <= x <= high), default=0)
    return outside > 0 and all(term.degree(x) <= faint * outside for x in inside)
