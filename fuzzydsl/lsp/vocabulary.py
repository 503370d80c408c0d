"""The words that no spec declares: keywords, functions, stages and options."""

import inspect
import re
from typing import Any

from fuzzydsl.ir.expressions import FUNCTIONS
from fuzzydsl.ir.model import Data, Trained
from fuzzydsl.ir.options import REQUIRED, Option, options_of
from fuzzydsl.ir.rules import Block, Table
from fuzzydsl.ir.variables import Input, Output
from fuzzydsl.lsp.symbols import Symbol
from fuzzydsl.training import registry
from fuzzydsl.training.plan import Plan

OPTIONS: dict[str, type] = {
    "input": Input, "output": Output, "rules": Block, "table": Table, "data": Data, "train": Plan, "trained": Trained,
}  # fmt: skip

_WORDS = {
    "model": ("model NAME", "Names the model. By default it has the name of its file."),
    "input": (
        "input NAME in [low, high] (options) { terms }",
        "A value that the model reads. Only its name is needed.",
    ),
    "output": ("output NAME in [low, high] (options) { terms }", "A value that the rules conclude."),
    "family": ("family NAME(parameters) { membership ... }", "A shape of your own for terms."),
    "hedge": ("hedge NAME(m) = formula", "A word of your own that changes a degree, as `very` does."),
    "norm": ("norm NAME(a, b) = formula", "A way of your own to join two degrees."),
    "rules": ("rules NAME (options) { ... }", "A block of rules and tables, which share its norms."),
    "data": ('data "table.csv" (options)', "The table to train on, and how its rows are split."),
    "train": ("train { stages }", "The stages that make and tune the model, in order."),
    "trained": ("trained (...)", "The record that training leaves."),
    "require": ("require condition", "What must hold of an output, or of a family's parameters."),
    "membership": ("membership formula", "The degree, from `x` and the parameters."),
    "start": ("start parameter = formula, ...", "Lets `partition` place terms of this family."),
    "inverse": ("inverse formula", "The value at which a term has the degree `m`."),
    "if": ("if INPUT is TERM then OUTPUT is TERM", "A rule. It may conclude an equation: `then y = 2 * a + 1`."),
    "with": ("with 0.7", "A rule's weight, from 0 to 1."),
    "fixed": ("fixed", "Training leaves this number, term, rule or table as it is."),
    "table": ("table OUTPUT (rows = INPUT, columns = INPUT) { ... }", "A rule in each cell, or `-` for none."),
    "filter": ("filter METHOD(options)", "Drops training rows."),
    "partition": ("partition METHOD(options)", "Makes terms and rules from the rows, in place of any earlier ones."),
    "optimise": ("optimise METHOD(options)", "Tunes the numbers that are not `fixed`."),
    "search": ("search METHOD(options) { stages }", "Chooses each `a..b` and `one_of(...)` by the check rows."),
    "candidates": ("candidates { NAME { stages } ... }", "Forks the pipeline. Later stages apply to each candidate."),
    "keep": ("keep best", "Keeps the candidate with the least error on the check rows."),
    "one_of": ("one_of(a, b, ...)", "A choice for the `search` around it to make."),
    "x": ("x", "The value being graded."),
    "m": ("m", "The degree whose value is wanted."),
    "middle": ("middle", "Where the term is to be centred."),
    "spread": ("spread", "The distance from `middle` at which the degree is to be 0.5."),
    "where": ("where(condition, a, b)", "`a` if the condition holds, and else `b`."),
    "log": ("log(a)", "The natural logarithm."),
    "min": ("min(a, b, ...)", ""),
    "max": ("max(a, b, ...)", ""),
    "lag": ("lag(column, rows)", "The column's value that many rows earlier."),
    "lags": ("lags(column, 1..3)", "An input for each lag: `column_lag1`, `column_lag2` and so on."),
    "grades": ("grades(category = degree, ...)", "A term that gives each category a degree."),
    "points": ("points([x, degree], ...)", "Straight lines through these points."),
    "interval": ("interval(upper = term, lower = term)", "An interval type-2 term."),
}


def words(kind: str, *names: str) -> list[Symbol]:
    return [Symbol(kind, name, *_WORDS.get(name, (f"{name}(a)" * (kind == "function"), ""))) for name in names]


MATHEMATICS = words("function", *FUNCTIONS) + words("constant", "pi", "inf")


def stage_class(verb: str, method: str) -> type[Any] | None:
    known = method in registry.methods(verb) if verb in registry.VERBS else verb == method in registry.LONE
    return registry.stage_class(verb, method) if known else None


def stages() -> list[Symbol]:
    return words("keyword", *registry.VERBS, "candidates", "keep") + [_stage(name, name) for name in registry.LONE]


def methods(verb: str) -> list[Symbol]:
    return [_stage(verb, method) for method in registry.methods(verb)] if verb in registry.VERBS else []


def _stage(verb: str, method: str) -> Symbol:
    stage = registry.stage_class(verb, method)
    detail = f"{method if verb == method else f'{verb} {method}'}({', '.join(options_of(stage))})"
    return Symbol("stage", method, detail, inspect.cleandoc(stage.__doc__ or ""))


def options(owner: type) -> list[Symbol]:
    return [
        Symbol("option", name, _with_default(option), f"{option.help}\n\nTakes {option.kind.description}.")
        for name, option in options_of(owner).items()
    ]


def _with_default(option: Option) -> str:
    unset = option.default is REQUIRED or (not option.default and option.default is not False)
    return option.name if unset else f"{option.name} = {option.kind.spell(option.default)}"


def values(option: Option) -> list[Symbol]:
    """The words that an option takes are those that its kind's description quotes."""
    found = re.findall(r"`(\w+)`", option.kind.description)
    return [Symbol("value", word, f"{option.name} = {word}", option.help) for word in found]
