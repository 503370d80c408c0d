"""The values of an output's `defuzzify` option."""

from dataclasses import dataclass

from fuzzydsl.ir.options import Kind, choice, option, read_options, spell_options, whole
from fuzzydsl.ir.scope import Scope
from fuzzydsl.syntax.tree import Node

MAXIMA = ("mean_of_max", "smallest_of_max", "largest_of_max")
SET_METHODS = ("centroid", "bisector", *MAXIMA)  # of the union of the rules' sets
TERM_METHODS = (*SET_METHODS, "tsukamoto")
EQUATION_METHODS = ("weighted_average", "weighted_sum")
_METHOD = choice(*TERM_METHODS, *EQUATION_METHODS)
_TAKEN_BY = {"samples": SET_METHODS, "grid": SET_METHODS, "by": MAXIMA[1:], "combine": ("tsukamoto",)}


@dataclass(frozen=True)
class Defuzzifier:
    method: str
    samples: int | None = option(None, whole(2, 100_000), "look at this many points, as other tools do")
    grid: str = option("ends", choice("ends", "midpoints", "trapezoid", "left"), "where the samples lie")
    by: str = option("value", choice("value", "magnitude"), "what the smallest or largest maximum goes by")
    combine: str = option("average", choice("average", "sum"), "how `tsukamoto` weighs the rules' values")

    @property
    def sums(self) -> bool:
        """Whether weighted values are not divided by the total strength."""
        return self.method == "weighted_sum" or self.combine == "sum"


def _read(node: Node, scope: Scope) -> Defuzzifier:
    if node.kind != "call":
        return Defuzzifier(_METHOD.read(node, scope))
    method = _METHOD.read(node.children[0], scope)
    if method in EQUATION_METHODS:
        scope.report.fail(node.children[1], f"`{method}` takes no options")
    errors = scope.report.errors
    options = read_options(Defuzzifier, f"`{method}`", node.children[1], scope)
    for name in options if errors == scope.report.errors else ():
        if method not in _TAKEN_BY[name]:
            scope.report.fail(node, f"`{name}` does not apply to `{method}`", "remove it")
        if name in ("grid", "by") and "samples" not in options:
            scope.report.fail(node, f"`{name}` is for samples, but their number is not given", "add `samples = 101`")
    return Defuzzifier(method, **options)


def _spell(defuzzifier: Defuzzifier) -> str:
    options = spell_options(defuzzifier)
    return f"{defuzzifier.method}({', '.join(options)})" if options else defuzzifier.method


DEFUZZIFIER = Kind(_METHOD.description, _read, _spell)
