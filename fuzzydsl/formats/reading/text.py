"""Located pieces of a file's text, and its comments."""

import json
import re
import unicodedata
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from math import isnan
from typing import Any, NamedTuple, TypeVar

from fuzzydsl.errors import suggestion
from fuzzydsl.formats import vocabulary
from fuzzydsl.syntax.diagnostics import Located, Reporter, Span

Value = TypeVar("Value")

NUMBER = r"(?:[0-9]++(?:\.(?!\.)[0-9]*+)?|\.[0-9]++)(?:[eE][-+]?[0-9]++)?"
_SIGNED = re.compile(rf"(?i)[-+]?(?:{NUMBER}|inf|infinity|nan)")
MAX_PIECES = 300_000
RECORD = "fuzzydsl: "  # begins a comment in which the exporter kept, as JSON, what the format has no place for


class Piece(NamedTuple):
    text: str
    start: int

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def key(self) -> str:
        return vocabulary.key(self.text)

    @property
    def name(self) -> str:
        return printable(self.text)

    @property
    def shown(self) -> str:
        return f"`{self.name[:60]}`" if self.text else "nothing"

    @property
    def is_number(self) -> bool:
        return bool(_SIGNED.fullmatch(self.text))

    def cut(self, start: int, end: int | None = None) -> "Piece":
        """A slice, without the spaces around it."""
        text = self.text[start:end]
        return Piece(text.strip(), self.start + start + len(text) - len(text.lstrip()))

    def group(self, match: re.Match[str], group: int | str) -> "Piece":
        return self.cut(*match.span(group)) if match[group] is not None else Piece("", self.end)

    def all(self, pattern: str = r"\S+") -> list["Piece"]:
        return [Piece(match[0], self.start + match.start()) for match in re.finditer(pattern, self.text)]

    def partition(self, pattern: str) -> tuple["Piece", "Piece"]:
        match = re.search(pattern, self.text)
        return (self.cut(0, match.start()), self.cut(match.end())) if match else (self.cut(0), Piece("", self.end))


def printable(text: str) -> str:
    text = " ".join("".join(c if c.isprintable() else " " for c in text).split()) if not text.isprintable() else text
    return unicodedata.normalize("NFC", text.strip())


class File:
    """`code` is the text with its comments blanked. A comment belongs to the line beside it, or else the one below."""

    def __init__(self, report: Reporter, comment: str) -> None:
        """Each match of `comment` that has a group is one; the others are passed over."""
        self.report, text = report, report.source.text
        if (marks := sum(map(text.count, ("\n", ";", "#", "%", "*)", "*/")))) > MAX_PIECES:
            report.fail(Span(0, 1), f"a file may have {MAX_PIECES:,} lines, statements and comments, not {marks:,}")
        self.line_ends = [match.start() for match in re.finditer("\n", text)]
        self.by_line: dict[int, list[str]] = defaultdict(list)
        self.comments: list[Piece] = []
        self.opening: list[str] = []
        self.records: list[tuple[Piece, Any]] = []
        pieces, done, last_line = list[str](), 0, -1
        waiting = self.opening
        for match in [*(match for match in re.finditer(comment, text) if match.lastindex), None]:
            code = Piece(text, 0).cut(done, match and match.start())
            if code.text:
                if waiting is not self.opening:
                    self.by_line[self.line(code.start)] += waiting
                waiting, last_line = [], self.line(code.end)
            pieces.append(text[done : match and match.start()])
            if match:
                pieces.append(re.sub(".", " ", match[0]))
                self.comments.append(found := Piece(text, 0).group(match, match.lastindex or 0))
                notes = self.by_line[last_line] if self.line(match.start()) == last_line else waiting
                notes += self._notes(found)
                done = match.end()
        self.code = Piece("".join(pieces).replace("\N{NO-BREAK SPACE}", " "), 0)  # as pasted from a web page

    def _notes(self, comment: Piece) -> list[str]:
        if comment.text.startswith(RECORD):
            with suppress(ValueError, RecursionError):
                self.records.append((comment, json.loads(comment.text[len(RECORD) :])))
                return []
        lines = [printable(line).strip("*/#% ") for line in comment.text.split("\n")]
        return [line for line in lines if any(map(str.isalnum, line))]

    def line(self, offset: int) -> int:
        return bisect(self.line_ends, offset - 1)

    def lines(self) -> Iterator[Piece]:
        return (line.cut(0) for line in self.code.all(r"\S[^\n]*"))

    def notes(self, at: Located) -> list[str]:
        lines = range(self.line(at.start), self.line(at.end) + 1)
        return [note for line in lines for note in self.by_line.pop(line, ())]

    def mentions(self, pattern: str) -> bool:
        return any(re.search(pattern, comment.text) for comment in self.comments)

    def number(self, word: Piece, nan: bool = False) -> float:
        if not word.is_number or (isnan(float(word.text)) and not nan):
            fix = "write a point for decimals" if re.search("[0-9],[0-9]", word.text) else ""
            self.report.fail(word, f"expected a number, found {word.shown}", fix)
        return float(word.text)

    def default(self, word: Piece) -> float | None:
        return None if isnan(value := self.number(word, nan=True)) else value

    def span(self, words: list[Piece], at: Located) -> tuple[float, float] | None:
        if len(words) != 2:
            self.report.fail(at, f"a range has two ends, not {len(words)}")
        low, high = (self.number(word, nan=True) for word in words)
        return None if isnan(low) or isnan(high) else (low, high)

    def flag(self, word: Piece) -> bool:
        return self.choice(word, {"true": True, "false": False, "1": True, "0": False}, "truth value")

    def choice(self, word: Piece, table: Mapping[str, Value], noun: str) -> Value:
        if word.key not in table:
            self.report.fail(word, f"there is no {noun} {word.shown}", suggestion(word.name[:60], table, f"{noun}s"))
        return table[word.key]

    def norm(self, word: Piece) -> str | None:
        return None if word.key in ("", "none") else self.choice(word, vocabulary.NORMS, "norm")

    def method(self, word: Piece) -> str | None:
        return None if word.key in ("", "none") else self.choice(word, vocabulary.METHODS, "defuzzifier")

    def require(self, holds: object, message: str, fix: str = "") -> None:
        """End the reading, if it has met a fault or this does not hold of the whole file."""
        if not holds and not self.report.errors:
            self.report.error(Span(0, 1), message, fix)
        self.report.finish()
