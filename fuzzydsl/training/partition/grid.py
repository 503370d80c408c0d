from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from math import isfinite, prod

import numpy as np

from fuzzydsl.compiler.arrays import Floats
from fuzzydsl.ir.formulas import Family
from fuzzydsl.ir.model import Model
from fuzzydsl.ir.options import FAMILY, listed, option, whole
from fuzzydsl.ir.rules import Is
from fuzzydsl.ir.variables import Input, Term
from fuzzydsl.training.partition import Partition, Partitioner, ordered_names, term_at
from fuzzydsl.training.stage import Context, Refusal


@dataclass(frozen=True, kw_only=True)
class Grid(Partitioner):
    """Even terms on each input, and a rule for every combination. An input that declares terms keeps them."""

    terms: tuple[int, ...] = option((2,), listed(whole(1, 1000)), "for every input, or one count for each")
    family: Family | None = option(None, FAMILY, "of the terms: `bell`")

    def partition(self, model: Model, context: Context) -> Partition:
        inputs, columns = model.inputs, context.rows.columns
        if len(self.terms) not in (1, len(inputs)):
            raise Refusal(
                f"`terms` lists {len(self.terms)} counts for {len(inputs)} inputs", "give one, or one for each"
            )
        own = [variable.name for variable in context.rows.dataset.model.inputs if variable.terms]
        asked = self.terms * (len(inputs) // len(self.terms))
        counts = [
            len(variable.terms) if variable.name in own else count if np.ptp(columns[variable.name]) else 1
            for variable, count in zip(inputs, asked, strict=True)
        ]
        self.check_size(model, prod(counts), "use fewer terms or inputs, or cluster: partition fcm(rules = 10)")
        family = self.family or model.origin.scope.families["bell"]
        terms = {
            variable.name: variable.terms
            if variable.name in own
            else even_terms(variable, columns[variable.name], count, family)
            for variable, count in zip(inputs, counts, strict=True)
        }
        return Partition(terms, list(product(*([Is(name, term.name) for term in terms[name]] for name in terms))))


def even_terms(variable: Input, column: Floats, count: int, family: Family) -> Sequence[Term]:
    """Across the column's values, crossing at 0.5; or across the whole range, if it would be left uncovered."""
    ends = [end for end in variable.range or () if isfinite(end)]
    terms: list[Term] = []
    for values in ([column.min(), column.max()], [column.min(), column.max(), *ends]):
        low, high = float(min(values)), float(max(values))
        spread = (high - low) / max(1, 2 * (count - 1)) or max(1.0, abs(low))
        middles = np.linspace(low, high, count).tolist() if count > 1 else [(low + high) / 2]
        terms = [
            term_at(name, family, middle, spread) for name, middle in zip(ordered_names(count), middles, strict=True)
        ]
        if all(any(term.degree(end) for term in terms) for end in ends):
            break
    return terms
