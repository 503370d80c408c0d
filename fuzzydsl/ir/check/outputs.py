"""Whether each output's options suit the rules that conclude it, and whether the outputs can be put in order."""

from collections.abc import Sequence
from graphlib import CycleError, TopologicalSorter
from math import isclose, isfinite
from typing import NoReturn

from fuzzydsl.ir.check.formulas import PROBES
from fuzzydsl.ir.defuzzifiers import EQUATION_METHODS
from fuzzydsl.ir.formulas import Formula, hedged
from fuzzydsl.ir.hierarchy import graded_by, results_read
from fuzzydsl.ir.rules import Block, Is, Rule, hedges_in
from fuzzydsl.ir.variables import Output, Variable
from fuzzydsl.syntax.diagnostics import Reporter, Span


def check_outputs(
    variables: dict[str, Variable],
    has_equations: dict[str, bool],
    blocks: Sequence[Block],
    places: dict[str, Span],
    report: Reporter,
) -> None:
    outputs = {name: variable for name, variable in variables.items() if isinstance(variable, Output)}
    rules: dict[str, list[Rule]] = {name: [] for name in outputs}
    for rule in (rule for block in blocks for rule in block.rules):
        for part in rule.conclusions:
            rules[part.variable].append(rule)
    intervals = {(name, term.name) for name, variable in variables.items() for term in variable.terms if term.lower}
    graded = graded_by(blocks, outputs) if intervals else {}
    for name, equations in has_equations.items():
        with report.recovering():
            checker = _Checker(outputs[name], rules[name], places[name], report)
            checker.check(equations)
            if intervals.intersection(graded.get(name, ())) or any(term.lower for term in checker.terms):
                checker.check_type_2()
    for name, output in outputs.items():
        if output.hidden and (output.holds or output.from_ or output.missing):
            option = "default = previous" if output.holds else "from" if output.from_ else "missing"
            report.error(places[name], f"`{option}` does not apply to a hidden output", "remove one of the two options")
    if outputs and all(output.hidden for output in outputs.values()):
        report.error(places[next(iter(outputs))], "every output is hidden", "remove `hidden` from the last")
    try:
        TopologicalSorter(results_read(blocks, outputs)).prepare()
    except CycleError as error:
        circle = error.args[1][::-1]
        fix = f"for an earlier row's value, declare an input with `(from = lag({circle[0]}, 1))`"
        message = f"outputs cannot depend on themselves: {' needs '.join(f'`{name}`' for name in circle)}"
        report.error(places[circle[0]], message, fix)


class _Checker:
    def __init__(self, output: Output, rules: list[Rule], at: Span, report: Reporter) -> None:
        self.output, self.rules, self.at, self.report = output, rules, at, report
        parts = (part for rule in rules for part in rule.conclusions if part.variable == output.name)
        self.named = [part for part in parts if isinstance(part, Is)]
        concluded = {part.term for part in self.named}
        self.terms = [term for term in output.terms if term.name in concluded]

    def fail(self, message: str, fix: str = "") -> NoReturn:
        self.report.fail(self.at, message, fix)

    def check(self, equations: bool) -> None:
        output, name = self.output, self.output.name
        if output.method and (output.method in EQUATION_METHODS) != equations:
            message = f"`{output.method}` does not suit `{name}`, whose rules conclude "
            self.fail(message + ("equations" if equations else "terms"), "remove the `defuzzify` option")
        if equations and output.aggregate and output.aggregate.name != "sum" and not self.named:
            fix = "remove the option, or name the equations as terms, so that rules can share them"
            self.fail("equations written in the rules are aggregated by `sum`", fix)
        if output.transform == "log" and output.fallback is not None and output.fallback <= 0:
            self.fail("with `transform = log`, the `default` must be above 0")
        if output.categories:
            return
        if not equations:
            (self.check_tsukamoto if output.method == "tsukamoto" else self.check_sets)()
            if output.transform != "none":
                self.fail("`transform` is for outputs whose rules conclude equations", "remove the option")
        if output.aggregate and self.named and not _joins_sets(output.aggregate):
            message = f"`{output.aggregate.name}` cannot aggregate"
            self.fail(message, "that takes a norm like `max` or `sum`: one degree, if the other is 0")

    def check_sets(self) -> None:
        output, name = self.output, self.output.name
        points = [term.name for term in self.terms if any(bound.family.is_point for bound in term.bounds)]
        if points and not (output.defuzzify and output.defuzzify.samples):
            for part in self.named:
                if part.term in points and hedged(0.0, part.hedges):
                    message = f"`{part.term}` is a singleton, and with its hedge it would cover all other values"
                    self.fail(message, "conclude the terms that do hold, or put the hedge on the premise")
            if all(term.family.is_point and not term.lower for term in self.terms):
                return
            fix = "make all of its concluded terms plain singletons, or none"
            self.fail(f"`{points[0]}` is a singleton, which has no area beside the other terms of `{name}`", fix)
        if not (output.range and all(map(isfinite, output.range))) and name not in self.report.doubtful:
            message = f"`{name}` needs a finite range to take its {output.method or 'centroid'} over"
            self.fail(message, f"write `{name} in [low, high]`")

    def check_tsukamoto(self) -> None:
        for term in self.terms:
            if not term.family.inverse:
                message = f"`tsukamoto` cannot invert `{term.name}`, as `{term.family.name}` has no `inverse`"
                self.fail(message, "use a family that only rises or falls, such as `ramp`, `s_shape` or `sigmoid`")
            if not all(map(isfinite, term.values)):
                self.fail(f"`tsukamoto` cannot invert `{term.name}`, which is level", "give it finite numbers")
        if refused := [part for part in self.named if part.hedges]:
            self.fail(f"`tsukamoto` cannot invert `{refused[0].term}` with a hedge", "put the hedge on the premise")

    def check_type_2(self) -> None:
        output = self.output
        if output.method not in (None, "centroid", "weighted_average") or (output.categories and self.named):
            what = f"`{output.method}`" if output.method else "a vote for a class"
            fix = "use `centroid`, or equations with `weighted_average`"
            self.fail(f"`{output.name}` depends on type-2 terms, which {what} cannot reduce", fix)
        hedges = {hedge for rule in self.rules for hedge in hedges_in(rule.premise)}
        for hedge in sorted(hedges.union(*(part.hedges for part in self.named)), key=lambda hedge: hedge.name):
            if not hedge.trend:
                self.fail(f"the hedge `{hedge.name}` both rises and falls, so it cannot be used with type-2 terms")


def _joins_sets(norm: Formula) -> bool:
    return all(isclose(norm(degree, 0.0), degree) and isclose(norm(0.0, degree), degree) for degree in PROBES)
