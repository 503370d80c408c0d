"""One version of an open spec, and what the checker makes of it."""

import re
from bisect import bisect_right
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from fuzzydsl.analysis.advice import advice
from fuzzydsl.api.model import read_definition
from fuzzydsl.files import plain_text
from fuzzydsl.ir.model import Model
from fuzzydsl.syntax.diagnostics import Diagnostic, Reporter, Source, SpecError
from fuzzydsl.syntax.parser import Outline, outline, statements


class Document:
    """Offsets count the characters of `text`, which has plain line ends. Columns count the editor's units."""

    def __init__(self, typed: str, path: Path | None, units: Callable[[str], int]) -> None:
        self.typed, self.path, self.units = typed, path, units
        self.text = plain_text(re.sub("^\ufeff", " ", typed))  # the mark is a column to an editor that sends it
        self.line_starts = [0, *(match.end() for match in re.finditer("\n", self.text))]
        self.report = Reporter(Source(str(path or "<spec>"), self.text))

    @cached_property
    def outline(self) -> Outline:
        with suppress(SpecError):
            return outline(self.report)
        return Outline([], [], [])

    @cached_property
    def model(self) -> Model | None:
        """As much of it as the errors leave."""
        with suppress(SpecError):
            if self.outline.tokens or not self.report.errors:
                parsed = tuple(statements(self.outline.drafts, self.report))
                return read_definition(self.report, self.path, (parsed, ()))
        return None

    @cached_property
    def diagnostics(self) -> tuple[Diagnostic, ...]:
        model = self.model
        try:
            return self.report.finish() + (advice(model) if model else ())
        except SpecError as error:
            return error.diagnostics

    def position(self, offset: int) -> tuple[int, int]:
        line = bisect_right(self.line_starts, offset) - 1
        return line, self.units(self.text[self.line_starts[line] : offset])

    def offset(self, line: int, column: int) -> int:
        """A position past the end of a line, or of the text, stands for that end."""
        offset = self.line_starts[line] if line < len(self.line_starts) else len(self.text)
        while column > 0 and self.text[offset : offset + 1] not in ("", "\n"):
            column -= self.units(self.text[offset])
            offset += 1
        return offset
