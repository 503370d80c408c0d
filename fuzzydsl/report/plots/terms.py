"""Each variable's terms, over the data's histogram."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from fuzzydsl.analysis.terms import degrees, landmarks, span_of
from fuzzydsl.compiler.arrays import Floats
from fuzzydsl.compiler.lowering.shapes import Span
from fuzzydsl.ir.model import Model
from fuzzydsl.ir.variables import Term, Variable
from fuzzydsl.report.plots import GREY, PALE, SMALL, Plot, canvas, colours, label, legend, short
from fuzzydsl.report.study import Study

MOST_VARIABLES = 30
MOST_TERMS = 64  # of a variable; more would be one blot
MOST_NAMED = 10


def termed(model: Model) -> list[Variable]:
    return [variable for variable in (*model.inputs, *model.hidden, *model.outputs) if variable.terms]


def term_plots(study: Study, most: int = MOST_VARIABLES) -> Iterator[Plot]:
    for variable in termed(study.model)[:most]:
        (figure, axes), column = canvas(SMALL, label(variable), "degree"), study.columns.get(variable.name)
        earlier = study.untuned and study.untuned.all_variables.get(variable.name)
        now = {term.all_numbers for term in variable.terms}
        before = [term for term in earlier.terms if term.all_numbers not in now] if earlier else []
        terms = variable.terms[:: -(-len(variable.terms) // MOST_TERMS)]
        if variable.categories:
            span = _categories(axes, variable, column)
        else:
            span = span_of(variable, column)
            _histogram(axes, span, column)
        for term in before[:MOST_TERMS]:
            draw_term(axes, variable, term, span, color=GREY, linewidth=0.8, linestyle=(0, (3, 2)))
        lines = [draw_term(axes, variable, t, span, color=c) for t, c in zip(terms, colours(len(terms)), strict=True)]
        named = np.unique(
            np.linspace(0, len(terms) - 1, len(terms) if len(terms) <= MOST_NAMED else 3).round().astype(int)
        )
        legend(figure, [lines[place] for place in named], [terms[place].name for place in named])
        axes.set(xlim=span, ylim=(0, 1.05), yticks=[0, 0.5, 1])
        axes.grid(False)
        caption = f"{len(variable.terms):,} terms, coloured in order." if len(named) < len(variable.terms) else ""
        yield Plot(f"terms-{variable.name}", caption, figure)


def draw_term(axes: Any, variable: Variable, term: Term, span: Span, **style: Any) -> Any:
    if variable.categories:
        places, values = np.arange(len(variable.categories.labels)), np.array(list(variable.categories.values))
        return axes.plot(places, degrees(term, values), marker="o", markersize=4, **{"linewidth": 0.6} | style)[0]
    values = landmarks([term], span, 200)
    curve = degrees(term, values)
    if term.lower and "linestyle" not in style:
        axes.fill_between(values, degrees(term, values, lower=True), curve, color=style["color"], alpha=0.25, lw=0)
    present = np.convolve(curve > 1e-3, [1, 1, 1], "same") > 0  # a line along the axis would hide the other terms' feet
    return axes.plot(values, np.where(present, curve, np.nan), **style)[0]


def _histogram(axes: Any, span: Span, column: Floats | None) -> None:
    if column is not None:
        counts, edges = np.histogram(column, int(np.clip(2 * len(column) ** 0.5, 10, 40)), span)
        axes.stairs(0.7 * counts / max(1, counts.max()), edges, fill=True, color=PALE, zorder=0)


def _categories(axes: Any, variable: Variable, column: Floats | None) -> Span:
    assert variable.categories
    names = list(map(short, variable.categories.labels))
    if column is not None:
        counts = np.array([np.sum(column == code) for code in variable.categories.values])
        axes.bar(range(len(names)), 0.7 * counts / max(1, counts.max()), color=PALE, zorder=0)
    axes.set_xticks(range(len(names)), names, rotation=0 if sum(map(len, names)) < 30 else 90)
    return -0.5, len(names) - 0.5
