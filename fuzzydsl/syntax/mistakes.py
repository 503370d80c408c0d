"""What to say about a statement that does not parse."""

from collections.abc import Sequence

from fuzzydsl.errors import suggestion
from fuzzydsl.syntax.diagnostics import Located, Span
from fuzzydsl.syntax.tokens import Token
from fuzzydsl.syntax.tree import RESERVED

_STRAY = {
    "\N{LEFT DOUBLE QUOTATION MARK}\N{RIGHT DOUBLE QUOTATION MARK}\N{DOUBLE LOW-9 QUOTATION MARK}"
    "\N{LEFT SINGLE QUOTATION MARK}\N{RIGHT SINGLE QUOTATION MARK}«»": (
        "this is a curly quote, as word processors type them",
        'use the straight double quote: "',
    ),
    "\N{MINUS SIGN}\N{EN DASH}\N{EM DASH}": ("this is a typographic dash", "use the plain minus: -"),
    "\N{MULTIPLICATION SIGN}\N{MIDDLE DOT}\N{DOT OPERATOR}": ("this is a typographic times", "multiply with *"),
    "\N{SUPERSCRIPT TWO}\N{SUPERSCRIPT THREE}": ("this is a superscript", "write a power with ^, as in x^2"),
    "'": ("text takes double quotes", 'write "text"'),
    '"': ("this text has no closing quote on its line", 'add the missing "'),
    "`": ("this name has no closing backtick on its line", "add the missing `"),
    "~!": ("this is not an operator", "write `not`, or `!=` between numbers"),
    "&|": ("this is not an operator", "write `and` or `or`"),
}
_FORMS = {
    "model": "model cooler",
    "input": 'input speed in [0, 10] (unit = "m/s") { slow = ramp(5, 0) }',
    "output": "output fan in [0, 100] { slow = triangle(0, 20, 50) }",
    "family": "family cauchy(center, width) { membership 1 / (1 + ((x - center) / width)^2) }",
    "hedge": "hedge roughly(m) = m^0.8",
    "norm": "norm soft_and(a, b) = a * b",
    "require": "require fan in [0, 100], or require fan increases with speed",
    "data": 'data "table.csv" (test = 30%)',
    "table": "table push (rows = error, columns = change) { ... }",
    "in variable": "cold = triangle(0, 10, 20)",
    "in rules": "if speed is slow and load is high then fan is fast",
    "in table": "N  down  hold  -",
    "in train": "optimise hybrid(epochs = 100)",
}
_DECIMAL_COMMA = "NUMBERCOMMANUMBER"
# In the order in which a missing one is the likeliest mistake.
_WANTED = {
    "THEN": "`then`", "IS": "`is`", "EQUAL": "`=`", "NUMBER": "a value", "NAME": "a name", "COMMA": "`,`",
    "RPAR": "`)`", "RSQB": "`]`", "STRING": "a file name in quotes", "LSQB": "`[`", "LPAR": "`(`", "IF": "`if`",
    "$END": "the end of the line",
}  # fmt: skip


def explain_stray(token: Token) -> tuple[Located, str, str]:
    for characters, (cause, fix) in _STRAY.items():
        if token.text in characters:
            return token, cause, fix
    shown = f"`{token.text}`" if token.text.isprintable() else f"the character U+{ord(token.text):04X}"
    return token, f"{shown} has no meaning here", "comments start with #; a name with symbols goes in `backticks`"


def explain(
    tokens: Sequence[Token], place: int, expected: set[str], block: str, keywords: Sequence[str]
) -> tuple[Located, str, str]:
    """The place, the cause and the likely fix, where the parser refused `tokens[place]`."""
    token, before = tokens[place], tokens[place - 1] if place else None
    if guess := _from_other_tools(tokens, place):
        return guess
    if before is None and keywords:
        if token.text in ("+", "-", "*") and block != "spec":
            return token, f"a line cannot begin with `{token.text}`", "to go on, put it at the end of the line above"
        words = [*keywords, "if"] if block == "rules" else keywords
        if block == "spec" and token.text == "if":
            return token, "a rule must stand in a `rules` block", "put `rules { ... }` around the rules"
        return (
            token,
            f"a statement cannot begin with `{token.text}` here",
            suggestion(token.text, words, "choices here"),
        )
    if before and before.end == token.start:
        pair = Span(before.start, token.end)
        if before.text + token.text == "**":
            return pair, "`**` is not an operator", "write a power with `^`"
        if before.type == "NUMBER" and token.text == ".":
            return pair, "a decimal point needs a digit after it", f"write {before.text}.0"
        if before.type == "NUMBER" and token.type == "NAME":
            return pair, "a number runs into a name", f"to multiply, write `{before.text} * {token.text}`"
    if token.text in RESERVED and "NAME" in expected and tokens[place + 1].text in ("=", "is", "in", "", "(", ","):
        return token, f"`{token.text}` is a reserved word", "to use it as a name, put it in backticks"
    if guess := _in_rule(tokens, place, expected) if block == "rules" else None:
        return guess
    if before and before.type == "NUMBER" and token.type in ("NAME", "LPAR") and block != "table":
        return Span(before.start, token.end), "an operator is missing here", "to multiply, put `*` between them"
    if before and token.text == "." and before.type == "NAME" and block != "train":
        return Span(before.start, token.end), "a name cannot hold a dot", "functions need no prefix: exp(x), log(x)"
    # The parser's tables also list what could follow in other places, such as inside brackets.
    opened = _open_bracket(tokens[:place])
    expected = expected - ({"$END", "THEN", "RSQB" if opened == "(" else "RPAR"} if opened else {"RPAR", "RSQB"})
    if any(earlier.type == "THEN" for earlier in tokens[:place]):
        expected -= {"THEN"} if opened else {"THEN", "COMMA"}
    wanted = [text for name, text in _WANTED.items() if name in expected][: 1 if expected & {"NUMBER", "THEN"} else 2]
    found = "the end of the statement" if token.type == "$END" else f"`{token.text.strip('`')}`"
    cause = f"expected {' or '.join(wanted) or 'an operator'}, found {found}"
    if (word := token.text.lower()) != token.text and word in RESERVED:
        return token, cause, f"keywords are in lower case: `{word}`"
    if _DECIMAL_COMMA in "".join(t.type for t in tokens[max(0, place - 2) : place + 2]) and not opened:
        return token, cause, "write a point for decimals"
    form = _FORMS.get(tokens[0].text) if tokens[0].text in keywords else _FORMS.get(f"in {block}")
    return token, cause, f"for example: {form}" if form else ""


def _open_bracket(tokens: Sequence[Token]) -> str:
    """The innermost, if any."""
    brackets = [""]
    for token in tokens:
        if token.text in ("(", "["):
            brackets.append(token.text)
        elif token.text in (")", "]"):
            brackets.pop()
    return brackets[-1]


def _from_other_tools(tokens: Sequence[Token], place: int) -> tuple[Located, str, str] | None:
    token, following = tokens[place], "".join(later.text for later in tokens[place : place + 2])
    if following == "...":
        return token, "`...` does not join lines", "a line goes on after an operator, a comma or `then`"
    if following in (".*", "./", ".^"):
        return token, f"`{following}` is not an operator", f"write `{following[1]}`"
    if following == "//":
        return token, "`//` does not start a comment", "comments start with #"
    if token.text == "else":
        return token, "a rule has no `else`", "write another rule with `not`, or give the output a `default`"
    if token.type == tokens[place - 1].type == "NUMBER" and _open_bracket(tokens[:place]):
        return token, "a comma is missing here", f"write `{tokens[place - 1].text}, {token.text}`"
    return None


def _in_rule(tokens: Sequence[Token], place: int, expected: set[str]) -> tuple[Located, str, str] | None:
    token, kinds = tokens[place], [earlier.type for earlier in tokens[:place]]
    if "THEN" in kinds or place < 2:
        return None
    name = tokens[place - 1]
    if token.type in ("COMPARE", "EQUAL") and "IS" in expected:
        return (
            token,
            "a rule tests terms, and cannot compare numbers",
            f"declare a term, and write `{name.text} is high`",
        )
    if expected == {"IS", "LPAR"} and "IS" in kinds and token.type in ("THEN", "AND", "OR"):
        subject = tokens[len(kinds) - kinds[::-1].index("IS") - 2].text
        return name, "each test names its input", f"write `{subject} is {name.text}`"
    if token.type in ("IS", "EQUAL") and "THEN" in expected:
        return name, f"expected `then`, `and` or `or` before `{name.text}`", f"for example: {_FORMS['in rules']}"
    return None
