"""The located tree. Its kinds are the rule names and aliases of grammars/fuzzy.lark."""

from typing import NamedTuple

RESERVED = frozenset(["if", "then", "is", "and", "or", "not", "with", "in", "fixed"])


class Node(NamedTuple):
    kind: str
    text: str  # of a leaf: `name`, `number`, `string` or `operator`, without its quotes
    children: tuple["Node", ...]
    start: int
    end: int
    depth: int = 0

    def child(self, kind: str) -> "Node | None":
        return next((child for child in self.children if child.kind == kind), None)


class Comments(NamedTuple):
    above: tuple[str, ...] = ()
    beside: tuple[str, ...] = ()  # on the statement's own lines, up to and including that of its `{`
    below: tuple[str, ...] = ()  # at the end of its block
    after: tuple[str, ...] = ()  # on the line where it ends
    within: tuple[str, ...] = ()  # on lines of their own, between the statement's lines


class Statement(NamedTuple):
    head: Node
    body: "tuple[Statement, ...] | None"
    comments: Comments
    start: int
    end: int


def unfixed(node: Node) -> Node:
    """What stands after any `fixed`."""
    return unfixed(node.children[0]) if node.kind == "fixed" else node


def spell_name(name: str) -> str:
    """A name as a spec must write it."""
    return name if name.isidentifier() and name not in RESERVED else f"`{name.replace('`', '``')}`"


def spell_string(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'
