"""The Model that users hold."""

from __future__ import annotations

import warnings
from collections import namedtuple
from collections.abc import Callable, Iterator
from functools import cached_property
from math import nan
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fuzzydsl import files, parallel
from fuzzydsl.api.reading import write_report
from fuzzydsl.compiler.lowering.familiarity import lower_familiarity
from fuzzydsl.compiler.predictor import Counts, Predictor
from fuzzydsl.errors import DataError, FuzzyError, PredictionWarning, counted, suggestion
from fuzzydsl.formats import FORMATS, format_of
from fuzzydsl.ir import intervals
from fuzzydsl.ir import model as ir
from fuzzydsl.ir.check import check
from fuzzydsl.ir.numbers import Numbering
from fuzzydsl.ir.printer import spell_model
from fuzzydsl.ir.variables import Input
from fuzzydsl.syntax.diagnostics import Diagnostic, Reporter, Source
from fuzzydsl.syntax.parser import Parsed

if TYPE_CHECKING:
    from fuzzydsl.analysis.explain import Explanation
    from fuzzydsl.analysis.verify import Verification
    from fuzzydsl.api.state import State
    from fuzzydsl.api.streaming import Part
    from fuzzydsl.compiler.arrays import Flags, Floats
    from fuzzydsl.training.assessment import Assessment


def load(path: files.StrPath, dialect: str | None = None) -> Model:
    """Read a spec, or a .fis, .fll or .fcl file. Raises SpecError with every fault in it.

    `dialect` names the tool whose reading of such a file is wanted, where the file does not show it.
    """
    text = files.read_text(path)
    if format := format_of(Path(path), text):
        from fuzzydsl.formats.importing import import_model

        return Model(*import_model(Source(str(path), text), format, dialect))
    return parse(text, path)


def parse(text: str, path: files.StrPath | None = None) -> Model:
    """Read a spec from text. `path` names it in messages, and is where its own paths lead from."""
    report = Reporter(Source("<spec>" if path is None else str(path), files.plain_text(text)))
    return Model(read_definition(report, None if path is None else Path(path)), report.finish())


def read_definition(report: Reporter, path: Path | None, parsed: Parsed | None = None) -> ir.Model:
    """It is whole only if `report.finish()` then passes."""
    definition = check(report, path, parsed)
    if definition.train:
        from fuzzydsl.training.plan_reader import read_plan

        read_plan(definition)
    return definition


class Model:
    """A checked spec. One that has rules can predict."""

    def __init__(self, definition: ir.Model, warnings: tuple[Diagnostic, ...] = ()) -> None:
        self.definition, self.warnings = definition, warnings
        self.name = definition.name
        self.inputs = tuple(variable.name for variable in definition.inputs)
        self.outputs = tuple(variable.name for variable in definition.outputs)
        self.probabilities = tuple(f"{output.name}.{label}" for output, label in definition.channels if label)
        self.provenance: tuple[ir.Model, Any] | None = None  # the spec and data of one that `train` has just made
        self._quick: Callable[..., Any] | None = None

    @property
    def rule_count(self) -> int:
        return len(self.definition.rules)

    @property
    def parameter_count(self) -> int:
        """The numbers that training may change."""
        return sum(Numbering(self.definition).free)

    def predict(
        self,
        data: Any,
        jobs: int | None = None,
        *,
        simulate: bool = False,
        sheet: str | None = None,
        interval: float | None = None,
    ) -> Any:
        """The outputs for an array of shape (rows, inputs), or for named columns: a mapping, a frame or a file.

        The result has shape (rows,), or (rows, outputs) if there are several. A missing input gives nan, or None for a
        class. With `simulate`, a model that reads its own output's past is fed its predictions. With an
        `interval` such as 0.9, the outputs are those of `with_interval`.
        """
        import numpy as np

        if interval is not None:
            return self.with_interval(interval, jobs, simulate).predict(data, jobs, sheet=sheet)
        with parallel.threads(jobs):
            results, counts = self.run(data, simulate, sheet)
        self._warn(counts, len(results))
        columns = self.output_columns(results)
        if len(columns) == 1:
            return columns[0]
        return np.column_stack(columns) if results.shape[1] > len(columns) else results

    def predict_proba(self, data: Any, jobs: int | None = None, *, sheet: str | None = None) -> Floats:
        """A classifier's probabilities: a column for each category, in the order declared."""
        if not self.probabilities:
            raise FuzzyError("error: this model is not a classifier, so it gives no probabilities")
        with parallel.threads(jobs):
            results, counts = self.run(data, sheet=sheet)
        self._warn(counts, len(results))
        return results[:, len(self.outputs) :]

    def __call__(self, /, *values: float | str | None, **named: float | str | None) -> Any:
        """The output for one row, by position or by name; a named tuple if there are several."""
        if self._quick:  # a control loop pays for every line here, so anything unusual takes the long way below
            try:
                if not named:
                    result = self._quick(*values)
                elif not values and len(named) == len(self.inputs):
                    result = self._quick(*map(named.__getitem__, self.inputs))
                else:
                    result = self._quick(*self._in_order(values, named))
                if not result[-1]:
                    return result[0] if len(result) == 2 else self._outputs_type(*result[:-1])
            except (TypeError, ValueError, KeyError):
                pass
        results, counts = self.run_row(values, named)
        if not (self.definition.origin.scope.categories or self.definition.holding):
            self._quick = self.predictor.quick_row
        self._warn(counts, 1)
        outputs = self.output_values(results) if self.probabilities else results
        return outputs[0] if len(outputs) == 1 else self._outputs_type(*outputs)

    def run(self, data: Any, simulate: bool = False, sheet: str | None = None) -> tuple[Floats, Counts]:
        """The raw results, with classes as codes and probabilities after the outputs; and the counts of odd rows."""
        import numpy as np

        parts = [(part.results, part.counts) for part in self.stream(data, simulate=simulate, sheet=sheet)]
        return parts[0] if len(parts) == 1 else (np.concatenate([results for results, _ in parts]), parts[-1][1])

    def stream(
        self, data: Any, *, simulate: bool = False, sheet: str | None = None, keep: bool = False
    ) -> Iterator[Part]:
        """As `run`, but a file comes a batch at a time."""
        from fuzzydsl.api.streaming import stream

        return stream(self.predictor, self.definition, data, simulate, sheet, keep)

    def run_row(self, values: tuple[Any, ...], named: dict[str, Any]) -> tuple[list[float], Counts]:
        row = self.numbers(values, named)
        results, counts = self.predictor.row(row)
        if counts.outside or counts.missing:
            for variable, value in zip(self.definition.inputs, row, strict=True):
                if refusal := variable.refusal(value):
                    raise DataError(f"error: {refusal}")
        return results, counts

    def explain(self, /, *values: float | str | None, **named: float | str | None) -> Explanation:
        """For one row, given as to a call: the memberships, and each rule's strength and share."""
        from fuzzydsl.analysis.explain import explain

        self.run_row(values, named)  # what it refuses has no explanation
        row = self.numbers(values, named)
        return explain(self.definition, self.traced, row, self.is_unfamiliar(row))

    def numbers(self, values: tuple[Any, ...], named: dict[str, Any]) -> list[float]:
        if named or len(values) != len(self.inputs):
            values = self._in_order(values, named)
        return list(map(_number, self.definition.inputs, values))

    def is_unfamiliar(self, row: list[float]) -> bool:
        return self.familiarity is not None and self.familiarity.row(row)[0][0] > 0

    def output_values(self, results: list[float]) -> list[Any]:
        """One row's outputs, with classes by name."""
        return [output.shown(value) for output, value in zip(self.definition.outputs, results, strict=False)]

    def output_columns(self, results: Floats) -> list[Any]:
        import numpy as np

        return [
            np.array(list(map(output.shown, column.tolist())), object) if output.has_labels else column
            for output, column in zip(self.definition.outputs, results.T, strict=False)
        ]

    def state(self) -> State:
        """For a control loop: `step` takes each sample's raw readings, and remembers lags and `default = previous`."""
        from fuzzydsl.api.state import State

        return State(self)

    def score(self, data: Any, *, sheet: str | None = None) -> Assessment:
        """The model's scores on a table that holds its inputs and outputs."""
        from fuzzydsl.api.streaming import score

        return score(self.predictor, self.definition, data, sheet)

    def report(
        self,
        path: files.StrPath | None = None,
        data: Any = None,
        *,
        figures: files.StrPath | None = None,
        sheet: str | None = None,
    ) -> str:
        """One offline HTML page, which is also written to `path` if one is given. `figures` is a folder for its plots.

        Without `data`, the model is shown on its own table, if it has one.
        """
        from fuzzydsl.report.study import of_model

        return write_report(of_model(self._with_rules(), data, sheet), path, figures)

    def calibrated(self, data: Any = None, jobs: int | None = None) -> Model:
        """This trained model, with what its prediction intervals need. `data` is its table, if that has moved."""
        from fuzzydsl.api.calibrating import calibrate

        with parallel.threads(jobs):
            return calibrate(self, data)

    def with_interval(self, share: float, jobs: int | None = None, simulate: bool = False) -> Model:
        """A model with the further outputs NAME_low and NAME_high, between which this share of true values lie.

        If this model is not calibrated, that is done first, which takes some runs of its training.
        """
        level = intervals.level_for(share)
        intervals.numeric_outputs(self.definition)
        if simulate:
            raise FuzzyError("error: intervals hold one step ahead, and not in a free run\n = leave out one of the two")
        if not self.is_calibrated:
            from fuzzydsl.api.calibrating import calibrate

            with parallel.threads(jobs):
                self.definition = calibrate(self, level=level).definition
        return Model(intervals.with_interval(self.definition, level))

    @property
    def is_calibrated(self) -> bool:
        return intervals.is_calibrated(self.definition)

    def unfamiliar(self, data: Any, *, sheet: str | None = None) -> Flags:
        """For each row: whether it is inside every range, yet far from all the rows that the model was trained on."""
        import numpy as np

        from fuzzydsl.api.streaming import batches_of_inputs

        if not self.familiarity:
            raise FuzzyError("error: this model has no record of its training rows\n = train it")
        parts = batches_of_inputs(self.definition, data, sheet, keep=False)
        return np.concatenate([self.familiarity.rows(inputs)[0][:, 0] > 0 for inputs, _, _ in parts])

    @cached_property
    def familiarity(self) -> Predictor | None:
        program = lower_familiarity(self.definition)
        return Predictor(self.definition, program=program) if program else None

    def verify(self, effort: float = 1.0, jobs: int | None = None) -> Verification:
        """Prove over the inputs' ranges that some rule always fires and each `require` holds, or find a witness."""
        from fuzzydsl.analysis.verify import verify

        with parallel.threads(jobs):
            return verify(self._with_rules(), effort)

    def save(self, path: files.StrPath) -> None:
        files.write_text(path, spell_model(self.definition, Path(path).parent))

    def emit(self, target: str = "python", path: files.StrPath | None = None, **options: Any) -> Any:
        """A standalone predictor: text, or bytes for `onnx` and `xlsx`. It is also written to `path` if one is given.

        The options are `precision`, `lookup`, `self_test` and `interval`. C gets a header beside `path`, or within it.
        The targets `fis`, `fll` and `fcl` write another tool's model file, and take the option `tool`.
        """
        from fuzzydsl.targets import Options, emit

        if (interval := options.pop("interval", None)) is not None:
            return self.with_interval(interval).emit(target, path, **options)
        # Other tools open a model that has its terms and no rules yet.
        is_drafted = target in FORMATS and all(each.declared_terms for each in self.definition.variables.values())
        definition = self.definition if is_drafted and not self.definition.train else self._with_rules()
        return emit(definition, target, None if path is None else Path(path), Options(**options))

    @cached_property
    def predictor(self) -> Predictor:
        return Predictor(self._with_rules())

    @cached_property
    def traced(self) -> Predictor:
        return Predictor(self._with_rules(), traced=True)

    def __str__(self) -> str:
        return spell_model(self.definition, Path())

    def __repr__(self) -> str:
        signature = f"{', '.join(self.inputs)} -> {', '.join(self.outputs)}"
        return f"<Model {self.name}: {signature}; {counted(self.rule_count, 'rule')}>"

    def _repr_html_(self) -> str:
        from fuzzydsl.report.page import notebook
        from fuzzydsl.report.study import Study

        return notebook(Study(self.definition))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Model) and self.definition == other.definition

    def __hash__(self) -> int:
        return hash((self.name, self.inputs, self.outputs))

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle holds the spec's text and nothing else."""
        path = self.definition.origin.path or Path("model.fuzzy").absolute()
        return parse, (spell_model(self.definition, path.parent), path)

    def _with_rules(self) -> ir.Model:
        if not self.definition.rules:
            raise self.definition.origin.error(
                "train", "this spec has no rules yet", "train it, and use the model that gives"
            )
        return self.definition

    def _in_order(self, values: tuple[Any, ...], named: dict[str, Any]) -> tuple[Any, ...]:
        usage = f"the inputs are {', '.join(self.inputs)}"
        if len(values) > len(self.inputs):
            raise DataError(
                f"error: {len(values)} values are given for {counted(len(self.inputs), 'input')}\n = {usage}"
            )
        rest = self.inputs[len(values) :]
        for name in named:
            if name not in rest:
                if name in self.inputs:
                    raise DataError(f"error: `{name}` is given twice\n = {usage}")
                raise DataError(f"error: `{name}` is not an input\n = {suggestion(name, self.inputs, 'inputs')}")
        if absent := [f"`{name}`" for name in rest if name not in named]:
            raise DataError(f"error: no value is given for {', '.join(absent)}\n = {usage}")
        return (*values, *(named[name] for name in rest))

    @cached_property
    def _outputs_type(self) -> Any:
        return namedtuple("Outputs", self.outputs, rename=True)

    @staticmethod
    def _warn(counts: Counts, rows: int) -> None:
        if counts.outside or counts.unfired:
            warnings.warn("; ".join(counts._replace(missing=0).notes(rows)), PredictionWarning, stacklevel=3)


def _number(variable: Input, value: Any) -> float:
    if variable.categories and isinstance(value, str):
        if label := variable.categories.label(value):
            return variable.categories.codes[label]
        hint = suggestion(value, variable.categories.labels, "categories")
        raise DataError(f"error: `{variable.name}` has no category `{value}`\n = {hint}")
    try:
        number = nan if value is None else float(value)
    except (TypeError, ValueError):
        fix = "write a point for decimals" if isinstance(value, str) else "for many rows, use `predict`"
        raise DataError(f"error: `{variable.name}` must be a number, not {value!r:.60}\n = {fix}") from None
    if variable.categories and (refusal := variable.refusal(number)):
        raise DataError(f"error: {refusal}")
    return number
