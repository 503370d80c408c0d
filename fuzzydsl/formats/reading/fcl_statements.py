"""Cutting FCL into statements, whose semicolons some tools leave out, and telling which tool they were written for."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from fuzzydsl.formats import DIALECTS, dialects, vocabulary
from fuzzydsl.formats.dialects import Dialect
from fuzzydsl.formats.reading.terms import FUZZYLITE_KINDS
from fuzzydsl.formats.reading.text import File, Piece
from fuzzydsl.formats.reading.variables import recorded_dialect

COMMENT = r"(?s)\(\*(.*?)(?:\*\)|\Z)|/\*(.*?)(?:\*/|\Z)|(?://|#)([^\n]*)"
SECTIONS = ("var_input", "var_output", "var", "fuzzify", "defuzzify", "ruleblock")
JFUZZYLOGIC_SHAPES = vocabulary.by_name(vocabulary.JFUZZYLOGIC_SHAPES)

# A variable may be called `var` or `range`, so most keywords count only before what should follow them.
_FRAME = (
    r"(?:end_)?(?:function_block|fuzzify|defuzzify|ruleblock)|var_input|var_output|end_var"
    r"|var(?=\s++(?:end_var|[^;:\n]{1,200}+:\s*+l?real\b))"
)
_ENTRY = (
    r"term(?=[ \t][^;:\n]{0,200}+:\s*+=)|rule(?=[^;:\n]{0,200}+:)|rule(?=[0-9])|range(?=\s*+\()"
    r"|(?:and|or|act|accum?|method|default|range|lock|enabled)(?=\s*+:)"
)
_FLAGS = re.IGNORECASE | re.MULTILINE | re.ASCII
_KEYWORD = re.compile(rf"(?<![\w.-])(?:(?:{_FRAME})(?![\w.-])|(?:{_ENTRY})(?![a-z_]))", _FLAGS)
_FRAME_WORD = re.compile(rf"(?<![\w.-])(?:{_FRAME})(?![\w.-])", _FLAGS)
_END_OF_ENTRY = re.compile(rf";|{_FRAME_WORD.pattern}|^[ \t]*+(?:{_ENTRY})(?![a-z_])", _FLAGS)
_START = re.compile(r"[^\s;]")


class Statement(NamedTuple):
    keyword: Piece
    rest: Piece
    ended: bool  # by a semicolon

    @property
    def value(self) -> Piece:
        """What follows `:` or `:=`."""
        return self.rest.partition(r":\s*=?")[1] if ":" in self.rest.text else self.rest

    @property
    def whole(self) -> Piece:
        return Piece(self.keyword.text.ljust(self.rest.start - self.keyword.start) + self.rest.text, self.keyword.start)


def statements(file: File) -> Iterator[Statement]:
    code, text, place = file.code, file.code.text, 0
    while start := _START.search(text, place):
        keyword = _KEYWORD.match(text, start.start())
        word = code.cut(*keyword.span()) if keyword else Piece("", start.start())
        if word.key.startswith("end_"):
            place = word.end
        else:
            ender = _FRAME_WORD if word.key.startswith("var") else _END_OF_ENTRY
            ender = _KEYWORD if word.key in ("function_block", *SECTIONS[3:]) else ender
            place = end.start() if (end := ender.search(text, word.end + (not keyword))) else len(text)
        rest = code.cut(word.end, place)
        yield Statement(word, rest if rest.text else Piece("", word.end), text[place : place + 1] == ";")


def shown_dialect(file: File, found: list[Statement]) -> Dialect:
    """By what only one tool writes, or else by what the commonest refuses."""
    if recorded := recorded_dialect(file, DIALECTS["fcl"]):
        return recorded
    kinds, words, misplaced, section = set(), set(), False, ""
    fuzzylite = file.mentions("(?i)generated with j?fuzzylite")
    for statement in found:
        keyword, value = statement.keyword.key, statement.value
        section = keyword if keyword in SECTIONS else section
        misplaced |= (section, keyword) in (("fuzzify", "range"), ("defuzzify", "accu")) or keyword == "var"
        if keyword == "accum" or (keyword == "rule" and not re.search(r"(?i)\bis\b", value.text)):
            return dialects.FFLL
        if keyword == "term":
            kinds.add(value.partition(r"[\s(]")[0].key)
        elif keyword == "rule":
            fuzzylite |= not statement.ended and value.text.startswith("if ")
        elif keyword in ("and", "or", "act", "accu", "method", "default", "lock", "enabled"):
            words |= {value.key, keyword}
            fuzzylite |= "|" in value.text
    ours = {*vocabulary.backwards(vocabulary.JFUZZYLOGIC_NORMS), "nsum", "probor"}
    theirs = {*vocabulary.NORMS, "cogss", "nan", "lock", "enabled"} - ours
    if kinds & {*JFUZZYLOGIC_SHAPES, "singletons"} - {"cosine"} or "cogf" in words:
        return dialects.JFUZZYLOGIC
    if fuzzylite or words & theirs or kinds & FUZZYLITE_KINDS.keys() - {"cosine", "function"}:
        return dialects.FUZZYLITE
    if misplaced:
        return dialects.IEC
    c_comments = re.search(r"//|/\*", re.sub(r"(?s)\(\*.*?(?:\*\)|\Z)", "", file.report.source.text))
    return dialects.JFUZZYLOGIC if c_comments or kinds & {"cosine", "function"} else dialects.PLAIN_FCL
