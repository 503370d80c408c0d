"""Karnik-Mendel type reduction: the least and the greatest weighted mean, when each weight lies in an interval.

The least mean gives the upper weights to the values up to some switch point, and the lower weights to the rest. With
the values in order, one pass tries every switch point. That is exact, and has no iteration that might stall.
"""

from collections.abc import Callable
from math import inf
from typing import NamedTuple

from fuzzydsl.compiler.graph import Array, Node, apply, where
from fuzzydsl.compiler.program import Builder, Write


class Weighted(NamedTuple):
    value: Node
    lower: Node
    upper: Node


Items = Callable[[Node], Weighted]  # by index


def reduced(
    build: Builder, count: Node, items: Items, ascending: Items, shares: Array | None = None
) -> tuple[Node, Node]:
    """The middle of the interval of means, and whether there is any weight. `ascending` has the same items in order.

    Small changes do not move a switch point, so the derivative comes from the last loop alone. `shares` gets
    each item's weight in the result.
    """
    left, right = _switch_points(build, count, lambda k: Weighted(*(apply("detach", x) for x in ascending(k))))
    sums = [(build.variable(f"{end}_weight", 0), build.variable(f"{end}_moment", 0)) for end in ("least", "most")]

    def weights(item: Weighted) -> tuple[Node, Node]:
        return where(item.value > left, item.lower, item.upper), where(item.value < right, item.lower, item.upper)

    with build.loop(count, "The least and the greatest mean.") as k:
        ends = zip(sums, weights(item := items(k)), strict=True)
        build.add(*(pair for (a, b), w in ends for pair in ((a, w), (b, w * item.value))))
    (a, b), (c, d) = sums
    if shares:
        with build.loop(count) as k:
            least, most = weights(items(k))
            build.set(shares[k], 0.5 * (least / a + most / c))
    return 0.5 * (b / a + d / c), a > 0


def _switch_points(build: Builder, count: Node, ascending: Items) -> list[Node]:
    base, base_moment = build.variable("base", 0), build.variable("base_moment", 0)
    with build.loop(count, "Start from the lower weights.") as k:
        value, lower, _ = ascending(k)
        build.add((base, lower), (base_moment, lower * value))
    switches = []
    for sign, side in ((1, "left"), (-1, "right")):
        weight, moment = build.variable("weight", base), build.variable("moment", base_moment)
        best, switch = build.variable("best", sign * inf), build.variable(f"{side}_switch", 0)
        with build.loop(count, f"Raise them one by one from the {side}, and keep the best place to stop.") as k:
            value, lower, upper = ascending(k if sign > 0 else count - 1 - k)
            build.add((weight, upper - lower), (moment, (upper - lower) * value))
            better = apply("<" if sign > 0 else ">", moment / weight, best)
            build.assign(Write(switch, where(better, value, switch)), Write(best, where(better, moment / weight, best)))
        switches.append(switch)
    return switches


def in_order(build: Builder, count: int, size: Node, items: Items) -> Items:
    """A copy of the items, sorted by value with a network of exchanges, which needs no branches."""
    copy = build.array("sorted", 3 * size)

    def item(index: Node) -> Weighted:
        return Weighted(*(copy[3 * index + column] for column in range(3)))

    with build.loop(size) as k:
        build.assign(*(Write(place, apply("detach", x)) for place, x in zip(item(k), items(k), strict=True)))
    pairs = _exchanges(count) or [0, 0]
    table: Array = build.indices("EXCHANGES", pairs, "a sorting network", 2)
    with build.loop(build.size("EXCHANGE_COUNT", len(pairs) // 2), "Sort the rules by their values.") as k:
        first, second = item(table[2 * k]), item(table[2 * k + 1])
        swaps = first.value > second.value
        build.assign(*(Write(a, where(swaps, b, a)) for a, b in zip(first + second, second + first, strict=True)))
    return item


def _exchanges(count: int) -> list[int]:
    """Batcher's merge exchange (Knuth's Algorithm 5.2.2M), as pairs of places end to end."""
    pairs: list[int] = []
    top = 1 << (count - 1).bit_length() >> 1
    p = top
    while p:
        q, r, distance = top, 0, p
        while distance:
            pairs += [place for i in range(count - distance) if i & p == r for place in (i, i + distance)]
            q, r, distance = q >> 1, p, q - p
        p >>= 1
    return pairs
