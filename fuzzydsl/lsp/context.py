"""What a name may stand for at one place, going by the tokens before it.

Completion offers these symbols. Hover, definition and rename take the one that has the name.
"""

from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from fuzzydsl.ir.defuzzifiers import Defuzzifier
from fuzzydsl.ir.options import FAMILY, NORM, options_of
from fuzzydsl.lsp import vocabulary
from fuzzydsl.lsp.symbols import FORMULAS, Declarations, Symbol
from fuzzydsl.lsp.vocabulary import MATHEMATICS, OPTIONS, words
from fuzzydsl.syntax.layout import Draft
from fuzzydsl.syntax.parser import KEYWORDS, name_of
from fuzzydsl.syntax.tokens import Token

_VARIABLES = ("input", "output")
_WORDS = ("NAME", "NOT", "NUMBER")
_CALLED = ("function", "stage", *FORMULAS)


class Place(NamedTuple):
    statements: tuple[Draft, ...]  # the outermost first
    token: Token


class Bracket(NamedTuple):
    sign: str
    callee: str  # the word before it
    key: str = ""  # of the `key = value` in hand


def places(drafts: list[Draft], around: tuple[Draft, ...] = ()) -> Iterator[Place]:
    for draft in drafts:
        statements = (*around, draft)
        yield from (Place(statements, token) for token in draft.tokens)
        yield from places(draft.body or [], statements)


class Context:
    def __init__(self, place: Place, declared: Declarations) -> None:
        self.declared, self.token = declared, place.token
        *self.around, self.draft = place.statements
        index = self.draft.tokens.index(place.token)
        self.before = [token for token in self.draft.tokens[:index] if token.type != "FIXED"]
        self.after = self.draft.tokens[index + 1 :][:1]
        self.texts = [name_of(token) for token in self.before]
        self.last = self.before[-1].text if self.before else ""
        self.brackets: list[Bracket] = []
        for earlier, token in zip(["", *self.texts], self.before, strict=False):
            if token.text in ("(", "[", "{"):
                self.brackets.append(Bracket(token.text, earlier))
            elif token.text in (")", "]", "}"):
                del self.brackets[-1:]
            elif token.text in ("=", ",") and self.brackets:
                self.brackets[-1] = self.brackets[-1]._replace(key=earlier if token.text == "=" else "")

    def meaning(self) -> Symbol | None:
        """Of the token that stands here. What follows it decides between two symbols of one name."""
        if symbol := self.declared.at.get(self.token.start):
            return symbol
        found = [symbol for symbol in self.choices() if symbol.name == name_of(self.token)]
        if any(token.text == "=" for token in self.after):
            found.sort(key=lambda symbol: symbol.kind not in ("option", "parameter", "category"))
        else:
            called = any(token.text == "(" or token.type in _WORDS for token in self.after)
            found.sort(key=lambda symbol: ((symbol.kind in _CALLED) != called, symbol.kind == "parameter"))
        return found[0] if found else None

    def choices(self) -> list[Symbol]:
        match self.draft.block:
            case "spec":
                return self._in_spec() if self.before else words("keyword", *KEYWORDS["spec"])
            case "family":
                return self._in_family() if self.before else words("keyword", *KEYWORDS["family"])
            case "rules":
                return self._in_rules() if self.before else words("keyword", "if", "table", "fixed")
            case "variable":
                return self._in_term() if len(self.before) > 1 else words("keyword", "fixed")
            case "table":
                return self._in_table()
            case "train":
                return self._in_train()
        return []

    def _in_spec(self) -> list[Symbol]:
        keyword = self.texts[0]
        if keyword in ("hedge", "norm"):
            return self._formula(self.draft) if "=" in self.texts else []
        if keyword == "require" and not self.brackets:
            if len(self.texts) == 2:
                return words("keyword", "in", "increases", "decreases")
            if len(self.texts) == 3:
                return words("keyword", "with")
            return self.declared.of("input" if self.last == "with" else "output")
        if self.brackets and self.brackets[0].sign == "(" and keyword in OPTIONS:
            is_lags = any(token.type == "LAGS" for token in self.before) and self.brackets[0].callee == "lags"
            return [] if is_lags else self._options(OPTIONS[keyword], self.brackets)
        if keyword in _VARIABLES and not self.brackets:
            named = len(self.before) > 1 and self.last != ","
            return words("keyword", "in") * ("in" not in self.texts) if named else words("function", "lags")
        return []

    def _in_family(self) -> list[Symbol]:
        family = self.around[-1]
        match self.texts[0]:
            case "start" if self.last in ("start", ",") and not self.brackets:
                return self._members(family)
            case "start":
                return words("constant", "middle", "spread") + self._formula(None)
            case "membership":
                return words("constant", "x") + self._formula(family) + self.declared.of("family")
            case "inverse":
                return words("constant", "m") + self._formula(family)
        return self._formula(family)

    def _formula(self, declaration: Draft | None) -> list[Symbol]:
        return (self._members(declaration) if declaration else []) + MATHEMATICS + self.declared.of("hedge", "norm")

    def _members(self, declaration: Draft) -> list[Symbol]:
        name = name_of(declaration.tokens[:2][-1])
        return self.declared.within(name, declaration.first.text)

    def _in_term(self) -> list[Symbol]:
        variable = self.around[-1]
        call = self.brackets[-1] if self.brackets else Bracket("", "")
        categories = [symbol for symbol in self._members(variable) if symbol.kind == "category"]
        special = {"grades": categories, "interval": words("option", "upper", "lower")}
        labels = special.get(call.callee) or self.declared.within(call.callee, "family")
        found = labels * (self.last in ("(", ","))
        if not labels or call.callee == "interval":
            found += self.declared.of("family") + words("family", "points", "interval", *["grades"] * bool(categories))
        return found + (self._expression() if variable.first.text == "output" else MATHEMATICS)

    def _in_rules(self) -> list[Symbol]:
        if self.texts[0] == "table":
            return self._options(OPTIONS["table"], self.brackets) if self.brackets else self.declared.of("output")
        concluding = any(token.type == "THEN" for token in self.before)
        joints = words("keyword", *(("and", "with") if concluding else ("and", "or", "then")))
        said = [name_of(token) for token in takewhile(lambda token: token.type in _WORDS, reversed(self.before))]
        lead = self.before[-len(said) - 1 :][0]
        if lead.type == "IS" and len(self.before) > len(said) + 1:
            terms, hedges = self.declared.within(self.texts[-len(said) - 2], *_VARIABLES), self.declared.of("hedge")
            return joints if said and said[0] not in self.declared.by_kind["hedge"] else terms + hedges
        if concluding and self.last == "." and len(self.before) > 1:
            return self.declared.within(self.texts[-2], "output")
        if concluding and (self.brackets or lead.type not in ("THEN", "AND", "COMMA")):
            return joints if said or self.last in (")", "]") else self._expression()
        if said and (said[0] in self.declared.by_kind["input"] or said[0] in self.declared.by_kind["output"]):
            return words("keyword", "is")
        if self.last == ")":
            return joints
        return self.declared.of("output") if concluding else self.declared.of(*_VARIABLES, "hedge")

    def _expression(self) -> list[Symbol]:
        members = self.declared.within(self.texts[-2], *_VARIABLES) if self.last in ("==", "!=") else []
        return [symbol for symbol in members if symbol.kind == "category"] or self.declared.of(
            *_VARIABLES
        ) + MATHEMATICS

    def _in_table(self) -> list[Symbol]:
        table = self.around[-1]
        head = [name_of(token) for token in table.tokens if token.type != "FIXED"]
        axes = {key: value for key, sign, value in zip(head, head[1:], head[2:], strict=False) if sign == "="}
        if table.body and self.draft is table.body[0]:
            return self.declared.within(axes.get("columns", ""), *_VARIABLES) * bool(self.before)
        return self.declared.within(head[:2][-1] if self.before else axes.get("rows", ""), *_VARIABLES)

    def _in_train(self) -> list[Symbol]:
        if not self.before:
            return [] if self.around[-1].first.text == "candidates" else vocabulary.stages()
        verb, brackets = self.texts[0].replace("optimize", "optimise"), self.brackets
        if brackets and brackets[0].callee == "one_of":
            if not (brackets := brackets[1:]):
                return vocabulary.methods(verb)
        elif len(self.before) == 1:
            return words("keyword", "best") if verb == "keep" else vocabulary.methods(verb) + self._choice()
        stage = vocabulary.stage_class(verb, brackets[0].callee) if brackets else None
        if stage and brackets[0].callee == "where":
            return self._expression()
        return self._options(stage, brackets) + self._choice() * (self.last == "=") if stage else []

    def _choice(self) -> list[Symbol]:
        return words("function", "one_of") * any(draft.first.text == "search" for draft in self.around)

    def _options(self, owner: type, brackets: list[Bracket]) -> list[Symbol]:
        """Their names or, after one, its values."""
        key = brackets[0].key
        if not key:
            return vocabulary.options(owner) * (len(brackets) == 1)
        if not (option := options_of(owner).get(key)):
            return []
        if key == "defuzzify" and brackets[1:]:
            return self._options(Defuzzifier, brackets[1:])
        if key == "from":  # its names are columns
            return (words("function", "lag") + MATHEMATICS) * (owner is OPTIONS["input"])
        if (key in ("rows", "columns") and owner is OPTIONS["table"]) or key.startswith("learned_"):
            return self.declared.of(*_VARIABLES)
        return self.declared.of(*{NORM: ["norm"], FAMILY: ["family"]}.get(option.kind, [])) + vocabulary.values(option)
