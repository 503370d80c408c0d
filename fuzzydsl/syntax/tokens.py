"""Text to tokens, by the grammar's terminals. Line ends, comments and stray characters become tokens too."""

import re
import unicodedata
from collections.abc import Callable, Iterable

from lark.lexer import TerminalDef

from fuzzydsl.syntax.tree import RESERVED


class Token:
    """What lark's parser needs of a token, at a fraction of the cost of its own class."""

    __slots__ = ("end", "start", "text", "type")

    def __init__(self, type: str, text: str, start: int, end: int) -> None:
        self.type, self.text, self.start, self.end = type, text, start, end


def tokeniser(terminals: Iterable[TerminalDef]) -> Callable[[str], list[Token]]:
    literals = {t.pattern.value: t.name for t in terminals if t.pattern.type == "str"}
    signs = sorted((text for text in literals if not text.isalpha()), key=len, reverse=True)
    types = {text: literals[text] for text in (*signs, *RESERVED)}
    groups = {t.name: t.pattern.value for t in terminals if t.pattern.type == "re"}
    groups |= {"SIGN": "|".join(map(re.escape, signs)), "LINE": r"\n", "END": ";", "COMMENT": "#.*", "STRAY": r"\S"}
    pattern = re.compile(r"[^\S\n]*+(?:" + "|".join(f"(?P<{name}>{group})" for name, group in groups.items()) + r"|\Z)")

    def tokenise(source: str) -> list[Token]:
        tokens = []
        for match in pattern.finditer(source):
            if kind := match.lastgroup:
                text = match[kind]
                token = Token(types.get(text, kind), text, *match.span(kind))
                tokens.append(token if text.isascii() or kind != "NAME" else _wide_name(token))
        return tokens

    return tokenise


def _wide_name(token: Token) -> Token:
    if not token.text.startswith("`"):
        for place, character in enumerate(token.text):
            if not (f"_{character}" if place else character).isidentifier():
                return Token("STRAY", character, token.start + place, token.start + place + 1)
    token.text = unicodedata.normalize("NFC", token.text)
    return token
