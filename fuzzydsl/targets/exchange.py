"""Other tools' model files, and how far those tools' answers will lie from the model's.

The file is imported again as each tool reads it, and both models are run on the same rows.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, partial
from math import ceil, floor, isfinite, isnan, log10

from fuzzydsl.compiler.predictor import Predictor
from fuzzydsl.errors import FuzzyError
from fuzzydsl.formats import dialects
from fuzzydsl.formats.importing import import_model
from fuzzydsl.formats.system import call
from fuzzydsl.formats.writing import Export, export
from fuzzydsl.formats.writing.adapting import LEAST_STRENGTH
from fuzzydsl.ir.defuzzifiers import SET_METHODS
from fuzzydsl.ir.expressions import Name
from fuzzydsl.ir.formulas import Formula
from fuzzydsl.ir.model import Model
from fuzzydsl.ir.rules import Connective, Rule
from fuzzydsl.ir.spelling import spell_float
from fuzzydsl.ir.variables import Output
from fuzzydsl.syntax.diagnostics import Source, SpecError
from fuzzydsl.targets import STAMP, Emitted, Options
from fuzzydsl.targets.samples import sample_rows, spans

ROWS = 2000  # on which a sampling error is measured
CHECKED_ROWS = 200  # where the results should be equal
EXACT = 1e-6  # of an output's range
Results = dict[str, list[float]]  # by output


def emit(model: Model, format: str, options: Options) -> Emitted:
    written = export(model, format, options.tool, STAMP)
    own = cache(partial(_results, model, model))  # which every tool is compared with
    tools = written.target.tools if model.rules else ()
    measured = [note for tool in tools for note in _compare(model, own, written, tool)]
    for note in (*written.target.notes, *measured):
        options.note(note)
    return Emitted(written.text)


def _compare(model: Model, own: Callable[[int], Results], written: Export, tool: str) -> Iterator[str]:
    target, title = written.target, dialects.NAMED[tool].title
    try:
        theirs = import_model(Source(f"exported.{target.format}", written.bare), target.format, tool)[0]
    except SpecError as error:
        message = f"error: a .{target.format} file cannot hold this model"
        raise FuzzyError(f"{message}\n = {error.diagnostics[0].message}") from None
    theirs = _without_weak_rules(theirs) if target.drops_weak_rules else theirs
    twins = {name: theirs.all_outputs[target.names[name]] for name in model.all_outputs}
    causes = [
        f"takes {twin.defuzzify.samples} samples of `{name}`" if twin.defuzzify.samples else f"integrates `{name}`"
        for name, twin in twins.items()
        if twin.defuzzify and twin.method in SET_METHODS and twin.defuzzify != model.all_outputs[name].defuzzify
    ]
    causes += [f"drops rules weaker than {spell_float(LEAST_STRENGTH)}"] * target.drops_weak_rules
    count = ROWS if causes else CHECKED_ROWS
    our_results, their_results, sizes = own(count), _results(model, theirs, count), []
    for output in model.outputs:
        twin, ours = twins[output.name], our_results[output.name]
        if size := _difference(output, twin, ours, their_results[twin.name], target.is_fuzzylite):
            sizes.append(size)
        is_met = output.fallback is not None or any(map(isnan, ours))
        if is_met and twin.fallback != output.fallback and not twin.holds:
            yield f"where no rule fires, {title} gives {_default(twin)} for `{output.name}`, not {_default(output)}"
    if sizes and not causes and not any(twin.method in SET_METHODS for twin in twins.values()):
        message = f"error: {title} would not give this model's results from a .{target.format} file"
        raise FuzzyError(f"{message}\n = {sizes[0]}; the targets that are code, such as `c`, take any model")
    if sizes:
        yield f"{title} {' and '.join(causes) or 'samples otherwise'}: on {count:,} random rows, {'; '.join(sizes)}"


def _difference(output: Output, twin: Output, ours: list[float], theirs: list[float], interpolates: bool) -> str:
    """In words, if there is one."""
    low, high = spans([output], [ours])[0]
    pairs = list(zip(ours, theirs, strict=True))
    gap = max((abs(a - b) for a, b in pairs if not (isnan(a) or isnan(b))), default=0.0)
    if interpolates and twin.defuzzify and twin.defuzzify.samples and twin.method == "bisector":
        gap += (high - low) / twin.defuzzify.samples  # fuzzylite's lies between two samples
    lost = sum(isnan(a) != isnan(b) for a, b in pairs)
    if not lost and gap <= EXACT * max([high - low, *(abs(a) for a in ours if isfinite(a))]):
        return ""
    size = f"{_rounded_up(gap)} ({_rounded_up(100 * gap / (high - low))}% of its range)"
    return f"`{output.name}` differs by at most {size}" + f", and in {lost:,} only one gives a result" * bool(lost)


def _without_weak_rules(model: Model) -> Model:
    def cut(rule: Rule) -> Rule:
        strength = call("*", rule.weight.value if rule.weight else 1, Name("m"))
        hedge = Formula("cut", ("m",), call("where", call(">=", strength, LEAST_STRENGTH), Name("m"), 0))
        return replace(rule, premise=Connective("hedge", (rule.premise,), hedge))

    return replace(model, blocks=tuple(replace(block, items=tuple(map(cut, block.rules))) for block in model.blocks))


def _results(original: Model, model: Model, count: int) -> Results:
    """On the original's rows. With nan where no rule fires, unless another output reads the default."""
    import numpy as np

    outputs = tuple(replace(o, default=o.fallback if o.name in model.feeding else None) for o in model.outputs)
    predictor = Predictor(replace(model, outputs=outputs), one_off=True)
    results, _ = predictor.rows(np.array(sample_rows(original, count)))
    return {output.name: column for output, column in zip(outputs, results.T.tolist(), strict=False)}


def _default(output: Output) -> str:
    return "nan" if output.fallback is None else spell_float(output.fallback)


def _rounded_up(value: float) -> str:
    if not 0 < value < 1e300:
        return spell_float(value)
    unit = 10.0 ** (floor(log10(value)) - 1)
    return f"{ceil(value / unit) * unit:.2g}"
