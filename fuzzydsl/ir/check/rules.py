"""Blocks of rules and tables."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise, product

from fuzzydsl.errors import counted
from fuzzydsl.ir.check.formulas import PROBES
from fuzzydsl.ir.check.outputs import check_outputs
from fuzzydsl.ir.check.size import TOO_MANY_RULES
from fuzzydsl.ir.check.variables import equation_reader
from fuzzydsl.ir.expressions import numbers_in
from fuzzydsl.ir.formulas import Formula
from fuzzydsl.ir.model import MAX_RULES
from fuzzydsl.ir.options import read_options
from fuzzydsl.ir.reader import check_bounds, read_category, read_number
from fuzzydsl.ir.rules import Block, Conclusion, Connective, Equation, Is, Premise, Rule, Table, default_norms
from fuzzydsl.ir.scope import Scope
from fuzzydsl.ir.variables import Input, Output, Variable
from fuzzydsl.syntax.diagnostics import Abandoned, Located, Span
from fuzzydsl.syntax.tree import Node, Statement, unfixed


class RuleChecker:
    def __init__(self, variables: dict[str, Variable], places: dict[str, Span], scope: Scope) -> None:
        self.variables, self.scope, self.report, self.places = variables, scope, scope.report, places
        self.inputs = {name: variable for name, variable in variables.items() if isinstance(variable, Input)}
        self.outputs = {name: variable for name, variable in variables.items() if isinstance(variable, Output)}
        self.terms = {
            name: dict.fromkeys(term.name for term in (*variable.all_terms, *variable.declared_terms))
            for name, variable in variables.items()
        }
        self.equations = {Is(name, term.name) for name, output in self.outputs.items() for term in output.equations}
        self.reader = equation_reader(variables, scope)
        self.chaining = "value"  # of the block in hand
        self.kinds: dict[str, bool] = {}  # whether each output's conclusions are equations
        self.tests: dict[object, Is] = {}  # that have passed in the block in hand: most rules repeat them
        self.count = 0

    def blocks(self, statements: Sequence[Statement]) -> tuple[Block, ...]:
        errors = self.report.errors
        blocks = tuple(map(self.block, statements))
        sound = errors == self.report.errors and not self.report.doubtful
        for name in self.outputs:
            if name not in self.kinds and self.count and sound:
                self.report.error(self.places[name], f"no rule concludes `{name}`", "add one, or remove the output")
        check_outputs(self.variables, self.kinds, blocks, self.places, self.report)
        return blocks

    def block(self, statement: Statement) -> Block:
        head = statement.head
        options = read_options(Block, "`rules`", head.child("options"), self.scope)
        self.chaining, self.tests = options.get("chaining", "value"), {}
        items: list[Rule | Table] = []
        for line in statement.body or ():
            with suppress(Abandoned):
                items.append(self.table(line) if unfixed(line.head).kind == "table" else self.rule(line))
        if not statement.body and not self.report.doubtful:
            self.report.error(head, "this block has no rules", "add some between { }, or remove it")
        if (implication := options.get("implication")) and not _shapes_terms(implication):
            message = f"`{implication.name}` cannot be an implication"
            self.report.error(head, message, "that takes a rising norm like `min`: 0 if either degree is 0")
        name = head.child("name")
        options = default_norms(items, self.scope, self.equations) | options
        return Block(name=name and name.text, items=tuple(items), comments=statement.comments, **options)

    def counted_in(self, at: Located) -> None:
        self.count += 1
        if self.count > MAX_RULES:
            self.report.error(at, *TOO_MANY_RULES)
            self.report.finish()

    def rule(self, line: Statement) -> Rule:
        self.counted_in(line.head)
        test, results, *weights = unfixed(line.head).children
        premise, conclusions = None, list[Conclusion]()
        with suppress(Abandoned):
            premise = self.premise(test)
        for node in results.children:
            conclusions.append(self.conclusion(node))
            if conclusions[1:] and _subject(conclusions[-1]) in map(_subject, conclusions[:-1]):
                self.report.fail(node, f"this rule concludes `{conclusions[-1].variable}` twice", "make it two rules")
        weight = read_number(weights[0], self.report) if weights else None
        if weight and not all(0 <= value <= 1 for value in (weight.value, *(weight.bounds or ()))):
            self.report.fail(weights[0], "a rule's weight lies between 0 and 1", "weaken the other rules instead")
        if premise is None:
            raise Abandoned
        return Rule(premise, tuple(conclusions), weight, line.head.kind == "fixed", line.comments)

    def premise(self, node: Node) -> Premise:
        if node.kind == "is":
            words = node.children
            key = (words[0].text, words[1].text, words[1].kind) if len(words) == 2 else None  # with no hedge
            if key in self.tests:
                return self.tests[key]
            test = self.gradable(self.test(node, self.subject(words[0])), words[-1])
            if key:
                self.tests[key] = test
            return test
        if node.kind == "hedged":
            hedge = self.scope.hedge(node.children[0])
            return Connective("hedge", (self.premise(node.children[1]),), hedge)
        if node.kind == "not":
            return Connective("not", (self.premise(node.children[-1]),))
        parts = []
        for child in node.children:
            try:  # noqa: SIM105 (a context manager would double the time to check a large model)
                parts.append(self.premise(child))
            except Abandoned:
                pass
        if len(parts) < len(node.children):
            raise Abandoned
        return Connective("and" if node.kind == "all" else "or", tuple(parts))

    def test(self, node: Node, variable: str) -> Is:
        _, *hedges, term = node.children
        return Is(variable, self.term(variable, term), tuple(map(self.scope.hedge, hedges)))

    def subject(self, node: Node) -> str:
        return node.text if node.text in self.outputs else self.scope.find(node, self.inputs, "input", "inputs").name

    def gradable(self, test: Is, at: Node) -> Is:
        if self.equations and self.chaining == "value" and Is(test.variable, test.term) in self.equations:
            fix = "test a term with a family, or set `chaining = degree` on the block"
            self.report.fail(at, f"`{test.term}` is an equation, which cannot grade a value", fix)
        return test

    def output(self, node: Node) -> str:
        if node.text in self.inputs:
            self.report.fail(
                node, f"`{node.text}` is an input, and a rule concludes outputs", "inputs go before `then`"
            )
        return self.scope.find(node, self.outputs, "output", "outputs").name

    def term(self, variable: str, node: Node) -> str:
        if node.kind == "number" and variable in self.scope.categories:
            return read_category(node, variable, self.scope.categories[variable], self.report)
        if node.text not in (terms := self.terms[variable]):
            if variable in self.report.doubtful:
                raise Abandoned
            self.report.unknown(node, node.text, f"`{variable}` has no term `{node.text}`", terms, "terms")
        return node.text

    def conclusion(self, node: Node) -> Conclusion:
        output = self.output(node.children[0])
        categories, category = self.scope.categories.get(output), None
        if node.kind == "is":
            named = self.test(node, output)
            if named.hedges and (categories or Is(output, named.term) in self.equations):
                message = f"{'a class' if categories else 'an equation'} takes no hedge"
                self.report.fail(node.children[1], message, "to weaken the rule, end it with `with 0.5`")
            return self.of_one_kind(named, node)
        if node.kind == "score" and categories:
            category = read_category(node.children[1], output, categories, self.report)
        elif output in self.report.doubtful:
            raise Abandoned
        elif categories:
            first = categories.spell(categories.labels[0])
            fix = f"name a class, `{output} is {first}`, or give one a score, `{output}.{first} = ...`"
            self.report.fail(node, f"`{output}` holds categories, not numbers", fix)
        elif node.kind == "score":
            self.report.fail(
                node, f"`{output}` has no categories to score", f"declare them: output {output} in {{a, b}}"
            )
        if (name := node.children[-1].text) in self.terms[output] and name not in self.variables:
            self.report.fail(node, f"`{name}` is a term, and `=` begins an equation", f"write `{output} is {name}`")
        expression = self.reader.read(node.children[-1])
        for number in numbers_in(expression):
            check_bounds(number, node, self.report)
        return self.of_one_kind(Equation(output, expression, category), node)

    def of_one_kind(self, conclusion: Conclusion, at: Located) -> Conclusion:
        is_equation = isinstance(conclusion, Equation) or conclusion in self.equations
        if self.kinds.setdefault(conclusion.variable, is_equation) != is_equation:
            message = f"`{conclusion.variable}` is concluded by both terms and equations"
            self.report.fail(at, message, "use `is` in all its rules, or `=` in all")
        return conclusion

    def table(self, statement: Statement) -> Table:
        name, options = unfixed(statement.head).children
        axes = read_options(Table, "`table`", options, self.scope)
        nodes = {node.text: node.children[1] for node in options.children if node.kind == "keyword"}
        if len(axes) < len(options.children):
            raise Abandoned
        if len(axes) < 2 or not statement.body:
            self.report.fail(statement.head, "a table needs `rows`, `columns` and its lines", _TABLE)
        output, rows, columns = self.output(name), self.subject(nodes["rows"]), self.subject(nodes["columns"])
        header, *lines = [_cells(line.head) for line in statement.body]
        if header[0].text != "_":
            self.report.fail(header[0], "a table's first line begins with `_`", _TABLE)
        tops, sides = self.labels(columns, header[1:]), self.labels(rows, [line[0] for line in lines])
        fixed, rules = statement.head.kind == "fixed", []
        for side, (label, *cells) in zip(sides, lines, strict=True):
            if len(cells) != len(tops):
                message = f"this line has {counted(len(cells), 'cell')} for {counted(len(tops), 'column')}"
                self.report.error(
                    Span(label.start, [label, *cells][-1].end), message, "write `-` where there is no rule"
                )
            for top, cell in zip(tops, cells, strict=False):
                with self.report.recovering():
                    if cell.kind != "dash":
                        premise = Connective("and", (Is(rows, side), Is(columns, top)))
                        rules.append(Rule(premise, (self.cell(output, cell),), fixed=fixed))
        comments = tuple(line.comments for line in statement.body)
        return Table(output, sides, tops, tuple(rules), fixed, statement.comments, comments, **axes)

    def labels(self, variable: str, nodes: list[Node]) -> tuple[str, ...]:
        labels: dict[str, None] = {}
        for node in nodes:
            if node.text in labels:
                self.report.fail(node, f"`{node.text}` stands twice on this side of the table", "remove one")
            labels[self.gradable(Is(variable, self.term(variable, node)), node).term] = None
        return tuple(labels)

    def cell(self, output: str, node: Node) -> Conclusion:
        self.counted_in(node)
        if node.kind == "name" or output in self.scope.categories:
            return self.of_one_kind(Is(output, self.term(output, node)), node)
        return self.of_one_kind(Equation(output, read_number(node, self.report)), node)


_TABLE = "for example: table push (rows = error, columns = change) { _ N P; N down -; P - up }"


def _subject(conclusion: Conclusion) -> tuple[str, str | None]:
    return conclusion.variable, conclusion.category if isinstance(conclusion, Equation) else None


def _cells(row: Node) -> list[Node]:
    """A dash that touches a number is its sign."""
    cells: list[Node] = []
    for node in row.children:
        if node.kind == "number" and cells and cells[-1].kind == "dash" and cells[-1].end == node.start:
            node = Node("negative", "", (node,), cells.pop().start, node.end)
        cells.append(node)
    return cells


def _shapes_terms(norm: Formula) -> bool:
    """The lowering skips what lies outside a term, and takes the strongest of the rules that conclude it."""
    rising = (norm(a, c) <= norm(b, c) + 1e-12 for (a, b), c in product(pairwise(PROBES), PROBES))
    return all(abs(norm(degree, 0.0)) + abs(norm(0.0, degree)) < 1e-12 for degree in PROBES) and all(rising)
