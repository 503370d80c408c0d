"""Another tool's file as a checked model. Every diagnostic points into that file."""

import re
from bisect import bisect
from collections.abc import Iterable
from dataclasses import replace
from importlib import import_module
from pathlib import Path

from fuzzydsl import files
from fuzzydsl.errors import FuzzyError, suggestion
from fuzzydsl.formats import DIALECTS, dialects
from fuzzydsl.formats.drafting import Line, draft
from fuzzydsl.formats.reading.text import printable
from fuzzydsl.formats.rewriting import rewrite
from fuzzydsl.formats.system import NOWHERE, System
from fuzzydsl.ir.check import check
from fuzzydsl.ir.model import Model
from fuzzydsl.syntax.diagnostics import Diagnostic, Located, Reporter, Source, SpecError
from fuzzydsl.syntax.garbage import uncollected

_HOME = "Imported from {file}, a .{format} file, with the semantics of {title}."


@uncollected()
def import_model(source: Source, format: str, dialect: str | None = None) -> tuple[Model, tuple[Diagnostic, ...]]:
    """The model and its warnings. Raises SpecError."""
    if dialect is not None and dialect not in DIALECTS[format]:
        hint = suggestion(dialect, DIALECTS[format], "dialects")
        raise FuzzyError(f"{source.name}: error: `{dialect}` is not a dialect of .{format}\n = {hint}")
    report, path = Reporter(source), Path(source.name)
    with report.recovering():
        reader = import_module(f"{__package__}.reading.{format}")
        system: System = reader.read(report, dialects.NAMED[dialect] if dialect else None)
        report.finish()
        rewrite(system, report)
    report.finish()
    system.name = system.name or printable(path.stem) or "model"
    opening = [_HOME.format(file=printable(path.name), format=format, title=system.dialect.title)]
    if any(output.default is None and not output.holds for output in system.outputs):
        opening.append("Where no rule fires, an output with no `default` is nan.")
    system.notes[:0] = opening
    model = _checked(draft(system), report)
    return replace(model, origin=replace(model.origin, source=source, path=files.located(path))), report.finish()


def home_of(model: Model, format: str) -> dialects.Dialect | None:
    """The tool that a model came from, if that was by this format and its opening comment still says so."""
    pattern = _HOME.format(file=".*", format=format, title="(.*)")
    titles = (match[1] for line in model.comments.above if (match := re.fullmatch(f"# {pattern}", line)))
    return {dialect.title: dialect for dialect in dialects.NAMED.values()}.get(next(titles, ""))


def _checked(drafted: Iterable[Line], report: Reporter) -> Model:
    lines, ends = list[Line](), list[int]()
    for text, at in drafted:
        lines.append((text, at))
        ends.append(len(text) + 1 + (ends[-1] if ends else 0))
        if ends[-1] > files.MAX_TEXT:
            report.error(at, f"as a spec, this model would pass the limit of {files.MAX_TEXT >> 20} MB here")
            report.finish()
    inner = Reporter(Source("", "\n".join(text for text, _ in lines)))
    try:
        model = check(inner)
        found = inner.finish()
    except SpecError as error:
        found = error.diagnostics

    def locate(drafted: Located) -> Located:
        place = bisect(ends, drafted.start)
        return lines[place][1] if place < len(lines) else NOWHERE

    for diagnostic in found:
        at = locate(diagnostic.span)
        # Its advice is on how to write a spec, so it is left out.
        (report.error if diagnostic.severity == "error" else report.warning)(at, diagnostic.message)
    report.finish()
    return replace(model, origin=replace(model.origin, locate=locate))
