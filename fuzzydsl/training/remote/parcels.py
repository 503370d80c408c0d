"""Tasks as bytes. What many tasks share, such as rows, is packed once and then only named."""

from __future__ import annotations

import io
import pickle
import threading
import weakref
from collections.abc import Callable, Mapping
from contextvars import ContextVar
from dataclasses import dataclass, is_dataclass
from typing import Any, NoReturn
from uuid import uuid4

from fuzzydsl import parallel
from fuzzydsl.data.rows import Dataset, Rows
from fuzzydsl.data.split import Folds
from fuzzydsl.data.table import Table
from fuzzydsl.errors import DataError, FuzzyError
from fuzzydsl.ir.model import Origin, Verbatim
from fuzzydsl.ir.scope import Scope
from fuzzydsl.training.blas import single_threaded_blas
from fuzzydsl.training.remote.executor import Task
from fuzzydsl.training.stage import Refusal

_SHARED = Rows, Folds, Dataset, Origin, Scope, Verbatim
_named: ContextVar[Mapping[str, Any]] = ContextVar("named")


@dataclass(eq=False)
class Share:
    name: str
    content: bytes
    needs: dict[str, Share]  # directly or not, each after those that it needs in turn
    original: Callable[[], Any]


@dataclass
class Parcel:
    task: Task
    content: bytes
    shares: dict[str, Share]

    def result(self, reply: bytes) -> Any:
        result, entries, error = _loads(reply, {name: share.original() for name, share in self.shares.items()})
        if isinstance(error, DataError):
            return self.task.run()  # only here is the file at hand, to say which line is at fault
        if error:
            raise error
        if self.task.entries is not None:
            self.task.entries.update(entries)
        return result


class Packer:
    def __init__(self) -> None:
        self.shares: dict[int, Share] = {}  # by the original's id, for as long as that lives
        self.lock = threading.RLock()

    def pack(self, task: Task) -> Parcel:
        if not (task.watched or task.entries):  # its caller files the result, which makes the steps to it needless
            task = task._replace(entries=None)
        with self.lock:
            return Parcel(task, *self._packed(task, (*_SHARED, *[type(task.work)] * is_dataclass(task.work))))

    def _packed(self, value: Any, kinds: tuple[type, ...]) -> tuple[bytes, dict[str, Share]]:
        needs: dict[str, Share] = {}

        def by_name(part: Any) -> Any:
            if (key := id(part)) not in self.shares:
                original = weakref.ref(part, lambda _: self.shares.pop(key, None))
                content = self._packed((type(part), _state(part)), kinds)
                self.shares[key] = Share(f"fuzzydsl-{uuid4().hex}", *content, original)
            share = self.shares[key]
            needs.update({**share.needs, share.name: share})
            return _look_up, (share.name,)

        return _dumps(value, dict.fromkeys(kinds, by_name)), needs


def perform(content: bytes, shares: Mapping[str, bytes], loaded: dict[str, Any]) -> bytes:
    """A worker's side. `loaded` holds the shares that it has already, and gains these."""
    for name, packed in shares.items():
        loaded[name] = _restored(*_loads(packed, loaded))
    task, names = _loads(content, loaded), {id(value): name for name, value in loaded.items()}
    try:
        with parallel.threads(1), single_threaded_blas():
            reply = task.run(), task.entries, None
    except (FuzzyError, Refusal) as error:
        reply = None, None, error  # type: ignore[assignment]

    def by_name(part: Any) -> Any:
        return (_look_up, (names[id(part)],)) if id(part) in names else (_restored, (type(part), _state(part)))

    return _dumps(reply, dict.fromkeys(_SHARED, by_name))


class _Headings(Table):
    """Stands in for a table, of which a dataset holds the columns in use."""

    def __init__(self, table: Table) -> None:
        self.title, self.names, self.units, self.notes = table.title, table.names, table.units, table.notes
        self.rows = table.rows

    def numbers(self, name: str, percent: bool = False) -> NoReturn:
        raise DataError(f"{self.title}: error: the column `{name}` was not sent to this worker")

    def labels(self, name: str) -> NoReturn:
        self.numbers(name)


def _state(value: Any) -> dict[str, Any]:
    if isinstance(value, Dataset):
        return vars(value) | {"table": _Headings(value.table)}
    return {name: getattr(value, name) for name in value.__dataclass_fields__}


def _restored(kind: type, state: dict[str, Any]) -> Any:
    value: Any = object.__new__(kind)
    vars(value).update(state)
    return value


def _look_up(name: str) -> Any:
    return _named.get()[name]


def _dumps(value: Any, reducers: dict[type, Any]) -> bytes:
    pickler = pickle.Pickler(file := io.BytesIO(), 4)  # which copies arrays, and so aligns them
    pickler.dispatch_table = reducers
    pickler.dump(value)
    return file.getvalue()


def _loads(content: bytes, named: Mapping[str, Any]) -> Any:
    with parallel.setting(_named, named):
        return pickle.loads(content)
