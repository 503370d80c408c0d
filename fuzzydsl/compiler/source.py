"""A program as source text in Python's syntax. A dialect says how each operation is spelled."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import count
from typing import NamedTuple

from fuzzydsl.compiler.graph import Array, Node, ordered, symbol, whole
from fuzzydsl.compiler.program import Assign, Loop, Program, Statement, Write, is_row_by_row

CHOICE, OR, AND, COMPARISON, SUM, PRODUCT, UNARY, ATOM = range(8)
_LONGEST = 72  # a longer expression gets a name
_REPEATS = 12  # as does a part of an address that is used more often, which saves time in Python and numba


class Form(NamedTuple):
    pattern: str
    binding: int = ATOM
    needs: tuple[int, ...] = (CHOICE,) * 3  # the binding below which each argument is put in parentheses
    repeats: bool = False  # whether it spells each argument twice, so that they need names


def infix(sign: str, binding: int) -> Form:
    return Form(f"{{}} {sign} {{}}", binding, (binding + (binding == COMPARISON), binding + 1))


COMMON = {
    **{sign: infix(sign, SUM) for sign in "+-"},
    **{sign: infix(sign, PRODUCT) for sign in ("*", "/", "//")},
    **{sign: infix(sign, COMPARISON) for sign in ("<", "<=", ">", ">=", "==", "!=")},
    **{name: Form(f"{name}({{}})") for name in ("abs", "sqrt", "exp", "decay", "log", "sin", "cos", "tan", "tanh")},
    "neg": Form("-{}", UNARY, (ATOM,)),
    "^": Form("power({}, {})"),
    **dict.fromkeys(("truncate", "enough"), Form("int({})")),
    "detach": Form("{}", ATOM, (ATOM,)),
}
# On floats, with the functions of `ir.ieee`.
PLAIN = COMMON | {
    "/": Form("divide({}, {})"),
    "decay": COMMON["exp"],
    # Calling `min` takes four times as long.
    "min": Form("{1} if {1} < {0} else {0}", CHOICE, (SUM, SUM), repeats=True),
    "max": Form("{1} if {1} > {0} else {0}", CHOICE, (SUM, SUM), repeats=True),
    "and": infix("and", AND),
    "or": infix("or", OR),
    "where": Form("{1} if {0} else {2}", CHOICE, (OR, OR, CHOICE)),
}
# On many rows at once: the lanes of a kernel, or NumPy arrays.
VECTOR = COMMON | {
    "min": Form("minimum({}, {})"),
    "max": Form("maximum({}, {})"),
    "and": Form("{} & {}", AND, (ATOM, ATOM)),
    "or": Form("{} | {}", OR, (ATOM, ATOM)),
    "where": Form("where({}, {}, {})"),
    "enough": Form("int(greatest({}))"),
}


def literal(value: float) -> str:
    return repr(value) if math.isfinite(value) else str(value)


def sizes_of(program: Program) -> dict[Node, str]:
    """For a Printer's `names`, where the code serves just this program."""
    return {symbol(name): str(size) for name, size in program.sizes.items()}


class Printer:
    """`names` spells chosen nodes. For a `typed` language, no temporary's name is used twice."""

    def __init__(
        self, dialect: Mapping[str, Form], names: Mapping[Node, str] | None = None, typed: bool = False
    ) -> None:
        self.dialect, self.names, self.typed = dialect, names or {}, typed
        self.temporaries = count(1)

    def statements(self, statements: Iterable[Statement]) -> list[str]:
        return [line for statement in statements for line in self.statement(statement)]

    def statement(self, statement: Statement) -> Iterable[str]:
        if isinstance(statement, Assign):
            return self.assign(statement)
        return self.statements(statement.body) if is_row_by_row(statement) else self.loop(statement)

    def function(self, value: Node, arguments: Iterable[Node]) -> str:
        lines, (text,) = self.values([value])
        body = "".join(f"    {line}\n" for line in (*lines, f"return {text}"))
        return f"def function({', '.join(self.names[node] for node in arguments)}):\n{body}"

    def values(self, roots: list[Node], overwritten: Iterable[str | None] = ()) -> tuple[list[str], list[str]]:
        """Lines that name what is shared, long or about to be overwritten; then the text of each root."""
        nodes, unstable = ordered(roots, self.names), set(overwritten)
        uses = Counter([*roots, *(arg for node in nodes if node not in self.names for arg in self._spelled(node))])
        lines, texts = [], dict[Node, tuple[str, int]]()
        for node in nodes:
            text, binding = (self.names[node], ATOM) if node in self.names else self._text(node, texts)
            is_address = node.is_whole and not node.varies
            shared = uses[node] > (_REPEATS if is_address else 1) and node.args and node not in self.names
            if shared or node.storage in unstable or (len(text) > _LONGEST and node not in roots):
                name = self.scalar(f"t{next(self.temporaries)}")
                lines.append(self.naming(name, node, text))
                text, binding = name, ATOM
            texts[node] = text, binding
        return lines, [texts[root][0] for root in roots]

    def _spelled(self, node: Node) -> tuple[Node, ...]:
        return node.args * (2 if node.op in self.dialect and self.dialect[node.op].repeats else 1)

    def literal(self, value: float) -> str:
        return literal(value)

    def scalar(self, name: str) -> str:
        """A variable, a temporary or a loop's counter."""
        return name

    def element(self, array: Array, index: str) -> str:
        return f"{array.name}[{index}]"

    def naming(self, name: str, node: Node, text: str) -> str:
        return f"{name} = {text}"

    def store(self, write: Write, target: str, text: str) -> str:
        return f"{target} += {text}" if write.adds else f"{target} = {text}"

    def _text(self, node: Node, texts: Mapping[Node, tuple[str, int]]) -> tuple[str, int]:
        if node.is_constant:
            return self.literal(node.value), UNARY if math.copysign(1, node.value) < 0 else ATOM
        if not node.args:
            return self.scalar(node.value), ATOM
        if node.op == "load":
            return self.element(node.value, texts[node.args[0]][0]), ATOM
        divisor = node.args[-1]
        cannot_raise = self.dialect is PLAIN and node.op == "/" and divisor.is_constant and divisor.value
        form = (COMMON if cannot_raise else self.dialect)[node.op]
        args = [texts[arg] for arg in node.args]
        spelled = (
            text if binding >= needs else f"({text})" for (text, binding), needs in zip(args, form.needs, strict=False)
        )
        return form.pattern.format(*spelled), form.binding

    def loop(self, loop: Loop) -> Iterator[str]:
        if loop.backwards:
            ends = [loop.stop - 1, loop.start - 1, whole(-1)]
        else:
            ends = [loop.stop] if loop.start.equals(0) else [loop.start, loop.stop]
        lines, texts = self.values(ends)
        yield from [f"# {loop.title}"] if loop.title else []
        yield from lines
        yield f"for {self.scalar(loop.counter.value)} in range({', '.join(texts)}):"
        yield from (f"    {line}" for line in self.statements(loop.body))

    def assign(self, assign: Assign) -> Iterator[str]:
        if not self.typed:
            self.temporaries = count(1)
        writes = assign.writes
        indices = [arg for write in writes for arg in write.place.args]
        overwritten = [write.place.storage for write in writes[:-1]]
        lines, texts = self.values([*(write.value for write in writes), *indices], overwritten)
        yield from lines
        index_texts = iter(texts[len(writes) :])
        for write, text in zip(writes, texts, strict=False):
            place = write.place
            target = self.element(place.value, next(index_texts)) if place.args else self.scalar(place.value)
            yield self.store(write, target, text)
