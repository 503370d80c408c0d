"""Writes stages.md, and the table of features in targets.md, from the code. Run it after changing an option."""

import inspect
import re
from pathlib import Path

from fuzzydsl.ir.defuzzifiers import Defuzzifier
from fuzzydsl.ir.model import Data, Trained
from fuzzydsl.ir.options import REQUIRED, Option, options_of
from fuzzydsl.ir.rules import Block, Table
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


if __name__ == "__main__":
    targets = PAGE.with_name("targets.md")
    text = re.sub(r"^\| Feature .*\|(\n\|.*)*", lambda _: features(), targets.read_text("utf-8"), flags=re.MULTILINE)
    targets.write_text(text, "utf-8", newline="\n")
    PAGE.write_text(page(), "utf-8", newline="\n")
