"""What follows `TERM name :=`, and the range that terms span where a file states none."""

import re
from math import isfinite

from fuzzydsl.formats.reading.fcl_statements import JFUZZYLOGIC_SHAPES
from fuzzydsl.formats.reading.terms import FUZZYLITE_KINDS, TermReader
from fuzzydsl.formats.reading.text import Piece
from fuzzydsl.formats.system import Term
from fuzzydsl.ir import ieee

_POINTS = re.compile(r"(?:\([^(),]*+,[^(),]*+\)\s*+,?\s*+)++")


def read_term(text: Piece, reader: TermReader) -> Term:
    file, is_fuzzylite = reader.file, reader.system.dialect.is_fuzzylite
    kind, rest = text.partition(r"\s|(?=\()")
    if text.is_number:
        return Term("", "constant" if is_fuzzylite else "singleton", (file.number(text),))
    if kind.key in ("", "singletons"):
        if not _POINTS.fullmatch(rest.text):
            file.report.fail(text, "expected points, each a value and its degree", "for example: (0, 1) (4, 0)")
        return Term("", kind.key or "points", _numbers(rest.all(r"[^\s(),]+"), reader))
    if kind.key in JFUZZYLOGIC_SHAPES and not (is_fuzzylite and kind.key == "cosine"):
        return reader.term(kind, JFUZZYLOGIC_SHAPES[kind.key], _numbers(rest.all(), reader))
    if not rest.text and kind.key in reader.names:  # a singleton at a variable's value
        return Term("", "function", formula=reader.formula(kind))
    file.choice(kind, FUZZYLITE_KINDS if is_fuzzylite else JFUZZYLOGIC_SHAPES | FUZZYLITE_KINDS, "kind of term")
    return reader.fuzzylite(kind, rest)


def _numbers(words: list[Piece], reader: TermReader) -> tuple[float, ...]:
    for word in words:
        if not word.is_number and word.key in reader.names:
            message = f"a term's numbers are constants in the language, and {word.shown} is a variable"
            reader.report.fail(word, message, "write a number, and derive an input in the spec if the term must move")
    return tuple(map(reader.file.number, words))


def span_of(terms: list[Term]) -> tuple[float, float] | None:
    """As jFuzzyLogic works it out."""
    ends = [end for term in terms for end in _ends(term)]
    return (min(ends), max(ends)) if ends and all(map(isfinite, ends)) else None


def _ends(term: Term) -> list[float]:
    match term.family, term.numbers:
        case "points" | "singletons", numbers:
            return list(numbers[::2])
        case "gaussian" | "gaussian2", numbers:
            return [numbers[0] - 4 * abs(numbers[1]), numbers[-2] + 4 * abs(numbers[-1])]
        case "sigmoid" | "clipped_sigmoid_difference", numbers:
            pairs = zip(numbers[::2], numbers[1::2], strict=True)
            return [center + ieee.divide(side, abs(slope)) for center, slope in pairs for side in (-9, 9)]
        case "bell", (center, width, slope):  # as far as a degree of 0.001
            return [center + side * width * ieee.power(999, ieee.divide(1, 2 * slope)) for side in (-1, 1)]
        case "half_cosine", (center, half):
            return [center - half, center + half]
    return list(term.numbers) if term.family in ("triangle", "trapezoid", "singleton") else []
