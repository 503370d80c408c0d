"""Training makes one model after another that differ only in their numbers. Those can share one lowering."""

from dataclasses import dataclass, field
from functools import lru_cache

from fuzzydsl.compiler.lowering import lower
from fuzzydsl.compiler.lowering.sparse import LEAST_RULES
from fuzzydsl.compiler.program import Program
from fuzzydsl.ir.expressions import Call, Expression, Number
from fuzzydsl.ir.model import Model
from fuzzydsl.ir.numbers import Numbering
from fuzzydsl.ir.rules import Conclusion, Equation
from fuzzydsl.ir.variables import EquationTerm, Term, Variable


@dataclass(frozen=True)
class _Form:
    """All that `lower` reads of a model but the values of its numbers. Whatever it comes to read belongs here too."""

    parts: object
    example: Model = field(compare=False)


def program_of(model: Model, training: bool = False) -> Program:
    """As `lower` gives it. Only for output sets and for large rule bases does that look at the numbers."""
    if len(model.rules) >= LEAST_RULES or any(output.terms for output in model.all_outputs.values()):
        return lower(model, training)
    return _lowered(_form(model), training).refilled(Numbering(model).values)


@lru_cache(maxsize=32)
def _lowered(form: _Form, training: bool) -> Program:
    return lower(form.example, training)


def _form(model: Model) -> _Form:
    rules = [(rule.premise, bool(rule.weight), *map(_conclusion, rule.conclusions)) for rule in model.rules]
    blocks = [(len(block.rules), block.and_, block.or_, block.chaining) for block in model.blocks]
    scope, variables = model.origin.scope, map(_variable, model.all_variables.values())
    implied = scope.hedges["not"], scope.norms["sum"], scope.norms["max"]
    return _Form((len(model.inputs), len(model.outputs), *variables, *blocks, *rules, *implied), model)


def _variable(variable: Variable) -> object:
    options = [getattr(variable, name) for name in variable.__dataclass_fields__ if name not in _BY_TERM]
    return (*options, *map(_term, variable.declared_terms))


_BY_TERM = "terms", "equations", "comments"


def _term(term: Term | EquationTerm) -> object:
    if isinstance(term, EquationTerm):
        return term.name, _formula(term.expression)
    return term.name, term.family, len(term.numbers), bool(term.height), term.lower and _term(term.lower)


def _conclusion(part: Conclusion) -> object:
    return (part.variable, part.category, _formula(part.expression)) if isinstance(part, Equation) else part


def _formula(expression: Expression) -> object:
    if isinstance(expression, Call):
        return (expression.function, *map(_formula, expression.arguments))
    return None if isinstance(expression, Number) else expression
