"""A model as another tool's file. A writer's `write(system, target)` gives the lines of one."""

import json
from collections.abc import Callable
from importlib import import_module
from typing import NamedTuple

from fuzzydsl.errors import FuzzyError, suggestion
from fuzzydsl.formats import WRITTEN_FOR
from fuzzydsl.formats.importing import home_of
from fuzzydsl.formats.reading.text import RECORD, printable
from fuzzydsl.formats.writing.describing import describe
from fuzzydsl.formats.writing.target import Target, Unsupported
from fuzzydsl.ir.model import Model

_COMMENTS = {"fis": "%", "fll": "#", "fcl": "//"}


class Export(NamedTuple):
    text: str
    bare: str  # without the records, and so as the other tools see it
    target: Target


Vet = Callable[[Export], None]  # which may refuse a file


def export(model: Model, format: str, tool: str | None = None, stamp: str = "", vet: Vet = lambda _: None) -> Export:
    """For the named tool, or else for the first of the usual ones that can hold the model."""
    if tool is not None and tool not in WRITTEN_FOR[format]:
        hint = suggestion(tool, WRITTEN_FOR[format], "tools")
        raise FuzzyError(f"error: .{format} files are not written for `{tool}`\n = {hint}")
    refusals: list[Unsupported] = []
    for tools in [(tool,)] if tool else _candidates(model, format):
        try:
            written = _vetted(model, format, tools, stamp, vet)
        except Unsupported as error:
            refusals.append(error)
            continue
        if refusals:
            written.target.notes.insert(0, f"this file is for {written.target.title} only, as it has {refusals[0]}")
        return written
    # The first refusal may only be of what two tools do not share.
    refusal = refusals[0] if len({str(error) for error in refusals[:2]}) == 1 else refusals[1]
    able = [way for way in _ways(model, vet) if way != (format, tool)]
    others = [f"`--target {f}{f' --tool {t}' if t else ''}`" for f, t in able]
    fixes = filter(None, [refusal.fix, f"use {' or '.join(others)}" * bool(others)])
    message = f"error: a .{format} file for {refusal.target.title} cannot hold {refusal}"
    raise FuzzyError(f"{message}\n = {'; or '.join(fixes) or 'the targets that are code, such as `c`, take any model'}")


def _candidates(model: Model, format: str) -> list[tuple[str, ...]]:
    home = home_of(model, format)
    match format, home and home.name:
        case "fis", None:
            return [("matlab", "octave"), ("octave",), ("matlab",)]
        case "fis", "matlab":
            return [("matlab", "octave"), ("matlab",)]
        case "fis", str(name):
            return [(name,)]
        case "fcl", "jfuzzylogic" | "iec" | "ffll":
            return [("fuzzylite",), ("jfuzzylogic",), ("iec",)]
        case "fll", _:
            return [("fuzzylite",), ("fuzzylite8",)]
    return [("fuzzylite",)]


def _ways(model: Model, vet: Vet) -> list[tuple[str, str | None]]:
    """Each format that can hold the model, with a tool where it takes one that is not the default."""
    ways: list[tuple[str, str | None]] = []
    for format, tools in WRITTEN_FOR.items():
        usual = [names[0] for names in _candidates(model, format)]
        for tool in sorted(tools, key=lambda name: name not in usual):
            try:
                _vetted(model, format, (tool,), "", vet)
            except Unsupported:
                continue
            ways.append((format, None if tool in usual else tool))
            break
    return ways


def _vetted(model: Model, format: str, tools: tuple[str, ...], stamp: str, vet: Vet) -> Export:
    """The plainest file that passes."""
    targets = [Target(format, tools), Target(format, tools, mends=True)]
    if (home := home_of(model, format)) and (home.name,) == tools:
        targets.append(Target(format, tools, mends=True, is_last_resort=True))
    for target in targets:
        written = _written(model, target, stamp)
        try:
            vet(written)
            break
        except Unsupported:
            if target is targets[-1]:
                raise
    return written


def _written(model: Model, target: Target, stamp: str) -> Export:
    system = describe(model, target)
    lines = list(import_module(f"{__name__}.{target.format}").write(system, target))
    if target.format == "fcl" or target.tools == ("octave",):  # the others show their own
        target.records.insert(0, {"dialect": target.dialect.name})
    comments = [f"{stamp} for {target.title}."] * bool(stamp) + list(map(printable, system.notes))
    records = [RECORD + json.dumps(record) for record in target.records]
    mark = _COMMENTS[target.format]
    text, bare = (
        "\n".join([*(f"{mark} {line}" for line in top), *lines, ""]) for top in (comments + records, comments)
    )
    return Export(text, bare, target)
