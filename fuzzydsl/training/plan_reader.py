"""Checks a `train` block against the stages' own option classes."""

from collections.abc import Iterable
from functools import partial
from typing import Any

from fuzzydsl.errors import suggestion
from fuzzydsl.ir.model import Model
from fuzzydsl.ir.options import REQUIRED, Option, options_of, read_options, read_value
from fuzzydsl.ir.reader import read_constant
from fuzzydsl.ir.scope import Scope
from fuzzydsl.syntax.diagnostics import Abandoned, Span
from fuzzydsl.syntax.tree import Node, Statement
from fuzzydsl.training import registry
from fuzzydsl.training.estimates import MAX_CANDIDATES, candidate_count, check_populations
from fuzzydsl.training.plan import Candidates, Interval, KeepBest, OneOf, Plan, Search, Step, Steps, all_steps, genes
from fuzzydsl.training.stage import Refusal

MAX_SEARCH_DEPTH = 2


def read_plan(model: Model) -> Plan | None:
    """Faults go to the model's own reporter."""
    if not (model.train and model.train.statement):
        return None
    statement, scope = model.train.statement, model.origin.scope
    options = read_options(Plan, "`train`", statement.head.child("options"), scope)
    errors = scope.report.errors
    steps = _Reader(scope).block(statement)
    verbs = [step.verb for step in all_steps(steps)]
    if errors == scope.report.errors and not (
        model.blocks or {"partition", "auto"} & set(verbs) or scope.report.doubtful
    ):
        scope.report.error(statement.head, "there are no rules to train", "write some, or add a `partition` stage")
    if errors == scope.report.errors:
        check_populations(model, steps)
    return Plan(steps, **options)


class _Reader:
    def __init__(self, scope: Scope, searches: int = 0) -> None:
        self.scope, self.report, self.searches = scope, scope.report, searches

    def block(self, statement: Statement) -> Steps:
        if not statement.body and not self.report.doubtful:
            self.report.error(
                statement.head, "this needs a block of stages", "for example: { optimise hybrid(epochs = 50) }"
            )
        items = []
        for line in statement.body or ():
            with self.report.recovering():
                items.append(self.item(line))
        if (count := candidate_count(tuple(items))) > MAX_CANDIDATES:
            message = f"these forks would make {count:,} candidates, and the limit is {MAX_CANDIDATES:,}"
            self.report.error(statement.head, message, "put `keep best` between them")
        return tuple(items)

    def item(self, line: Statement) -> Step | OneOf | Candidates | Search | KeepBest:
        head = line.head
        first, *names = [child for child in head.children if child.kind == "name"]
        verb, options = first.text.replace("optimize", "optimise"), head.child("options")
        if verb == "candidates" and not (names or options):
            return self.candidates(line)
        if line.body is not None and verb in ("filter", "partition", "optimise", "keep", *registry.LONE):
            self.report.fail(head, f"`{verb}` takes no block", "options go in ( )")
        if verb in registry.LONE and names:
            self.report.fail(names[0], f"`{verb}` takes no method", "options go in ( )")
        if verb in registry.LONE:
            return self.step(verb, first, options, head)
        if verb == "keep" and [name.text for name in names] == ["best"] and not options:
            return KeepBest()
        if verb in ("keep", "candidates"):
            self.report.fail(
                head, f"`{verb}` is written `{'keep best' if verb == 'keep' else 'candidates { name { ... } }'}`"
            )
        if verb not in registry.VERBS:
            owner = next((known for known in registry.VERBS if verb in registry.methods(known)), None)
            hint = suggestion(verb, [*registry.VERBS, *registry.LONE, "candidates", "keep"], "stages")
            self.report.fail(first, f"there is no stage `{verb}`", f"write `{owner} {verb}`" if owner else hint)
        if not names:
            self.report.fail(head, f"`{verb}` needs a method", suggestion("", registry.methods(verb), "methods"))
        if verb == "search":
            return self.search(names[0], line)
        if names[0].text == "one_of":
            return OneOf(tuple(self.called(verb, node) for node in self.choices(head, options)))
        return self.step(verb, names[0], options, head)

    def candidates(self, line: Statement) -> Candidates:
        branches: dict[str, Steps] = {}
        for branch in line.body or ():
            name = branch.head.children[0]
            if len(branch.head.children) > 1:
                self.report.error(
                    branch.head, "a candidate is a name and a block", "first { partition grid(terms = 2) }"
                )
            elif name.text in branches:
                self.report.error(name, f"there are two candidates called `{name.text}`", "rename one")
            else:
                branches[name.text] = self.block(branch) if branch.body != () else ()
        if not line.body:
            self.report.fail(line.head, "`candidates` needs a block of named candidates")
        return Candidates(tuple(branches.items()))

    def search(self, method: Node, line: Statement) -> Search:
        if self.searches == MAX_SEARCH_DEPTH:
            self.report.fail(line.head, f"searches are nested more than {MAX_SEARCH_DEPTH} deep", "merge them into one")
        errors = self.report.errors
        body = _Reader(self.scope, self.searches + 1).block(line)
        if errors == self.report.errors and not genes(body) and not self.report.doubtful:
            self.report.error(
                line.head, "this search has nothing to decide", "give an option a range, as in `0.2..0.9`"
            )
        return Search(_Reader(self.scope).step("search", method, line.head.child("options"), line.head), body)

    def called(self, verb: str, node: Node) -> Step:
        return self.step(verb, *node.children, node) if node.kind == "call" else self.step(verb, node, None, node)  # type: ignore[call-arg]

    def step(self, verb: str, method: Node, options: Node | None, at: Node) -> Step:
        if verb not in registry.LONE and method.text not in registry.methods(verb):
            self.report.fail(
                method,
                f"`{verb}` has no method `{method.text}`",
                suggestion(method.text, registry.methods(verb), "methods"),
            )
        stage, errors = registry.stage_class(verb, method.text), self.report.errors
        values = read_options(stage, f"`{method.text}`", options, self.scope, partial(self.value, stage))
        if errors != self.report.errors or len(values) < len(options.children if options else ()):
            raise Abandoned
        for option in options_of(stage).values():
            if option.default is REQUIRED and option.field not in values:
                self.report.fail(at, f"`{method.text}` needs its `{option.name}`", option.help)
        step = Step(verb, method.text, stage, tuple(values.items()), Span(at.start, at.end))
        try:
            if not genes((step,)):
                step.build()
        except Refusal as refusal:
            self.report.fail(at, *refusal.args)
        return step

    def value(self, stage: type, option: Option, node: Node, scope: Scope) -> Any:
        if node.kind == "call" and node.children[0].text == "one_of":
            return OneOf(
                tuple(self.value(stage, option, choice, scope) for choice in self.choices(node, node.children[1]))
            )
        if not (self.searches and node.kind == "range"):
            return read_value(option, node, scope)
        read = partial(_read_number, stage, option.name, node, scope)
        low, high = (read_constant(end, self.report) for end in node.children)
        whole = "." not in self.report.source.text[node.start : node.end].replace("..", "") and low % 1 == high % 1 == 0
        interval = Interval(low, high, whole, read)
        for number in (low, high):
            read(number)
        if low >= high:
            self.report.fail(node, "a range runs from low to high")
        interval.at(0.37)  # a range with decimals does not suit a whole number
        return interval

    def choices(self, at: Node, options: Node | None) -> Iterable[Node]:
        if not self.searches:
            self.report.fail(at, "`one_of` belongs in a `search` block", "to try each, use `candidates`")
        if not (options and options.children):
            self.report.fail(at, "`one_of` needs something to choose from")
        return options.children


def _read_number(stage: type, name: str, node: Node, scope: Scope, number: float) -> Any:
    """Not a closure, so that a plan can be sent to a worker."""
    return read_value(options_of(stage)[name], node._replace(kind="number", text=repr(number), children=()), scope)
