"""A model as the text of a spec. Parsing that text gives the same model."""

import re
from dataclasses import replace
from hashlib import sha256
from itertools import pairwise
from pathlib import Path
from typing import TypeVar

from fuzzydsl.files import relative_path
from fuzzydsl.ir.expressions import Expression, is_condition
from fuzzydsl.ir.model import Data, Model, Trained, Verbatim
from fuzzydsl.ir.options import options_of, spell_options
from fuzzydsl.ir.polylines import is_polyline
from fuzzydsl.ir.rules import Block, Conclusion, Equation, Is, Premise, Rule, Table, tests_in
from fuzzydsl.ir.spelling import spell, spell_list
from fuzzydsl.ir.variables import EquationTerm, Input, Term, Variable
from fuzzydsl.syntax.tree import Comments, spell_name, spell_string

WIDTH = 120
_CHECKSUM = re.compile(r'(?<=checksum = ")[0-9a-f]*(?="\n\))')
# Spaces at which a line may break. A name in backticks is matched only to be passed over.
_BEFORE_CONNECTIVE, _AFTER_SIGN = re.compile(r"`[^`]*`| (?=and |or )"), re.compile(r"`[^`]*`|(?<= [-+]) ")
_LIST_ITEM = re.compile(r"""(?:, )?((?:[^`",]|,(?! )|`[^`]*`|"(?:[^"\\]|\\.)*")+)""")  # a name or text may hold a comma
Holder = TypeVar("Holder", Data, Trained)


def spell_model(model: Model, folder: Path) -> str:
    """The text of a spec that stands in `folder`, from which its paths lead."""
    comments = model.comments
    sections = [
        _statement(f"model {spell_name(model.name)}", comments._replace(below=())),
        *map(_verbatim, model.formulas),
        [line for variable in model.inputs for line in _variable(variable)],
        [line for variable in (*model.hidden, *model.outputs) for line in _variable(variable)],
        *map(_block, model.blocks),
        [line for claim in model.requirements for line in _statement(f"require {claim}", claim.comments)],
        _data(_relative(model.data, folder)) if model.data else [],
        _verbatim(model.train) if model.train else [],
        _trained(_relative(model.trained, folder)) if model.trained else [],
        list(comments.below),
    ]
    text = "\n\n".join("\n".join(lines) for lines in sections if lines) + "\n"
    # An edited model keeps its old checksum, so that it is still known as edited wherever it is saved.
    return (
        _signed(text)
        if model.trained and (not model.trained.checksum or is_unedited(model.origin.source.text))
        else text
    )


def is_unedited(text: str) -> bool:
    """Whether this is a trained model's text exactly as `train` wrote it."""
    return bool(_CHECKSUM.search(text)) and _signed(text) == text


def fingerprint(model: Model) -> str:
    """Of what the model computes: comments, data and training do not count."""
    text = spell_model(replace(model, data=None, train=None, trained=None, requirements=()), Path())
    parts = re.split(r'("(?:[^"\\]|\\.)*"|`[^`]*`)|#.*', text)  # every second one is quoted, or None for a comment
    parts[::2] = ["".join(part.split()) for part in parts[::2]]
    return sha256("".join(filter(None, parts)).encode()).hexdigest()[:16]


def _signed(text: str) -> str:
    return _CHECKSUM.sub(sha256(_CHECKSUM.sub("", text).encode()).hexdigest()[:16], text)


def spell_premise(premise: Premise, within: str = "") -> str:
    if isinstance(premise, Is):
        return spell_conclusion(premise)
    if premise.word in ("not", "hedge"):
        return f"{spell_name(premise.hedge.name) if premise.hedge else 'not'} ({spell_premise(premise.parts[0])})"
    text = f" {premise.word} ".join([spell_premise(part, premise.word) for part in premise.parts])
    return f"({text})" if within else text


def spell_conclusion(conclusion: Conclusion) -> str:
    if isinstance(conclusion, Equation):
        subject = ".".join(map(spell_name, filter(None, (conclusion.variable, conclusion.category))))
        return f"{subject} = {_spell_value(conclusion.expression)}"
    if not conclusion.hedges:
        return f"{spell_name(conclusion.variable)} is {_spell_term_name(conclusion.term)}"
    hedges = [hedge.name if hedge.name == "not" else spell_name(hedge.name) for hedge in conclusion.hedges]
    return " ".join([spell_name(conclusion.variable), "is", *hedges, _spell_term_name(conclusion.term)])


def _spell_value(expression: Expression) -> str:
    return f"({spell(expression)})" if is_condition(expression) else spell(expression)


def _spell_term_name(name: str) -> str:
    """A category that is a whole number needs no backticks."""
    return name if name.isdigit() and re.fullmatch("0|[1-9][0-9]{0,14}", name) else spell_name(name)


def spell_rule(rule: Rule) -> list[str]:
    """Its premise, and then each conclusion."""
    parts = [f"{'and' if n else 'then'} {spell_conclusion(part)}" for n, part in enumerate(rule.conclusions)]
    parts[-1] += f" with {spell(rule.weight)}" if rule.weight else ""
    return [f"{'fixed ' * rule.fixed}if {spell_premise(rule.premise)}", *parts]


def spell_term(term: Term | EquationTerm) -> str:
    if isinstance(term, EquationTerm):
        return _spell_value(term.expression)
    if term.lower:
        return "interval(upper = {}, lower = {})".format(*map(spell_term, term.bounds))
    numbers = [spell(number) for number in term.numbers]
    if is_polyline(term.family):
        numbers = [f"[{x}, {degree}]" for x, degree in zip(numbers[::2], numbers[1::2], strict=True)]
    elif len(numbers) <= 3 or term.family.name == "grades":
        numbers = [f"{spell_name(name)} = {text}" for name, text in zip(term.family.parameters, numbers, strict=True)]
    height = f"{spell(term.height)} * " if term.height else ""
    return f"{height}{spell_name(term.family.name)}({', '.join(numbers)})"


def _statement(head: str, comments: Comments, body: list[str] | None = None) -> list[str]:
    above = [*comments.above, *comments.within]
    if body is None and not comments.below:
        return [*above, *"  ".join([head, *comments.beside, *comments.after]).split("\n")]
    inside = [f"  {line}" for line in [*(body or []), *comments.below]]
    return [*above, "  ".join([f"{head} {{", *comments.beside]), *inside, "  ".join(["}", *comments.after])]


def _verbatim(verbatim: Verbatim) -> list[str]:
    comments = verbatim.statement.comments if verbatim.statement else Comments()
    return _statement(verbatim.tidied, Comments(above=comments.above, after=comments.after))


def _with_options(head: str, options: list[str]) -> str:
    return f"{head} ({', '.join(options)})" if options else head


def _variable(variable: Variable) -> list[str]:
    head = f"{'input' if isinstance(variable, Input) else 'output'} {spell_name(variable.name)}"
    if variable.range or variable.categories:
        head += f" in {variable.categories or spell_list(variable.range or ())}"
    terms = variable.declared_terms
    names = ["fixed " * term.fixed + spell_name(term.name) for term in terms]
    width = max(map(len, names), default=0)
    body = [
        line
        for name, term in zip(names, terms, strict=True)
        for line in _statement(f"{name:{width}} = {spell_term(term)}", term.comments)
    ]
    return _statement(_with_options(head, spell_options(variable)), variable.comments, body or None)


def _block(block: Block) -> list[str]:
    parts = {id(item): spell_rule(item) for item in block.items if isinstance(item, Rule)}
    short, body = all(len(" ".join(own)) < WIDTH - 2 for own in parts.values()), []
    for item in block.items:
        if isinstance(item, Table):
            body += _table(item)
        else:
            body += _statement(" ".join(parts[id(item)]) if short else _on_lines(*parts[id(item)]), item.comments)
    head = f"rules {spell_name(block.name)}" if block.name else "rules"
    return _statement(_with_options(head, spell_options(block)), block.comments, body)


def _on_lines(first: str, *others: str) -> str:
    """The premise and each conclusion begin a line, and a long one is broken where a statement may go on."""
    lines = _filled(_BEFORE_CONNECTIVE, first, "", "    ")
    for part in others:
        lines += _filled(_AFTER_SIGN, part, "  ", "      ")
    return "\n".join(lines)


def _filled(breaks: re.Pattern[str], text: str, indent: str, hanging: str) -> list[str]:
    if len(indent + text) <= WIDTH - 2:
        return [indent + text]
    places = [match.start() for match in breaks.finditer(text) if match[0] == " "]
    lines, start = [], 0
    for place, following in pairwise([*places, len(text)]):
        if len(indent) + following - start > WIDTH - 2:
            lines.append(indent + text[start:place])
            indent, start = hanging, place + 1
    return [*lines, indent + text[start:]]


def _table(table: Table) -> list[str]:
    cells = {}
    for rule in table.rules:
        (conclusion,) = rule.conclusions
        text = spell_name(conclusion.term) if isinstance(conclusion, Is) else spell(conclusion.expression)
        cells[tuple(test.term for test in tests_in(rule.premise))] = text
    grid = [["_", *map(spell_name, table.column_terms)]]
    grid += [[spell_name(row), *(cells.get((row, top), "-") for top in table.column_terms)] for row in table.row_terms]
    widths = [max(map(len, column)) for column in zip(*grid, strict=True)]
    body = []
    for row, comments in zip(grid, table.line_comments or [Comments()] * len(grid), strict=True):
        body += _statement("  ".join(map(str.ljust, row, widths)).rstrip(), comments)
    head = f"{'fixed ' * table.fixed}table {spell_name(table.output)}"
    return _statement(_with_options(head, spell_options(table)), table.comments, body)


def _relative(holder: Holder, folder: Path) -> Holder:
    names = ["path", *(option.field for option in options_of(type(holder)).values())]
    paths = {name: path for name in names if isinstance(path := getattr(holder, name, None), Path)}
    return replace(holder, **{name: Path(relative_path(path, folder)) for name, path in paths.items()})  # type: ignore[arg-type]


def _data(data: Data) -> list[str]:
    head = f"data {spell_string(data.path.as_posix())}" if data.path else "data"
    return _statement(_with_options(head, spell_options(data)), data.comments)


def _trained(trained: Trained) -> list[str]:
    lines = [""]
    options = spell_options(replace(trained, checksum=trained.checksum or "0"))
    for text in (
        part for whole in options for part in (_LIST_ITEM.findall(whole) if len(whole) > WIDTH - 20 else [whole])
    ):
        if lines[-1] and len(lines[-1]) + len(text) > WIDTH - 20:
            lines.append("")
        lines[-1] += f" {text},"
    lines = [*(f" {comment}" for comment in trained.comments.within), *lines]
    return _statement(
        "trained (\n " + "\n ".join(lines).removesuffix(",") + "\n)", trained.comments._replace(within=())
    )
