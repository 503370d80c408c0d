"""Standalone predictors. A target is a module with `emit(model) -> str`, which prints the model's one program."""

from importlib import import_module

from fuzzydsl.errors import FuzzyError, suggestion
from fuzzydsl.ir.model import Model

TARGETS = ("python",)


def emit(model: Model, target: str) -> str:
    if target not in TARGETS:
        raise FuzzyError(f"error: there is no target `{target}`\n = {suggestion(target, TARGETS, 'targets')}")
    return import_module(f"{__name__}.{target}").emit(model)
