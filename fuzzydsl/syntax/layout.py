"""Tokens to nested statements: where each ends, which block it opens and which comments go with it."""

from collections.abc import Iterable, Iterator

from fuzzydsl.syntax.diagnostics import Reporter
from fuzzydsl.syntax.tokens import Token
from fuzzydsl.syntax.tree import Comments

MAX_NESTING = 100
DECLARATIONS = ("model", "input", "output", "family", "hedge", "norm", "rules", "data", "train", "trained", "require")

# A line goes on if it ends with one of the first, or if the next begins with one of the second.
_UNFINISHED = {",", "+", "-", "*", "/", "^", "=", "<", ">", "<=", ">=", "==", "!=", "and", "or", "then", "with"}
_CONTINUING = {"and", "or", "then", "with", "{"}
_MARKS = {"EOF", "LINE", "END", "COMMENT", "LPAR", "RPAR", "LSQB", "RSQB", "LBRACE", "RBRACE"}
_NO_COMMENTS = Comments()


class Draft:
    """A statement that is not parsed yet."""

    def __init__(self) -> None:
        self.tokens: list[Token] = []
        self.body: list[Draft] | None = None
        self.comments = _NO_COMMENTS
        self.end = 0
        self.broken = False
        self.block = "spec"  # the kind of block that it stands in
        self.opening: Token | None = None
        self.closing: Token | None = None

    @property
    def first(self) -> Token:
        """The word that begins it, after any `fixed`."""
        for token in self.tokens:
            if token.type != "FIXED":
                return token
        return self.tokens[0]


def walk(drafts: Iterable[Draft]) -> Iterator[Draft]:
    """Each statement, and then those in its block."""
    for draft in drafts:
        yield draft
        if draft.body:
            yield from walk(draft.body)


class Layout:
    def __init__(self, tokens: list[Token], report: Reporter) -> None:
        self.tokens = [*tokens, Token("EOF", "", len(report.source.text), len(report.source.text))]
        self.at = 0
        self.report = report

    def block(self, opening: Token | None = None, depth: int = 0, rows: bool = False) -> tuple[list[Draft], list[str]]:
        """The statements up to the `}` that closes `opening`, and the comments left over after the last."""
        drafts: list[Draft] = []
        comments: list[str] = []
        while True:
            token = self.tokens[self.at]
            if opening and (token.type == "EOF" or (not rows and self._declares(self.at))):
                self.report.error(opening, "this `{` is never closed", "add `}` after the block's last line")
                return drafts, comments
            if token.type == "EOF":
                return drafts, comments
            if token.type not in ("LINE", "END", "COMMENT", "RBRACE"):
                drafts.append(draft := self._statement(depth, rows))
                if comments:
                    draft.comments, comments = draft.comments._replace(above=tuple(comments)), []
                continue
            self.at += 1
            if token.type == "COMMENT":
                comments.append(token.text.rstrip())
            elif token.type == "RBRACE":
                if opening:
                    return drafts, comments
                self.report.error(token, "this `}` closes nothing", "remove it, or add the `{` that it belongs to")

    def _statement(self, depth: int, row: bool) -> Draft:
        draft = Draft()
        below: list[str] = []
        beside, within = self._head(draft, row)
        if (opening := self.tokens[self.at]).type == "LBRACE":
            if depth == MAX_NESTING:
                self.report.error(opening, f"blocks are nested more than {MAX_NESTING} deep")
                self.report.finish()
            self.at += 1
            beside += self._trailing_comment()
            rows = "table" in [token.text for token in draft.tokens[:2]] and depth == 1 and draft.tokens[-1].text == ")"
            draft.body, below = self.block(opening, depth + 1, rows)
            last = self.tokens[self.at - 1]
            draft.opening, draft.end = opening, last.end
            if last.type == "RBRACE" and not (draft.body and draft.body[-1].end == last.end):
                draft.closing = last
            draft.tokens = draft.tokens or [opening]
        if (after := self._trailing_comment()) or beside or below or within:
            draft.comments = Comments((), tuple(beside), tuple(below), tuple(after), tuple(within))
        return draft

    def _head(self, draft: Draft, row: bool) -> tuple[list[str], list[str]]:
        """Move a statement's tokens, up to any block, into the draft. Returns the comments beside and between them."""
        head, tokens = draft.tokens, self.tokens
        beside: list[str] = []
        within: list[str] = []
        brackets: list[int] = []
        while True:
            at = self.at
            while (token := tokens[at]).type not in _MARKS:
                at += 1
            head += tokens[self.at : at]
            self.at = at
            if token.type in ("LINE", "COMMENT"):
                following = self._next_code()
                joined = brackets or head[-1].text in _UNFINISHED or self.tokens[following].text in _CONTINUING
                if row or not joined or self._begins_statement(following):
                    break
                beside += [token.text.rstrip()] * (token.type == "COMMENT")
                within += [t.text.rstrip() for t in self.tokens[self.at + 1 : following] if t.type == "COMMENT"]
                self.at = following - 1
            elif token.type in ("LPAR", "LSQB") or (token.type == "LBRACE" and head and head[-1].type == "IN"):
                brackets.append(len(head))
                head.append(token)
                if len(brackets) == MAX_NESTING + 1:
                    message = f"brackets are nested more than {MAX_NESTING} deep"
                    self.report.error(token, message, "move a part into a family, a hedge or a derived input")
                    draft.broken = True
            elif token.type in ("RPAR", "RSQB") or (token.text == "}" and brackets and head[brackets[-1]].text == "{"):
                head.append(token)
                del brackets[-1:]
            else:
                break
            self.at += 1
        if brackets and not draft.broken:
            bracket = head[brackets[-1]]
            closing = {"(": ")", "[": "]", "{": "}"}[bracket.text]
            self.report.error(bracket, f"this `{bracket.text}` is never closed", f"add the missing `{closing}`")
            draft.broken = True
        draft.end = head[-1].end if head else token.end
        return beside, within

    def _trailing_comment(self) -> list[str]:
        place = self.at + (self.tokens[self.at].type == "END")
        if self.tokens[place].type != "COMMENT":
            return []
        self.at = place + 1
        return [self.tokens[place].text.rstrip()]

    def _next_code(self) -> int:
        place = self.at
        while self.tokens[place].type in ("LINE", "COMMENT"):
            place += 1
        return place

    def _begins_statement(self, place: int) -> bool:
        """Whether no unfinished line could go on with this one, so that one missing bracket is one error."""
        return self.tokens[place].type in ("IF", "EOF") or self._declares(place)

    def _declares(self, place: int) -> bool:
        word = self.tokens[place].text
        if word not in DECLARATIONS or word == "require":
            return False
        following = self.tokens[place + 1].type
        return following in ("NAME", "STRING") or (following == "LBRACE" and word in ("rules", "train"))
