"""Renaming, which never changes what a spec means."""

import unicodedata

from fuzzydsl.errors import FuzzyError
from fuzzydsl.lsp.context import Context
from fuzzydsl.lsp.document import Document
from fuzzydsl.lsp.features import mentions
from fuzzydsl.lsp.symbols import FORMULAS, Declarations, Symbol, built_in, declared_variables
from fuzzydsl.syntax.diagnostics import Span
from fuzzydsl.syntax.layout import Draft
from fuzzydsl.syntax.parser import name_of, tokenise
from fuzzydsl.syntax.tree import spell_name

_VARIABLES = ("input", "output")


def check_renamable(declared: Declarations, symbol: Symbol) -> None:
    if symbol.document is not declared.document:
        raise FuzzyError(f"`{symbol.name}` is built in")
    if symbol.name in built_in().by_kind[symbol.kind] and symbol.kind in FORMULAS:
        raise FuzzyError(f"`{symbol.name}` takes the place of a built-in {symbol.kind}, also where it is a default")
    if symbol.span.start not in declared.at:
        raise FuzzyError(f"`{symbol.name}` is named by `lags`; declare it alone, with `from = lag(...)`")
    if symbol.kind == "category" and (
        _reads_a_table(declared) or declared.document.text[symbol.span.start] in ".0123456789"
    ):
        raise FuzzyError(f"`{symbol.name}` is a value in the data, which would no longer match")


def renamed(declared: Declarations, symbol: Symbol, typed: str) -> dict[Span, str]:
    """What replaces each stretch of the text."""
    check_renamable(declared, symbol)
    tokens = tokenise(typed := typed.strip())
    name = name_of(tokens[0]) if [t.type for t in tokens] == ["NAME"] else unicodedata.normalize("NFC", typed)
    if not name or not name.isprintable():
        raise FuzzyError("a name is one line of text")
    if name == symbol.name:
        return {}
    found = mentions(declared, symbol)
    rivals = [rival for place in found for rival in Context(place, declared).choices() if rival.kind != "keyword"]
    for rival in rivals + _peers(declared, symbol):
        if rival.name == name and not (rival.kind == "hedge" and symbol.kind not in FORMULAS):
            raise FuzzyError(
                f"`{name}` is taken: there is {'an' if rival.kind[0] in 'io' else 'a'} {rival.kind} of that name"
            )
    edits = {Span(place.token.start, place.token.end): spell_name(name) for place in found}
    document, draft = declared.document, symbol.statement
    if draft and symbol.kind in _VARIABLES and _is_named_after_its_column(draft) and _reads_a_table(declared):
        edits = _keeping_column(document.text, symbol, draft, edits)
    result = Document(_edited(document.text, Span(0, len(document.text)), edits), document.path, document.units)
    if (errors := _errors(result)) and not _errors(document):
        raise FuzzyError(f"that would break the spec: {errors[0]}")
    return edits


def _errors(document: Document) -> list[str]:
    return [found.message for found in document.diagnostics if found.severity == "error"]


def _is_named_after_its_column(draft: Draft) -> bool:
    return not (_sets(draft, "from") or _sets(draft, "hidden", "true"))


def _peers(declared: Declarations, symbol: Symbol) -> list[Symbol]:
    """What may not share its name, even if neither is used."""
    if symbol.kind in _VARIABLES or symbol.kind in FORMULAS:
        return declared.of(*(_VARIABLES if symbol.kind in _VARIABLES else FORMULAS))
    return next((members for members in declared.members.values() if symbol in members), [])


def _reads_a_table(declared: Declarations) -> bool:
    drafts = declared.document.outline.drafts
    keywords = {draft.first.text for draft in drafts}
    derives = any(_sets(draft, "from") or any(token.type == "LAGS" for token in draft.tokens) for draft in drafts)
    return derives or bool(keywords & {"data", "train", "trained"}) or "rules" not in keywords


def _sets(draft: Draft, option: str, value: str = "") -> bool:
    return f" {option} = {value}" in " ".join(token.text for token in draft.tokens if token.text[0] not in '`"')


def _keeping_column(text: str, symbol: Symbol, draft: Draft, edits: dict[Span, str]) -> dict[Span, str]:
    """A variable's name is also its column's, so it gains `from = ...`, in a statement of its own if need be."""
    names = [Span(group[0].start, group[-1].end) for group in declared_variables(draft)]
    source, last = f"from = {spell_name(symbol.name)}", draft.tokens[-1]
    if last.text == ")" and last.start >= names[-1].end:  # it has options
        before = draft.tokens[-2]
        at, addition = before.end, {"(": "", ",": " "}.get(before.text, ", ") + source
    else:
        at, addition = last.end, f" ({source})"
    if len(names) == 1 and at > symbol.span.end:
        return edits | {Span(at, at): addition}
    shared = Span(names[-1].end, draft.end if len(names) > 1 else at)
    inner = {span: new for span, new in edits.items() if shared.start <= span.start < shared.end}
    place = names.index(symbol.span)
    earlier, later = (", ".join(text[a:b] for a, b in part) for part in (names[:place], names[place + 1 :]))
    tail, own = _edited(text, shared, inner), _edited(text, shared, inner | {Span(at, at): addition})
    parts = [earlier and earlier + tail, edits[symbol.span] + own, later and later + tail]
    others = {span: new for span, new in edits.items() if span not in inner and span != symbol.span}
    return others | {Span(names[0].start, shared.end): f"\n{draft.first.text} ".join(filter(None, parts))}


def _edited(text: str, stretch: Span, edits: dict[Span, str]) -> str:
    parts, done = [], stretch.start
    for span, new in sorted(edits.items()):
        parts += [text[done : span.start], new]
        done = span.end
    return "".join([*parts, text[done : stretch.end]])
