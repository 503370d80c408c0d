"""Text to tokens, by the grammar's terminals. Line ends, comments and stray characters become tokens too."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from itertools import accumulate

from lark.lexer import TerminalDef

from fuzzydsl.syntax.tree import RESERVED

_Found = tuple[str, str, int, int]  # a token's type and text, and its start and end within a word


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
    # The text is cut into words, each a token with the space before it, and then each distinct word is classified.
    # `findall` gives whole words only so long as no terminal has a capturing group.
    padded = re.compile(r"[^\S\n]*+(?:" + "|".join(groups.values()) + r"|\Z)")
    named = re.compile(r"[^\S\n]*+(?:" + "|".join(f"(?P<{name}>{group})" for name, group in groups.items()) + ")")

    def classified(word: str) -> _Found | None:
        if not ((match := named.match(word)) and (kind := match.lastgroup)):  # space at the end of the text
            return None
        text, start = match[kind], match.start(kind)
        if kind == "NAME" and not text.isascii():
            return _wide_name(text, start)
        return types.get(text, kind), text, start, len(word)

    def tokenise(source: str) -> list[Token]:
        words = padded.findall(source)
        known = {word: classified(word) for word in set(words)}
        return [
            Token(found[0], found[1], at + found[2], at + found[3])
            for word, at in zip(words, accumulate(map(len, words), initial=0), strict=False)
            if (found := known[word])
        ]

    return tokenise


def _wide_name(text: str, start: int) -> _Found:
    if not text.startswith("`"):
        for place, character in enumerate(text):
            if not (f"_{character}" if place else character).isidentifier():
                return "STRAY", character, start + place, start + place + 1
    return "NAME", unicodedata.normalize("NFC", text), start, start + len(text)
