"""Text to statements. A statement that does not parse is reported and left out, and the rest are still read."""

import re
import sys
from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from itertools import pairwise, takewhile
from typing import Any, NamedTuple

from lark import Lark, Tree, UnexpectedToken

from fuzzydsl import files
from fuzzydsl.files import MAX_TEXT
from fuzzydsl.syntax.diagnostics import Reporter, Span
from fuzzydsl.syntax.layout import DECLARATIONS, MAX_NESTING, Draft, Layout
from fuzzydsl.syntax.mistakes import explain, explain_stray
from fuzzydsl.syntax.tokens import Token, tokeniser
from fuzzydsl.syntax.tree import Node, Statement

MAX_DEPTH = 2 * MAX_NESTING + 10  # a bracket usually holds a sum of products; more would exhaust Python's stack

# For each kind of block: the words that begin its statements, and the kind of block that each of those opens.
KEYWORDS = {"spec": DECLARATIONS, "family": ("membership", "inverse", "require", "start"), "rules": ("table",)}
OPENS = {
    "spec": {"input": "variable", "output": "variable", "family": "family", "rules": "rules", "train": "train"},
    "rules": {"table": "table"},
}


Parsed = tuple[tuple[Statement, ...], tuple[str, ...]]
# A node's kind, the token with its text, how many children it has, its first and last token, and its depth.
_Step = tuple[str, int | None, int, int, int, int]
_LEAF: tuple[Node, ...] = ()


class Outline(NamedTuple):
    """A text cut into statements, whether or not they parse."""

    tokens: list[Token]
    drafts: list[Draft]
    closing: list[str]  # the comments after the last statement


def outline(report: Reporter) -> Outline:
    if len(report.source.text) > MAX_TEXT:
        report.error(Span(0, 1), f"a spec may hold at most {MAX_TEXT >> 20} MB of text", "is this file a spec?")
        report.finish()
    tokens = tokenise(report.source.text)
    drafts, closing = Layout(tokens, report).block()
    _mark_keywords(drafts, "spec")
    return Outline(tokens, drafts, closing)


def parse(report: Reporter) -> Parsed:
    """The statements of the reporter's source, and the comments after the last."""
    _, drafts, closing = outline(report)
    return tuple(statements(drafts, report)), tuple(closing)


def tokenise(text: str) -> list[Token]:
    return _tokeniser()(text)


def opened_by(draft: Draft) -> str:
    """The kind of block that a statement takes, if any."""
    return "train" if draft.block == "train" else OPENS.get(draft.block, {}).get(draft.first.text, "")


def _mark_keywords(drafts: list[Draft], block: str) -> None:
    for draft in drafts:
        draft.block, first = block, draft.first
        if first.text in KEYWORDS.get(block, ()):
            first.type = first.text.upper()
        if first.type == "INPUT":
            for token, third in zip(draft.tokens, draft.tokens[3:], strict=False):
                if (token.text, third.text) == ("lags", ","):  # `lags(u, 1..3)`, but not `lags (unit = "s")`
                    token.type = "LAGS"
        if draft.body:
            _mark_keywords(draft.body, opened_by(draft))


def statements(drafts: list[Draft], report: Reporter) -> Iterator[Statement]:
    for draft in drafts:
        head = None if draft.broken else _head(draft, report)
        if head is None:
            declaring = takewhile(lambda token: token.text not in ("(", "=", "if"), draft.tokens)
            report.doubtful.update(name_of(token) for token in declaring if token.type == "NAME")
            report.doubtful.add(draft.first.text)
            if draft.broken:  # an open bracket may have swallowed the declarations on the next lines
                report.doubtful.update(name_of(a) for a, b in pairwise(draft.tokens) if b.text == "=")
        body = None
        if draft.body is not None:
            if opened_by(draft):
                body = tuple(statements(draft.body, report))
            elif head:
                report.error(head, "this statement takes no `{ }` block", "remove the block")
        if head:
            yield Statement(head, body, draft.comments, head.start, draft.end)


def _head(draft: Draft, report: Reporter) -> Node | None:
    block, types = draft.block, tuple([token.type for token in draft.tokens])
    if "STRAY" in types:
        strays = [token for token in draft.tokens if token.type == "STRAY"]
        for fault in {fault[2]: fault for fault in map(explain_stray, strays[::-1])}.values():  # one of each kind
            report.error(*fault)
        return None
    try:
        shape = _shape(block, types)
    except UnexpectedToken as error:
        end = draft.tokens[-1].end
        tokens, place = [*draft.tokens, Token("$END", "", end, end + 1)], error.token.start
        report.error(*explain(tokens, place, set(error.expected), block, KEYWORDS.get(block, ())))
        return None
    *_, first, last, depth = shape[-1]
    if depth > MAX_DEPTH:
        at = Span(draft.tokens[first].start, draft.tokens[last].end)
        report.error(at, f"this is nested more than {MAX_NESTING} deep", "move a part into a family or a derived input")
        return None
    return _filled(shape, draft.tokens)


@lru_cache(2048)
def _shape(block: str, types: tuple[str, ...]) -> list[_Step]:
    """The tree of any statement with these types of token, with each node after its children.

    Rules mostly differ in their names and numbers alone, and a keystroke changes one statement, so few are parsed.
    """
    state = _lark().parse_interactive("").parser_state
    feed: Callable[..., Any] = state.feed_token
    feed(Token(f"_IN_{block.upper()}", "", 0, 0))
    for place, kind in enumerate(types):
        feed(Token(kind, str(place), place, place))
        if len(state.state_stack) > 20 * MAX_DEPTH:  # too deep already, whatever follows
            return [("", None, 0, 0, place, MAX_DEPTH + 1)]
    steps, waiting = list[_Step](), [feed(Token("$END", "", len(types), len(types)), True)]
    while waiting:
        kind, text, children, first, last, depth = waiting.pop()
        steps.append((kind, int(text) if text else None, len(children), first, last, depth))
        waiting += children
    return steps[::-1]


def _filled(shape: list[_Step], tokens: list[Token]) -> Node:
    nodes: list[Node] = []
    new = tuple.__new__  # the quick way to a Node
    for kind, own, count, first, last, depth in shape:
        text, children = "", _LEAF
        if own is not None and (text := tokens[own].text)[0] in '`"':
            # Other backslashes stay, as in a Windows path.
            text = re.sub(r'\\(["\\])', r"\1", text[1:-1]) if kind == "string" else name_of(tokens[own])
        if count:
            children = tuple(nodes[-count:])
            del nodes[-count:]
        nodes.append(new(Node, (kind, text, children, tokens[first].start, tokens[last].end, depth)))
    return nodes[0]


def name_of(token: Token) -> str:
    """Its text, without any backticks."""
    return token.text[1:-1].replace("``", "`") if token.text[0] == "`" else token.text


class _Builder:
    """lark calls a method for each token or rule of its name, and `__default__` for the other rules."""

    def NAME(self, token: Token) -> Node:
        return Node("name", token.text, (), token.start, token.end)

    def NUMBER(self, token: Token) -> Node:
        return Node("number", token.text, (), token.start, token.end)

    def STRING(self, token: Token) -> Node:
        return Node("string", token.text, (), token.start, token.end)

    def COMPARE(self, token: Token) -> Node:
        return Node("operator", token.text, (), token.start, token.end)

    NOT = COMPARE

    def start(self, parts: list[Any]) -> Any:
        return parts[1]

    def group(self, parts: list[Any]) -> Any:
        return parts[1]._replace(start=parts[0].start, end=parts[-1].end)

    def keyword(self, parts: list[Any]) -> Node:
        name, _, value = parts
        name = Node("name", name.text, (), name.start, name.end)
        return Node("keyword", name.text, (name, value), name.start, value.end, value.depth)

    def __default__(self, rule: str, parts: list[Any], _: object) -> Node | Tree[Any]:
        if rule[0] == "_":
            return Tree(rule, parts)
        children = tuple([part for part in parts if type(part) is Node])
        depth = max([child.depth for child in children], default=0) + (rule not in ("options", "subtrahend"))
        return Node(str(rule), "", children, parts[0].start, parts[-1].end, depth)


@cache
def _lark() -> Lark:
    folder = files.cache_folder()  # lark's default would unpickle from the shared temporary folder
    return Lark(
        (files.shipped("grammars") / "fuzzy.lark").read_text("utf-8"),
        parser="lalr",
        lexer="basic",
        keep_all_tokens=True,
        maybe_placeholders=False,
        transformer=_Builder(),
        cache=str(folder / f"grammar-{sys.implementation.cache_tag}.pickle") if folder else False,
    )


@cache
def _tokeniser() -> Callable[[str], list[Token]]:
    return tokeniser(_lark().terminals)
