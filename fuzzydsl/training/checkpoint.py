"""A run's journal on disk: a line that marks the file, and gzipped JSON. Reading one runs no code."""

import gzip
import json
import os
import zlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path
from time import monotonic
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fuzzydsl import files
from fuzzydsl.data.rows import Dataset
from fuzzydsl.errors import FuzzyError
from fuzzydsl.ir.model import Data, Model
from fuzzydsl.ir.printer import spell_model
from fuzzydsl.training.journal import Entries
from fuzzydsl.training.versions import code_digest

MARK = b"fuzzydsl checkpoint 1\n"
INTERVAL = 5.0  # seconds; a shorter run writes nothing
MOST_BYTES = 2**30

Identity = dict[str, str]  # a digest for each way in which another run may differ


def columns_of(dataset: Dataset) -> list[NDArray[Any]]:
    """All that training can see of a table."""
    groups = [dataset.groups] if dataset.group and dataset.has(dataset.group) else []
    return [column for column in (*map(dataset.columns.get, sorted(dataset.columns)), *groups) if column is not None]


def identity(specs: Sequence[Model], columns: Sequence[NDArray[Any]], settings: object) -> Identity:
    """The data counts by its values, so a folder may be moved."""
    data = sha256()
    for column in columns:
        data.update(np.ascontiguousarray(column).data)
    texts = [
        spell_model(replace(spec, data=replace(spec.data or Data(), path=None)), (spec.origin.path or Path()).parent)
        for spec in specs
    ]
    return {
        "another spec": sha256("\0".join(texts).encode()).hexdigest(),
        "other data": data.hexdigest(),
        "another seed or other options": repr(settings),
        "another version of fuzzydsl or of its libraries": " ".join([code_digest(), *map(version, ("numpy", "numba"))]),
    }


class Checkpoint:
    def __init__(self, path: files.StrPath, resume: bool, notes: list[str]) -> None:
        self.path, self.resume, self.notes, self.name = Path(path).absolute(), resume, notes, files.shown(path)
        self.entries: Entries = {}
        self.identify: Callable[[], Identity] | None = None
        self.due, self.is_ours = monotonic() + INTERVAL, False

    def open(self, identify: Callable[[], Identity]) -> None:
        """Takes up an earlier attempt at the same run. Another run's is refused if it was asked for."""
        identify = cache(identify)
        if os.path.lexists(self.path):
            stored = self._read()
            if not stored:
                fault = "is damaged"
            else:
                fault = next((f"is for {what}" for what, mark in identify().items() if stored[0].get(what) != mark), "")
            if stored and not fault:
                self.entries.update(stored[1])
                self.is_ours = True
                self.notes.append(f"resumed from {self.name}")
            elif self.resume:
                raise FuzzyError(f"{self.name}: error: this checkpoint {fault}\n = to start afresh, leave out --resume")
        elif self.resume:
            self.notes.append(f"there was no {self.name} to resume from, so the run started from the beginning")
        self.identify = identify

    def tick(self) -> None:
        if monotonic() >= self.due:
            self.save()

    def save(self) -> None:
        """A full disk is no reason to stop training."""
        if not (self.identify and self.entries):
            return
        started = monotonic()
        text = json.dumps([self.identify(), self.entries])  # in one go under the GIL, so no thread changes it midway
        try:
            with files.replacing(self.path) as file:
                file.write(MARK + gzip.compress(text.encode(), 0))  # for its checksum: the numbers would not shrink
            self.is_ours = True
        except FuzzyError:
            if (note := f"could not write {self.name}") not in self.notes:
                self.notes.append(note)
        self.due = monotonic() + max(INTERVAL, 50 * (monotonic() - started))

    def remove(self) -> None:
        if self.is_ours and os.access(self.path.parent, os.W_OK):
            self.path.unlink(missing_ok=True)

    def _read(self) -> tuple[Identity, Entries] | None:
        try:
            if self.path.is_file():
                with open(self.path, "rb") as file:
                    if file.read(len(MARK)) == MARK:
                        match json.loads(gzip.GzipFile(fileobj=file).read(MOST_BYTES)):
                            case [dict(marks), dict(entries)]:
                                return marks, entries
                        return None
        except (gzip.BadGzipFile, zlib.error, EOFError, ValueError, RecursionError):
            return None
        except OSError as error:
            raise FuzzyError(f"{self.name}: error: cannot read this file: {error.strerror}") from None
        raise FuzzyError(f"{self.name}: error: this file exists, and is not a checkpoint\n = move it away")
