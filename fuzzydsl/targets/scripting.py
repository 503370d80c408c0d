"""What the Python and JavaScript skeletons are both filled with: names, categories and range guards."""

from collections.abc import Callable, Collection
from typing import Any

from fuzzydsl.compiler.source import Printer
from fuzzydsl.ir.model import Model
from fuzzydsl.ir.variables import Variable
from fuzzydsl.targets import STAMP
from fuzzydsl.targets.description import comment, identifiers, overview
from fuzzydsl.targets.history import history

Pairs = list[tuple[Any, Any]]


def facts(model: Model, reserved: Collection[str], printer: Printer, mapping: Callable[[Pairs], str]) -> dict[str, Any]:
    """`mapping` spells a dictionary in the language."""

    def codes(variable: Variable | None) -> str | None:
        """A category may be given by its name or by its code."""
        if not (variable and variable.categories):
            return None
        known = variable.categories.codes
        return mapping([*known.items(), *((code, code) for code in (*known.values(), *variable.missing))])

    names, past = identifiers([variable.name for variable in model.inputs], reserved), history(model)
    guarded = [(place, v, v.range) for place, v in enumerate(model.inputs) if v.outside == "error" and v.range]
    state = past and {
        "names": identifiers(past.columns, reserved),
        "columns": comment(", ".join(past.columns)),
        "codes": list(map(codes, past.columns.values())),
        "size": past.size,
        "step": printer.statements(past.step),
        "observed": list(
            zip(
                identifiers(past.observed, reserved),
                past.observed.values(),
                [codes(model.variables[n]) for n in past.observed],
                strict=True,
            )
        ),
    }
    return {
        "stamp": STAMP,
        "overview": overview(model, names),
        "names": names,
        "holding": past.holding if past else [],
        "count": len(model.outputs),
        "codes": list(map(codes, model.inputs)),
        "categorical": any(variable.categories for variable in model.variables.values()),
        "classes": [
            mapping(list(v.categories.values.items())) if v.categories and v.has_labels else None for v in model.outputs
        ],
        "classifies": any(output.categories for output in model.outputs),
        "guards": [(place, names[place], *map(printer.literal, ends), list(v.missing)) for place, v, ends in guarded],
        "state": state,
    }
