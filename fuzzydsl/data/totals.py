"""A row of totals looks like readings, and would be learned as such. It is known by its label and by its sums."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np

from fuzzydsl.compiler.arrays import Floats
from fuzzydsl.data.batch import Batch
from fuzzydsl.errors import DataError

_TAIL = 300  # rows that are searched for a label
_SUM = re.compile(
    r"(grand |sub-?|sous-)?(total[es]?|totaal|totaux|(gesamt|zwischen)?summe|gesamt(ergebnis)?|sum|s[ou]mm?[ae]|razem"
    r"|toplam|итого|всего|合計|合计|总计)( général| general| geral)?:?"
)
_HINT = re.compile(r"\b(total|average|avg|mean|mittel(wert)?|durchschnitt|moyenne|m[eé]dia|promedio|среднее|平均)\b")


class _Label(NamedTuple):
    row: int
    text: str
    is_lone: bool  # a word that recurs in its column may be a value, such as a grade of `Average`


class _Likeness(NamedTuple):
    """Of a number, to those above it."""

    is_sum: bool  # and so far beyond them that this is no chance
    fits: bool  # their sum or their mean


class Totals:
    """Sees each batch in turn, and converts its numbers."""

    def __init__(self, numeric: dict[str, bool], textual: Collection[str]) -> None:
        self.numeric, self.textual = numeric, textual
        self.earlier = np.zeros((len(numeric), 2))  # each column's sum and count

    def check(self, batch: Batch, is_last: bool) -> None:
        labels = sorted(self._labels(batch)) if is_last else []
        for row, text, is_lone in labels:
            at_an_end = is_lone and not 0 < row < batch.rows - 5
            if _SUM.fullmatch(text.lower()) and (at_an_end or text.lower().startswith("sub")):
                raise _refusal(batch, row, f"`{text}` marks this as a row of totals")
        batch.fetch(self.numeric, ())
        columns = [batch.numbers(name, percent) for name, percent in self.numeric.items()]
        with np.errstate(all="ignore"):
            for start, (row, text, is_lone) in zip([0, *(label.row + 1 for label in labels)], labels, strict=False):
                found = self._likenesses(columns, start, row, 2)
                if _is_totals(found) or (is_lone and any(likeness.fits for likeness in found)):
                    raise _refusal(batch, row, f"`{text}` marks this as a row of totals or means")
            if is_last and batch.rows and _is_totals(self._likenesses(columns, 0, batch.rows - 1, 4)):
                raise _refusal(batch, batch.rows - 1, "this looks like a row of totals, as it sums the rows above")
            for place, values in enumerate(columns):
                known = values if np.isfinite(total := values.sum()) else values[np.isfinite(values)]
                self.earlier[place] += total if known is values else known.sum(), len(known)

    def _labels(self, batch: Batch) -> Iterator[_Label]:
        start = max(0, batch.rows - _TAIL)
        for name, column in zip(batch.names, batch.columns, strict=True):
            if column.texts is not None and name not in self.textual:
                counts = Counter(cells := column.texts.slice(start).to_pylist())
                words = {cell: cell.strip().lower() for cell in counts if cell and not cell[-1].isdigit()}
                marks = {cell for cell, word in words.items() if _SUM.fullmatch(word) or _HINT.search(word)}
                yield from (_Label(row, c.strip(), counts[c] == 1) for row, c in enumerate(cells, start) if c in marks)

    def _likenesses(self, columns: list[Floats], start: int, row: int, least: int) -> list[_Likeness]:
        """For each of a row's numbers that has at least so many above it."""
        found = []
        for values, (total, count) in zip(columns, self.earlier * (start == 0), strict=True):
            above, value = values[start:row][np.isfinite(values[start:row])], values[row]
            total, count = total + above.sum(), count + len(above)
            if np.isfinite(value) and count >= least:
                adds_up = abs(value - total) <= 1e-3 * abs(total) + 1e-9
                is_mean = abs(value - total / count) <= 0.01 * (np.ptp(above) if len(above) else 0)
                found.append(_Likeness(adds_up and abs(value) > 1.5 * abs(above).max(initial=0), adds_up or is_mean))
        return found


def _is_totals(found: list[_Likeness]) -> bool:
    return any(likeness.is_sum for likeness in found) and all(likeness.fits for likeness in found)


def _refusal(batch: Batch, row: int, cause: str) -> DataError:
    return DataError(f"{batch.place(row)}: error: {cause}\n = remove it, and leave only rows of readings")
