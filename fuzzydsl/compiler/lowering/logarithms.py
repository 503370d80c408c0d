"""Degrees as logarithms, so that a product of Gaussians is a sum that needs no `exp` and cannot underflow."""

from functools import cache

from fuzzydsl.compiler.graph import Node, apply, maximum, ordered, real, rebuilt, replaced, where

LOWEST = -1e308  # stands in for log 0 where it would be subtracted from itself
_ZERO, _ONE = real(0), real(1)
Factored = tuple[Node, Node]  # factor * exp(exponent)


@cache
def is_exponential(degree: Node) -> bool:
    return _factored(degree)[1] is not _ZERO


@cache
def logarithm(degree: Node, logarithms: tuple[Node, ...] = ()) -> Node:
    """The logarithm of a formula in which the nodes `logarithms` are themselves logarithms of degrees."""
    factor, exponent = _factored(replaced(degree, {node: apply("exp", node) for node in logarithms}))
    return apply("log", factor if factor.is_constant else maximum(factor, 0)) + exponent


def _factored(root: Node) -> Factored:
    parts: dict[Node, Factored] = {}
    for node in ordered([root]):
        parts[node] = _step(node, [parts[arg] for arg in node.args])
    return parts[root]


def _step(node: Node, args: list[Factored]) -> Factored:
    if node.op == "exp":
        return _ONE, node.args[0]
    if all(exponent is _ZERO for _, exponent in args):
        return node, _ZERO
    (a, e), (b, f) = args[0], args[-1]
    match node.op:
        case "*":
            return a * b, _sum(e, f)
        case "/":
            return a / b, e - f
        case "neg":
            return -a, e
        case "sqrt":
            return apply("sqrt", a), 0.5 * e
        case "^" if f is _ZERO:
            return a if a is _ONE else apply("^", a, b), b * e
        case "min" | "max" if _is_never_negative(a) and _is_never_negative(b):
            return _ONE, rebuilt(node, (apply("log", a) + e, apply("log", b) + f))
        case "where":
            (a, e), condition = args[1], node.args[0]
            return where(condition, a, b), where(condition, e, f)
        case "+" | "-" if _ZERO not in (e, f):
            top = apply("detach", maximum(maximum(e, f), LOWEST))
            return rebuilt(node, (a * apply("decay", e - top), b * apply("decay", f - top))), top
    return node, _ZERO


def _is_never_negative(factor: Node) -> bool:
    if factor.op in ("+", "*"):
        return all(map(_is_never_negative, factor.args))
    return factor.op == "decay" or (factor.is_constant and factor.value >= 0)


def _sum(a: Node, b: Node) -> Node:
    """With a shared constant factor taken out, which saves a multiplication for each term of a rule."""
    if a.op == b.op == "*" and a.args[0] is b.args[0] and a.args[0].is_constant:
        return a.args[0] * (a.args[1] + b.args[1])
    return a + b
