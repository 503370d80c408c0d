"""A model's memory between samples. It is the `State` of emitted Python, so the two cannot differ."""

from copy import deepcopy
from typing import Any

from fuzzydsl.api.model import Model
from fuzzydsl.errors import DataError
from fuzzydsl.targets.history import history


class State:
    def __init__(self, model: Model) -> None:
        past, namespace = history(model.definition), dict[str, Any]()
        exec(model.emit("python"), namespace)  # of a spec's text, emitted code holds only comments and safe names
        self._model = model
        self.readings = tuple(past.columns) if past else model.inputs
        self._state = namespace["State"]() if past else None
        self._step = self._state.step if self._state else namespace["predict"]

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy or a pickle has a history of its own."""
        return State, (self._model,), deepcopy(vars(self._state)) if self._state else None

    def __setstate__(self, history: dict[str, Any]) -> None:
        vars(self._state).update(history)

    def reset(self) -> None:
        if self._state:
            self._state.reset()

    def step(self, /, *values: Any, **named: Any) -> Any:
        """The output, or a tuple of them, from this sample's `readings`: by position or by name."""
        if len(values) > len(self.readings) or named.keys() != set(self.readings[len(values) :]):
            raise DataError(f"error: `step` takes one value for each of {', '.join(self.readings)}")
        try:
            return self._step(*values, *(named[name] for name in self.readings[len(values) :]))
        except (TypeError, ValueError) as error:
            raise DataError(f"error: {error}") from None
