"""Outputs that weigh a value from each rule by its strength: Takagi-Sugeno's equations, and Tsukamoto's inverses."""

from collections.abc import Iterator

from fuzzydsl.compiler.graph import Array, Node, fold, ordered, real, replaced, where, whole
from fuzzydsl.compiler.lowering.circuit import Gate
from fuzzydsl.compiler.lowering.premises import Firing, Premises
from fuzzydsl.compiler.lowering.rule_values import RuleValues
from fuzzydsl.compiler.lowering.sparse import RuleTree
from fuzzydsl.compiler.lowering.strengths import write_strengths
from fuzzydsl.compiler.lowering.templates import Template, Use, fill, operand, operation
from fuzzydsl.compiler.lowering.type_reduction import Weighted, in_order, reduced
from fuzzydsl.compiler.program import Builder, Write
from fuzzydsl.ir.rules import Equation, Is
from fuzzydsl.ir.variables import Output

_UNBOUNDED = {"/", "^", "exp", "log", "sqrt", "tan"}
Groups = dict[Template, list[tuple[int, Use]]]  # each value's formula, with the place of its strength


class Sugeno:
    """A classifier has such an average for each category: its score, which is 0 in a rule that does not give it."""

    def __init__(self, output: Output, premises: Premises, readings: Array, logarithms: bool = True) -> None:
        self.output, self.premises, self.readings = output, premises, readings
        self.averages, inverts = not (output.defuzzify and output.defuzzify.sums), output.method == "tsukamoto"
        firings = list(premises.firings(output))
        self.log = logarithms and self.averages and not inverts and premises.decays(firings)
        # Under `sum`, an equation that rules share may as well stand in each of them.
        norm = output.aggregate
        joins = norm is not None and (inverts or operation(norm) != "+")
        self.formulas = RuleValues(output, premises)
        self.tree: RuleTree | None = None
        self.leaves: dict[tuple[int, str | None], tuple[Template, list[Use]]] = {}  # by conclusion, with its category
        if RuleTree.may_serve(premises, firings) and not (self.log or joins):
            firings = self._plant(firings)
        parties: dict[object, list[Firing]] = {}
        for firing in firings:
            shared = joins and isinstance(firing.conclusion, Is)
            parties.setdefault(firing.conclusion if shared else firing.index_, []).append(firing)
        self.parties = [list(dict.fromkeys(firing.index_ for firing in party)) for party in parties.values()]
        self.channels: dict[str | None, Groups] = {label: {} for label in output.labels}
        for place, (key, party) in enumerate(parties.items()):
            for firing in party if isinstance(key, int) else party[:1]:
                template, use = self.formulas.of(firing)
                self.channels[_category(firing)].setdefault(template, []).append((place, use))

        def strength(key: object, party: list[Firing], lower: bool) -> Gate:
            if norm and isinstance(key, Is):
                return premises.join(norm, [premises.strength(firing, self.log, lower) for firing in party], self.log)
            return premises.strength(party[0], self.log, lower)

        self.gates = [strength(*party, False) for party in parties.items()]
        self.lower_gates = [strength(*party, True) for party in parties.items() if premises.has_intervals]
        self.reduces = premises.are_intervals(firings, self.log)

    def _plant(self, firings: list[Firing]) -> list[Firing]:
        """Puts rules whose values have the same formulas in a tree, if that is quicker. Gives the others."""
        values: dict[int, list[tuple[str | None, Template, Use]]] = {}
        for firing in firings:
            values.setdefault(firing.index_, []).append((_category(firing), *self.formulas.of(firing)))

        def kind(firing: Firing) -> object:
            return tuple((category, template) for category, template, _ in values[firing.index_])

        self.tree = RuleTree.of(self.premises, firings, kind)
        for firing in self.tree.firings if self.tree else ():
            for place, (category, template, use) in enumerate(values.pop(firing.index_)):
                self.leaves.setdefault((place, category), (template, []))[1].append(use)
        return [firing for firing in firings if firing.index_ in values]

    def write(self, build: Builder, degrees: Array) -> tuple[list[Node], Node]:
        """The value of each of the output's channels, and whether any rule fired."""
        if self.reduces:
            strengths, _ = write_strengths([*self.gates, *self.lower_gates], self.log, build, degrees)
            means = [self._reduced(groups, strengths, build) for groups in self.channels.values()]
            return [mean for mean, _ in means], means[0][1]
        parts = [self._fired(self.tree, build, degrees)] if self.tree else []
        if self.gates or not self.tree:
            parts.append(self._summed(build, degrees))
        total, *sums = (fold("+", column) for column in zip(*parts, strict=True))
        return [value / total if self.averages else value for value in sums], total > 0

    def _summed(self, build: Builder, degrees: Array) -> list[Node]:
        """The total strength of the rules that are not in the tree, and each channel's weighted sum."""
        strengths, total = write_strengths(self.gates, self.log, build, degrees)
        sums = [self._weighted(groups, strengths, build) if groups else real(0) for groups in self.channels.values()]
        return [total, *sums]

    def _fired(self, tree: RuleTree, build: Builder, degrees: Array) -> list[Node]:
        """The same, of those that are."""
        results = build.array("fired_sums", whole(1 + len(self.channels)))
        with build.row_by_row():
            total, sums = build.variable("total", 0), {label: build.variable("weighted", 0) for label in self.channels}
            with tree.fired(build, degrees) as (place, strength):
                build.add((total, strength))
                for (_, category), (template, uses) in self.leaves.items():
                    value = replaced(fill(template, uses, place, self.readings, build), {operand(0): strength})
                    build.add((sums[category], where(strength > 0, strength * value, 0)))
            build.assign(*(Write(results[at], value) for at, value in enumerate([total, *sums.values()])))
        return [results[at] for at in range(1 + len(sums))]

    def _weighted(self, groups: Groups, strengths: Array, build: Builder) -> Node:
        weighted = build.variable("weighted", 0)
        for place, value, guarded in self._each(groups, strengths, build):
            share = strengths[place] * value
            build.add((weighted, where(strengths[place] > 0, share, 0) if guarded else share))
        return weighted

    def itemised(self, build: Builder, degrees: Array) -> list[tuple[Array, Array]]:
        """For each channel: the weight and the value of each of the `parties`, whose products add up to it."""
        strengths, total = write_strengths([*self.gates, *self.lower_gates * self.reduces], self.log, build, degrees)
        size, found = build.size("RULES", len(self.gates)), []
        for groups in self.channels.values():
            found.append((weights := build.array("rule_weights", size), self.values(groups, strengths, size, build)))
            if self.reduces:
                self._reduced(groups, strengths, build, weights)
                continue
            with build.loop(size) as k:
                build.set(weights[k], strengths[k] / total if self.averages else strengths[k])
        return found

    def values(self, groups: Groups, strengths: Array, size: Node, build: Builder, guards: bool = True) -> Array:
        """Each party's value. With `guards`, one that may be nan at a strength of 0 is 0 there."""
        values = build.array("rule_values", size)
        if sum(map(len, groups.values())) < len(self.gates):
            with build.loop(size) as k:
                build.set(values[k], 0)
        for place, value, guarded in self._each(groups, strengths, build):
            build.set(values[place], where(strengths[place] > 0, value, 0) if guarded and guards else value)
        return values

    def _reduced(
        self, groups: Groups, strengths: Array, build: Builder, shares: Array | None = None
    ) -> tuple[Node, Node]:
        size = build.size("RULES", len(self.gates))
        values = self.values(groups, strengths, size, build)

        def items(k: Node) -> Weighted:
            return Weighted(values[k], strengths[size + k], strengths[k])

        return reduced(build, size, items, in_order(build, len(self.gates), size, items), shares)

    def _each(self, groups: Groups, strengths: Array, build: Builder) -> Iterator[tuple[Node, Node, bool]]:
        """Within a loop over each group: a strength's place, the value, and whether that may be nan at strength 0."""
        for template, group in groups.items():
            places = [place for place, _ in group]
            with build.loop(build.size("EQUATIONS_COUNT", len(group)), "Weigh each rule's equation.") as k:
                whole_run = len(places) == len(self.gates)
                place = k if whole_run else build.indices("EQUATION_RULES", places, "each one's rule")[k]
                value = fill(template, [use for _, use in group], k, self.readings, build)
                guarded = any(node.op in _UNBOUNDED for node in ordered([template.formula]))
                yield place, replaced(value, {operand(0): strengths[place]}), guarded


def _category(firing: Firing) -> str | None:
    return firing.conclusion.category if isinstance(firing.conclusion, Equation) else None
