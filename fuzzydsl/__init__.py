"""A language and compiler for fuzzy models: write a spec, train it, deploy it."""

from fuzzydsl.api.model import Model, load, parse
from fuzzydsl.api.reporting import save_figures
from fuzzydsl.api.training import Interrupted, Result, evaluate, train
from fuzzydsl.errors import DataError, FuzzyError, PredictionWarning
from fuzzydsl.syntax.diagnostics import Diagnostic, SpecError

__version__ = "0.1.0"
__all__ = [
    "DataError",
    "Diagnostic",
    "FuzzyError",
    "Interrupted",
    "Model",
    "PredictionWarning",
    "Result",
    "SpecError",
    "evaluate",
    "load",
    "parse",
    "save_figures",
    "train",
]
