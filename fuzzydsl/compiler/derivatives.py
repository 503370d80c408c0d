"""The chain rule on one expression. This is the only place that knows any derivative."""

from collections.abc import Callable, Iterable

from fuzzydsl.compiler.graph import Node, apply, fold, ordered, where


def adjoints(seeds: Iterable[tuple[Node, Node]], is_active: Callable[[Node], bool]) -> dict[Node, Node]:
    """For each active load or variable: the sum, over the (value, weight) pairs, of weight times d value / d it."""
    pending: dict[Node, list[Node]] = {}
    for value, weight in seeds:
        pending.setdefault(value, []).append(weight)
    nodes, active = ordered(pending), set[Node]()
    for node in nodes:
        if is_active(node) if node.storage else any(arg in active for arg in differentiable(node)):
            active.add(node)
    found = {}
    for node in reversed(nodes):
        if node in active and node in pending:
            total = fold("+", pending[node])
            if node.storage:
                found[node] = total
                continue
            for place, arg in enumerate(node.args):
                if arg in active:
                    pending.setdefault(arg, []).append(_share(node, place, total))
    return found


def differentiable(node: Node) -> tuple[Node, ...]:
    """The arguments through which a derivative passes."""
    return () if node.is_condition or node.op in ("detach", "load") else node.args


def _share(node: Node, place: int, adjoint: Node) -> Node:
    """The part of a node's adjoint that goes to one argument. A branch that is not taken gets exactly 0."""
    a, b = node.args[0], node.args[-1]
    match node.op:
        case "+" | "-" | "neg":
            return adjoint if node.op == "+" or (node.op, place) == ("-", 0) else -adjoint
        case "abs":
            return where(a > 0, adjoint, where(a < 0, -adjoint, 0))
        case "where":
            return where(a, adjoint, 0) if place == 1 else where(a, 0, adjoint)
        case "min" | "max":
            second = b < a if node.op == "min" else b > a
            return where(second, adjoint, 0) if place else where(second, 0, adjoint)
    factor = slope(node, place)
    if factor.is_constant or (factor.storage and factor.varies):
        return adjoint * factor
    return where(apply("==", adjoint, 0), 0, adjoint * factor)  # the slope may be infinite or nan in such a branch


def slope(node: Node, place: int) -> Node:
    """Where a slope is infinite, as that of a root at 0, it is taken as 0."""
    a, b = node.args[0], node.args[-1]
    match node.op:
        case "*":
            return a if place else b
        case "/":
            return -node * (1 / b) if place else 1 / b
        case "^":
            return where(apply("==", a, 0), 0, node * apply("log", abs(a)) if place else b * node / a)
        case "exp" | "decay":
            return node
        case "log":
            return where(a > 0, 1 / a, 0)
        case "sqrt":
            return where(a > 0, 0.5 / node, 0)
        case "sin":
            return apply("cos", a)
        case "cos":
            return -apply("sin", a)
        case "tan":
            return 1 + node * node
        case "tanh":
            return 1 - node * node
    raise NotImplementedError(f"no derivative of {node.op}")
