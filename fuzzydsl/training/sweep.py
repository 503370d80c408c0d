"""`--sweep pso.population=50,150,450`: one recipe for each value of a stage's option."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from typing import Any, NamedTuple

from fuzzydsl.errors import FuzzyError, suggestion
from fuzzydsl.ir.options import options_of, read_value
from fuzzydsl.ir.scope import Scope
from fuzzydsl.syntax.diagnostics import Reporter, Source, SpecError
from fuzzydsl.syntax.parser import parse
from fuzzydsl.training.plan import Step, Steps, all_steps, map_steps


class Sweep(NamedTuple):
    method: str
    option: str
    values: str  # as they would stand in a list

    @property
    def name(self) -> str:
        return f"{self.method}.{self.option}"

    def reaches(self, steps: Steps) -> bool:
        return any(step.method == self.method for step in all_steps(steps))

    def settings(self, steps: Steps, scope: Scope) -> list[tuple["Sweep", str, str, Any]]:
        """For each value: this sweep, the value's text, and the field and value that it sets."""
        owners = [options_of(step.stage) for step in all_steps(steps) if step.method == self.method]
        if not (known := next((options for options in owners if self.option in options), None)):
            hint = suggestion(self.option, owners[0], "options")
            raise FuzzyError(f"error: `{self.method}` has no option `{self.option}` to sweep\n = {hint}")
        report = Reporter(Source(f"<sweep of {self.name}>", text := f"train (values = [{self.values}])"))
        statements, found = parse(report)[0], []
        for node in statements[0].head.children[0].children[0].children[1].children if statements else ():
            with report.recovering():
                value = read_value(known[self.option], node, scope.reporting_to(report))
                found.append((self, text[node.start : node.end], known[self.option].field, value))
        try:
            report.finish()
        except SpecError as error:
            first = error.diagnostics[0]
            shown = text[first.span.start : first.span.end]
            raise FuzzyError(f"error: cannot sweep `{self.name}` over `{shown}`\n = {first.message}") from None
        if not found:
            raise FuzzyError(f"error: the sweep of `{self.name}` has no values\n = for example: {self.name}=10,20,40")
        return found


def swept(steps: Steps, sweeps: Sequence[Sweep], scope: Scope) -> Iterator[tuple[dict[str, str], Steps]]:
    """The steps for each combination of values. A sweep of a method that they do not use is passed over."""
    for settings in product(*(sweep.settings(steps, scope) for sweep in sweeps if sweep.reaches(steps))):

        def changed(step: Step, settings: Any = settings) -> Step:
            mine = {f: v for s, _, f, v in settings if s.method == step.method and s.option in options_of(step.stage)}
            return replace(step, options=tuple((dict(step.options) | mine).items()))

        yield {sweep.name: text for sweep, text, _, _ in settings}, map_steps(steps, changed)
