"""Other tools' model files, and how far those tools' answers will lie from the model's.

The file is imported again as each tool reads it, and both models are run on the same rows.
"""

from dataclasses import replace
from math import ceil, floor, isnan, log10

from fuzzydsl.compiler.predictor import Predictor
from fuzzydsl.errors import FuzzyError
from fuzzydsl.formats import dialects
from fuzzydsl.formats.importing import import_model
from fuzzydsl.formats.writing import Export, export
from fuzzydsl.ir.defuzzifiers import SET_METHODS
from fuzzydsl.ir.model import Model
from fuzzydsl.ir.spelling import spell_float
from fuzzydsl.ir.variables import Output
from fuzzydsl.syntax.diagnostics import Source, SpecError
from fuzzydsl.targets import STAMP, Emitted, Options
from fuzzydsl.targets.samples import sample_rows, spans

ROWS = 2000  # on which a sampling error is measured
CHECKED_ROWS = 50  # where the results should be equal
EXACT = 1e-6  # of an output's range


def emit(model: Model, format: str, options: Options) -> Emitted:
    written = export(model, format, options.tool, STAMP)
    measured = [note for tool in written.target.tools for note in _compare(model, written, tool)] if model.rules else []
    for note in (*written.target.notes, *measured):
        options.note(note)
    return Emitted(written.text)


def _compare(model: Model, written: Export, tool: str) -> list[str]:
    format, title, notes = written.target.format, dialects.NAMED[tool].title, []
    title = written.target.title if format == "fll" else title
    try:
        theirs = import_model(Source(f"exported.{format}", written.bare), format, tool)[0]
    except SpecError as error:
        raise FuzzyError(f"error: a .{format} file cannot hold this model\n = {error.diagnostics[0].message}") from None
    twins = {output: theirs.all_outputs[written.target.names[output.name]] for output in model.all_outputs.values()}
    resampled = any(twin.method in SET_METHODS and twin.defuzzify != ours.defuzzify for ours, twin in twins.items())
    count = ROWS if resampled else CHECKED_ROWS
    rows = [list(row) for row in sample_rows(model, count)]
    our_results, their_results = _results(model, rows), _results(theirs, rows)
    for output in model.outputs:
        twin = twins[output]
        pairs = list(zip(our_results[output.name], their_results[twin.name], strict=True))
        low, high = spans([output], [our_results[output.name]])[0]
        gap = max((abs(a - b) for a, b in pairs if not (isnan(a) or isnan(b))), default=0.0)
        lost = sum(isnan(a) != isnan(b) for a, b in pairs)
        if gap > EXACT * max(high - low, *(abs(a) for a, _ in pairs if not isnan(a)), 0) or lost:
            if not resampled:
                message = f"{title} would not give this model's results for `{output.name}` from a .{format} file"
                raise FuzzyError(f"error: {message}\n = the targets that are code, such as `c`, take any model")
            samples = twin.defuzzify and twin.defuzzify.samples
            cause = f"takes {samples} samples of `{output.name}`" if samples else f"samples `{output.name}` otherwise"
            size = f"{_rounded_up(gap)} ({_rounded_up(100 * gap / (high - low))}% of its range)"
            missed = f", and on {lost} only one of the two has a result" * bool(lost)
            notes.append(f"{title} {cause}: on {count:,} random rows it differs by at most {size}{missed}")
        is_met = output.fallback is not None or any(isnan(a) for a, _ in pairs)
        if is_met and twin.fallback != output.fallback and not twin.holds:
            notes.append(
                f"where no rule fires, {title} gives {_default(twin)} for `{output.name}`, not {_default(output)}"
            )
    return notes


def _results(model: Model, rows: list[list[float]]) -> dict[str, list[float]]:
    """With nan where no rule fires, unless another output reads the default."""
    import numpy as np

    outputs = tuple(replace(o, default=o.fallback if o.name in model.feeding else None) for o in model.outputs)
    results = Predictor(replace(model, outputs=outputs)).rows(np.array(rows))[0]
    return {output.name: column for output, column in zip(outputs, results.T.tolist(), strict=False)}


def _default(output: Output) -> str:
    return "nan" if output.fallback is None else spell_float(output.fallback)


def _rounded_up(value: float) -> str:
    if not 0 < value < 1e300:
        return spell_float(value)
    unit = 10.0 ** (floor(log10(value)) - 1)
    return f"{ceil(value / unit) * unit:.2g}"
