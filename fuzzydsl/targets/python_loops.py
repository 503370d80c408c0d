"""Python spends longer on finding a table's entry than on using it. So a long loop is handed each pass's entries."""

import textwrap
from collections.abc import Iterator
from itertools import count
from math import inf

from fuzzydsl.compiler.graph import Node, ordered
from fuzzydsl.compiler.program import Assign, Loop, Program, is_row_by_row, roots_in
from fuzzydsl.compiler.source import ATOM, PLAIN, Printer, sizes_of

LEAST_WORK = 500  # operations; a shorter loop reads better as it is
MOST_PASSES = 100_000  # as each takes memory


class UnpackingPrinter(Printer):
    """`lists` gains the lines that make each loop's list of passes. They must follow `prepare`."""

    def __init__(self, program: Program) -> None:
        super().__init__(PLAIN, sizes_of(program))
        self.program, self.sizes, self.numbers = program, self.names, count(1)
        self.lists: list[str] = []

    def loop(self, loop: Loop) -> Iterator[str]:
        passes = self._most_passes(loop, set())
        if passes > MOST_PASSES or passes * len(ordered(roots_in(loop.body))) < LEAST_WORK:
            return super().loop(loop)
        lines, comprehension = self._unpacked(loop, name := f"passes_{next(self.numbers)}", set())
        self.lists += [f"{name} = [", *_indented(comprehension), "]"]
        return iter(lines)

    def _most_passes(self, loop: Loop, counters: set[Node]) -> float:
        """With those of its inner loops that are unpacked too. Infinite if they differ from row to row."""
        if loop.backwards or is_row_by_row(loop) or not all(self._is_known(end, counters) for end in loop[1:3]):
            return inf
        inner = [self._most_passes(s, {*counters, loop.counter}) for s in loop.body if isinstance(s, Loop)]
        if loop.stop.op == "load":
            own = max(self.program.tables[loop.stop.value].values, default=0)
        else:
            own = inf if loop.stop.op == "truncate" else self.program.size(loop.stop)
        return own * (1 + sum(passes for passes in inner if passes < inf))

    def _unpacked(self, loop: Loop, name: str, counters: set[Node]) -> tuple[list[str], list[str]]:
        """The loop, over `name`; and the inside of the comprehension that makes that list."""
        counters, outer, letter = {*counters, loop.counter}, self.names, loop.counter.value
        entries = {node: f"{letter}{number}" for number, node in enumerate(self._entries(loop, counters), 1)}
        targets, items = [letter, *entries.values()], _listed(list(map(self._inline, [loop.counter, *entries])))
        self.names, body = {**outer, **entries}, list[str]()
        for statement in loop.body:
            if isinstance(statement, Loop) and self._most_passes(statement, counters) < inf:
                targets.append(f"{letter}{len(targets)}")
                lines, comprehension = self._unpacked(statement, targets[-1], counters)
                body += lines
                items += ["[", *_indented(comprehension), "],"]
            else:
                body += self.statement(statement)
        self.names = outer
        head = _bracketed("for (", _listed(targets), f") in {name}:")
        ends = map(self._inline, [loop.stop] if loop.start.equals(0) else [loop.start, loop.stop])
        return (
            [*[f"# {loop.title}"] * bool(loop.title), *head, *_indented(body)],
            [*_bracketed("(", items, ")"), f"for {letter} in range({', '.join(ends)})"],
        )

    def _entries(self, loop: Loop, counters: set[Node]) -> list[Node]:
        """The largest parts of its assignments that change from pass to pass, but not from row to row."""
        roots = list(roots_in(statement for statement in loop.body if isinstance(statement, Assign)))
        below = [arg for node in ordered(roots) if not self._is_known(node, counters) for arg in node.args]
        parts = dict.fromkeys(part for part in below + roots if part.args and self._is_known(part, counters))
        return [part for part in parts if loop.counter in ordered([part])]

    def _is_known(self, node: Node, counters: set[Node]) -> bool:
        """Whether the tables and these counters settle it."""
        return not node.varies and all(n in counters or n in self.sizes for n in ordered([node]) if n.op == "symbol")

    def _inline(self, root: Node) -> str:
        """With no temporaries, for which a comprehension has no room."""
        texts: dict[Node, tuple[str, int]] = {}
        for node in ordered([root]):
            texts[node] = (self.sizes[node], ATOM) if node in self.sizes else self._text(node, texts)
        return texts[root][0]


def _indented(lines: list[str]) -> list[str]:
    return [f"    {line}" for line in lines]


def _listed(items: list[str]) -> list[str]:
    text = " ".join(item.replace(" ", "\0") + "," for item in items)  # so that no item is broken
    return [line.replace("\0", " ") for line in textwrap.wrap(text, 96, break_long_words=False, break_on_hyphens=False)]


def _bracketed(first: str, lines: list[str], last: str) -> list[str]:
    if len(lines) > 1:
        return [first, *_indented(lines), last]
    return [first + (lines[0].removesuffix(",") if ", " in lines[0] else lines[0]) + last]
