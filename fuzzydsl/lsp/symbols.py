"""What names stand for. They are read from tokens, so a statement declares them even while it does not parse."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import pairwise, takewhile
from typing import NamedTuple

from fuzzydsl.ir.check import PRELUDE
from fuzzydsl.lsp.document import Document
from fuzzydsl.syntax.diagnostics import Span
from fuzzydsl.syntax.layout import Draft
from fuzzydsl.syntax.parser import name_of
from fuzzydsl.syntax.tokens import Token

FORMULAS = ("family", "hedge", "norm")


class Symbol(NamedTuple):
    kind: str
    name: str
    detail: str = ""  # one line
    help: str = ""  # Markdown
    document: Document | None = None  # where it is declared
    span: Span = Span(0, 0)
    statement: Draft | None = None


class Declarations:
    def __init__(self, document: Document, inherited: Iterable[Symbol] = ()) -> None:
        self.document = document
        self.at: dict[int, Symbol] = {}  # by the offset of the name that declares it
        self.by_kind: dict[str, dict[str, Symbol]] = defaultdict(dict)
        self.members: dict[Symbol, list[Symbol]] = {}  # a variable's terms and categories; a formula's parameters
        for symbol in inherited:
            self.by_kind[symbol.kind][symbol.name] = symbol
            self.members[symbol] = built_in().members[symbol]
        for draft in document.outline.drafts:
            if (kind := draft.first.text) in ("input", "output"):
                self._add(self._variables(draft), self._terms(draft))
            elif kind in FORMULAS and (names := list(takewhile(lambda token: token.text != ")", draft.tokens[1:]))):
                parameters = [self._declare("parameter", token, draft) for token in names[1:] if token.type == "NAME"]
                self._add(
                    [self._declare(kind, token, draft) for token in names[:1] if token.type == "NAME"], parameters
                )

    def of(self, *kinds: str) -> list[Symbol]:
        return [symbol for kind in kinds for symbol in self.by_kind[kind].values()]

    def within(self, name: str, *kinds: str) -> list[Symbol]:
        """The members of whatever has that name."""
        return next((self.members[self.by_kind[kind][name]] for kind in kinds if name in self.by_kind[kind]), [])

    def _add(self, symbols: Iterable[Symbol], members: list[Symbol]) -> None:
        for symbol in symbols:
            self.by_kind[symbol.kind][symbol.name], self.members[symbol] = symbol, members

    def _variables(self, draft: Draft) -> Iterator[Symbol]:
        for group in declared_variables(draft):
            if group[0].type == "NAME":
                yield self._declare(draft.first.text, group[0], draft)
            elif self.document.model:  # the checker knows which names `lags` makes
                for name, span in self.document.model.origin.variables.items():
                    if span.start == group[0].start:
                        yield Symbol("input", name, self._line(draft), "", self.document, span, draft)

    def _terms(self, draft: Draft) -> list[Symbol]:
        labels = [(a, b) for a, b in pairwise(draft.tokens) if a.text in "{," and b.type in ("NAME", "NUMBER")]
        ends = [token.start for token in draft.tokens if token.text in "{}"] or [0]
        categories = [self._declare("category", b, draft) for a, b in labels if ends[0] <= a.start < ends[-1]]
        return categories + [self._declare("term", d.first, d) for d in draft.body or () if d.first.type == "NAME"]

    def _declare(self, kind: str, token: Token, draft: Draft) -> Symbol:
        span = Span(token.start, token.end)
        self.at[token.start] = symbol = Symbol(kind, name_of(token), self._line(draft), "", self.document, span, draft)
        return symbol

    def _line(self, draft: Draft) -> str:
        return " ".join(self.document.text[draft.tokens[0].start : draft.tokens[-1].end].split())[:200]


def declared_variables(draft: Draft) -> list[list[Token]]:
    """The tokens of each name, or `lags(...)`, that an `input` or `output` statement lists."""
    groups: list[list[Token]] = [[]]
    for token in draft.tokens[1:]:
        group = groups[-1]
        if group and group[0].type == "LAGS" and group[-1].text != ")":
            group.append(token)
        elif token.text == ",":
            groups.append([])
        elif group or token.type not in ("NAME", "LAGS"):
            break
        else:
            group.append(token)
    return [group for group in groups if group]


@cache
def built_in() -> Declarations:
    return Declarations(Document(PRELUDE.read_text("utf-8"), PRELUDE, len))


def declarations(document: Document) -> Declarations:
    return Declarations(document, built_in().of(*FORMULAS))
