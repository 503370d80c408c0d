"""A program in a language with braces: C or JavaScript."""

from collections.abc import Iterator, Mapping

from fuzzydsl.compiler.graph import symbol
from fuzzydsl.compiler.program import FLAGS, Assign, Loop, Program
from fuzzydsl.compiler.source import AND, CHOICE, COMMON, COMPARISON, OR, Form, Printer, infix

BRACES = COMMON | {
    "min": Form("minimum({}, {})"),
    "max": Form("maximum({}, {})"),
    "and": infix("&&", AND),
    "or": Form("{} || {}", OR, (COMPARISON, COMPARISON)),
    "where": Form("{} ? {} : {}", CHOICE, (OR, OR, OR)),
}
STATUS = " | ".join(f"({flag.value} > 0 ? {2**bit} : 0)" for bit, flag in enumerate(FLAGS))


class BracePrinter(Printer):
    counter: str  # how a loop declares its counter
    remark: str

    def __init__(self, dialect: Mapping[str, Form], program: Program) -> None:
        super().__init__(dialect, {symbol(name): str(size) for name, size in program.sizes.items()}, typed=True)

    def loop(self, loop: Loop) -> Iterator[str]:
        lines, (start, stop) = self.values([loop.start, loop.stop])
        name = loop.counter.value
        yield from [self.remark.format(loop.title)] if loop.title else []
        yield from (f"{line};" for line in lines)
        yield f"for ({self.counter} {name} = {start}; {name} < {stop}; {name}++) {{"
        yield from (f"    {line}" for line in self.statements(loop.body))
        yield "}"

    def assign(self, assign: Assign) -> Iterator[str]:
        return (f"{line};" for line in super().assign(assign))
