"""The tools around inference and training. None has a NumPy version: compare each one's sizes."""

from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory

import fuzzydsl
from benchmarks.survey import Case, Jobs
from benchmarks.survey._specs import Clusters, TriangleGrid
from fuzzydsl.analysis.advice import advice
from fuzzydsl.api.editing import format_spec
from fuzzydsl.formats import FORMATS
from fuzzydsl.syntax.parser import _shape
from fuzzydsl.targets import TARGETS

SMALL, MIDDLING, LARGE, WIDE = SIZES = {
    "2 inputs, 9 rules": partial(TriangleGrid, 2, 3),
    "3 inputs, 1,000 rules": partial(TriangleGrid, 3, 10),
    "4 inputs, 10,000 rules": partial(TriangleGrid, 4, 10),
    "30 inputs, 30 linear rules": partial(Clusters, 30, 30),
}
SLOW = {"verify", "report", "emit onnx", "emit xlsx", *(f"emit {format}" for format in FORMATS)}  # spared 10,000 rules


@cache
def _text(size):
    return SIZES[size]().spec()


def _unseen(read, *arguments):
    """The parser remembers the statements that it has met, as it would not in a fresh command."""
    _shape.cache_clear()
    return read(*arguments)


def _reading(read, size):
    return Jobs(partial(_unseen, read, _text(size), "model.fuzzy"))


def _using(use, size):
    """Each run has a new Model, which has lowered nothing yet."""
    definition = fuzzydsl.parse(_text(size)).definition
    return Jobs(lambda: use(fuzzydsl.Model(definition)))


def _importing(format, size):
    folder = TemporaryDirectory()
    fuzzydsl.parse(_text(size)).emit(format, Path(folder.name, f"model.{format}"))
    return Jobs(lambda: _unseen(fuzzydsl.load, Path(folder.name, f"model.{format}")))


def cases():
    uses = {
        "warnings": lambda model: advice(model.definition),
        "save": str,
        "explain": lambda model: str(model.explain(*[0.3] * len(model.inputs))),
        "verify": lambda model: model.verify(),
        "report": lambda model: model.report(),
        **{f"emit {target}": partial(fuzzydsl.Model.emit, target=target) for target in TARGETS + FORMATS},
    }
    tools = {
        "parse and check": partial(_reading, fuzzydsl.parse),
        "fmt": partial(_reading, format_spec),
        **{name: partial(_using, use) for name, use in uses.items()},
        **{f"import {format}": partial(_importing, format) for format in FORMATS},
    }
    for name, prepare in tools.items():
        for size in (SMALL, MIDDLING if name in SLOW else LARGE, WIDE):
            yield Case(name, size, partial(prepare, size))
