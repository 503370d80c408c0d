"""Writes stages.md from the classes that read the options. Run `python docs/generate.py` after changing one."""

import inspect
from pathlib import Path

from fuzzydsl.ir.model import Data, Trained
from fuzzydsl.ir.options import REQUIRED, Option, options_of
from fuzzydsl.ir.rules import Block, Table
from fuzzydsl.ir.variables import Defuzzifier, Input, Output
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
    return "\n".join(["| Verb | Methods |", "|---|---|", "| [`auto`](#auto) | |", *rows])


def page() -> str:
    parts = [OPENING, contents(), "## auto", *stage("auto", "auto")]
    for verb in registry.VERBS:
        parts += [f"## {verb}", VERBS[verb]]
        for method in registry.methods(verb):
            parts += [f"### {verb} {method}", *stage(verb, method)]
    parts.append("## Options of statements")
    for title, owner in STATEMENTS.items():
        parts += [f"### {title}", table(owner)]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8", newline="\n")
