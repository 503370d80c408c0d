"""What follows `TERM name :=`, and the range that terms span where a file states none."""

import re
from math import isfinite

from fuzzydsl.formats.reading.fcl_statements import JFUZZYLOGIC_SHAPES
from fuzzydsl.formats.reading.terms import FUZZYLITE_KINDS, TermReader
from fuzzydsl.formats.reading.text import Piece
from fuzzydsl.formats.system import ARGUMENT, MAX_CORNERS, Term, through
from fuzzydsl.ir import ieee
from fuzzydsl.ir.check import prelude
from fuzzydsl.ir.expressions import Expression, substitute
from fuzzydsl.ir.polylines import MAX_POINTS

_POINTS = re.compile(r"(?:\(\s*+[^\s(),]++\s*+,\s*+[^\s(),]++\s*+\)\s*+,?\s*+)++")


def read_term(text: Piece, reader: TermReader) -> Term:
    file, is_fuzzylite = reader.file, reader.system.dialect.is_fuzzylite
    kind, rest = text.partition(r"\s|(?=\()")
    if text.is_number:
        return Term("", "constant" if is_fuzzylite else "singleton", (file.number(text),))
    if kind.key in ("", "singletons"):
        if not _POINTS.fullmatch(rest.text):
            file.report.fail(text, "expected points, each a value and its degree", "for example: (0, 1) (4, 0)")
        words = rest.all(r"[^\s(),]+")
        if len(words) > 2 * MAX_POINTS:
            file.report.fail(text, f"a term has at most {MAX_POINTS} points")
        if not kind.text and len(words) <= 2 * MAX_CORNERS and (values := _moving(words, reader)):
            return Term("", "curve", formula=through(list(zip(values[::2], values[1::2], strict=True)), ARGUMENT))
        return Term("", kind.key or "points", tuple(map(file.number, words)))
    if (shape := JFUZZYLOGIC_SHAPES.get(kind.key)) and not (is_fuzzylite and kind.key == "cosine"):
        words, family = rest.all(), prelude().families.get(shape.family)
        if family and len(words) == len(shape.order) and (values := _moving(words, reader)):
            named = dict(zip(family.parameters, shape.read(values), strict=True))
            return Term("", "curve", formula=substitute(family.membership, {**named, "x": ARGUMENT}))
        return reader.term(kind, shape, tuple(map(file.number, words)))
    if not rest.text and kind.key in reader.names:  # a singleton at a variable's value
        return Term("", "function", formula=reader.formula(kind))
    file.choice(kind, FUZZYLITE_KINDS if is_fuzzylite else JFUZZYLOGIC_SHAPES | FUZZYLITE_KINDS, "kind of term")
    return reader.fuzzylite(kind, rest)


def _moving(words: list[Piece], reader: TermReader) -> list[Expression]:
    """A term's parameters, if a variable stands among them."""
    return [] if all(word.is_number for word in words) else list(map(reader.formula, words))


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
