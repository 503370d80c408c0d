"""Finds stages by name: `optimise least_squares` is the class LeastSquares in optimise/least_squares.py."""

from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

VERBS = ("filter", "partition", "optimise", "search")
LONE = ("auto", "simplify")  # stages that take no method


@cache
def methods(verb: str) -> list[str]:
    return sorted(path.stem for path in (Path(__file__).parent / verb).glob("[a-z]*.py"))


def stage_class(verb: str, method: str) -> type[Any]:
    module = import_module(f"{__package__}.{verb}" if verb == method else f"{__package__}.{verb}.{method}")
    return getattr(module, method.title().replace("_", ""))
