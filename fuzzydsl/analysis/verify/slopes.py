"""Bounds on a graph's partial derivatives over a box, and with them the mean-value form of its value.

Plain interval arithmetic is off by the box's width. The value at its centre plus slopes times offsets is off by the
square of that. Where the function may jump, a slope is as steep as the jump between two neighbouring floats.
"""

from collections.abc import Callable, Sequence
from math import inf, isfinite

from fuzzydsl.analysis.verify.corners import corners_of
from fuzzydsl.compiler.derivatives import slope
from fuzzydsl.compiler.graph import Node, apply, fold, ordered, real, rebuilt, replaced, where
from fuzzydsl.compiler.lowering.shapes import Span
from fuzzydsl.compiler.tape import ANYTHING

Gradient = dict[Node, Node]  # by input; one that is left out is 0
_ZERO, _ONE = real(0), real(1)


class Slopes:
    def __init__(self, root: Node, spans: dict[Node, Span], tightens: bool = True) -> None:
        """`spans` has the range of each input. Slopes that are not tightened can be differentiated in turn."""
        self.spans, self.tightens = spans, tightens
        self.box: dict[Node, Node] = {}  # each node over the box
        self.centre: dict[Node, Node] = {}  # and at its centre
        self.slopes: dict[Node, Gradient] = {}
        for node in ordered([root]):
            self.centre[node] = (
                apply("middle", node) if node in spans else rebuilt(node, map(self.centre.__getitem__, node.args))
            )
            self.box[node] = rebuilt(node, map(self.box.__getitem__, node.args))
            self.slopes[node] = {node: _ONE} if node in spans else self._gradient(node) if node.varies else {}
        self.gradient = self.slopes[root]
        self.value = self._tightened(self.box[root], self.centre[root], self.gradient)

    def _tightened(self, value: Node, centre: Node, gradient: Gradient) -> Node:
        if not (gradient and self.tightens):
            return value
        return apply("within", value, fold("+", [centre, *(g * (x - self.centre[x]) for x, g in gradient.items())]))

    def _gradient(self, node: Node) -> Gradient:
        parts = [self.slopes[arg] for arg in node.args]
        if node.op.endswith("mean"):
            return self._mean(node)
        if node.op == "term":
            return self._term(node)
        if node.op in ("within", "narrowed"):
            return parts[node.op == "within"]
        if node.op == "hull" or node.is_condition:  # of a condition, only the inputs that it depends on count
            return dict.fromkeys((x for part in parts for x in part), ANYTHING)
        gradient = _chained(node, [self.box[arg] for arg in node.args], parts)
        if node.op == "where" and not _is_continuous(node):
            condition = self.box[node.args[0]]
            jump = where(condition, where(condition, 0, ANYTHING), 0)  # only where the box does not decide it
            gradient |= {x: gradient.get(x, _ZERO) + jump for x in parts[0]}
        return gradient

    def _term(self, node: Node) -> Gradient:
        """Its branches meet, except at the steps that its corners show."""
        degree, reading = node.args
        corners = corners_of(node, self.spans.get(reading, (-inf, inf)))
        if not corners.complete:
            return self.slopes[degree]
        own: dict[Node, Gradient] = {reading: {reading: _ONE}}
        for part in ordered([degree], own):
            if part not in own:
                args = [self.box[arg] for arg in part.args]
                own[part] = (
                    _chained(part, args, [own[arg] for arg in part.args])
                    if part.varies and not part.is_condition
                    else {}
                )
        x, (low, high), total = self.box[reading], corners.complete, own[degree].get(reading, _ZERO)
        for before, after, rise in corners.steps:
            steepness = rise / (after - before) if reading in self.spans else rise * inf
            total += where(apply("<=", x, before) & (x >= after), ANYTHING if steepness != steepness else steepness, 0)
        if (low, high) != self.spans.get(reading):
            total += where((x < low) | (x > high), self.slopes[degree].get(reading, ANYTHING), 0)
        return {source: total * inner for source, inner in self.slopes[reading].items()}

    def _mean(self, node: Node) -> Gradient:
        """What the rules have in common is taken out first: it cancels in the mean, but would not in its bounds."""
        count, log = len(node.args) // 2, node.op == "log_mean"
        weights, values = node.args[:count], node.args[count:]
        at_centre = [self.centre[weight] for weight in weights]
        at_centre = [apply("exp", w - top) for top in [fold("max", at_centre)] for w in at_centre] if log else at_centre
        shares = [apply("middle", w / total) for total in [fold("+", at_centre)] for w in at_centre]
        offsets, common, trend = self._relative(values, shares)
        spreads, _, drift = self._relative(weights, shares) if log else ([self.box[w] for w in weights], _ZERO, {})

        def mean(of: Sequence[Node]) -> Node:
            return of[0] if len(set(of)) == 1 else apply(node.op, *spreads, *of)

        offset, gradient = mean(offsets), {}
        gaps, total = [own - offset for own in offsets], _ONE if log else fold("+", spreads)
        for x in dict.fromkeys(x for arg in node.args for x in self.slopes[arg]):
            own = [self.slopes[value].get(x, _ZERO) for value in values]
            pulls = [
                self.slopes[weight].get(x, _ZERO) - apply("middle", drift[x])
                if x in drift
                else self.slopes[weight].get(x, _ZERO)
                for weight in weights
            ]
            shifts = [_times(pull, gap) for pull, gap in zip(pulls, gaps, strict=True)]
            gradient[x] = (
                mean([a + b for a, b in zip(own, shifts, strict=True)])
                if log
                else mean(own) + _over(fold("+", shifts), total)
            )
        value = apply(node.op, *spreads, *map(self.box.__getitem__, values))
        value = apply("within", value, common + offset) if trend else value
        self.box[node] = self._tightened(value, self.centre[node], gradient)
        return gradient

    def _relative(self, nodes: Sequence[Node], shares: Sequence[Node]) -> tuple[list[Node], Node, Gradient]:
        """Each node less their blend by these fixed shares; and that blend, with its gradient."""

        def blend(part: Callable[[Node], Node]) -> Node:
            return fold("+", [_times(share, part(node)) for share, node in zip(shares, nodes, strict=True)])

        inputs = dict.fromkeys(x for node in nodes for x in self.slopes[node])
        if (
            not (inputs and self.tightens)
            or any(node.op == "hull" for node in nodes)
            or not all(isfinite(n.value) for n in nodes if n.is_constant)
        ):
            return [self.box[node] for node in nodes], _ZERO, {}
        common, centre = blend(self.box.__getitem__), blend(self.centre.__getitem__)
        trend = {x: blend(lambda node: self.slopes[node].get(x, _ZERO)) for x in inputs}  # noqa: B023
        relative = [
            self._tightened(
                self.box[node] - common,
                self.centre[node] - centre,
                {x: self.slopes[node].get(x, _ZERO) - g for x, g in trend.items()},
            )
            for node in nodes
        ]
        return relative, self._tightened(common, centre, trend), trend


def _times(a: Node, b: Node) -> Node:
    return _ZERO if _ZERO in (a, b) else a * b


def _over(a: Node, b: Node) -> Node:
    return a if a is _ZERO else a / b


def _chained(node: Node, args: list[Node], parts: list[Gradient]) -> Gradient:
    """The chain rule for one operation on the arguments' bounds. A choice that is not decided gets both slopes."""
    a, b = args[0], args[-1]
    if node.op == "where":
        parts = parts[1:]
    pairs = {x: (parts[0].get(x, _ZERO), parts[-1].get(x, _ZERO)) for part in parts for x in part}
    match node.op:
        case "+" | "-" | "neg" | "detach":
            return {x: apply(node.op, *pair[: len(args)]) for x, pair in pairs.items()}
        case "where" | "min" | "max":
            first = a if node.op == "where" else apply("<=" if node.op == "min" else ">=", a, b)
            return {x: where(first, p, q) for x, (p, q) in pairs.items()}
        case "abs":
            return {x: where(a >= 0, p, -p) for x, (p, _) in pairs.items()}
        case "^" if b.is_constant:  # in this form it is bounded at 0
            return {x: b * apply("^", a, b - 1) * p for x, (p, _) in pairs.items()}
    whole = Node.of(node.op, tuple(args))
    factors = [slope(whole, place) if part else _ZERO for place, part in enumerate(parts)]
    # A factor of 0 stays: beside it may be the unbounded slope that marks where a value turns nan.
    return {
        x: fold("+", [_ZERO, *(f * p for f, p in zip(factors, pair, strict=False) if p is not _ZERO)])
        for x, pair in pairs.items()
    }


def _is_continuous(choice: Node) -> bool:
    """Whether the branches of a `where` plainly meet where its condition changes."""
    condition, then, otherwise = choice.args
    if condition.op not in ("<", "<=", ">", ">=") or not any(side.is_constant for side in condition.args):
        return False
    moving, edge = sorted(condition.args, key=lambda side: side.is_constant)
    return replaced(then, {moving: edge}) is replaced(otherwise, {moving: edge})
