"""Rules' strengths, ready to be divided by their sum."""

from collections.abc import Sequence

from fuzzydsl.compiler.graph import Array, Node, apply, maximum
from fuzzydsl.compiler.lowering.circuit import Gate
from fuzzydsl.compiler.lowering.logarithms import LOWEST
from fuzzydsl.compiler.program import Builder, Write


def write_strengths(gates: Sequence[Gate], log: bool, build: Builder, degrees: Array) -> tuple[Array, Node]:
    """The strengths and their sum. Outputs that have the same rules share them."""
    key = (*gates, log)
    if key not in build.shared:
        rules = build.indices("RULE_DEGREES", [gate.place for gate in gates], "each rule's strength")
        size = build.size("RULES", len(gates))
        strengths, total = build.array("strength", size), build.variable("total", 0)
        if log:
            top = build.variable("top", LOWEST)
            with build.loop(
                size, "Degrees are logarithms. Scale the strongest to 1, so that it cannot underflow."
            ) as k:
                build.set(top, maximum(top, apply("detach", degrees[rules[k]])))
        with build.loop(size, "Sum the rules' strengths.") as k:
            strength = apply("decay", degrees[rules[k]] - top) if log else degrees[rules[k]]
            build.assign(Write(strengths[k], strength), Write(total, strength, adds=True))
        build.shared[key] = strengths, total
    return build.shared[key]
