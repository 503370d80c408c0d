"""Declarations of inputs and outputs, and their terms."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from fuzzydsl.ir.categories import MAX_CATEGORIES, Categories
from fuzzydsl.ir.check.size import MAX_TERMS, TOO_MANY_VARIABLES
from fuzzydsl.ir.check.terms import is_equation, read_equation_term, read_term
from fuzzydsl.ir.expressions import Call, Constant, Expression, Name
from fuzzydsl.ir.model import MAX_INPUTS
from fuzzydsl.ir.options import read_options
from fuzzydsl.ir.reader import MAX_LAG, ExpressionReader, read_constant, read_interval
from fuzzydsl.ir.scope import Scope
from fuzzydsl.ir.spelling import spell_float
from fuzzydsl.ir.variables import Input, Output, Term, Variable
from fuzzydsl.syntax.diagnostics import Reporter, Span
from fuzzydsl.syntax.tree import Comments, Node, Statement, unfixed


def check_variables(statements: Iterable[Statement], scope: Scope) -> tuple[dict[str, Variable], dict[str, Span]]:
    """The variables by name, and where each is declared."""
    variables: dict[str, Variable] = {}
    places: dict[str, Span] = {}
    equations: dict[str, list[Statement]] = {}  # which can be read only once all variables are known
    terms = 0
    for statement in statements:
        terms += len(statement.body or ()) * len(statement.head.children[0].children)  # each variable gets a copy
        if terms > MAX_TERMS:
            scope.report.error(statement.head, f"a model has at most {MAX_TERMS:,} terms", "declare fewer")
            scope.report.finish()
        template, lines = _template(statement, scope)
        for node in statement.head.children[0].children:
            with scope.report.recovering():
                for name, source in _names(node, template, scope.report):
                    if name in variables:
                        scope.report.fail(
                            node, f"`{name}` is declared twice", "rename one; `from = ...` names its column"
                        )
                    if len(variables) == MAX_INPUTS:
                        scope.report.fail(node, *TOO_MANY_VARIABLES)
                    variables[name], places[name] = (
                        replace(template, name=name, from_=source),
                        Span(node.start, node.end),
                    )
                    equations[name] = lines
                    template, lines = (
                        _without_comments(template),
                        [line._replace(comments=Comments()) for line in lines],
                    )
    scope.categories.update({name: variable.categories for name, variable in variables.items() if variable.categories})
    reader = equation_reader(variables, scope)
    for name, lines in equations.items():
        named = []
        for line in lines:
            with scope.report.recovering(unfixed(line.head).children[0].text):
                named.append(read_equation_term(line, reader))
        if isinstance(output := variables[name], Output):
            variables[name] = replace(output, equations=tuple(named))
    return variables, places


def equation_reader(variables: dict[str, Variable], scope: Scope) -> ExpressionReader:
    """An equation may read inputs and outputs. An output called `pi` does not hide the constant."""
    names = {
        name: None for name, variable in variables.items() if isinstance(variable, Input) or name not in ("pi", "inf")
    }
    return ExpressionReader(scope.report, names, "variables", trainable=True, categories=scope.categories)


def _without_comments(variable: Variable) -> Variable:
    terms = tuple(replace(term, comments=Comments()) if any(term.comments) else term for term in variable.terms)
    return replace(variable, comments=Comments(), terms=terms)


def _template(statement: Statement, scope: Scope) -> tuple[Variable, list[Statement]]:
    """What the variables of one statement share, and the lines that hold their equations."""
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
    terms, equations = list[Term](), list[Statement]()
    taken = set(options["categories"].labels if "categories" in options else ())
    for line in statement.body or ():
        name = unfixed(line.head).children[0]
        with report.recovering(name.text):
            if name.text in taken:
                report.fail(name, f"the term `{name.text}` is declared twice", "rename one")
            taken.add(name.text)
            if kind is Output and is_equation(line, scope):
                equations.append(line)
            else:
                terms.append(read_term(line, scope, options.get("categories"), options.get("range")))
    return kind("", terms=tuple(terms), comments=statement.comments, **options), equations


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
