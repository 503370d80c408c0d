"""What emitted code says about its model, in any language. A user's text is made safe here, once."""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cache
from pathlib import Path
from textwrap import wrap

import jinja2

from fuzzydsl.compiler.program import Table
from fuzzydsl.ir.model import Model
from fuzzydsl.ir.printer import fingerprint, spell_conclusion, spell_rule, spell_term
from fuzzydsl.ir.rules import Is
from fuzzydsl.ir.spelling import spell, spell_list
from fuzzydsl.ir.variables import Variable
from fuzzydsl.syntax.tree import spell_name

WIDTH = 116
_RISKY = re.compile(r"\*(?=/)|/(?=\*)|coding(?=[:=])|\?(?=\?)")


@cache
def template(name: str) -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    return environment.get_template(name)


def comment(text: str) -> str:
    """Text that cannot end a comment, continue its line, or pass for a C trigraph or a file's encoding."""
    if not text.isprintable():
        text = "".join(character if character.isprintable() else " " for character in text)
    return _RISKY.sub(r"\g<0> ", text).rstrip("\\ ")


def _wrapped(text: str, width: int, indent: str = "", hanging: str = "") -> list[str]:
    if text and len(indent + text) <= width:  # as most do, and `wrap` is slow
        return [indent + text]
    return wrap(
        text, width, initial_indent=indent, subsequent_indent=hanging, break_long_words=False, break_on_hyphens=False
    )


def identifiers(names: Iterable[str], reserved: Collection[str], ascii_only: bool = False) -> list[str]:
    """Distinct identifiers. Names that already are such keep their spelling."""
    names = [unicodedata.normalize("NFKD" if ascii_only else "NFKC", name) for name in names]
    names = [name.encode("ascii", "ignore").decode() for name in names] if ascii_only else names
    taken, result = set(reserved), []
    fine = {name for name in names if name.isidentifier() and name[0] != "_"} - taken
    for name in names:
        wish = name
        if name not in fine or name in taken:
            words = "".join(character if f"_{character}".isidentifier() else " " for character in name)
            stem = "_".join(words.split()).lstrip("_")
            wish = stem = stem if stem.isidentifier() else f"value_{stem}".rstrip("_")
            for count in range(1, len(names) + 2):
                if wish not in taken | fine:
                    break
                wish = f"{stem}_{count + 1}" if count > 1 or stem not in reserved else f"{stem}_"
        taken.add(wish)
        result.append(wish)
    return result


def describe(variable: Variable, identifier: str) -> str:
    parts = [
        identifier if identifier == variable.name else f"{identifier}: {spell_name(variable.name)}",
        variable.range and f"in {spell_list(variable.range)}",
        variable.categories and f"in {variable.categories}",
        variable.unit,
        variable.from_ and f"(from {spell(variable.from_)})",
    ]
    return " ".join(part for part in parts if part)


def label(owner: object) -> str:
    """For a line of a table: the term or the rule that it belongs to."""
    if isinstance(owner, Is):
        return spell_conclusion(owner)
    return f"rule {owner + 1}" if isinstance(owner, int) else ""


def in_words(model: Model) -> list[str]:
    """The terms and the numbered rules."""
    lines = [
        f"{spell_name(variable.name)} is {spell_name(term.name)}: {spell_term(term)}"
        for variable in model.all_variables.values()
        for term in variable.declared_terms
    ]
    return lines + [f"{number}. {' '.join(spell_rule(rule))}" for number, rule in enumerate(model.rules, 1)]


def overview(model: Model, names: Sequence[str]) -> list[str]:
    """The opening comment. `names` are the inputs' identifiers."""
    sections = {
        "Inputs, in order:": map(describe, model.inputs, names),
        "Outputs, in order:": ("  ".join([describe(o, o.name), *o.comments.beside]) for o in model.outputs),
        "Terms and rules:": in_words(model),
    }
    lines = [f"Model: {model.name} (fingerprint {fingerprint(model)})", ""]
    for title, entries in sections.items():
        lines += [title, *(part for entry in entries for part in _wrapped(entry, WIDTH - 4, "  ", "      "))]
    return list(map(comment, lines))


def table_lines(head: str, tail: str, table: Table, literal: Callable[[float], str], remark: str) -> list[str]:
    """A constant table between `head` and `tail`. `remark` is the language's comment, with {} for its text."""
    cells = [literal(value) for value in table.values]
    lines = [", ".join(cells[start : start + table.width]) + "," for start in range(0, len(cells), table.width)]
    title = [remark.format(comment(table.title))] if table.title else []
    if table.labels:
        body = [
            part if place else f"{part}  {remark.format(comment(label(owner)))}"
            for line, owner in zip(lines, table.labels, strict=True)
            for place, part in enumerate(_wrapped(line, WIDTH - 20))
        ]
    elif len(whole := f"{head}{', '.join(cells)}{tail}") <= WIDTH:
        return [*title, whole]
    else:
        body = lines if table.width > 2 else _wrapped(" ".join(lines), WIDTH)
    return [*title, head, *(f"    {line}" for line in body), tail]
