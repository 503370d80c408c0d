"""What the editor asks about a place in a spec."""

from contextlib import suppress
from math import isfinite
from textwrap import dedent

from fuzzydsl.ir.spelling import spell_float
from fuzzydsl.lsp.context import Context, Place, places
from fuzzydsl.lsp.document import Document
from fuzzydsl.lsp.symbols import Declarations, Symbol, declared_variables
from fuzzydsl.syntax.diagnostics import Reporter, Source, Span, SpecError
from fuzzydsl.syntax.parser import name_of, outline, tokenise
from fuzzydsl.syntax.tokens import Token

MAX_LINES = 15  # of a declaration that is shown
_BARS, _SAMPLES = "▁▂▃▄▅▆▇█", 33


def completions(declared: Declarations, offset: int) -> tuple[Span, list[Symbol]]:
    """The word in hand, and what may take its place. Only the text before it decides that."""
    text = declared.document.text
    if word := _word_in_hand(declared.document, offset):
        with suppress(SpecError):
            *_, place = places(outline(Reporter(Source("", text[: word.start] + " _"))).drafts)
            return word, list({(s.name, s.kind): s for s in Context(place, declared).choices()}.values())
    return Span(offset, offset), []


def _word_in_hand(document: Document, offset: int) -> Span | None:
    """None within a comment, a text or a number."""
    start = document.line_starts[document.position(offset)[0]]
    line, column = document.text[start:].partition("\n")[0], offset - start
    for token in tokenise(line):
        if token.start >= column:
            break
        if token.text == "`":  # it is not closed, or nothing stands in it yet
            return Span(start + token.start, offset + line.startswith("`", column))
        if token.text == '"' or (token.end >= column and token.type in ("COMMENT", "STRING", "NUMBER")):
            return None
        if token.end >= column and (token.type == "NAME" or token.text.isalpha()):
            return Span(start + token.start, start + token.end if token.text[0] == "`" else offset)
    return Span(offset, offset)


def symbol_at(declared: Declarations, offset: int) -> tuple[Token, Symbol] | None:
    """The word under the cursor or just before it, and its meaning."""
    near = [p for p in places(declared.document.outline.drafts) if p.token.start <= offset <= p.token.end]
    meanings = ((place.token, Context(place, declared).meaning()) for place in reversed(near))
    return next(((token, symbol) for token, symbol in meanings if symbol), None)


def mentions(declared: Declarations, symbol: Symbol) -> list[Place]:
    named = [place for place in places(declared.document.outline.drafts) if name_of(place.token) == symbol.name]
    return [place for place in named if Context(place, declared).meaning() == symbol]


def description(symbol: Symbol) -> str:
    """In Markdown. A declaration is shown as it is written, and whatever it holds stays text."""
    lines = _declaration(symbol) or [symbol.detail or symbol.name]
    if symbol.kind == "term":
        lines += _sketch(symbol)
    code = "\n".join(lines)
    fence = "```"
    while fence in code:
        fence += "`"
    return f"{fence}fuzzy\n{code}\n{fence}\n\n{symbol.help}".strip()


def _declaration(symbol: Symbol) -> list[str]:
    if not (symbol.document and (draft := symbol.statement)):
        return []
    text, start = symbol.document.text, draft.tokens[0].start
    margin = " " * (start - text.rfind("\n", 0, start) - 1)
    lines = dedent("  ".join([margin + text[start : draft.end], *draft.comments.after])).split("\n")
    return [*draft.comments.above[-MAX_LINES:], *lines[:MAX_LINES], *["  ..."] * (len(lines) > MAX_LINES)]


def _sketch(symbol: Symbol) -> list[str]:
    """A term's degree across its variable's range."""
    if not (symbol.document and (model := symbol.document.model)):
        return []
    owner = next(draft for draft in symbol.document.outline.drafts if symbol.statement in (draft.body or ()))
    variable = next((model.all_variables.get(name_of(group[0])) for group in declared_variables(owner)), None)
    term = variable and next((term for term in variable.terms if term.name == symbol.name), None)
    if not (variable and term and variable.range and all(map(isfinite, variable.range))):
        return []
    low, high = variable.range
    degrees = [term.degree(low + (high - low) * step / (_SAMPLES - 1)) for step in range(_SAMPLES)]
    bars = "".join(_BARS[round(min(1, max(0, degree)) * (len(_BARS) - 1))] for degree in degrees)
    return [f"# {spell_float(low)} {bars} {spell_float(high)}"]
