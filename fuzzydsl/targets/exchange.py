"""Other tools' model files, and how far those tools' answers will lie from the model's.

The file is imported again as each tool reads it, and both models are run on the same rows.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from math import ceil, floor, log10
from sys import float_info
from typing import NamedTuple

import numpy as np

from fuzzydsl.compiler.arrays import Floats
from fuzzydsl.compiler.predictor import Predictor
from fuzzydsl.formats import dialects
from fuzzydsl.formats.importing import home_of, import_model
from fuzzydsl.formats.system import DEFAULT_WEIGHT
from fuzzydsl.formats.writing import Export, export
from fuzzydsl.formats.writing.mending import LIFT
from fuzzydsl.formats.writing.shapes import BOUNDED
from fuzzydsl.formats.writing.target import Target
from fuzzydsl.ir.defuzzifiers import SET_METHODS
from fuzzydsl.ir.model import Model
from fuzzydsl.ir.spelling import spell_float
from fuzzydsl.ir.variables import Output
from fuzzydsl.syntax.diagnostics import Source, SpecError
from fuzzydsl.targets import STAMP, Emitted, Options, fuzzylite6
from fuzzydsl.targets.samples import corner_rows, sample_rows, spans

ROWS = 2000
EXACT = 1e-6  # of an output's range
SLIGHT = 1e-3  # of it, by which fuzzylite 6 may depart from the file, besides a sample of a set that it searches
RARE = 0.01  # of the rows, in which samples may miss every set that fires
Results = dict[str, Floats]  # by output


def emit(model: Model, format: str, options: Options) -> Emitted:
    written = export(model, format, options.tool, STAMP, _Trial(model).vet)
    for note in written.target.notes:
        options.note(note)
    return Emitted(written.text)


class _Gap(NamedTuple):
    output: str
    width: float  # of the range
    size: float  # in the random rows
    lost: int  # of those, for which only one gives a result
    worst: float  # in all the rows
    is_ever_lost: bool

    def __str__(self) -> str:
        def share(size: float) -> str:
            return f"{_rounded_up(size)} ({_rounded_up(100 * size / self.width)}% of its range)"

        has_ties = self.worst > 3 * self.size
        text = f"`{self.output}` differs by at most {share(self.size if has_ties else self.worst)}"
        text += f", but by {share(self.worst)} at round inputs" * has_ties
        where = f"in {self.lost:,}" if self.lost else "at some round inputs"
        return text + f", and {where} only one gives a result" * self.is_ever_lost


class _Trial:
    def __init__(self, model: Model) -> None:
        self.model, self.rows = model, np.array(sample_rows(model, ROWS) + corner_rows(model, ROWS // 4))

    @cached_property
    def ours(self) -> Results:
        return _results(self.model, self.rows)

    def vet(self, written: Export) -> None:
        """Note what sampling changes, and refuse a file that gives other results for any further cause."""
        for tool in written.target.tools if self.model.rules else ():
            self._compare(written, tool)

    def _compare(self, written: Export, tool: str) -> None:
        target, title = written.target, dialects.NAMED[tool].title
        try:
            theirs = import_model(Source(f"exported.{target.format}", written.bare), target.format, tool)[0]
        except SpecError as error:
            target.refuse(f"this model: {error.diagnostics[0].message}")
        twins = {name: theirs.all_outputs[target.names[name]] for name in self.model.all_outputs}
        causes = list(self._samplings(twins))
        found = self._by_our_names(_results(theirs, self.rows), twins)
        ours = {o.name: _defaulted(o, self.ours[o.name], found[o.name]) for o in self.model.outputs}
        gaps = self._gaps(ours, found)
        for gap in gaps:
            if not any(twin.method in SET_METHODS for twin in twins.values()):
                target.refuse(f"this model, as {title} would give other results: {gap}")
            if gap.lost > max(1, RARE * ROWS) and not target.is_last_resort:
                target.refuse(f"sets so narrow that samples miss them: {title} {' and '.join(causes)}, and {gap}")
        if tool == "fuzzylite":
            real = self._by_our_names(fuzzylite6.results(_undefaulted(theirs), self.rows, target.is_lifted), twins)
            causes += self._departures(self._gaps(found, real), twins, target)
            gaps = self._gaps(ours, real)
        for output in () if target.has_default_rule else self.model.outputs:
            self._compare_defaults(output, twins[output.name], tool, target)
        if gaps:
            sizes = f"on {ROWS:,} random rows, {'; '.join(map(str, gaps))}"
            target.note(f"{title} {' and '.join(causes) or 'samples otherwise'}: {sizes}")
        if tool == target.tools[0] and (tool != "fuzzylite" or target.is_lifted):
            self._note_underflow(target)

    def _samplings(self, twins: dict[str, Output]) -> Iterator[str]:
        changed: dict[int | None, list[str]] = {}
        for name, twin in twins.items():
            own = self.model.all_outputs[name].defuzzify
            if twin.defuzzify and twin.method in SET_METHODS and twin.defuzzify != own:
                changed.setdefault(twin.defuzzify.samples, []).append(f"`{name}`")
        for count, names in changed.items():
            yield f"{f'takes {count} samples of' if count else 'integrates'} {', '.join(names)}"

    def _by_our_names(self, results: Results, twins: dict[str, Output]) -> Results:
        return {output.name: results[twins[output.name].name] for output in self.model.outputs}

    def _gaps(self, one: Results, other: Results) -> list[_Gap]:
        gaps = []
        for output in self.model.outputs:
            a, b = one[output.name], other[output.name]
            low, high = spans([output], [a])[0]
            with np.errstate(invalid="ignore"):
                sizes, lost = abs(a - b), np.isnan(a) != np.isnan(b)
            size, worst = (float(np.fmax.reduce(part, initial=0)) for part in (sizes[:ROWS], sizes))
            if lost.any() or worst > EXACT * (high - low) + 1e-11 * abs(a[np.isfinite(a)]).max(initial=0):
                gaps.append(_Gap(output.name, high - low, size, int(lost[:ROWS].sum()), worst, bool(lost.any())))
        return gaps

    def _departures(self, gaps: list[_Gap], twins: dict[str, Output], target: Target) -> list[str]:
        """The causes of those that are worth a word."""
        causes, is_told = list(fuzzylite6.causes(self.model))[target.is_lifted :], False
        for gap in gaps:
            method = twins[gap.output].defuzzify
            sample = 1 / method.samples if method and method.samples and method.method != "centroid" else 0
            if gap.lost or gap.size > (SLIGHT + sample) * gap.width:
                if not target.is_last_resort:
                    how = " and ".join(causes) or "searches a set in its own way"
                    target.refuse(f"results that fuzzylite 6 gets wrong: it {how}, so that {gap}")
                return causes
            is_told |= not sample
        return causes[:1] if is_told and not target.is_lifted else []  # the cut of weak rules

    def _compare_defaults(self, output: Output, twin: Output, tool: str, target: Target) -> None:
        # A model from MATLAB does not go back with one more rule for Octave's sake, if its gaps have no width.
        count = ROWS if home_of(self.model, "fis") is dialects.MATLAB and tool != target.tools[0] else None
        is_met = bool(np.isnan(self.ours[output.name][:count]).any())
        stops = tool == "octave" and twin.method not in SET_METHODS
        if (is_met or output.fallback is not None) and (twin.fallback != output.fallback or stops):
            if is_met and output.fallback is not None and not target.mends:
                target.refuse(f"the `default` of `{output.name}`")
            if not twin.holds:
                instead = "stops" if stops else f"gives {_default(twin)} for `{output.name}`, not {_default(output)}"
                target.note(f"where no rule fires, {dialects.NAMED[tool].title} {instead}")

    def _note_underflow(self, target: Target) -> None:
        """We work with the logarithms of strengths, and other tools with the strengths."""
        least = DEFAULT_WEIGHT if target.has_default_rule else float_info.min
        least = fuzzylite6.EPSILON / LIFT if target.is_lifted else least
        if any(term.family.name not in BOUNDED for variable in self.model.inputs for term in variable.terms):
            cut = _results(fuzzylite6.without_rules_under(least, self.model), self.rows[:ROWS])
            if count := max(np.sum(np.isnan(cut[name]) & ~np.isnan(self.ours[name][:ROWS])) for name in cut):
                where = f"on {count:,} of {ROWS:,} random rows, every rule is weaker than {least:.0e}"
                target.note(f"{where}, which {target.title} cannot tell from not firing; wider terms would help")


def _defaulted(output: Output, ours: Floats, theirs: Floats) -> Floats:
    """A file may give the default by a rule."""
    return ours if output.fallback is None else np.where(np.isnan(ours) & ~np.isnan(theirs), output.fallback, ours)


def _undefaulted(model: Model) -> Model:
    """With nan where no rule fires, unless another output reads the default."""
    outputs = tuple(replace(o, default=o.fallback if o.name in model.feeding else None) for o in model.outputs)
    return replace(model, outputs=outputs)


def _results(model: Model, rows: Floats) -> Results:
    results, _ = Predictor(_undefaulted(model), one_off=True).rows(rows)
    return {output.name: column for output, column in zip(model.outputs, results.T, strict=False)}


def _default(output: Output) -> str:
    return "nan" if output.fallback is None else spell_float(output.fallback)


def _rounded_up(value: float) -> str:
    if not 0 < value < 1e300:
        return spell_float(value)
    unit = 10.0 ** (floor(log10(value)) - 1)
    return f"{ceil(value / unit) * unit:.2g}"
