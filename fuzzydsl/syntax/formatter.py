"""Tidies the space between a spec's tokens. The tokens, the comments and the author's line breaks stay."""

import re
from collections.abc import Iterator
from itertools import pairwise

from fuzzydsl.errors import FuzzyError
from fuzzydsl.files import plain_text
from fuzzydsl.syntax.columns import Line, Piece, set_out
from fuzzydsl.syntax.diagnostics import Reporter, Source
from fuzzydsl.syntax.garbage import uncollected
from fuzzydsl.syntax.layout import Draft
from fuzzydsl.syntax.parser import Outline, outline, statements
from fuzzydsl.syntax.tokens import Token

INDENT = 2
_OPERANDS = {"NAME", "NUMBER", "STRING", "RPAR", "RSQB"}
_OPENERS, _CLOSERS = {"(", "[", "{"}, {")", "]", "}"}
_JOINERS = {"^", ".", ".."}
_TIGHT_AFTER, _TIGHT_BEFORE = _OPENERS | _JOINERS, _CLOSERS | _JOINERS | {","}
_HANGING = {"input", "output", "membership", "require", "start"}  # further lines start below their second word
_NAMED_BEFORE_OPTIONS = {"INPUT", "OUTPUT", "RULES", "TABLE"}  # `input a (unit = "s")` is no call of `a`


@uncollected()
def formatted(text: str, name: str = "<spec>") -> str:
    """The text, tidied, with its own byte-order mark and kind of line end. Raises SpecError if it does not parse."""
    before = plain_text(text)
    spec = _parsed(before, name)
    after = _Writer(before, spec).text()
    if after != before and _content(_parsed(after, name)) != _content(spec):
        raise FuzzyError(f"{name}: error: formatting would change what this spec says, so it is left as it is")
    line_end = "\r\n" if re.match(r"[^\n]*\r\n", text) else "\n"
    return "\ufeff" * text.startswith("\ufeff") + after.replace("\n", line_end)


def _parsed(text: str, name: str) -> Outline:
    spec = outline(report := Reporter(Source(name, text)))
    list(statements(spec.drafts, report))
    report.finish()
    return spec


def _content(spec: Outline) -> object:
    """All that the parser and the checker can see of a text, and its comments."""

    def nested(drafts: list[Draft] | None) -> object:
        return drafts and [([token.text for token in _words(draft)], nested(draft.body)) for draft in drafts]

    return nested(spec.drafts), [token.text.rstrip() for token in spec.tokens if token.type == "COMMENT"]


def _words(draft: Draft) -> list[Token]:
    """Its tokens. In a table, a dash that touches a number is one word with it."""
    if draft.block != "table":
        return draft.tokens
    cells: list[Token] = []
    for token in draft.tokens:
        if token.type == "NUMBER" and cells and cells[-1].text == "-" and cells[-1].end == token.start:
            token = Token("NUMBER", f"-{token.text}", cells.pop().start, token.end)
        cells.append(token)
    return cells


class _Writer:
    """Deals the tokens out to lines, each with the comments that came before it."""

    def __init__(self, source: str, spec: Outline) -> None:
        self.source, self.drafts = source, spec.drafts
        self.comments = [token for token in reversed(spec.tokens) if token.type == "COMMENT"]
        self.lines: list[Line] = []
        self.written = 0  # how far into the source

    def text(self) -> str:
        self.block(self.drafts, 0, inline=False)
        self.comments_before(len(self.source), 0)
        return set_out(self.lines)

    def block(self, drafts: list[Draft], indent: int, inline: bool) -> None:
        for place, draft in enumerate(drafts):
            start = draft.tokens[0].start
            self.comments_before(start, indent)
            shares_line = place and "\n" not in self.source[drafts[place - 1].tokens[0].start : start]
            if place and (inline or (shares_line and draft.block != "table" and not self.spans_lines(draft))):
                self.lines[-1].pieces.append(Piece(";", 0))
            elif not inline:
                self.new_line(Line(indent, id(drafts), begins=True), start)
            self.statement(draft, indent, follows=place > 0)

    def statement(self, draft: Draft, indent: int, follows: bool) -> None:
        words, first = _words(draft), len(self.lines) - 1
        leads, is_broken = not self.lines[-1].pieces, self.spans_lines(draft)
        brackets: list[tuple[Line, Piece, Token]] = []
        part = "premise" if draft.first.type == "IF" else ""
        for place, (token, gap) in enumerate(zip(words, _gaps(draft, words), strict=True)):
            if place and is_broken and self.breaks_before(token.start):
                line = self.continuation(indent, part, words[place - 1], token, brackets)
                self.comments_before(token.start, line.indent + INDENT * (token.text in _CLOSERS), line.hangs_from)
                self.lines.append(line)
            piece = self.put(token, gap)
            if len(self.lines) - 1 == first and not brackets:
                piece.column = _column(draft, place, token, gap, leads, follows)
                if piece.column == "(" and any(word.type == "IN" for word in words[:place]):
                    piece.column = "( after in"
                piece.always = draft.block == "table" or (draft.block == "variable" and token.text == "=")
            if token.text in _OPENERS:
                brackets.append((self.lines[-1], piece, token))
            elif token.text in _CLOSERS:
                brackets.pop()
            elif token.type == "THEN":
                part = "conclusion"
        if draft.opening and draft.closing:
            self.body(draft.opening, draft.body or [], draft.closing, indent)

    def continuation(
        self, indent: int, part: str, before: Token, token: Token, brackets: list[tuple[Line, Piece, Token]]
    ) -> Line:
        """The line on which a statement goes on with this token."""
        if part:
            joints = {"THEN", "WITH"} | ({"AND", "COMMA"} if part == "conclusion" and not brackets else set())
            steps = 1 if joints & {before.type, token.type} else 2 if part == "premise" else 3
            return Line(indent + steps * INDENT)
        if not brackets:
            head = next(line for line in reversed(self.lines) if line.begins).pieces
            return (
                Line(0, hangs_from=head[1]) if len(head) > 1 and head[0].text in _HANGING else Line(indent + 2 * INDENT)
            )
        line, piece, _ = brackets[-1]
        if all(later.text[0] == "#" for later in line.pieces[line.pieces.index(piece) + 1 :][:1]):
            return Line(line.indent + INDENT * (token.text not in _CLOSERS), hangs_from=line.hangs_from)
        return Line(0 if token.text in _CLOSERS else 1, hangs_from=piece)

    def body(self, opening: Token, drafts: list[Draft], closing: Token, indent: int) -> None:
        inline = "\n" not in self.source[opening.start : closing.start]
        if self.comments_before(opening.start, indent):
            self.lines.append(Line(indent))
        self.put(opening, 1).column = "{" * inline
        self.block(drafts, indent + INDENT, inline)
        self.comments_before(closing.start, indent + INDENT)
        if not inline:
            self.lines.append(Line(indent))
        self.put(closing, 1)

    def comments_before(self, position: int, indent: int, hangs_from: Piece | None = None) -> bool:
        written = self.written
        while self.comments and self.comments[-1].start < position:
            comment = self.comments.pop()
            beside = self.lines and not self.breaks_before(comment.start)
            if not beside:
                self.new_line(Line(indent, hangs_from=hangs_from), comment.start)
            self.put(comment, 2).column = "#" if beside else ""
        return self.written > written

    def new_line(self, line: Line, position: int) -> None:
        """Blank lines before it become one, or none at the top of a block."""
        if self.lines and self.breaks_before(position) > 1 and self.lines[-1].pieces[-1].text != "{":
            self.lines.append(Line(0))
        self.lines.append(line)

    def put(self, token: Token, gap: int) -> Piece:
        pieces, start = self.lines[-1].pieces, token.start
        piece = Piece(self.source[start : token.end].rstrip(), gap if pieces else 0)
        if pieces and start - self.written > gap:
            piece.padded = self.source.endswith(" " * (gap + 1), 0, start) and not self.breaks_before(start)
        pieces.append(piece)
        self.written = token.end
        return piece

    def breaks_before(self, position: int) -> int:
        return self.source.count("\n", self.written, position)

    def spans_lines(self, draft: Draft) -> bool:
        return self.source.find("\n", draft.tokens[0].start, draft.end) >= 0


def _gaps(draft: Draft, words: list[Token]) -> Iterator[int]:
    """The spaces before each word."""
    yield 1
    depth, is_sign, in_premise = 0, False, draft.first.type == "IF"
    for before, token in pairwise(words):
        depth += (before.text in _OPENERS) - (before.text in _CLOSERS)
        in_premise &= token.type != "THEN"
        if draft.block == "table":
            yield 2
        elif before.text == "." and token.type == "NUMBER":  # or they would be one number
            yield 1
        elif is_sign or before.text in _TIGHT_AFTER or token.text in _TIGHT_BEFORE:
            yield 0
        elif token.text == "(" and before.type == "NAME":
            yield in_premise or (not depth and draft.first.type in _NAMED_BEFORE_OPTIONS)
        else:
            yield before.type != "LAGS"
        is_sign = token.text in ("+", "-") and before.type not in _OPERANDS


def _column(draft: Draft, place: int, token: Token, gap: int, leads: bool, follows: bool) -> str:
    """The name of the column in which a token may line up with others."""
    if not leads:
        return ";" * (follows and not place)
    if draft.block == "table":
        return str(place)
    if draft.block == "variable":
        return "=" * (token.text == "=")
    return (
        token.text if gap and token.text in (("then", "with") if draft.block == "rules" else ("in", "(", "=")) else ""
    )
