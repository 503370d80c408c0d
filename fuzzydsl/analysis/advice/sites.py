"""Where a model's parts stand in its text."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from fuzzydsl.ir.model import Model
from fuzzydsl.ir.rules import Block, Rule, Table, tests_in
from fuzzydsl.syntax.diagnostics import Located
from fuzzydsl.syntax.tree import Node, Statement, unfixed


class Finding(NamedTuple):
    at: Located
    message: str
    fix: str = ""


class Written(NamedTuple):
    rule: Rule
    block: Block
    at: Located  # for a table's cell, its line


class Sites:
    def __init__(self, model: Model) -> None:
        self.origin, statements = model.origin, model.origin.statements
        declaring = {
            n.start: s for s in statements if s.head.kind in ("input", "output") for n in s.head.children[0].children
        }
        self.declarations = {name: declaring[span.start] for name, span in self.origin.variables.items()}
        self.blocks = list(zip(model.blocks, (s for s in statements if s.head.kind == "rules"), strict=True))
        self.tables: list[tuple[Table, dict[str, Node]]] = []  # with the line of each row's term
        self.rules = [written for block, statement in self.blocks for written in self._rules(block, statement)]

    def terms(self, variable: str) -> dict[str, Node]:
        names = [unfixed(line.head).children[0] for line in self.declarations[variable].body or ()]
        return {name.text: name for name in names}

    def in_source(self, at: Located) -> Located:
        return self.origin.locate(at) if self.origin.locate else at

    def line(self, at: Located) -> int:
        return self.origin.source.text.count("\n", 0, self.in_source(at).start) + 1

    def _rules(self, block: Block, statement: Statement) -> Iterator[Written]:
        for item, written in zip(block.items, statement.body or (), strict=True):
            if isinstance(item, Rule):
                yield Written(item, block, written.head)
                continue
            lines = dict(zip(item.row_terms, [line.head for line in written.body or ()][1:], strict=True))
            self.tables.append((item, lines))
            yield from (Written(rule, block, lines[next(tests_in(rule.premise)).term]) for rule in item.rules)


def listing(texts: Sequence[str], joint: str = "and") -> str:
    shown = [*texts[:3], f"{len(texts) - 3:,} more"] if len(texts) > 4 else list(texts)
    return f" {joint} ".join(filter(None, [", ".join(shown[:-1]), shown[-1]]))
