"""A first look at a table: what each column holds, and whether it can serve as an input."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fuzzydsl.compiler.arrays import Floats
from fuzzydsl.data.headings import key, split_unit, tidy
from fuzzydsl.data.numerals import NO_READING, is_number
from fuzzydsl.data.table import Table
from fuzzydsl.data.units import bare
from fuzzydsl.errors import DataError, counted
from fuzzydsl.ir.categories import MAX_CATEGORIES, Categories
from fuzzydsl.syntax.tree import RESERVED, spell_name, spell_string

MOST_CATEGORIES = 20  # of an input; more would need more rows than most tables have
_DATE = re.compile(
    r"\d{4}-\d\d(-\d\d)?|\d{1,4}([-/.])\d\d?\2\d{1,4}|\d\d?:\d\d"
    r"|(\d\d?[ -])?(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\w*\.?[ -]\d",
    re.IGNORECASE,
)
_IDENTIFIER = re.compile(
    r"(.*_)?(id|uuid|guid|index|idx|no|nr|num|number|serial|key|code)|id_.*|row|run|sample|record|obs|unnamed_0|column_1"
)
_TIME = re.compile(r"(.*_)?(date|datetime|timestamp|epoch)(_.*)?")


class Column(NamedTuple):
    heading: str
    name: str
    unit: str
    categories: Categories | None = None
    summary: str = ""
    objection: str = ""  # why it makes no input

    def declaration(self, keyword: str) -> str:
        options = [f"from = {spell_name(self.heading)}"] * (self.name != self.heading)
        options += [f"unit = {spell_string(self.unit)}"] * bool(self.unit)
        domain = f" in {self.categories}" if self.categories else ""
        return f"{keyword} {spell_name(self.name)}{domain}" + f" ({', '.join(options)})" * bool(options)


def survey(table: Table, targets: Sequence[str] = ()) -> list[Column]:
    columns, taken = [], {str(heading) for heading in table.names if _is_plain(str(heading))}
    for place, heading in enumerate(map(str, table.names)):
        name, unit = name_and_unit(heading, place)
        while name != heading and name in taken:
            name += "_"
        taken.add(name)
        column = Column(" ".join(heading.split("\n")), name, (table.units[place] if table.units else "") or unit)
        if not heading or table.names.count(heading) > 1:
            columns.append(column._replace(heading=name, objection="it has no heading of its own"))
        else:
            columns.append(_described(column, heading, table, is_target=heading in targets))
    return columns


def _is_plain(heading: str) -> bool:
    return heading.isidentifier() and heading not in RESERVED


def name_and_unit(heading: str, place: int) -> tuple[str, str]:
    if _is_plain(heading):
        return heading, ""
    words, unit = split_unit(heading)
    name = (
        "_".join("".join(c if f"_{c}".isidentifier() else " " for c in words.lower()).split()) or f"column_{place + 1}"
    )
    return name if _is_plain(name) else f"x_{name}", bare(unit)


def _described(column: Column, heading: str, table: Table, is_target: bool) -> Column:
    values, fault = None, ""
    for percent in (False, True):
        try:
            values = table.numbers(heading, percent)
        except DataError as error:
            fault = str(error).partition(": error: ")[2].replace("\n = ", "; ")
        else:
            column = column._replace(unit="%") if percent else column
            break
    if values is None:
        texts = list(map(tidy, table.texts(heading)))
        column, known = (
            _of_text(column, [text for text in texts if text not in NO_READING], is_target, fault),
            sum(t not in NO_READING for t in texts),
        )
    else:
        column, known = _of_numbers(column, values[np.isfinite(values)], is_target), int(np.isfinite(values).sum())
    if known < table.rows / 2 and not is_target:
        return column._replace(
            objection=f"only {known:,} of {table.rows:,} rows have a value" if known else "it is empty"
        )
    gaps = [f"missing in {counted(table.rows - known, 'row')}"] * (known < table.rows)
    return column._replace(summary=", ".join(filter(None, [column.summary, *gaps])))


def _of_numbers(column: Column, values: Floats, is_target: bool) -> Column:
    distinct, name = np.unique(values), re.sub(r"(?<=[a-z])(?=[A-Z])", "_", column.name).lower()
    if len(distinct) < 2:
        return column._replace(objection="it is constant" if len(distinct) else "it is empty")
    column = column._replace(summary=f"the table has {distinct[0]:.6g} to {distinct[-1]:.6g}")
    if is_target:
        return (
            column._replace(categories=Categories(("0", "1"), True), summary="")
            if distinct.tolist() == [0, 1]
            else column
        )
    unique_and_whole = len(distinct) == len(values) and not np.any(values % 1)
    counts_rows = unique_and_whole and len(values) > 4 and distinct[0] in (0, 1) and np.all(np.diff(values) == 1)
    if _TIME.fullmatch(name) or (name == "time" and values[0] > 1e9):
        return column._replace(objection="it holds dates or times")
    if name == "id" or name.endswith("_id") or (unique_and_whole and _IDENTIFIER.fullmatch(name)):
        return column._replace(objection="it looks like an identifier")
    if counts_rows and not column.unit and len(column.name) > 1:
        return column._replace(objection="it counts the rows, like an identifier")
    return column


def _of_text(column: Column, texts: list[str], is_target: bool, fault: str) -> Column:
    spellings: dict[str, str] = {}
    for text in texts:
        spellings.setdefault(key(text), text)
    numbers = sum(map(is_number, texts))
    if len(spellings) < 2:
        return column._replace(objection="it is constant")
    if sum(bool(_DATE.match(text)) for text in texts[:100]) > 0.9 * len(texts[:100]):
        return column._replace(objection="it holds dates or times")
    if numbers == len(texts) or (numbers > len(texts) / 2 and len(spellings) > 6):
        return column._replace(objection=fault)
    if len(spellings) > 0.5 * len(texts):
        return column._replace(objection="nearly every row differs, like an identifier or a remark")
    if len(spellings) > (MAX_CATEGORIES if is_target else MOST_CATEGORIES) or any("\n" in text for text in spellings):
        hint = f"if rows that share one are related, add `group = {spell_name(column.heading)}` to `data`"
        return column._replace(objection=f"it has {len(spellings):,} categories; {hint}")
    return column._replace(categories=Categories(tuple(sorted(spellings.values(), key=str.casefold)), False))
