from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fuzzydsl.analysis.terms import degrees
from fuzzydsl.compiler.arrays import Floats, Indices
from fuzzydsl.data.ranges import limited
from fuzzydsl.ir.formulas import Family
from fuzzydsl.ir.model import Model
from fuzzydsl.ir.options import FAMILY, choice, listed, option, whole
from fuzzydsl.ir.rules import Is
from fuzzydsl.ir.variables import Term
from fuzzydsl.training.partition.grid import Grid, even_terms
from fuzzydsl.training.rule_bases import Partition
from fuzzydsl.training.sampling import blocks
from fuzzydsl.training.stage import Context, Refusal


@dataclass(frozen=True, kw_only=True)
class WangMendel(Grid):
    """A Mamdani rule for each cell of a grid that holds rows. Its most typical row says which term it concludes."""

    terms: tuple[int, ...] = option((5,), listed(whole(1, 1000)), "for every input, or one count for each")
    family: Family | None = option(None, FAMILY, "of the terms: `triangle`")
    consequent: str = option("terms", choice("terms", "linear", "constant"), "or equations, fitted by least squares")

    def partition(self, model: Model, context: Context) -> Partition:
        terms, rows = self.input_terms(model, context, "triangle"), context.rows
        family = self.family or model.origin.scope.families["triangle"]
        for output in model.outputs if self.consequent == "terms" else ():
            if output.transform != "none" or not (
                output.categories or (output.range and np.isfinite(output.range).all())
            ):
                fix = "give it a finite range and no `transform`, or use `consequent = constant`"
                raise Refusal(f"`{output.name}` cannot be concluded by terms", fix)
            if not output.categories:
                own = rows.dataset.model.variables[output.name].terms and output.terms
                terms[output.name] = own or even_terms(output, rows.columns[output.name], max(2, *self.terms), family)
        variables = [*model.inputs, *(model.outputs if self.consequent == "terms" else ())]
        choices = [terms.get(variable.name) or variable.with_terms(()).all_terms for variable in variables]
        kind = np.min_scalar_type(max(map(len, choices)))  # short integers are sorted in linear time
        winners, merits = np.empty((len(variables), 0), kind), np.empty(0)  # a column for each cell so far
        for block in blocks(len(rows)):
            columns = [*limited(model, rows.inputs[block], "hold").T, *rows.targets[block].T]
            strongest, grades = map(np.array, zip(*map(_strongest, choices, columns), strict=True))
            winners, merits = np.hstack([winners, strongest.astype(kind)]), np.append(merits, grades.prod(axis=0))
            order = np.lexsort([-merits, *winners[: len(model.inputs)][::-1]])
            best = order[np.diff(winners[: len(model.inputs), order], prepend=-1).any(axis=0)]
            winners, merits = winners[:, best], merits[best]
            self.check_size(model, len(best), "use fewer terms or inputs")
        named = [
            [Is(v.name, own[k].name) for v, own, k in zip(variables, choices, row, strict=True)]
            for row in winners.T.tolist()
        ]
        conclusions = [tuple(rule[len(model.inputs) :]) for rule in named if self.consequent == "terms"]
        return Partition(terms, [rule[: len(model.inputs)] for rule in named], conclusions)


def _strongest(terms: Sequence[Term], column: Floats) -> tuple[Indices, Floats]:
    curves = [degrees(term, column) for term in terms]
    return np.argmax(curves, axis=0), np.max(curves, axis=0)
