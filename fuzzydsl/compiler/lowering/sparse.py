"""Large rule bases of which few rules fire, such as grids of triangles.

The rules' tests form a tree, with a level for each place in the premise. A row descends only the branches whose degree
is not 0, so it costs what its terms and its firing rules cost. Which those are is found from the degrees themselves:
any family will do, and the estimate that chooses this form affects only the speed.
"""

from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from itertools import accumulate, pairwise
from math import inf, isfinite
from typing import TypeVar

from fuzzydsl.compiler.graph import Array, Node, apply, where
from fuzzydsl.compiler.lowering.circuit import Gate
from fuzzydsl.compiler.lowering.premises import Firing, Premises
from fuzzydsl.compiler.lowering.shapes import Shape
from fuzzydsl.compiler.lowering.templates import Use, applied, graded, operation
from fuzzydsl.compiler.program import Builder, Write
from fuzzydsl.ir.formulas import Formula, hedged
from fuzzydsl.ir.rules import Is, Premise

Key = TypeVar("Key", bound=Hashable)
LEAST_RULES = 128
GAIN = 16  # a kernel descends a row at a time, and each step costs about as much as so many on full lanes
PROBES = 64


class RuleTree:
    """Its `firings` have premises of one length and norm, no two alike. A rule is known by its place among them."""

    def __init__(self, premises: Premises, firings: Sequence[Firing]) -> None:
        self.firings = firings
        self.gates: list[Gate] = []  # the tests, level by level, once the tree is chosen
        paths = [_parts(firing) for firing in firings]
        self.levels = [{part: at for at, part in enumerate(dict.fromkeys(level))} for level in zip(*paths, strict=True)]
        # A node is where its line of children begins. In the last level's lines, a child is a rule's place plus 1.
        self.children, self.nodes = [0] * len(self.levels[0]), 1
        self.steps = self._grow(paths, [_chances(premises, level) for level in self.levels])

    def _grow(self, paths: list[tuple[Premise, ...]], chances: list[list[float]]) -> float:
        """Gives the steps that a row is expected to take: one for each test, and one for each branch that it tries."""
        tried = [*map(sum, chances), 0.0]  # of the branches below a node, by its depth
        steps = sum(map(len, chances)) + tried[0]
        for place, path in enumerate(paths):
            node, reach = 0, 1.0
            for depth, (level, part) in enumerate(zip(self.levels, path, strict=True), 1):
                slot = node + level[part]
                reach *= chances[depth - 1][level[part]]
                if not self.children[slot]:
                    self.nodes += 1
                    steps += reach * tried[depth]
                    if depth < len(path):
                        self.children[slot] = len(self.children)
                        self.children += [0] * len(self.levels[depth])
                    else:
                        self.children[slot] = place + 1
                node = self.children[slot]
            if len(self.children) > GAIN * len(paths) * len(path):  # few rules share their terms
                return inf
        return steps

    @staticmethod
    def may_serve(premises: Premises, firings: Sequence[Firing]) -> bool:
        return premises.may_skip and len(firings) >= LEAST_RULES

    @classmethod
    def of(
        cls, premises: Premises, firings: Sequence[Firing], kind: Callable[[Firing], object] = lambda _: None
    ) -> "RuleTree | None":
        """Of the largest set of rules that are of one kind and fit in a tree, if that would be quicker."""
        if not cls.may_serve(premises, firings):
            return None
        alike: dict[object, dict[Premise, Firing]] = {}
        for firing in firings:
            if _keeps_zero(norm := firing.block.and_):
                key = norm.name, firing.block.or_.name, len(_parts(firing)), kind(firing)
                alike.setdefault(key, {}).setdefault(firing.rule.premise, firing)
        if len(chosen := max(alike.values(), key=len, default={})) < LEAST_RULES:
            return None
        tree = cls(premises, list(chosen.values()))
        if not GAIN * tree.steps < tree.nodes + len(chosen):
            return None
        tree.gates = [premises.degree(part, tree.firings[0]) for level in tree.levels for part in level]
        return tree

    @contextmanager
    def fired(self, build: Builder, degrees: Array) -> Iterator[tuple[Node, Node]]:
        """Within `build.row_by_row`: a loop over the rules that fire, with each one's place and strength."""
        tests = build.indices("TESTS", [gate.place for gate in self.gates], "the degree of each, level by level")
        starts = build.indices("LEVEL_STARTS", list(accumulate(map(len, self.levels), initial=0)), "among the tests")
        children = build.indices("CHILDREN", self.children, "for each node and test: a node, 1 + a rule, or 0 for none")
        size = build.size("TREE_NODES", self.nodes + 1)
        nodes, strengths = build.array("reached", size), build.array("reached_strength", size)
        # The nodes reached form a queue, which starts with the root. Those of the level in hand are `first` to `last`.
        first, last, end = (build.variable(name, at) for name, at in (("level_first", 0), ("level_end", 1), ("end", 1)))
        build.assign(Write(nodes[0], first), Write(strengths[0], end))
        with build.loop(build.size("LEVELS", len(self.levels)), "Follow the tests whose degree is not 0.") as k:
            with build.loop(starts[k + 1], start=starts[k]) as j:
                degree = degrees[tests[j]]
                stop = where(apply("==", degree, 0), first, last)  # a loop of no passes stands for `if`
                with build.loop(_index(stop), start=_index(first)) as i:
                    child = children[_index(nodes[i]) + j - starts[k]]
                    strength = where(k > 0, applied(self.firings[0].block.and_, strengths[i], degree), degree)
                    # Written whether or not there is such a child; the queue grows only if there is.
                    writes = Write(nodes[_index(end)], child), Write(strengths[_index(end)], strength)
                    build.assign(*writes, Write(end, where(child > 0, 1, 0), adds=True))
            build.assign(Write(first, last), Write(last, end))
        with build.loop(_index(end), "The rules that fire.", _index(first)) as k:
            place = _index(nodes[k]) - 1
            if any(weights := [firing.rule.weight for firing in self.firings]):
                table = build.constants("WEIGHTS", [each.value if each else 1.0 for each in weights], "of each rule")
                yield place, strengths[k] * table[place]
            else:
                yield place, strengths[k]


def joined(
    premises: Premises, groups: Mapping[Key, list[Firing]], norm: Formula, log: bool = False, lower: bool = False
) -> dict[Key, Gate]:
    """Each group's strengths, aggregated."""
    firings = [firing for group in groups.values() for firing in group]
    times = Counter(firing.index_ for firing in firings)
    single = [firing for firing in firings if times[firing.index_] == 1]
    starts_from_zero = not log and operation(norm) in ("max", "+")
    tree = RuleTree.of(premises, single) if starts_from_zero else None
    gates: dict[Key, list[Gate]] = {key: [] for key in groups}
    skipped = {firing.index_ for firing in tree.firings} if tree else set()
    if tree:
        owners = {firing.index_: place for place, group in enumerate(groups.values()) for firing in group}

        def write(build: Builder, degrees: Array, start: Node) -> None:
            table = build.indices("CONCLUSIONS", [owners[firing.index_] for firing in tree.firings], "of each rule")
            with build.loop(build.size("CONCLUDED", len(groups))) as k:
                build.set(degrees[start + k], 0)
            with build.row_by_row(), tree.fired(build, degrees) as (place, strength):
                build.set(total := degrees[start + table[place]], applied(norm, total, strength))

        for key, gate in zip(groups, premises.circuit.made_by(write, tree.gates, len(groups)), strict=True):
            gates[key].append(gate)
    for key, group in groups.items():
        gates[key] += [premises.strength(firing, log, lower) for firing in group if firing.index_ not in skipped]
    return {key: premises.join(norm, each, log) for key, each in gates.items()}


def _index(value: Node) -> Node:
    return apply("truncate", value)


def _parts(firing: Firing) -> tuple[Premise, ...]:
    premise = firing.rule.premise
    return premise.parts if not isinstance(premise, Is) and premise.word == "and" else (premise,)


@cache
def _keeps_zero(norm: Formula) -> bool:
    """Whether it is known to give 0 whenever one of its degrees is 0."""
    from fuzzydsl.ir.check import prelude  # and with it the parser, which a worker can do without

    return operation(norm) in ("min", "*") or (norm == prelude().norms.get(norm.name) and not norm(0.0, 1.0))


def _chances(premises: Premises, parts: Collection[Premise]) -> list[float]:
    """Roughly the share of rows at which each test is not 0, judged between the numbers of all their terms."""
    terms = {part: premises.terms[part.variable, part.term] for part in parts if isinstance(part, Is)}
    knots = sorted({x for term in terms.values() for x in term.values if isfinite(x)})
    probes = [(left + right) / 2 for left, right in pairwise(knots)][:: 1 + len(knots) // PROBES] or [0.0]

    def chance(test: Is) -> float:
        shape = Shape(graded(terms[test]), Use(), [number.value for number in terms[test].all_numbers])
        degrees = [hedged(shape.degree(x), test.hedges) for x in probes]
        # Under `min`, a degree below 0 would outlast another's 0.
        return sum(map(bool, degrees)) / len(degrees) if all(degree >= 0 for degree in degrees) else inf

    return [chance(part) if isinstance(part, Is) else 1.0 for part in parts]
