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


def write_columns(file: BinaryIO, headings: Sequence[str], columns: Sequence[Any]) -> None:
    """Lists or arrays. Arrow writes arrays of numbers many times faster, and spells a missing one `nan` too."""
    write_rows(file, [headings])
    if not all(getattr(column, "dtype", None) == float for column in columns):  # noqa: E721
        cells = (
            ["nan" if cell is None else cell for cell in getattr(column, "tolist", column.copy)()] for column in columns
        )
        write_rows(file, zip(*cells, strict=True))
        return
    import pyarrow as pa
    from pyarrow import csv as arrow

    table = pa.table(list(columns), names=[str(place) for place in range(len(columns))])
    arrow.write_csv(table, file, arrow.WriteOptions(include_header=False, batch_size=16384))


def _inert(cell: object) -> object:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    if not isinstance(cell, str) or not cell.lstrip(" ").startswith(("=", "+", "-", "@", "\t", "\r")) or cell == "-":
        return cell
    try:
        float(cell)
    except ValueError:
        return f"'{cell}"
    return cell
