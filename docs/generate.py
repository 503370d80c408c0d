"""Writes stages.md, the gallery of families and the table of features in targets.md, from the code."""

import inspect
import re
from itertools import product
from pathlib import Path

import numpy as np

from fuzzydsl.compiler.arrays import evaluate_columns
from fuzzydsl.ir.check import prelude
from fuzzydsl.ir.defuzzifiers import Defuzzifier
from fuzzydsl.ir.expressions import evaluate
from fuzzydsl.ir.formulas import Family
from fuzzydsl.ir.model import Data, Trained
from fuzzydsl.ir.options import REQUIRED, Option, options_of
from fuzzydsl.ir.rules import Block, Table
from fuzzydsl.ir.spelling import spell
from fuzzydsl.ir.variables import Input, Output
from fuzzydsl.targets import FEATURES, TARGETS
from fuzzydsl.training import registry
from fuzzydsl.training.plan import Plan

PAGE = Path(__file__).with_name("stages.md")

OPENING = """<!-- Written by docs/generate.py. Change the classes, and run it again. -->
# Stages and options

Every stage of a `train` block, and the options of every statement. [Training](training.md) says how stages combine,
and [the language](language.md) gives the statements' forms. Where a default is blank the option is unset, and its
meaning says what happens then."""

VERBS = {
    "filter": "A filter drops training rows. It never touches check or test rows.",
    "partition": "A partitioner makes terms and rules from the training rows, in place of any earlier ones.",
    "optimise": "An optimiser changes the free numbers, and keeps the terms and rules that hold them.",
    "search": "A search runs its block with many settings, and keeps the one with the least error on the check rows.",
}

STATEMENTS = {
    "`input`": Input,
    "`output`": Output,
    "`centroid`": Defuzzifier,
    "`rules`": Block,
    "`table`": Table,
    "`data`": Data,
    "`train`": Plan,
    "`trained`": Trained,
}


def default(option: Option) -> str:
    if option.default is REQUIRED:
        return "required"
    unset = not option.default and option.default is not False
    return "" if unset else f"`{option.kind.spell(option.default)}`"


def table(owner: type) -> str:
    rows = [f"| `{o.name}` | {default(o)} | {o.kind.description} | {o.help} |" for o in options_of(owner).values()]
    return "\n".join(["| Option | Default | Takes | Meaning |", "|---|---|---|---|", *rows])


def stage(verb: str, method: str) -> list[str]:
    owner = registry.stage_class(verb, method)
    return [inspect.cleandoc(owner.__doc__), table(owner)]


def contents() -> str:
    rows = [
        f"| `{verb}` | {', '.join(f'[{method}](#{verb}-{method})' for method in registry.methods(verb))} |"
        for verb in registry.VERBS
    ]
    return "\n".join(
        ["| Verb | Methods |", "|---|---|", *(f"| [`{name}`](#{name}) | |" for name in registry.LONE), *rows]
    )


def page() -> str:
    parts = [OPENING, contents()]
    for name in registry.LONE:
        parts += [f"## {name}", *stage(name, name)]
    for verb in registry.VERBS:
        parts += [f"## {verb}", VERBS[verb]]
        for method in registry.methods(verb):
            parts += [f"### {verb} {method}", *stage(verb, method)]
    parts.append("## Options of statements")
    for title, owner in STATEMENTS.items():
        parts += [f"### {title}", table(owner)]
    return "\n\n".join(parts) + "\n"


def features() -> str:
    """The table in targets.md, from the data by which `emit` refuses."""
    rows = [[name, *("yes" if target in able else "no" for target in TARGETS)] for name, able in FEATURES.items()]
    lines = [["Feature", *(f"`{target}`" for target in TARGETS)], ["---"] * (len(TARGETS) + 1), *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


GALLERY = """<!-- Written by docs/generate.py. Change the prelude, and run it again. -->
# Families

Each built-in family, drawn from its formula in [the prelude](../fuzzydsl/ir/prelude.fuzzy) for `x` from 0 to 10.
[The language](language.md#families) says how to use them, and how to declare your own.

![A curve of each family](families.svg)

| Family | Drawn with | Requires | For `partition` | For `tsukamoto` |
|---|---|---|---|---|"""
X = np.linspace(0, 10, 101)
COLUMNS, WIDTH, HEIGHT = 5, 150, 95  # of the gallery's cells


def curves(family: Family, settings: np.ndarray) -> np.ndarray:
    columns = dict(
        zip(family.parameters, np.repeat(settings, len(X), axis=0).T, strict=True), x=np.tile(X, len(settings))
    )
    return evaluate_columns(family.membership, columns, len(settings) * len(X)).reshape(len(settings), -1)


def example(family: Family) -> list[float]:
    """Its `start`, or else the plain numbers, all different, that come nearest to a bump or to a slope."""
    if family.start:
        return [float(f"{evaluate(start, {'middle': 5, 'spread': 2}):.2g}") for start in family.start]
    every = product([5, 2, 8, 3, 7, 1, 0.4, -2], repeat=len(family.parameters))
    settings = np.array(
        [values for values in every if len(set(values)) == len(values) and not family.unmet(values)], float
    )
    drawn, slope = curves(family, settings), np.clip((X - 2) / 6, 0, 1)
    shapes = {0.0: np.exp(-((X - 5) ** 2) / 6), 0.07: slope, 0.08: 1 - slope}  # by a handicap
    misses = np.min([handicap + np.mean((drawn - shape) ** 2, axis=1) for handicap, shape in shapes.items()], axis=0)
    fits = (drawn.min(axis=1) >= 0) & (drawn.max(axis=1) <= 1) & (drawn.max(axis=1) > 0.9)
    return settings[np.where(fits, misses.round(4), np.inf).argmin()].tolist()


def gallery() -> dict[str, str]:
    """The text of the page and of its picture, by file."""
    families, rows, cells = list(prelude().families.values()), [], []
    for place, family in enumerate(families):
        values, requires = example(family), ", ".join(f"`{spell(part)}`" for part in family.requirements)
        texts = (
            f"`{family.name}({', '.join(family.parameters)})`",
            ", ".join(f"{value:g}" for value in values),
            requires,
        )
        rows.append(f"| {' | '.join([*texts, 'yes' * bool(family.start), 'yes' * bool(family.inverse)])} |")
        heights = (55 - 55 * curves(family, np.array([values]))[0]).round(1)
        bends = np.flatnonzero(abs(np.diff(heights, 2, prepend=-99, append=-99)) > 0.01)
        points = " ".join(f"{13 * x:.1f},{y:g}" for x, y in zip(X[bends], heights[bends], strict=True))
        cells.append(
            f'<g transform="translate({10 + place % COLUMNS * WIDTH} {10 + place // COLUMNS * HEIGHT})">'
            f'<polygon points="0,55 {points} 130,55" fill="#dcebf7"/>'
            f'<polyline points="{points}" fill="none" stroke="#1f6fb2" stroke-width="1.4"/>'
            f'<path d="M0 55h130" stroke="#8793a1" stroke-width="1.6"/><text x="65" y="72">{family.name}</text></g>'
        )
    size = f'width="{COLUMNS * WIDTH}" height="{-(-len(families) // COLUMNS) * HEIGHT}"'
    style = 'font-family="monospace" font-size="12" text-anchor="middle" stroke-linejoin="round"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size} {style}><rect {size} fill="#fff"/>'
    return {"families.md": "\n".join([GALLERY, *rows, ""]), "families.svg": "\n".join([opening, *cells, "</svg>\n"])}


if __name__ == "__main__":
    targets = PAGE.with_name("targets.md")
    text = re.sub(r"^\| Feature .*\|(\n\|.*)*", lambda _: features(), targets.read_text("utf-8"), flags=re.MULTILINE)
    targets.write_text(text, "utf-8", newline="\n")
    PAGE.write_text(page(), "utf-8", newline="\n")
    for name, content in gallery().items():
        PAGE.with_name(name).write_text(content, "utf-8", newline="\n")
