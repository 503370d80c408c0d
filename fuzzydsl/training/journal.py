"""What a run has worked out so far, as plain data.

Training is deterministic, so a run is resumed by running it again with its costly results already known. A result is
filed by the order in which it is asked for. Once known, it takes the place of all that was filed on the way to it.
"""

from base64 import b64decode, b64encode
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

import numpy as np

from fuzzydsl import parallel

Item = TypeVar("Item")
Result = TypeVar("Result")
Entries = dict[str, Any]  # a result is a list of one; work in hand is Entries again

MOST_BYTES = 2**25  # of one loop's results; a longer loop is resumed from where they end
MOST_AT_ONCE = 256  # items of `each`, when they only wait for a cluster
_ARRAY = "\narray"  # no variable has such a name


class _Page:
    def __init__(self, entries: Entries) -> None:
        self.entries, self.counts, self.room, self.depth = entries, Counter[str](), MOST_BYTES, parallel.depth()

    def next_key(self, kind: str) -> str:
        self.counts[kind] += 1
        return f"{kind} {self.counts[kind]}"


_page: ContextVar[_Page | None] = ContextVar("page", default=None)


def _current() -> _Page | None:
    """Work under a plain `parallel.spread` asks in no fixed order, so nothing of it is filed."""
    page = _page.get()
    return page if page and page.depth == parallel.depth() else None


@contextmanager
def filing_in(entries: Entries | None) -> Iterator[None]:
    with parallel.setting(_page, None if entries is None else _Page(entries)):
        yield


def give_up() -> None:
    """What follows depends on the clock, and so may differ from one attempt to the next."""
    _page.set(None)


def section(kind: str) -> Entries | None:
    """A place of its own for the next piece of work of this kind."""
    page = _current()
    return page.entries.setdefault(page.next_key(kind), {}) if page else None


def remembered(kind: str, compute: Callable[[], Result]) -> Result:
    """A result of numbers, texts, arrays and containers, in which a tuple may come back as a list.

    Whatever `compute` changes must be part of it.
    """
    if not (page := _current()):
        return compute()
    known = page.entries.setdefault(key := page.next_key(kind), {})
    if isinstance(known, list):
        parallel.check()
        return _decoded(known[0])
    token = _page.set(_Page(known))
    try:
        result = compute()
    finally:
        _page.reset(token)
    if page.room > 0 or known:
        page.entries[key] = [_encoded(result, page)]
    else:
        del page.entries[key]
    return result


def each(work: Callable[[Item], Result], items: Sequence[Item], first: Sequence[int] = ()) -> list[Result]:
    """Independent pieces of work, on all cores, each with a section of its own. Some may begin `first`."""
    whole = section("each")

    def filed(number: int) -> Result:
        with filing_in(None if whole is None else whole.setdefault(str(number), {})):
            return work(items[number])

    order = list(dict.fromkeys([*first, *range(len(items))]))
    results = dict(zip(order, parallel.spread(filed, order, MOST_AT_ONCE), strict=True))
    return [results[number] for number in range(len(items))]


def _encoded(value: Any, page: _Page) -> Any:
    page.room -= 64 + getattr(value, "nbytes", 0)
    if isinstance(value, np.ndarray):
        return {_ARRAY: [b64encode(value.astype("<f8", copy=False).tobytes()).decode(), *value.shape]}
    if isinstance(value, dict):
        return {key: _encoded(part, page) for key, part in value.items()}
    return [_encoded(part, page) for part in value] if isinstance(value, list | tuple) else value


def _decoded(value: Any) -> Any:
    if isinstance(value, dict) and _ARRAY in value:
        text, *shape = value[_ARRAY]
        return np.frombuffer(b64decode(text), "<f8").astype(float).reshape(shape)
    if isinstance(value, dict):
        return {key: _decoded(part) for key, part in value.items()}
    return [_decoded(part) for part in value] if isinstance(value, list) else value
