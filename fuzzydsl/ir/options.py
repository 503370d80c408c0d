"""Options, `(name = value, ...)`, as typed fields of a dataclass. Checking, printing and the docs all read those."""

import dataclasses
import math
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, Generic, NamedTuple, TypeVar

from fuzzydsl.errors import suggestion
from fuzzydsl.ir.reader import read_constant
from fuzzydsl.ir.scope import Scope
from fuzzydsl.ir.spelling import spell_float
from fuzzydsl.syntax.tree import Node, spell_name, spell_string

Value = TypeVar("Value")


class Mismatch(Exception):
    """A value is not of its option's kind. The argument, if any, is a likely fix."""


class Kind(NamedTuple, Generic[Value]):
    """What an option takes."""

    description: str
    read: Callable[[Node, Scope], Value]
    spell: Callable[[Value], str] = str


class Option(NamedTuple):
    name: str  # in a spec; the field's own has an underscore after a Python keyword
    field: str
    default: Any
    kind: Kind[Any]
    help: str


REQUIRED: Any = dataclasses.MISSING


def option(default: Any, kind: Kind[Any], help: str, compare: bool = True) -> Any:
    """A dataclass field that a spec may set."""
    return dataclasses.field(default=default, compare=compare, metadata={"kind": kind, "help": help})


def options_of(owner: type) -> Mapping[str, Option]:
    return _options_of(owner)  # mypy takes no class for a cache's key


@cache
def _options_of(owner: type) -> Mapping[str, Option]:
    fields = [field for field in dataclasses.fields(owner) if field.metadata]
    return {f.name.rstrip("_"): Option(f.name.rstrip("_"), f.name, f.default, **f.metadata) for f in fields}


def read_value(option: Option, node: Node, scope: Scope) -> Any:
    try:
        return option.kind.read(node, scope)
    except Mismatch as mismatch:
        scope.report.fail(node, f"`{option.name}` must be {option.kind.description}", str(mismatch))


def read_options(
    owner: type,
    title: str,
    node: Node | None,
    scope: Scope,
    read: Callable[[Option, Node, Scope], Any] = read_value,
) -> dict[str, Any]:
    """The options that a spec sets, by field. A wrong one is reported and left out."""
    known, values, seen = options_of(owner), {}, set()
    for place, argument in enumerate(node.children if node else ()):
        with scope.report.recovering():
            if argument.kind == "keyword":
                name, value = argument.text, argument.children[1]
            elif place == 0 and known and (first := next(iter(known.values()))).default is REQUIRED:
                name, value = first.name, argument
            else:
                scope.report.fail(argument, "an option is written `name = value`", suggestion("", known, "options"))
            if name not in known:
                hint = suggestion(name, known, "options")
                scope.report.fail(argument.children[0], f"{title} has no option `{name}`", hint)
            if name in seen:
                scope.report.fail(argument, f"`{name}` is given twice", "remove one")
            seen.add(name)
            values[known[name].field] = read(known[name], value, scope)
    return values


def spell_options(owner: Any) -> list[str]:
    """`name = value` for each option that is not at its default."""
    values = [(option, getattr(owner, option.field)) for option in options_of(type(owner)).values()]
    return [f"{o.name} = {o.kind.spell(value)}" for o, value in values if value != o.default]


def _number(node: Node, scope: Scope) -> float:
    if node.kind == "range":
        raise Mismatch("a range of values belongs in a `search` block")
    if node.kind in ("string", "list") or (node.kind == "name" and node.text not in ("pi", "inf")):
        raise Mismatch
    return read_constant(node, scope.report)


def whole(least: int = 1, most: int = 10**18) -> Kind[int]:
    def read(node: Node, scope: Scope) -> int:
        exact = node.kind == "number" and node.text.isdecimal() and len(node.text) < 30
        value = int(node.text) if exact else _number(node, scope)
        if not least <= value <= most or value % 1:
            raise Mismatch
        return int(value)

    return Kind(
        f"a whole number from {least} to {most:,}" if most < 10**15 else f"a whole number, {least} or more", read
    )


def real(least: float = -math.inf, most: float = math.inf, *, above: bool = False) -> Kind[float]:
    """A finite number from `least`, or strictly above it, to `most`."""

    def read(node: Node, scope: Scope) -> float:
        value = _number(node, scope)
        if not (math.isfinite(value) and least <= value <= most) or (above and value == least):
            raise Mismatch
        return value

    limits = [f"{'above' if above else 'at least'} {least:g}"] * (least > -math.inf)
    limits += [f"at most {most:g}"] * (most < math.inf)
    return Kind(f"a number{', ' if limits else ''}{' and '.join(limits)}", read, spell_float)


def choice(*words: str) -> Kind[str]:
    def read(node: Node, scope: Scope) -> str:
        if node.kind not in ("name", "string") or node.text not in words:
            hint = suggestion(node.text, words)
            raise Mismatch(hint if hint.endswith("?") else "")
        return node.text

    quoted = [f"`{word}`" for word in words]
    return Kind(" or ".join(filter(None, [", ".join(quoted[:-1]), quoted[-1]])), read)


def listed(kind: Kind[Value]) -> Kind[tuple[Value, ...]]:
    """A list, where a bare value stands for a list of one."""

    def read(node: Node, scope: Scope) -> tuple[Value, ...]:
        return tuple(kind.read(item, scope) for item in (node.children if node.kind == "list" else [node]))

    return Kind(
        f"{kind.description}, or a list of such", read, lambda values: f"[{', '.join(map(kind.spell, values))}]"
    )


def _text(node: Node, scope: Scope) -> str:
    if node.kind != "string":
        raise Mismatch(f"write {spell_string(scope.report.source.text[node.start : node.end])}")
    return node.text


def _name(node: Node, scope: Scope) -> str:
    if node.kind not in ("name", "string") or not node.text:
        raise Mismatch("a name with spaces or symbols goes in `backticks`")
    return node.text


def _number_or_nan(node: Node, scope: Scope) -> float | None:
    return None if (node.kind, node.text) == ("name", "nan") else real().read(node, scope)


TEXT = Kind("text in double quotes", _text, spell_string)
NAME = Kind("a name", _name, spell_name)
FLAG = Kind[bool](
    "`true` or `false`", lambda *given: choice("true", "false").read(*given) == "true", lambda on: str(on).lower()
)
NUMBER_OR_NAN = Kind("a number or `nan`", _number_or_nan, lambda value: "nan" if value is None else spell_float(value))
NORM = Kind("the name of a norm", lambda node, scope: scope.norm(node), lambda norm: spell_name(norm.name))
FAMILY = Kind("the name of a family", lambda node, scope: scope.family(node), lambda family: spell_name(family.name))
