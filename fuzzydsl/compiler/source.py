"""A program as source text in Python's syntax. A dialect says how each operation is spelled."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import count
from typing import NamedTuple

from fuzzydsl.compiler.graph import Node, ordered
from fuzzydsl.compiler.program import Assign, Loop, Statement

_CHOICE, _OR, _AND, _COMPARISON, _SUM, _PRODUCT, _UNARY, _ATOM = range(8)
_LONGEST = 72  # a longer expression gets a name


class Form(NamedTuple):
    pattern: str
    binding: int = _ATOM
    needs: tuple[int, ...] = (_CHOICE,) * 3  # the binding below which each argument is put in parentheses


def _infix(sign: str, binding: int) -> Form:
    return Form(f"{{}} {sign} {{}}", binding, (binding + (binding == _COMPARISON), binding + 1))


_COMMON = {
    **{sign: _infix(sign, _SUM) for sign in "+-"},
    **{sign: _infix(sign, _PRODUCT) for sign in ("*", "/", "//")},
    **{sign: _infix(sign, _COMPARISON) for sign in ("<", "<=", ">", ">=", "==", "!=")},
    **{name: Form(f"{name}({{}})") for name in ("abs", "sqrt", "exp", "decay", "log", "sin", "cos", "tan", "tanh")},
    "neg": Form("-{}", _UNARY, (_ATOM,)),
    "^": Form("power({}, {})"),
    "detach": Form("{}", _ATOM, (_ATOM,)),
}
# On floats, with the functions of `ir.ieee`.
PLAIN = _COMMON | {
    "/": Form("divide({}, {})"),
    "decay": _COMMON["exp"],
    "min": Form("min({}, {})"),
    "max": Form("max({}, {})"),
    "and": _infix("and", _AND),
    "or": _infix("or", _OR),
    "where": Form("{1} if {0} else {2}", _CHOICE, (_OR, _OR, _CHOICE)),
}
# On many rows at once: the lanes of a kernel, or NumPy arrays.
VECTOR = _COMMON | {
    "min": Form("minimum({}, {})"),
    "max": Form("maximum({}, {})"),
    "and": Form("{} & {}", _AND, (_ATOM, _ATOM)),
    "or": Form("{} | {}", _OR, (_ATOM, _ATOM)),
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
        return [line for s in statements for line in (self._loop(s) if isinstance(s, Loop) else self._assign(s))]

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
            text, binding = (self.names[node], _ATOM) if node in self.names else self._text(node, texts)
            shared = uses[node] > 1 and node.args and node not in self.names and (self.typed or not node.is_whole)
            if shared or node.storage in unstable or (len(text) > _LONGEST and node not in roots):
                lines.append(f"{(name := f't{next(self.temporaries)}')} = {text}")
                text, binding = name, _ATOM
            texts[node] = text, binding
        return lines, [texts[root][0] for root in roots]

    def _text(self, node: Node, texts: Mapping[Node, tuple[str, int]]) -> tuple[str, int]:
        if node.is_constant:
            return literal(node.value), _UNARY if math.copysign(1, node.value) < 0 else _ATOM
        if not node.args:
            return node.value, _ATOM
        if node.op == "load":
            return f"{node.value.name}[{texts[node.args[0]][0]}]", _ATOM
        harmless = node.op == "/" and node.args[1].is_constant and node.args[1].value
        form = (_COMMON if harmless else self.dialect)[node.op]
        args = [texts[arg] for arg in node.args]
        spelled = (
            text if binding >= needs else f"({text})" for (text, binding), needs in zip(args, form.needs, strict=False)
        )
        return form.pattern.format(*spelled), form.binding

    def _loop(self, loop: Loop) -> Iterator[str]:
        ends = [loop.stop - 1, loop.start - 1] if loop.backwards else [loop.start, loop.stop][loop.start.equals(0) :]
        lines, texts = self.values(ends)
        yield from [f"# {loop.title}"] if loop.title else []
        yield from lines
        yield f"for {loop.counter.value} in range({', '.join(texts)}{', -1' * loop.backwards}):"
        yield from (f"    {line}" for line in self.statements(loop.body))

    def _assign(self, assign: Assign) -> Iterator[str]:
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
            target = f"{place.value.name}[{next(spelled)}]" if place.args else place.value
            widened = self.widens and not place.args and not adds
            yield f"{target} {'+=' if adds else '='} {f'lanes({text})' if widened else text}"
