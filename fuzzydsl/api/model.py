"""The Model that users hold."""

from __future__ import annotations

import warnings
from collections import namedtuple
from collections.abc import Callable
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fuzzydsl import files, parallel
from fuzzydsl.api.reporting import write_report
from fuzzydsl.api.running import Runner
from fuzzydsl.compiler.predictor import Counts, Predictor
from fuzzydsl.errors import FuzzyError, PredictionWarning, counted
from fuzzydsl.formats import FORMATS, format_of
from fuzzydsl.ir import intervals
from fuzzydsl.ir import model as ir
from fuzzydsl.ir.check import check
from fuzzydsl.ir.numbers import Numbering
from fuzzydsl.ir.printer import is_unedited, spell_model
from fuzzydsl.syntax.diagnostics import Diagnostic, Reporter, Source
from fuzzydsl.syntax.parser import Parsed

if TYPE_CHECKING:
    from fuzzydsl.analysis.explain import Explanation
    from fuzzydsl.analysis.verify import Verification
    from fuzzydsl.api.state import State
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
    # To read a pipeline loads NumPy and the stages. One that `train` wrote has passed, and waits until it is to run.
    if definition.train and not (definition.trained and is_unedited(report.source.text)):
        _read_pipeline(definition)
    return definition


def trainable(definition: ir.Model) -> ir.Model:
    """Raises SpecError if its pipeline has a fault, as one that another release wrote may."""
    _read_pipeline(definition)
    definition.origin.scope.report.finish()
    return definition


def _read_pipeline(definition: ir.Model) -> None:
    from fuzzydsl.training.plan_reader import read_plan

    read_plan(definition)


class Model:
    """A checked spec. One that has rules can predict."""

    def __init__(self, definition: ir.Model, warnings: tuple[Diagnostic, ...] = ()) -> None:
        self.definition, self.warnings = definition, warnings
        self.runner = Runner(definition)
        self.name, self.inputs = definition.name, self.runner.inputs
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

    @property
    def predictor(self) -> Predictor:
        return self.runner.predictor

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
            results, counts = self.runner.run(data, simulate, sheet)
        self._warn(counts, len(results))
        columns = self.runner.output_columns(results)
        if len(columns) == 1:
            return columns[0]
        return np.column_stack(columns) if results.shape[1] > len(columns) else results

    def predict_proba(self, data: Any, jobs: int | None = None, *, sheet: str | None = None) -> Floats:
        """A classifier's probabilities: a column for each category, in the order declared."""
        if not self.probabilities:
            raise FuzzyError("error: this model is not a classifier, so it gives no probabilities")
        with parallel.threads(jobs):
            results, counts = self.runner.run(data, sheet=sheet)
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
                    result = self._quick(*self.runner.in_order(values, named))
                if not result[-1]:
                    return result[0] if len(result) == 2 else self._outputs_type(*result[:-1])
            except (TypeError, ValueError, KeyError):
                pass
        results, counts = self.runner.run_row(self.runner.numbers(values, named))
        if not (self.definition.origin.scope.categories or self.definition.holding):
            self._quick = self.predictor.quick_row
        self._warn(counts, 1)
        outputs = self.runner.output_values(results) if self.probabilities else results
        return outputs[0] if len(outputs) == 1 else self._outputs_type(*outputs)

    def explain(self, /, *values: float | str | None, **named: float | str | None) -> Explanation:
        """For one row, given as to a call: the memberships, and each rule's strength and share."""
        from fuzzydsl.analysis.explain import explain

        row = self.runner.numbers(values, named)
        self.runner.admit(row)  # what it refuses has no explanation
        return explain(self.definition, self.runner.traced, row, self.runner.is_unfamiliar(row))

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
        from fuzzydsl.report.scoring import of_model

        return write_report(of_model(self.runner.with_rules(), data, sheet), path, figures)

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

        if not self.runner.familiarity:
            raise FuzzyError("error: this model has no record of its training rows\n = train it")
        parts = batches_of_inputs(self.definition, data, sheet, keep=False)
        return np.concatenate([self.runner.familiarity.rows(inputs)[0][:, 0] > 0 for inputs, _, _ in parts])

    def verify(self, effort: float = 1.0, jobs: int | None = None) -> Verification:
        """Prove over the inputs' ranges that some rule always fires and each `require` holds, or find a witness."""
        from fuzzydsl.analysis.verify import verify

        with parallel.threads(jobs):
            return verify(self.runner.with_rules(), effort)

    def save(self, path: files.StrPath) -> None:
        """Write it as a spec, which `load` opens."""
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
        definition = self.definition if is_drafted and not self.definition.train else self.runner.with_rules()
        return emit(definition, target, None if path is None else Path(path), Options(**options))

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

    @cached_property
    def _outputs_type(self) -> Any:
        return _outputs_type(self.outputs)

    @staticmethod
    def _warn(counts: Counts, rows: int) -> None:
        if counts.outside or counts.unfired:
            warnings.warn("; ".join(counts._replace(missing=0).notes(rows)), PredictionWarning, stacklevel=3)


@cache
def _outputs_type(names: tuple[str, ...]) -> Any:
    """Pickle cannot find such a class by its name, so a row says how it is made again."""
    members = {"__slots__": (), "__reduce__": lambda row: (_outputs, (names, *row))}
    return type("Outputs", (namedtuple("Outputs", names, rename=True),), members)


def _outputs(names: tuple[str, ...], *values: Any) -> Any:
    return _outputs_type(names)(*values)
