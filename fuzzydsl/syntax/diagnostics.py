"""Errors and warnings as data, and how they are shown."""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple, NoReturn, Protocol

from fuzzydsl.errors import FuzzyError, suggestion

MAX_ERRORS = 100
EXCERPT_WIDTH = 110


class Located(Protocol):
    @property
    def start(self) -> int: ...
    @property
    def end(self) -> int: ...


class Span(NamedTuple):
    start: int
    end: int


class Source(NamedTuple):
    name: str
    text: str


class Diagnostic(NamedTuple):
    source: Source
    span: Span
    severity: str
    message: str
    fix: str = ""

    @property
    def line(self) -> int:
        return self.source.text.count("\n", 0, self.span.start) + 1

    @property
    def column(self) -> int:
        return self.span.start - self.source.text.rfind("\n", 0, self.span.start)

    def __str__(self) -> str:
        text, (start, end) = self.source.text, self.span
        first = max(start - self.column + 1, start - EXCERPT_WIDTH + 30)
        line = text[first : first + EXCERPT_WIDTH].partition("\n")[0]
        line = "".join(c if c.isprintable() else " " for c in line)
        carets = " " * _width(line[: start - first]) + "^" * max(1, _width(line[start - first : end - first]))
        margin = " " * len(str(self.line))
        lines = [
            f"{self.source.name}:{self.line}:{self.column}: {self.severity}: {self.message}",
            f" {self.line} | {line}".rstrip(),
            f" {margin} | {carets}",
        ]
        return "\n".join([*lines, f" {margin} = {self.fix}"] if self.fix else lines)


def _width(text: str) -> int:
    return sum(0 if unicodedata.combining(c) else 1 + (unicodedata.east_asian_width(c) in "WF") for c in text)


class SpecError(FuzzyError, ValueError):
    """A spec is wrong. `diagnostics` holds every error and warning found in it."""

    def __init__(self, diagnostics: Sequence[Diagnostic]) -> None:
        super().__init__(diagnostics)
        self.diagnostics = tuple(diagnostics)

    def __str__(self) -> str:
        return "\n\n".join(map(str, self.diagnostics))


class Abandoned(Exception):
    """The construct in hand is wrong, and that has been reported."""


class Reporter:
    """Collects the diagnostics of one source."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.found: dict[Diagnostic, None] = {}  # an ordered set: a block shared by two inputs is checked twice
        self.errors = 0
        self.doubtful: set[str] = set()  # names that a broken statement may have declared

    def error(self, at: Located, message: str, fix: str = "") -> None:
        self.found[Diagnostic(self.source, Span(at.start, at.end), "error", message, fix)] = None
        self.errors += 1
        if self.errors == MAX_ERRORS:
            self.warning(Span(len(self.source.text), 0), f"stopped after {MAX_ERRORS} errors")
            self.finish()

    def warning(self, at: Located, message: str, fix: str = "") -> None:
        self.found[Diagnostic(self.source, Span(at.start, at.end), "warning", message, fix)] = None

    def fail(self, at: Located, message: str, fix: str = "") -> NoReturn:
        """Report an error and give up on the construct, as far as the nearest `recovering`."""
        self.error(at, message, fix)
        raise Abandoned

    def unknown(self, at: Located, name: str, message: str, choices: Iterable[str], noun: str) -> NoReturn:
        """Fail on an undeclared name, silently if an earlier error explains it."""
        if name in self.doubtful:
            raise Abandoned
        self.fail(at, message, suggestion(name, choices, noun))

    @contextmanager
    def recovering(self, *declared: str) -> Iterator[None]:
        """Carry on after a failure within the block, which would have declared these names."""
        try:
            yield
        except Abandoned:
            self.doubtful.update(declared)

    def finish(self) -> tuple[Diagnostic, ...]:
        """The warnings in source order, or SpecError if there was an error."""
        found = sorted(self.found, key=lambda diagnostic: diagnostic.span.start)
        if self.errors:
            raise SpecError(found)
        return tuple(found)


def spec_error(source: Source, at: Located, message: str, fix: str = "") -> SpecError:
    """A fault in a spec that shows only once it is used."""
    return SpecError([Diagnostic(source, Span(at.start, at.end), "error", message, fix)])
