"""Inputs at which no rule fires, as far as they show along one input or in a table of two.

A set of places is an integer with a bit for each, so that one pass over the rules settles them all.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, reduce
from itertools import product
from operator import and_, or_

from fuzzydsl.analysis.advice.axis import ANYWHERE, Axis
from fuzzydsl.analysis.advice.sites import Finding, Sites, Written, listing
from fuzzydsl.errors import counted
from fuzzydsl.ir.check.formulas import PROBES
from fuzzydsl.ir.formulas import Formula
from fuzzydsl.ir.model import Model
from fuzzydsl.ir.rules import Block, Is, Premise, Table, tests_in
from fuzzydsl.ir.variables import Output
from fuzzydsl.syntax.diagnostics import Located

MAX_PEAKS = 250  # tried along each side of a table


def gaps(model: Model, sites: Sites) -> Iterator[Finding]:
    """An output with a `default` has provided for them. So has a typed `nan`, but other tools write that unasked."""
    rules: dict[str, list[Written]] = defaultdict(list)
    for written in sites.rules:
        for name in dict.fromkeys(conclusion.variable for conclusion in written.rule.conclusions):
            rules[name].append(written)
    for name, output in model.all_outputs.items():
        options = sites.declarations[name].head.child("options")
        typed = options and not model.origin.locate and any(option.text == "default" for option in options.children)
        if rules[name] and output.default is None and not typed:
            yield from _Coverage(model, sites, output, rules[name]).findings()


class _Coverage:
    """Of one output."""

    def __init__(self, model: Model, sites: Sites, output: Output, rules: list[Written]) -> None:
        self.sites, self.output, self.rules = sites, output, rules
        tests: dict[str, set[Is]] = defaultdict(set)
        for written in rules:
            for test in tests_in(written.rule.premise):
                tests[test.variable].add(test)
        self.tested = list(tests)
        self.axes = {v.name: Axis(v, tests[v.name]) for v in model.inputs if v.name in tests}
        self.uncovered: dict[str, int] = {}

    def findings(self) -> Iterator[Finding]:
        for name, axis in self.axes.items():
            self.uncovered[name] = self.unfired(axis.masks, axis.mask(axis.domain))
            if stretches := axis.described(self.uncovered[name]):
                remedy = "add a rule" if axis.variable.categories else "widen a term, add a rule"
                yield self.finding(self.sites.origin.variables[name], f"`{name}` is {listing(stretches, 'or')}", remedy)
        tables = [(table, lines) for table, lines in self.sites.tables if table.output == self.output.name]
        for table, lines in {(t.rows, t.columns, t.row_terms, t.column_terms): (t, at) for t, at in tables}.values():
            yield from self.empty_cells(table, lines)
        if not tables and len(self.tested) == len(self.axes) == 2:  # such rules are a table in all but their layout
            (rows, sides), (columns, tops) = ((name, tuple(self.axes[name].terms)) for name in self.tested)
            yield from self.empty_cells(Table("", sides, tops, (), rows=rows, columns=columns), {})

    def empty_cells(self, table: Table, lines: Mapping[str, Located]) -> Iterator[Finding]:
        """A cell is tried where its two terms peak. Its neighbours, or rules elsewhere, may well cover that."""
        if table.rows == table.columns or not {table.rows, table.columns} <= set(self.axes):
            return
        (sides, by_side), (tops, by_top) = (
            self.probes(table.rows, table.row_terms),
            self.probes(table.columns, table.column_terms),
        )
        width = len(tops)
        line, column = (1 << width) - 1, sum(1 << row * width for row in range(len(sides)))
        masks = {test: sum(line << row * width for row in rows) for test, rows in by_side.items()}
        masks |= {test: column * sum(1 << place for place in places) for test, places in by_top.items()}
        bits = f"{self.unfired(masks, line * column):b}"[::-1]
        cells = {
            (side[0], top[0]): (side[1], top[1])
            for (side, top), bit in zip(product(sides, tops), bits, strict=False)
            if bit == "1"
        }
        if cells:
            (side, top), (x, y) = next(iter(cells.items()))
            where = f"`{table.rows} is {side} and {table.columns} is {top}`"
            if not (self.axes[table.rows].variable.categories and self.axes[table.columns].variable.categories):
                where += f", as at ({self.axes[table.rows].at(x)}, {self.axes[table.columns].at(y)})"
            others = f", nor in {counted(len(cells) - 1, 'other cell')}" * (len(cells) > 1)
            at = lines.get(side) or self.sites.origin.variables[self.output.name]
            yield self.finding(at, where + others, "fill the cell" if lines else "add a rule")

    def probes(self, name: str, terms: Sequence[str]) -> tuple[list[tuple[str, float]], dict[Is, list[int]]]:
        """The terms' peaks that lie in no gap of their own input; and for each test, those at which it may hold."""
        axis = self.axes[name]
        peaks = [(term, x, bisect_right(axis.cuts, x) - 1) for term in terms for x in axis.peaks(term)]
        peaks = [peak for peak in peaks if not self.uncovered[name] >> peak[2] & 1][:MAX_PEAKS]
        holding = {
            test: [n for n, peak in enumerate(peaks) if mask >> peak[2] & 1] for test, mask in axis.masks.items()
        }
        return [peak[:2] for peak in peaks], holding

    def unfired(self, masks: dict[Is, int], places: int) -> int:
        for rule, block, _ in self.rules:
            if not (places := places & ~_may_hold(rule.premise, block, masks)):
                break
        return places

    def finding(self, at: Located, where: str, remedy: str) -> Finding:
        fix = remedy if self.output.categories else f"{remedy}, or give `{self.output.name}` a `default`"
        return Finding(at, f"no rule for `{self.output.name}` fires where {where}", fix)


def _may_hold(premise: Premise, block: Block, masks: dict[Is, int]) -> int:
    if isinstance(premise, Is):
        return masks.get(premise, ANYWHERE)
    formula = {"and": block.and_, "or": block.or_}.get(premise.word, premise.hedge)
    if not (formula and (join := _joining(formula))):
        return ANYWHERE
    return reduce(join, [_may_hold(part, block, masks) for part in premise.parts])


@cache
def _joining(formula: Formula) -> Callable[[int, int], int] | None:
    """Whether a norm or hedge gives 0 if any degree is 0, or only if all are, or not even then."""
    trials = product(PROBES, repeat=len(formula.parameters))
    if all(formula(*degrees) == 0 for degrees in trials if 0 in degrees):
        return and_
    return or_ if formula(*[0.0] * len(formula.parameters)) == 0 else None
