"""A program in a language with braces: C or JavaScript."""

from collections.abc import Iterator, Mapping

from fuzzydsl.compiler.program import FLAGS, Assign, Loop, Program
from fuzzydsl.compiler.source import AND, CHOICE, COMMON, COMPARISON, OR, Form, Printer, infix, sizes_of

BRACES = COMMON | {
    "min": Form("minimum({}, {})"),
    "max": Form("maximum({}, {})"),
    "and": infix("&&", AND),
    "or": Form("{} || {}", OR, (COMPARISON, COMPARISON)),
    "where": Form("{} ? {} : {}", CHOICE, (OR, OR, OR)),
}


class BracePrinter(Printer):
    counter: str  # how a loop declares its counter
    remark: str

    def __init__(self, dialect: Mapping[str, Form], program: Program) -> None:
        super().__init__(dialect, sizes_of(program), typed=True)

    def status(self) -> str:
        """The flags as bits."""
        return " | ".join(f"({self.scalar(flag.value)} > 0 ? {2**bit} : 0)" for bit, flag in enumerate(FLAGS))

    def loop(self, loop: Loop) -> Iterator[str]:
        lines, (start, stop) = self.values([loop.start, loop.stop])
        name = self.scalar(loop.counter.value)
        yield from [self.remark.format(loop.title)] if loop.title else []
        yield from (f"{line};" for line in lines)
        yield f"for ({self.counter} {name} = {start}; {name} < {stop}; {name}++) {{"
        yield from (f"    {line}" for line in self.statements(loop.body))
        yield "}"

    def assign(self, assign: Assign) -> Iterator[str]:
        return (f"{line};" for line in super().assign(assign))
