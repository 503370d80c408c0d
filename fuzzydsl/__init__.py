"""A language and compiler for fuzzy models: write a spec, train it, deploy it."""

from importlib import import_module
from typing import TYPE_CHECKING

from fuzzydsl.errors import DataError, FuzzyError, PredictionWarning
from fuzzydsl.syntax.diagnostics import Diagnostic, SpecError

if TYPE_CHECKING:
    from fuzzydsl.api.model import Model, load, parse
    from fuzzydsl.api.reporting import save_figures
    from fuzzydsl.api.training import Interrupted, Result, evaluate, train
else:

    def __getattr__(name: str) -> object:
        """The API loads on first use, so that a command can start its workers before that."""
        for module in ("model", "reporting", "training") if name in __all__ else ():
            if name in (found := vars(import_module(f"{__name__}.api.{module}"))):
                return globals().setdefault(name, found[name])
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})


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
