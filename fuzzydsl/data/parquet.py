"""Parquet, whose columns have names and types of their own."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any

import pyarrow as pa
from pyarrow import parquet

from fuzzydsl.data.batch import Batch, Form
from fuzzydsl.data.cells import Column, column_of
from fuzzydsl.data.headings import tidy
from fuzzydsl.data.source import Source
from fuzzydsl.errors import DataError

CELLS = 500_000  # in a batch


class Parquet:
    def __init__(self, source: Source) -> None:
        self.source = source
        with self._reading():
            self.file = parquet.ParquetFile(source.unpacked(), pre_buffer=False, buffer_size=2**20)
            names = [tidy(name) for name in self.file.schema_arrow.names]
        source.refuse_bomb(self.file.metadata.num_rows, source.size)  # at one byte a row
        self.form = Form(source.title, names, row_name=": row ", ends_at_last_reading=False)

    def batches(self, numeric: Collection[int]) -> Iterator[Batch]:
        row = 1
        with self._reading():
            for batch in self.file.iter_batches(CELLS // max(1, len(self.form.names)) + 1, use_threads=False):
                columns = [_column(pa.chunked_array([cells])) for cells in batch.columns]
                yield Batch(self.form, columns, range(row, row := row + batch.num_rows))

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (pa.ArrowException, OSError) as error:
            raise DataError(f"{self.source.title}: error: cannot read this Parquet file: {error}") from None


def _column(cells: Any) -> Column:
    if pa.types.is_dictionary(cells.type):
        cells = cells.cast(cells.type.value_type)
    if any(test(cells.type) for test in (pa.types.is_floating, pa.types.is_integer, pa.types.is_boolean)):
        return Column(stored=cells)
    if pa.types.is_decimal(cells.type):
        return Column(stored=cells.cast(pa.string()).cast(pa.float64()))
    if pa.types.is_duration(cells.type):  # Arrow would spell it as a bare count of some unit
        return column_of(cells.to_pylist())
    try:
        return Column(cells.cast(pa.string()))
    except pa.ArrowException:
        return column_of(cells.to_pylist())
