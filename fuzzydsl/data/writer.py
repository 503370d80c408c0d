"""CSV out, at full precision."""

import csv
import io
from collections.abc import Iterable, Sequence
from typing import Any, BinaryIO


def write_rows(file: BinaryIO, rows: Iterable[Sequence[object]]) -> None:
    text = io.TextIOWrapper(file, "utf-8", newline="")
    try:
        csv.writer(text, lineterminator="\n").writerows([_inert(cell) for cell in row] for row in rows)
    finally:
        text.detach()


def write_numbers(file: BinaryIO, table: Any) -> None:
    """The same for an array, many times faster."""
    import pyarrow as pa
    from pyarrow import csv as arrow

    columns = pa.table(list(table.T), names=[str(place) for place in range(table.shape[1])])
    arrow.write_csv(columns, file, arrow.WriteOptions(include_header=False, batch_size=16384))


def _inert(cell: object) -> object:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    if not isinstance(cell, str) or not cell.lstrip(" ").startswith(("=", "+", "-", "@", "\t", "\r")) or cell == "-":
        return cell
    try:
        float(cell)
    except ValueError:
        return f"'{cell}"
    return cell
