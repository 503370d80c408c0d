"""A program as source text in Python's syntax. A dialect says how each operation is spelled."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import count
from typing import NamedTuple

from fuzzydsl.compiler.graph import Array, Node, ordered
from fuzzydsl.compiler.program import LANE, Assign, Loop, Statement

CHOICE, OR, AND, COMPARISON, SUM, PRODUCT, UNARY, ATOM = range(8)
_LONGEST = 72  # a longer expression gets a name


class Form(NamedTuple):
    pattern: str
    binding: int = ATOM
    needs: tuple[int, ...] = (CHOICE,) * 3  # the binding below which each argument is put in parentheses


def infix(sign: str, binding: int) -> Form:
    return Form(f"{{}} {sign} {{}}", binding, (binding + (binding == COMPARISON), binding + 1))


COMMON = {
    **{sign: infix(sign, SUM) for sign in "+-"},
    **{sign: infix(sign, PRODUCT) for sign in ("*", "/", "//")},
    **{sign: infix(sign, COMPARISON) for sign in ("<", "<=", ">", ">=", "==", "!=")},
    **{name: Form(f"{name}({{}})") for name in ("abs", "sqrt", "exp", "decay", "log", "sin", "cos", "tan", "tanh")},
    "neg": Form("-{}", UNARY, (ATOM,)),
    "^": Form("power({}, {})"),
    "truncate": Form("int({})"),
    "detach": Form("{}", ATOM, (ATOM,)),
}
# On floats, with the functions of `ir.ieee`.
PLAIN = COMMON | {
    "/": Form("divide({}, {})"),
    "decay": COMMON["exp"],
    "min": Form("min({}, {})"),
    "max": Form("max({}, {})"),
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
}


def literal(value: float) -> str:
    return repr(value) if math.isfinite(value) else str(value)


class Printer:
    """`names` spells chosen nodes. For numba: `typed` uses a name only once, and `widens` makes variables vectors."""

    def __init__(
        self,
        dialect: Mapping[str, Form],
        names: Mapping[Node, str] | None = None,
        typed: bool = False,
        widens: bool = False,
    ) -> None:
        self.dialect, self.names, self.typed, self.widens = dialect, names or {}, typed, widens
        self.temporaries = count(1)

    def statements(self, statements: Iterable[Statement]) -> list[str]:
        return [line for s in statements for line in (self.assign(s) if isinstance(s, Assign) else self._loop(s))]

    def _loop(self, loop: Loop) -> Iterable[str]:
        if loop.counter is not LANE:
            return self.loop(loop)
        widens, self.widens = self.widens, False
        lines = list(self.loop(loop) if widens else self.statements(loop.body))
        self.widens = widens
        return lines

    def function(self, value: Node, arguments: Iterable[Node]) -> str:
        lines, (text,) = self.values([value])
        body = "".join(f"    {line}\n" for line in (*lines, f"return {text}"))
        return f"def function({', '.join(self.names[node] for node in arguments)}):\n{body}"

    def values(self, roots: list[Node], overwritten: Iterable[str | None] = ()) -> tuple[list[str], list[str]]:
        """Lines that name what is shared, long or about to be overwritten; then the text of each root."""
        nodes, unstable = ordered(roots, self.names), set(overwritten)
        uses = Counter([*roots, *(arg for node in nodes if node not in self.names for arg in node.args)])
        lines, texts = [], dict[Node, tuple[str, int]]()
        for node in nodes:
            text, binding = (self.names[node], ATOM) if node in self.names else self._text(node, texts)
            shared = uses[node] > 1 and node.args and node not in self.names and (node.varies or not node.is_whole)
            if shared or node.storage in unstable or (len(text) > _LONGEST and node not in roots):
                lines.append(self.naming(name := f"t{next(self.temporaries)}", node, text))
                text, binding = name, ATOM
            texts[node] = text, binding
        return lines, [texts[root][0] for root in roots]

    def literal(self, value: float) -> str:
        return literal(value)

    def element(self, array: Array, index: str) -> str:
        return f"{array.name}[{index}]"

    def naming(self, name: str, node: Node, text: str) -> str:
        return f"{name} = {text}"

    def increment(self, target: str, text: str) -> str:
        return f"{target} += {text}"

    def _text(self, node: Node, texts: Mapping[Node, tuple[str, int]]) -> tuple[str, int]:
        if node.is_constant:
            return self.literal(node.value), UNARY if math.copysign(1, node.value) < 0 else ATOM
        if not node.args:
            return node.value, ATOM
        if node.op == "load":
            return self.element(node.value, texts[node.args[0]][0]), ATOM
        harmless = self.dialect is PLAIN and node.op == "/" and node.args[1].is_constant and node.args[1].value
        form = (COMMON if harmless else self.dialect)[node.op]
        args = [texts[arg] for arg in node.args]
        spelled = (
            text if binding >= needs else f"({text})" for (text, binding), needs in zip(args, form.needs, strict=False)
        )
        return form.pattern.format(*spelled), form.binding

    def loop(self, loop: Loop) -> Iterator[str]:
        ends = [loop.stop - 1, loop.start - 1] if loop.backwards else [loop.start, loop.stop][loop.start.equals(0) :]
        lines, texts = self.values(ends)
        yield from [f"# {loop.title}"] if loop.title else []
        yield from lines
        yield f"for {loop.counter.value} in range({', '.join(texts)}{', -1' * loop.backwards}):"
        yield from (f"    {line}" for line in self.statements(loop.body))

    def assign(self, assign: Assign) -> Iterator[str]:
        if not self.typed:
            self.temporaries = count(1)
        writes = assign.writes
        indices = [arg for write in writes for arg in write.place.args]
        lines, texts = self.values(
            [*(write.value for write in writes), *indices], (w.place.storage for w in writes[:-1])
        )
        yield from lines
        spelled = iter(texts[len(writes) :])
        for (place, _, adds), text in zip(writes, texts, strict=False):
            target = self.element(place.value, next(spelled)) if place.args else place.value
            widened = self.widens and not place.args
            yield self.increment(target, text) if adds else f"{target} = {f'lanes({text})' if widened else text}"
