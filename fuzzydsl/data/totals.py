"""A row of totals looks like readings, and would be learned as such. It is known by its label or by its sums."""

import re
from collections import Counter
from collections.abc import Collection

import numpy as np

from fuzzydsl.data.batch import Batch
from fuzzydsl.errors import DataError

_TAIL = 300  # rows that are searched for a label
_SUM = re.compile(
    r"(grand |sub-?|sous-)?(total[es]?|totaal|totaux|(gesamt|zwischen)?summe|gesamt(ergebnis)?|sum|s[ou]mm?[ae]|razem"
    r"|toplam|итого|всего|合計|合计|总计)( général| general| geral)?:?"
)
_MEAN = re.compile(r"(average|avg\.?|mean|mittel(wert)?|durchschnitt|moyenne|m[eé]dia|promedio|среднее|平均):?")


class Totals:
    """Sees each batch's numbers in turn."""

    def __init__(self, numeric: dict[str, bool], textual: Collection[str]) -> None:
        self.numeric, self.textual = numeric, textual
        self.sums, self.counts = np.zeros(len(numeric)), np.zeros(len(numeric))

    def check(self, batch: Batch, is_last: bool) -> None:
        labelled = self._labelled(batch) if is_last else []
        for row, label in labelled:
            if _SUM.fullmatch(label.lower()):
                raise _refusal(batch, row, f"`{label}` marks this as a row of totals")
        batch.fetch(self.numeric, ())
        columns = [batch.numbers(name, percent) for name, percent in self.numeric.items()]
        with np.errstate(all="ignore"):
            for row, label in labelled:
                if any(self._sums_up(columns, row)[1]):
                    raise _refusal(batch, row, f"`{label}` marks this as a row of totals or means")
            if is_last and batch.rows:
                sums, either = self._sums_up(columns, batch.rows - 1)
                if any(sums) and all(either):
                    raise _refusal(batch, batch.rows - 1, "this looks like a row of totals, as it sums the rows above")
            for place, values in enumerate(columns):
                known = values if np.isfinite(total := values.sum()) else values[np.isfinite(values)]
                self.sums[place] += total if known is values else known.sum()
                self.counts[place] += len(known)

    def _labelled(self, batch: Batch) -> list[tuple[int, str]]:
        """A word that recurs in its column is a value, such as a grade of `Average`."""
        start, found = max(0, batch.rows - _TAIL), []
        for name, column in zip(batch.names, batch.columns, strict=True):
            if column.texts is not None and name not in self.textual:
                cells = column.texts.slice(start).to_pylist()
                for cell, count in Counter(cells).items():
                    word = cell.strip().lower() if cell and not cell[-1].isdigit() else ""
                    if word and (_SUM.fullmatch(word) or _MEAN.fullmatch(word)) and (count == 1 or word[:3] == "sub"):
                        found.append((start + cells.index(cell), cell.strip()))
        return sorted(found)

    def _sums_up(self, columns: list[np.ndarray], row: int) -> tuple[list[bool], list[bool]]:
        """For each number in a row: whether it is the sum of those above, and whether that or their mean."""
        sums, either = [], []
        for values, total, count in zip(columns, self.sums, self.counts, strict=True):
            above, value = values[:row][np.isfinite(values[:row])], values[row]
            total, count = total + above.sum(), count + len(above)
            if np.isfinite(value) and count > 2:
                adds_up = abs(value - total) <= 1e-3 * abs(total) + 1e-9
                spread = np.ptp(above) if len(above) else 0
                sums.append(bool(adds_up and count > 3 and abs(value) > 1.5 * abs(above).max(initial=0)))
                either.append(adds_up or abs(value - total / count) <= 0.01 * spread)
        return sums, either


def _refusal(batch: Batch, row: int, cause: str) -> DataError:
    return DataError(f"{batch.place(row)}: error: {cause}\n = remove it, and leave only rows of readings")
