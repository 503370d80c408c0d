"""A rewritten System as spec text, each line with the place in the other tool's file that it came from.

The text is rough. It is checked like any spec, and the printer then lays the model out.
"""

from collections.abc import Iterator, Mapping
from itertools import groupby

from fuzzydsl.formats.system import (
    NOWHERE,
    Block,
    Conclusion,
    Group,
    Names,
    Premise,
    Rule,
    System,
    Term,
    Test,
    Variable,
    tests_in,
)
from fuzzydsl.ir.defuzzifiers import DEFUZZIFIER
from fuzzydsl.ir.expressions import is_condition
from fuzzydsl.ir.spelling import spell, spell_float, spell_list
from fuzzydsl.syntax.diagnostics import Located
from fuzzydsl.syntax.tree import spell_name

Line = tuple[str, Located]
BESIDE = 60  # the longest comment that goes on its statement's line


def draft(system: System) -> Iterator[Line]:
    for variable in system.variables:
        names = Names({term.name for term in variable.terms})
        for place, term in enumerate(variable.terms, 1):
            term.name = names.new(term.name or f"term{place}")
    users, names = {term.family: term.at for variable in system.variables for term in variable.terms}, Names()
    yield from ((f"# {note}", NOWHERE) for note in system.notes)
    yield f"model {spell_name(system.name)}", NOWHERE
    yield from ((text, users.get(name, NOWHERE)) for name, text in system.declarations.items())
    yield from (line for variable in system.variables for line in _variable(variable))
    yield from (line for block in system.blocks for line in _block(block, block.name and names.new(block.name)))
    yield from ((f"# {note}", NOWHERE) for note in system.closing_notes)


def _noted(text: str, notes: list[str], at: Located) -> list[Line]:
    if len(notes) == 1 and len(notes[0]) <= BESIDE:
        return [(f"{text}  # {notes[0]}", at)]
    return [*((f"# {note}", at) for note in notes), (text, at)]


def _variable(variable: Variable) -> Iterator[Line]:
    head = f"{'output' if variable.is_output else 'input'} {spell_name(variable.name)}"
    head += f" in {spell_list(variable.range)}" if variable.range else ""
    options = (
        _output_options(variable) if variable.is_output else {"outside": "clamp" if variable.clamp else "extrapolate"}
    )
    yield from ((f"# {note}", variable.at) for note in variable.notes)
    yield f"{head} {_options(options)} {'{' * bool(variable.terms)}", variable.at
    for term in variable.terms:
        yield from _noted(f"{'fixed ' * term.fixed}{spell_name(term.name)} = {_term(term)}", term.notes, term.at)
    yield "}" * bool(variable.terms), variable.at


def _output_options(output: Variable) -> dict[str, str | None]:
    default = "nan" if output.default is None else spell_float(output.default)
    return {
        "defuzzify": DEFUZZIFIER.spell(output.method) if output.method else None,
        "aggregate": output.aggregate,
        "default": f"previous({default})" if output.holds else default,
        "clamp": "true" * output.clamp,
        "hidden": "true" * output.hidden,
    }


def _options(options: Mapping[str, str | None]) -> str:
    return f"({', '.join(f'{name} = {value}' for name, value in options.items() if value)})"


def _term(term: Term) -> str:
    if term.formula:
        return f"({spell(term.formula)})" if is_condition(term.formula) else spell(term.formula)
    numbers = list(map(spell_float, term.numbers))
    if term.family == "constant":
        return numbers[0]
    if term.family == "points":
        numbers = [f"[{x}, {degree}]" for x, degree in zip(numbers[::2], numbers[1::2], strict=True)]
    return f"{spell_float(term.height)} * " * (term.height != 1) + f"{spell_name(term.family)}({', '.join(numbers)})"


def _block(block: Block, name: str) -> Iterator[Line]:
    if not block.enabled:
        yield f"# The rule block {f'`{name}` ' * bool(name)}was disabled:", block.at
    yield from ((f"# {note}", block.at) for note in block.notes)
    if not block.rules:
        return
    options = {"and": block.and_, "or": block.or_, "implication": block.implication}
    yield (
        f"rules {name and spell_name(name)} {_options(options | {'chaining': 'degree' * block.by_degree})} {{",
        block.at,
    )
    for axes, run in groupby(block.rules, _axes):
        rules = list(run)
        if axes and len(rules) >= 4 and (table := _table(*axes, rules)):
            yield from table
        else:
            yield from (line for rule in rules for line in _noted(_rule(rule), rule.notes, rule.at))
    yield "}", block.at


def _rule(rule: Rule) -> str:
    weight = f" with {spell_float(rule.weight)}" * (rule.weight != 1)
    return f"if {_premise(rule.premise)} then {' and '.join(map(_proposition, rule.conclusions))}{weight}"


def _premise(premise: Premise) -> str:
    if isinstance(premise, Test):
        return _proposition(premise)
    parts = [f"({_premise(part)})" if isinstance(part, Group) else _premise(part) for part in premise.parts]
    if premise.word in ("and", "or"):
        return f" {premise.word} ".join(parts)
    return f"{premise.word} ({_premise(premise.parts[0])})"


def _proposition(part: Test | Conclusion) -> str:
    return " ".join([spell_name(part.variable.name), "is", *part.hedges, spell_name(part.term.name)])


def _axes(rule: Rule) -> tuple[Variable, Variable, Variable] | None:
    """The rows, columns and output of the table that this rule could be a cell of."""
    match rule:
        case Rule(Group("and", (Test(rows, _, ()), Test(columns, _, ()))), [Conclusion(output, _, ())], 1):
            is_plain = rows is not columns and not (rows.is_output or columns.is_output)
            return (rows, columns, output) if is_plain else None
    return None


def _table(rows: Variable, columns: Variable, output: Variable, rules: list[Rule]) -> list[Line]:
    """Only where the rules fill at least half of one, and no comment stands among them."""
    cells = {tuple(test.term for test in tests_in(rule.premise)): rule.conclusions[0].term for rule in rules}
    used = {term for cell in cells for term in cell}
    sides, tops = ([term for term in variable.terms if term in used] for variable in (rows, columns))
    if (
        not len(cells) == len(rules) >= len(sides) * len(tops) / 2
        or min(len(sides), len(tops)) < 2
        or any(rule.notes for rule in rules[1:])
    ):
        return []
    grid = [["_", *(spell_name(top.name) for top in tops)]]
    for side in sides:
        line = (cells.get((side, top)) for top in tops)
        grid.append([spell_name(side.name), *(spell_name(term.name) if term else "-" for term in line)])
    axes = _options({"rows": spell_name(rows.name), "columns": spell_name(columns.name)})
    texts = [*(f"# {note}" for note in rules[0].notes), f"table {spell_name(output.name)} {axes} {{"]
    return [(text, rules[0].at) for text in (*texts, *map(" ".join, grid), "}")]
