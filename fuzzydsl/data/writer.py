"""CSV out, at full precision."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from typing import Any, BinaryIO

# Text that a spreadsheet would run as a formula gets a leading apostrophe.
_FORMULA = r"^ *[-=+@\t\r]"
_HARMLESS = r"^(-| *[-+]([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)? *|-inf)$"
_SPECIAL = ',"\r\n'


def write_rows(file: BinaryIO, rows: Iterable[Sequence[object]]) -> None:
    text = io.TextIOWrapper(file, "utf-8", newline="")
    try:
        csv.writer(text, lineterminator="\n").writerows([_inert(cell) for cell in row] for row in rows)
    finally:
        text.detach()


def write_columns(file: BinaryIO, columns: Sequence[Any]) -> None:
    """Arrays of numbers or of classes, and Arrow's texts. Arrow is many times faster, and spells `nan` alike."""
    import pyarrow as pa
    import pyarrow.compute as pc
    from pyarrow import csv as arrow

    from fuzzydsl.data.cells import from_numpy

    if all(getattr(column, "dtype", None) == float for column in columns):  # noqa: E721
        table = pa.table(list(map(from_numpy, columns)), names=[str(place) for place in range(len(columns))])
        arrow.write_csv(table, file, arrow.WriteOptions(include_header=False, batch_size=16384))
    elif len(columns[0]):
        *others, last = map(_spelled, columns)
        lines = pc.binary_join_element_wise(*others, pc.binary_join_element_wise(last, "", "\n"), ",")
        for chunk in pa.chunked_array(lines).chunks:
            _, ends, content = chunk.buffers()
            file.write(content[: memoryview(ends).cast("i")[len(chunk)]])


def _spelled(column: Any) -> Any:
    """As `write_rows` would write each cell."""
    import pyarrow as pa
    import pyarrow.compute as pc

    from fuzzydsl.data.cells import from_numpy, may_hold

    if getattr(column, "dtype", None) == float:  # noqa: E721
        cells = from_numpy(column).cast(pa.string())
        return pa.chunked_array(
            [
                pc.if_else(
                    pc.ascii_is_decimal(pc.ascii_ltrim(cells, "-")), pc.binary_join_element_wise(cells, ".0", ""), cells
                )
            ]
        )
    if hasattr(column, "dtype"):
        column = pa.chunked_array([["nan" if cell is None else str(cell) for cell in column]], pa.string())
    cells = column.fill_null("")
    if may_hold(cells, "=+-@\t\r"):
        active = pc.and_not(pc.match_substring_regex(cells, _FORMULA), pc.match_substring_regex(cells, _HARMLESS))
        cells = pc.if_else(active, pc.binary_join_element_wise("'", cells, ""), cells)
    if may_hold(cells, _SPECIAL):
        quoted = pc.binary_join_element_wise('"', pc.replace_substring(cells, '"', '""'), '"', "")
        cells = pc.if_else(pc.match_substring_regex(cells, f"[{_SPECIAL}]"), quoted, cells)
    return cells


def _inert(cell: object) -> object:
    is_active = isinstance(cell, str) and re.match(_FORMULA, cell) and not re.fullmatch(_HARMLESS, cell)
    return f"'{cell}" if is_active else cell
