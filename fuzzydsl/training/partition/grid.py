from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle, product
from math import isfinite, prod
from typing import ClassVar

import numpy as np

from fuzzydsl.compiler.arrays import Floats
from fuzzydsl.ir.expressions import Expression, Name
from fuzzydsl.ir.formulas import Family
from fuzzydsl.ir.model import Model
from fuzzydsl.ir.options import FAMILY, listed, option, whole
from fuzzydsl.ir.rules import Is
from fuzzydsl.ir.variables import Term, Variable
from fuzzydsl.training.naming import placeholder
from fuzzydsl.training.partition import Partitioner
from fuzzydsl.training.rule_bases import Partition, term_at
from fuzzydsl.training.stage import Context, Refusal


@dataclass(frozen=True, kw_only=True)
class Grid(Partitioner):
    """Even terms on each input, and a rule for every combination. An input that declares terms keeps them."""

    smaller: ClassVar[str] = "use fewer terms or inputs, or cluster: partition fcm(rules = 10)"

    terms: tuple[int, ...] = option((2,), listed(whole(1, 1000)), "for every input, or one count for each")
    family: Family | None = option(None, FAMILY, "of the terms: `bell`")

    def bases(self, model: Model) -> list[Expression]:
        """A category is constant within its rules."""
        return [basis for basis in super().bases(model) if isinstance(basis, Name)]

    def partition(self, model: Model, context: Context) -> Partition:
        terms = self.input_terms(model, context, "bell")
        names = [[Is(v.name, term.name) for term in terms[v.name] or v.with_terms(()).all_terms] for v in model.inputs]
        if any(len(tests) > 1 for tests in names):  # a lone term that we made would be in every rule, and cancel
            own = context.rows.dataset.model.variables
            terms = {name: made for name, made in terms.items() if len(made) != 1 or own[name].terms}
            names = [tests for tests in names if tests[0].variable in terms]
        self.check_size(model, prod(map(len, names)), self.smaller)
        return Partition(terms, list(product(*names)))

    def input_terms(self, model: Model, context: Context, usual_family: str) -> dict[str, Sequence[Term]]:
        """A categorical input needs none: its categories serve."""
        inputs, family = model.inputs, self.family or model.origin.scope.families[usual_family]
        if len(self.terms) not in (1, len(inputs)):
            raise Refusal(
                f"`terms` lists {len(self.terms)} counts for {len(inputs)} inputs", "give one, or one for each"
            )
        declared, terms = context.rows.dataset.model.variables, dict[str, Sequence[Term]]()
        for variable, count in zip(inputs, cycle(self.terms)):
            if declared[variable.name].terms or variable.categories:
                terms[variable.name] = variable.terms if declared[variable.name].terms else ()
            else:
                column = context.rows.columns[variable.name]
                terms[variable.name] = even_terms(variable, column, count if np.ptp(column) else 1, family)
        return terms


def even_terms(variable: Variable, column: Floats, count: int, family: Family) -> Sequence[Term]:
    """Across the column's values, crossing at 0.5; or across the whole range, if it would be left uncovered."""
    ends = [end for end in variable.range or () if isfinite(end)]
    terms: list[Term] = []
    for values in ([column.min(), column.max()], [column.min(), column.max(), *ends]):
        low, high = float(min(values)), float(max(values))
        spread = (high - low) / max(1, 2 * (count - 1)) or max(1.0, abs(low))
        middles = np.linspace(low, high, count).tolist() if count > 1 else [(low + high) / 2]
        terms = [term_at(placeholder(n), family, middle, spread) for n, middle in enumerate(middles)]
        if all(any(term.degree(end) for term in terms) for end in ends):
            break
    return terms
