"""Declarations of inputs and outputs, and their terms."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from math import isfinite

from fuzzydsl.errors import counted
from fuzzydsl.ir.categories import MAX_CATEGORIES, Categories
from fuzzydsl.ir.expressions import Call, Constant, Expression, Name, Number, names_in
from fuzzydsl.ir.formulas import Family
from fuzzydsl.ir.model import MAX_INPUTS
from fuzzydsl.ir.options import read_options
from fuzzydsl.ir.reader import MAX_LAG, read_constant, read_interval, read_number
from fuzzydsl.ir.scope import Scope
from fuzzydsl.ir.spelling import spell, spell_float
from fuzzydsl.ir.variables import Input, Output, Term, Variable
from fuzzydsl.syntax.diagnostics import Reporter, Span
from fuzzydsl.syntax.tree import Comments, Node, Statement, unfixed

_MATLAB = {"trimf": "triangle", "trapmf": "trapezoid", "gaussmf": "gaussian", "gbellmf": "bell", "sigmf": "sigmoid"}


def check_variables(statements: Iterable[Statement], scope: Scope) -> tuple[dict[str, Variable], dict[str, Span]]:
    """The variables by name, and where each is declared."""
    variables: dict[str, Variable] = {}
    places: dict[str, Span] = {}
    for statement in statements:
        template = _template(statement, scope)
        for node in statement.head.children[0].children:
            with scope.report.recovering():
                for name, source in _names(node, template, scope.report):
                    if name in variables:
                        scope.report.fail(
                            node, f"`{name}` is declared twice", "rename one; `from = ...` names its column"
                        )
                    if len(variables) == MAX_INPUTS:
                        scope.report.fail(node, f"a model has at most {MAX_INPUTS:,} variables", "leave some out")
                    variables[name], places[name] = (
                        replace(template, name=name, from_=source),
                        Span(node.start, node.end),
                    )
                    template = _without_comments(template)
    scope.categories.update({name: variable.categories for name, variable in variables.items() if variable.categories})
    return variables, places


def _without_comments(variable: Variable) -> Variable:
    terms = tuple(replace(term, comments=Comments()) for term in variable.terms)
    return replace(variable, comments=Comments(), terms=terms)


def _template(statement: Statement, scope: Scope) -> Variable:
    """What the variables of one statement share."""
    head, report = statement.head, scope.report
    kind = Input if head.kind == "input" else Output
    names = [node.text for node in head.children[0].children]
    options = read_options(kind, f"an {head.kind}", head.child("options"), scope)
    with report.recovering(*names):
        if categories := head.child("categories"):
            options["categories"] = _categories(categories, report)
            if unsuited := [
                name for name in ("outside", "defuzzify", "default", "clamp", "transform") if name in options
            ]:
                report.fail(head, f"`{unsuited[0]}` does not apply to categories", "remove the option")
            if statement.body and kind is Output:
                report.fail(head, "a classifier's terms are its categories", "remove the block")
        if domain := head.child("domain"):
            options["range"] = read_interval(domain.children[0], report)
            if options.get("transform") == "log" and options["range"][0] < 0:
                report.fail(domain, "`transform = log` needs a range with no negative values")
    terms: dict[str, Term] = {}
    for line in statement.body or ():
        name = unfixed(line.head).children[0]
        with report.recovering(name.text):
            if name.text in terms or name.text in (options["categories"].labels if "categories" in options else ()):
                report.fail(name, f"the term `{name.text}` is declared twice", "rename one")
            terms[name.text] = term = _term(line, scope, options.get("categories"))
            _check_degrees(term, options.get("range"), line.head, report)
    return kind("", terms=tuple(terms.values()), comments=statement.comments, **options)


def _categories(node: Node, report: Reporter) -> Categories:
    numeric = all(child.kind != "name" for child in node.children)
    texts = [child.text or f"-{child.children[0].text}" for child in node.children]
    labels = [spell_float(float(text)) if numeric and "%" not in text else text.strip() for text in texts]
    for place, child in enumerate(node.children):
        if labels[place] in labels[:place] or not labels[place] or (numeric and labels[place][-1] in "%f"):
            report.fail(child, f"`{texts[place]}` cannot be a category here", "each is a distinct name or plain number")
    if not 2 <= len(labels) <= MAX_CATEGORIES:
        report.fail(node, f"a variable has from 2 to {MAX_CATEGORIES} categories, not {len(labels)}")
    return Categories(tuple(labels), numeric)


def _names(node: Node, template: Variable, report: Reporter) -> Iterator[tuple[str, Expression | None]]:
    if node.kind == "name":
        yield node.text, template.from_
        return
    column, steps = node.children
    if template.from_:
        report.fail(node, "`lags` already says where its inputs come from", "remove the `from` option")
    ends = [read_constant(end, report) for end in (steps.children if steps.kind in ("range", "list") else [steps])]
    if not ends or any(not 0 <= end <= MAX_LAG or end % 1 for end in ends) or ends != sorted(ends):
        report.fail(steps, f"lags are whole numbers up to {MAX_LAG:,}, in rising order", "for example: 1..4")
    for lag in range(int(ends[0]), int(ends[1]) + 1) if steps.kind == "range" else map(int, ends):
        yield f"{column.text}_lag{lag}", Call("lag", (Name(column.text), Constant(float(lag))))


def _term(line: Statement, scope: Scope, categories: Categories | None) -> Term:
    name, value = unfixed(line.head).children
    report, height = scope.report, None
    call = unfixed(value)
    if call.kind == "multiply":
        height, call = read_number(call.children[0], report), call.children[1]
        if not 0 < height.value <= 1:
            report.fail(value, "a term's height must be above 0 and at most 1", "lower it, or leave it out")
    fixed = "fixed" in (line.head.kind, value.kind, call.kind)
    if (call := unfixed(call)).kind != "call":
        report.fail(
            value,
            "a term is a family with its numbers",
            f"for example: {name.text} = triangle(0, 5, 10); equations go in the rules",
        )
    if (written := call.children[0].text) in _MATLAB and written not in scope.families:
        report.fail(call.children[0], f"there is no family `{written}`", _usage(scope.families[_MATLAB[written]]))
    if categories and written != "grades" and not categories.numeric:
        report.fail(call.children[0], "a term of categories gives each a degree", _usage(categories.grades))
    family = categories.grades if categories and written == "grades" else scope.family(call.children[0])
    term = Term(name.text, family, _arguments(family, call, report), height, fixed, line.comments)
    if unmet := family.unmet(term.values):
        values = dict(zip(family.parameters, term.values, strict=True))
        given = " and ".join(f"{name} is {spell_float(values[name])}" for name in names_in(unmet))
        report.fail(call, f"`{family.name}` requires {spell(unmet)}, but {given}", _usage(family))
    return term


def _usage(family: Family) -> str:
    return f"write {family.name}({', '.join(family.parameters)})"


def _arguments(family: Family, call: Node, report: Reporter) -> tuple[Number, ...]:
    given, parameters = call.children[1].children, family.parameters
    nodes: dict[str, Node] = {}
    for place, node in enumerate(given):
        if node.kind == "keyword":
            name = node.text
            if name not in parameters:
                report.unknown(node.children[0], name, f"`{family.name}` has no `{name}`", parameters, "parameters")
        elif place >= len(parameters):
            break
        else:
            name = parameters[place]
        if name in nodes:
            report.fail(node, f"`{name}` is given twice", _usage(family))
        nodes[name] = node.children[1] if node.kind == "keyword" else node
    if len(given) != len(parameters):
        message = f"`{family.name}` takes {counted(len(parameters), 'number')}, not {len(given)}"
        report.fail(call, message, _usage(family) + ", with a point for decimals" * (len(given) > len(parameters)))
    return tuple(read_number(nodes[name], report) for name in parameters)


def _check_degrees(term: Term, span: tuple[float, float] | None, at: Node, report: Reporter) -> None:
    """A spot check at the range's ends, where a formula that is not bounded shows it soonest."""
    for x in filter(isfinite, span or ()):
        if not 0 <= (degree := term.degree(x)) <= 1:
            message = f"`{term.name}` has the degree {degree:.3g} at {spell_float(x)}"
            report.warning(at, message, "a membership formula should stay within 0 and 1")
            return
