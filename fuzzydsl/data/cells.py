"""Columns as Arrow holds them. The conversions here avoid those of Arrow's own that would import pandas."""

from collections.abc import Sequence
from decimal import Decimal
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fuzzydsl.compiler.arrays import Floats


class Column(NamedTuple):
    """A cell is text or a stored number, or else null in both."""

    texts: Any = None
    stored: Any = None

    @staticmethod
    def joined(parts: Sequence["Column"]) -> "Column":
        kinds = zip(*parts, strict=True)
        return Column(
            *(None if k[0] is None else pa.chunked_array([c for p in k for c in p.chunks], k[0].type) for k in kinds)
        )

    def sliced(self, start: int, stop: int) -> "Column":
        return Column(*(None if part is None else part.slice(start, stop - start) for part in self))

    def end(self) -> int:
        """The number of rows up to its last cell that is not empty."""
        parts = [part for part in self if part is not None and part.null_count < len(part)]
        return max(
            (len(p) if p[-1].is_valid else pc.indices_nonzero(p.is_valid())[-1].as_py() + 1 for p in parts), default=0
        )

    def spelled(self) -> Any:
        """Every cell as text."""
        if self.stored is None:
            return self.texts
        spelled = self.stored.cast(pa.string())
        return spelled if self.texts is None else self.texts.fill_null(spelled)


def column_of(cells: Sequence[Any]) -> Column:
    """From Python's values, as a workbook or a frame gives them."""
    if set(map(type, cells)) <= {float, type(None)}:
        return Column(stored=_chunked(cells, pa.float64()))
    numeric = [isinstance(cell, Real | Decimal) and not isinstance(cell, bool) for cell in cells]
    texts = [None if flag or cell is None else str(cell) or None for cell, flag in zip(cells, numeric, strict=True)]
    stored = [float(cell) if flag else None for cell, flag in zip(cells, numeric, strict=True)]
    return Column(_chunked(texts, pa.string()), _chunked(stored, pa.float64()) if any(numeric) else None)


def _chunked(cells: Sequence[Any], kind: Any) -> Any:
    return pa.chunked_array([pa.array(cells, kind)])


def to_numpy(column: Any) -> Floats:
    """Arrow's doubles, with nan for null."""
    parts = [np.empty(0)]
    for chunk in column.chunks:
        if len(chunk):
            (valid, content), part = chunk.buffers(), slice(chunk.offset, chunk.offset + len(chunk))
            values = np.frombuffer(content, count=part.stop)[part]
            if chunk.null_count:
                values = np.where(
                    np.unpackbits(np.frombuffer(valid, np.uint8), bitorder="little")[part], values, np.nan
                )
            parts.append(values)
    return np.concatenate(parts)


def from_numpy(values: Floats) -> Any:
    return pa.Array.from_buffers(pa.float64(), len(values), [None, pa.py_buffer(np.ascontiguousarray(values))])


def may_hold(texts: Any, characters: str) -> bool:
    """A test that is far quicker than a pattern. It can also see cells that were sliced away."""
    contents = [content.to_pybytes() for chunk in texts.chunks if (content := chunk.buffers()[2])]
    return any(code in content for content in contents for code in characters.encode())
