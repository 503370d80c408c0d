"""Scalar expressions over arrays. Equal expressions are one object, so sharing them costs nothing to find."""

from __future__ import annotations

import operator
import threading
from collections.abc import Callable, Container, Iterable, Mapping
from dataclasses import dataclass
from enum import Enum, auto
from functools import reduce
from typing import Any
from weakref import WeakValueDictionary

from fuzzydsl.ir import ieee
from fuzzydsl.ir.expressions import COMPARISONS, PRIMITIVES


class Role(Enum):
    INDEX = auto()  # a table of whole numbers
    CONSTANT = auto()  # a table of real numbers that training does not change
    PARAMETER = auto()  # a table of the model's numbers
    PREPARED = auto()  # computed from the tables, once
    ROW = auto()  # computed for each row


@dataclass(frozen=True)
class Array:
    name: str
    role: Role
    size: Node

    def __getitem__(self, index: Node | int) -> Node:
        return Node.of("load", (whole(index) if isinstance(index, int) else index,), self)


class Node:
    """Leaves are `real`, `whole`, `symbol` (a size or a loop's index), `variable` and `load`."""

    __slots__ = ("__weakref__", "args", "is_whole", "op", "value", "varies")
    op: str
    args: tuple[Node, ...]
    value: Any
    is_whole: bool
    varies: bool  # from row to row

    @staticmethod
    def of(op: str, args: tuple[Node, ...] = (), value: Any = None) -> Node:
        key = (op, args, repr(value) if op == "real" else value)  # as floats, 0 equals -0 and nan differs from itself
        if (node := _interned.get(key)) is None:
            node = Node()
            node.op, node.args, node.value = op, args, value
            if op == "load":
                node.is_whole, node.varies = value.role is Role.INDEX, value.role is Role.ROW or args[0].varies
            else:
                node.is_whole = op in ("whole", "symbol", "truncate", "enough") or (
                    op in ("+", "-", "*", "//") and args[0].is_whole
                )
                node.varies = op == "variable" or any(arg.varies for arg in args)
            with _interning:
                node = _interned.setdefault(key, node)
        return node

    @property
    def is_constant(self) -> bool:
        return self.op in ("real", "whole")

    @property
    def is_condition(self) -> bool:
        return self.op in COMPARISONS or self.op in ("and", "or")

    @property
    def storage(self) -> str | None:
        """The name of the array or variable that this reads."""
        return self.value.name if self.op == "load" else self.value if self.op == "variable" else None

    def equals(self, number: float) -> bool:
        return self.is_constant and self.value == number

    def __add__(self, other: Operand) -> Node:
        return apply("+", self, other)

    def __radd__(self, other: float) -> Node:
        return apply("+", other, self)

    def __sub__(self, other: Operand) -> Node:
        return apply("-", self, other)

    def __rsub__(self, other: float) -> Node:
        return apply("-", other, self)

    def __mul__(self, other: Operand) -> Node:
        return apply("*", self, other)

    def __rmul__(self, other: float) -> Node:
        return apply("*", other, self)

    def __truediv__(self, other: Operand) -> Node:
        return apply("/", self, other)

    def __rtruediv__(self, other: float) -> Node:
        return apply("/", other, self)

    def __floordiv__(self, other: int) -> Node:
        return apply("//", self, other)

    def __neg__(self) -> Node:
        return apply("neg", self)

    def __abs__(self) -> Node:
        return apply("abs", self)

    def __lt__(self, other: Operand) -> Node:
        return apply("<", self, other)

    def __gt__(self, other: Operand) -> Node:
        return apply(">", self, other)

    def __ge__(self, other: Operand) -> Node:
        return apply(">=", self, other)

    def __and__(self, other: Node) -> Node:
        return apply("and", self, other)

    def __or__(self, other: Node) -> Node:
        return apply("or", self, other)


Operand = Node | float
_interned: WeakValueDictionary[object, Node] = WeakValueDictionary()  # weak, as an unrolled model holds its numbers
_interning = threading.Lock()

# Beyond the language's own: `decay` is `exp` of a number that is at most 0, which is cheaper, `detach` is the
# identity with a derivative of 0, and `truncate` makes an index of a real number.
_FOLDS: dict[str, Callable[..., float]] = {
    **PRIMITIVES,
    "-": operator.sub,
    "//": operator.floordiv,
    "decay": ieee.exp,
    "detach": float,
}


def real(value: float) -> Node:
    return Node.of("real", value=float(value))


def whole(value: int) -> Node:
    return Node.of("whole", value=value)


def symbol(name: str) -> Node:
    return Node.of("symbol", value=name)


def variable(name: str) -> Node:
    return Node.of("variable", value=name)


def apply(op: str, *operands: Operand) -> Node:
    """An operation, simplified only in ways that keep infinities and nan."""
    lift: Callable[[Any], Node] = whole if any(isinstance(x, Node) and x.is_whole for x in operands) else real
    args = tuple(x if isinstance(x, Node) else lift(x) for x in operands)
    if op in _FOLDS and all(arg.is_constant for arg in args):
        return (real if op in COMPARISONS else lift)(_FOLDS[op](*(arg.value for arg in args)))
    a, b = args[0], args[-1]
    match op:
        case "+" | "-" if b.equals(0):
            return a
        case "+" | "-" if a.equals(0):
            return b if op == "+" else -b
        case "+" | "-" if b.op == "neg":
            return apply("-" if op == "+" else "+", a, b.args[0])
        case "*" | "/" | "//" | "^" if b.equals(1):
            return a
        case "*" if a.equals(1):
            return b
        case "neg" if a.op == "neg":
            return a.args[0]
        case "^" if b.equals(0.5):
            return apply("sqrt", a)
        case "^" if b.is_constant and b.value in range(2, 9):
            half = apply("^", a, b.value // 2)
            return half * half * a if b.value % 2 else half * half
        case "where" if a.is_constant or args[1] is b:
            return args[1] if a.value else b
        case "and" | "or" if a.is_constant or b.is_constant:
            known, other = (a, b) if a.is_constant else (b, a)
            return other if bool(known.value) == (op == "and") else known
    return Node.of(op, args)


def where(condition: Node, then: Operand, otherwise: Operand) -> Node:
    return apply("where", condition, *(x if isinstance(x, Node) else real(x) for x in (then, otherwise)))


def minimum(a: Operand, b: Operand) -> Node:
    """`b if b < a else a`, as in Python: only a nan on the left comes through. Likewise `maximum`."""
    return apply("min", a, b)


def maximum(a: Operand, b: Operand) -> Node:
    return apply("max", a, b)


def enough(needed: Node, most: Node) -> Node:
    """A loop's bound, where further passes change nothing: so rows that go together take as many as any needs.

    Written out with no loops, it is `most`.
    """
    return Node.of("enough", (needed, most))


def fold(op: str, nodes: Iterable[Node]) -> Node:
    return reduce(lambda a, b: apply(op, a, b), nodes)


def ordered(roots: Iterable[Node], leaves: Container[Node] = ()) -> list[Node]:
    """Every node below the roots, once, each after its arguments. Nothing is sought below `leaves`."""
    done: dict[Node, None] = {}
    stack = list(roots)[::-1]
    while stack:
        node, height = stack[-1], len(stack)
        if node not in done and node not in leaves:
            stack += [arg for arg in node.args[::-1] if arg not in done]
        if len(stack) == height:
            done[stack.pop()] = None
    return list(done)


def rebuilt(node: Node, args: Iterable[Node]) -> Node:
    if node.op == "load":
        return Node.of("load", tuple(args), node.value)
    return apply(node.op, *args) if node.args else node


def replaced(root: Node, values: Mapping[Node, Node]) -> Node:
    new: dict[Node, Node] = {}
    for node in ordered([root], values):
        new[node] = values.get(node) or rebuilt(node, (new[arg] for arg in node.args))
    return new[root]


def storages(roots: Iterable[Node]) -> set[str]:
    return {name for node in ordered(roots) if (name := node.storage)}
