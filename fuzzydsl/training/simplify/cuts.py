"""The kinds of cut. Each offers what could go from a model, with what seems to cost least first."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from functools import partial
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from fuzzydsl.analysis.coverage import coverage
from fuzzydsl.analysis.terms import likeness, span_of
from fuzzydsl.compiler.arrays import Floats
from fuzzydsl.compiler.predictor import Predictor
from fuzzydsl.data.rows import Rows
from fuzzydsl.ir.model import Model
from fuzzydsl.ir.numbers import has_fixed
from fuzzydsl.ir.variables import Input, Term, Variable
from fuzzydsl.training import rewriting
from fuzzydsl.training.editing import with_each_rule, with_terms
from fuzzydsl.training.learned import Learned
from fuzzydsl.training.rule_bases import everywhere
from fuzzydsl.training.scores import row_losses

SAMPLE = 2_000  # rows by which cuts are ranked
ALIKE = 0.6  # by Jaccard's index: a user's terms mean something, so they must be this alike to become one


class Offer(NamedTuple):
    cuts: Sequence[Hashable]
    apply: Callable[[Sequence[Any]], Model]  # some of them


Kind = Callable[[Model, Rows], Offer]


def idle_inputs(model: Model, rows: Rows) -> Offer:
    """By the error when each is shuffled."""
    rows, predictor, rng = rows.thinned(SAMPLE), Predictor(model), np.random.default_rng(0)

    def loss(name: str) -> float:
        inputs, place = rows.inputs.copy(), list(model.variables).index(name)
        inputs[:, place] = rng.permutation(inputs[:, place])
        return float(row_losses(predictor.compiled(inputs)[0], rows, rows).mean())

    means = {name: float(column.mean()) for name, column in rows.columns.items()}
    drop = partial(rewriting.without_inputs, model, means, _usage(model, rows))
    names = [name for name in rewriting.inputs_used(model) if name not in rewriting.inputs_used(drop([name]))]
    return Offer(sorted(names, key=loss), drop)


def idle_rules(model: Model, rows: Rows) -> Offer:
    """By their mean share of the strength."""
    usage, rules = _usage(model, rows), model.rules
    order = [rules[place] for place in np.argsort(usage, kind="stable") if not rewriting.is_fixed(model, rules[place])]
    return Offer(order if len(rules) > 1 else [], partial(rewriting.without_rules, model))


def idle_tests(model: Model, rows: Rows) -> Offer:
    """All tests of an input, which stays in the equations. The more alike its terms are, the less they decide."""
    untest = partial(rewriting.without_tests, model, _usage(model, rows))
    tested = [v for v in model.inputs if v.name in rewriting.tested(model) - rewriting.tested(untest([v.name]))]
    sameness = {v.name: _likeness(v, v.all_terms, rows).mean() for v in tested}
    return Offer(sorted(sameness, key=lambda name: -sameness[name]), untest)


def like_terms(model: Model, rows: Rows) -> Offer:
    """Pairs, with no term in two of them."""
    pairs: list[tuple[float, str, str, str]] = []
    for variable in model.all_variables.values():
        terms = [term for term in variable.terms if not has_fixed([term])]
        least = ALIKE if _has_users_terms(variable, rows) else 0.01
        table = _likeness(variable, terms, rows) if terms else np.eye(0)
        pairs += [
            (table[i, j], variable.name, a.name, b.name)
            for (i, a), (j, b) in combinations(enumerate(terms), 2)
            if table[i, j] >= least and _form(a) == _form(b)
        ]
    taken, cuts = set[tuple[str, str]](), []
    for _, name, first, second in sorted(pairs, key=lambda pair: -pair[0]):
        if taken.isdisjoint(both := [(name, first), (name, second)]):
            taken.update(both)
            cuts.append((name, first, second))
    return Offer(cuts, partial(rewriting.with_merged_terms, model, _usage(model, rows)))


def unconditional(model: Model, rows: Rows) -> Model | None:
    """A lone rule's tests decide nothing. Unless they are the user's, it gets one that always holds."""
    tested = [variable for variable in model.inputs if variable.name in rewriting.tested(model)]
    if (
        not tested
        or rewriting.is_fixed(model, rule := model.rules[0])
        or any(_has_users_terms(v, rows) for v in tested)
    ):
        return None
    terms, ((test,),), _ = everywhere(tested[0], model)
    return with_terms(with_each_rule(model, [replace(rule, premise=test)]), {v.name: () for v in tested} | dict(terms))


def has_strayed(model: Model, given: Model, rows: Rows) -> bool:
    """Whether a term of the user's has become so unlike what it was that its name would mislead."""
    for variable in model.all_variables.values():
        old = {term.name: term for term in given.all_variables[variable.name].terms}
        moved = [term for term in variable.terms if term != old.get(term.name, term)]
        likenesses = (_likeness(variable, [term, old[term.name]], rows)[0, 1] for term in moved)
        if moved and _has_users_terms(variable, rows) and any(each < ALIKE for each in likenesses):
            return True
    return False


def _has_users_terms(variable: Variable, rows: Rows) -> bool:
    spec = rows.dataset.model
    declared = () if variable.name in Learned.still_in(spec).terms else spec.all_variables[variable.name].terms
    return not {term.name for term in declared}.isdisjoint(term.name for term in variable.terms)


def _form(term: Term) -> object:
    """What two terms must share for their numbers to be averaged."""
    numbers = [(number.bounds, np.isinf(number.value) and number.value) for number in term.all_numbers]
    return [(bound.family, bound.height is None) for bound in term.bounds], numbers


def _likeness(variable: Variable, terms: Sequence[Term], rows: Rows) -> Floats:
    """Where the rows lie; for an output, across its range."""
    if isinstance(variable, Input):
        return likeness(terms, rows.thinned(SAMPLE).columns[variable.name])
    return likeness(terms, np.linspace(*span_of(variable), 500))


def _usage(model: Model, rows: Rows) -> Floats:
    return coverage(model, Predictor(model, traced=True), rows.thinned(SAMPLE).inputs).share + 1e-9
