"""Text to tokens, by the grammar's terminals. Line ends, comments and stray characters become tokens too."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from itertools import accumulate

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
    padded = re.compile(r"[^\S\n]*+(?:" + "|".join(groups.values()) + r"|\Z)")
    named = re.compile(r"[^\S\n]*+(?:" + "|".join(f"(?P<{name}>{group})" for name, group in groups.items()) + ")")

    def classified(word: str) -> tuple[str, str, int, int] | None:
        """The token in a word that has its leading space, if there is one."""
        if not ((match := named.match(word)) and (kind := match.lastgroup)):
            return None
        text, start = match[kind], match.start(kind)
        return (
            _wide_name(text, start)
            if kind == "NAME" and not text.isascii()
            else (types.get(text, kind), text, start, len(word))
        )

    def tokenise(source: str) -> list[Token]:
        words = padded.findall(source)
        known = {word: classified(word) for word in set(words)}  # most words of a long spec are repeats
        return [
            Token(token[0], token[1], at + token[2], at + token[3])
            for word, at in zip(words, accumulate(map(len, words), initial=0), strict=False)
            if (token := known[word])
        ]

    return tokenise


def _wide_name(text: str, start: int) -> tuple[str, str, int, int]:
    if not text.startswith("`"):
        for place, character in enumerate(text):
            if not (f"_{character}" if place else character).isidentifier():
                return "STRAY", character, start + place, start + place + 1
    return "NAME", unicodedata.normalize("NFC", text), start, start + len(text)
