"""Which files a command may replace. Each guard is asked before the work, and raises if the answer is no."""

import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import click

import fuzzydsl
from fuzzydsl.errors import FuzzyError
from fuzzydsl.files import StrPath
from fuzzydsl.formats import format_of
from fuzzydsl.ir.model import Data
from fuzzydsl.ir.printer import is_unedited


def tables_of(model: fuzzydsl.Model) -> list[Path]:
    stated = model.definition.data or Data()
    return [part for part in (stated.path, stated.test, stated.check) if isinstance(part, Path)]


def guard_inputs(output: StrPath | None, inputs: Iterable[object]) -> None:
    """A slip of the keyboard must not replace what is being read."""
    for path in inputs:
        if output and isinstance(path, str | os.PathLike) and os.path.isfile(output):
            with suppress(OSError, ValueError):  # it is absent, or no file
                if os.path.samestat(os.stat(sys.stdin.fileno() if path == "-" else path), os.stat(output)):
                    raise FuzzyError(f"{output}: error: this file is read by the same command\n = write to another")


def guard_spec_name(output: str | None) -> None:
    if output and (format := format_of(Path(output))):
        raise click.UsageError(f"This writes a spec: name it .fuzzy, and use `emit` for a .{format} file.")


def guard_folder(path: str) -> None:
    if Path(path).is_dir() or not Path(path).parent.is_dir():
        cause = "it is a folder" if Path(path).is_dir() else "no such folder"
        raise FuzzyError(f"{path}: error: cannot write this file: {cause}")


def guard_earlier_model(path: str, spec: fuzzydsl.Model, data: Path | None, sheet: str | None) -> None:
    """Only what this same command could write again may be replaced without being named."""
    if not os.path.lexists(path):
        return
    try:
        earlier = fuzzydsl.load(path).definition
    except FuzzyError:
        cause = "is not a model that `train` wrote"
    else:
        if not (earlier.trained and is_unedited(earlier.origin.source.text)):
            cause = "has been edited since it was trained" if earlier.trained else "is not a model that `train` wrote"
        elif earlier.trained.spec != spec.definition.origin.path:
            cause = "was trained from another spec"
        elif (earlier.data or Data()).path != data:
            cause = "was trained on another data file"
        elif (earlier.data or Data()).sheet != sheet:
            cause = "was trained on another sheet"
        else:
            return
    raise FuzzyError(
        f"{path}: error: this file exists, and {cause}\n = name another with -o, or this one to replace it"
    )


def is_draft_of(path: str, model: fuzzydsl.Model) -> bool:
    """Whether the file is only what an interrupted attempt at the same training left."""
    try:
        earlier = fuzzydsl.load(path).definition if os.path.isfile(path) else None
    except FuzzyError:
        return False
    if not (earlier and (old := earlier.trained) and (new := model.definition.trained)):
        return False
    is_alike = (old.spec, old.data_sha256, old.seed) == (new.spec, new.data_sha256, new.seed)
    return is_alike and old.unfinished == "interrupted" and is_unedited(earlier.origin.source.text)
