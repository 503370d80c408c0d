"""Where a table begins. The spec names the columns, so the header is the row that holds those names."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, repeat
from typing import NamedTuple

from fuzzydsl.data.headings import Wanted, key, tidy
from fuzzydsl.data.numerals import is_blank, is_number
from fuzzydsl.data.units import bare, is_reading, is_unit
from fuzzydsl.errors import DataError

HEAD_ROWS = 1000  # in which the header must lie
_BELOW = 12  # rows that show what a table's body is like

Record = tuple[int, list[str]]  # a row's number in its file, and its cells; a blank line has none


class Merit(NamedTuple):
    """Of a row as the header. The earlier fields count first."""

    met: int  # variables that it names
    fits: bool  # the rows below have as many cells
    numbers: bool  # stand below it
    broad: bool  # it heads most of their columns, as a title would not
    divided: bool


class Header(NamedTuple):
    merit: Merit
    names: list[str]
    units: list[str]
    body: int  # the place, among the records, of the first row of readings
    notes: tuple[str, ...] = ()
    fault: str = ""  # a line number and what is wrong there
    is_headed: bool = True


def find_header(records: Sequence[Record], wanted: Wanted) -> Header | None:
    """The best row, even if it lacks names, so that a message can say which."""
    best = None
    for header in _candidates(records, wanted):
        if best is None or header.merit > best.merit:
            best = header
            if best.merit.met == len(wanted.needs) and all(best.merit[1:4]):
                break
    return best and _with_units(_checked(best, records), records, wanted)


def without_header(records: Sequence[Record], wanted: Wanted) -> Header | None:
    """Rows of bare readings, whose count of columns tells what they are."""
    rows = [(place, cells) for place, (_, cells) in enumerate(records) if any(cells) and cells[0][:1] not in ("#", "%")]
    if not rows or not any(map(is_number, first := trimmed(rows[0][1]))):
        return None
    if not all(is_number(cell) or is_blank(cell) or key(cell) in wanted.labels for cell in first):
        return None
    width = max(len(trimmed(cells)) for _, cells in rows[:_BELOW])
    numbered = tuple(f"column_{place + 1}" for place in range(width))
    by_number = all(name in numbered for _, sources in wanted.needs for name in sources)
    order = numbered if by_number else next((order for order in wanted.orders if len(order) == width), ())
    fault, line = "", records[rows[0][0]][0]
    if not order:
        takes = " or ".join(f"{len(order)} ({', '.join(order)})" for order in wanted.orders)
        fault = f"{line}: error: the columns have no headings, and it is not clear what these {width} are\n = "
        fault += f"add a row of headings, or give {takes}" if takes else "add a row of headings"
    elif first == [str(place) for place in range(width)] and width > 1 and not "".join(rows[:2][-1][1]).isdigit():
        fault = f"{line}: error: this row could be readings, or number the columns\n = add a row of headings"
    elif order in wanted.orders[1:] and _counts_rows([cells[0] for _, cells in rows[:_BELOW]]):
        fault = f"{line}: error: the first column could be an input, or count the rows\n = add a row of headings"
    note = f"there are no headings, so the columns are taken as {', '.join(order)}"
    merit = Merit(len(wanted.needs) * bool(order), True, True, True, width > 1)
    return Header(merit, list(order or numbered), [], rows[0][0], (note,) * (not by_number), fault, False)


def _counts_rows(cells: list[str]) -> bool:
    values = [float(cell) for cell in cells if re.fullmatch(r"\d+\.?\d*([eE][-+]?\d+)?", cell, re.ASCII)]
    return len(values) > 4 and values[0] in (0, 1) and values == [values[0] + step for step in range(len(cells))]


def refuse_faulty(header: Header | None, title: str) -> Header:
    if header is None:
        raise DataError(f"{title}: error: there are no headings and no rows")
    if header.fault:
        raise DataError(f"{title}:{header.fault}")
    return header


def _candidates(records: Sequence[Record], wanted: Wanted) -> Iterator[Header]:
    filled = [(place, cells) for place, (_, cells) in enumerate(records) if any(cells)]
    for number, (place, cells) in enumerate(filled):
        if all(not cell or cell[0] in "+-.0123456789" for cell in cells) and not wanted.match(cells) and number:
            continue
        below = [cells for _, cells in filled[number + 1 : number + 1 + _BELOW]]
        names = [tidy(cell) for cell in cells]
        found = wanted.match(names)
        if number and found and "" in names:  # a heading that is merged over two rows stands in the upper one
            above = [*map(tidy, filled[number - 1][1]), *[""] * len(names)]
            joined = [name or upper for name, upper in zip(names, above, strict=False)]
            if wanted.met(more := wanted.match(joined)) > wanted.met(found):
                names, found = joined, more
        if found or number < _BELOW:
            yield Header(_merit(names, found, below, wanted), names, [], place + 1)


def _merit(names: list[str], found: dict[str, list[int]], below: list[list[str]], wanted: Wanted) -> Merit:
    named, places = len(trimmed(names)), [place for places in found.values() for place in places]
    fitting = sum(len(trimmed(cells)) <= len(names) and len(cells) >= named for cells in below)
    width = Counter(sum(map(bool, cells)) for cells in below or [names]).most_common(1)[0][0]
    under = [cells[place] for cells in below[:3] for place in places or range(named) if place < len(cells)]
    broad = 2 * sum(bool(name) and not is_number(name) for name in names) > width
    return Merit(wanted.met(found), 2 * fitting >= len(below), any(map(is_number, under)), broad, named > 1)


def _checked(header: Header, records: Sequence[Record]) -> Header:
    """What stands above the header is passed over, so it must not be readings."""
    counts = [sum(map(is_number, cells)) for _, cells in records[header.body : header.body + _BELOW]]
    for line, cells in records[: header.body - 1] if header.merit.met else ():
        if len(cells) == len(header.names) and sum(map(is_number, cells)) >= max([2, *counts]):
            fault = f"{line}: error: this row of numbers stands above the headings, which are in row "
            return header._replace(fault=f"{fault}{records[header.body - 1][0]}\n = move it below them, or remove it")
    return header


def _with_units(header: Header, records: Sequence[Record], wanted: Wanted) -> Header:
    """A row of units has no number or date, and a sure unit in a column of numbers. Any other holds readings."""
    filled = [(place, cells) for place, (_, cells) in enumerate(records) if place >= header.body and any(cells)]
    if not filled:
        return header
    (place, cells), below = filled[0], [cells for _, cells in filled[1:_BELOW]]
    numeric = [cell for at, cell in enumerate(cells) if any(is_number(row[at]) for row in below if row[at:])]
    numeric = [cell for cell in numeric if key(cell) not in wanted.labels]
    dashes = cells.count("-") > 1 and set(cells) <= {"-", ""}
    ruled = all(re.fullmatch("|[-=]{3,}", cell) for cell in cells)
    if ruled or dashes or (any(map(is_unit, numeric)) and not any(map(is_reading, cells))):
        cells = [*cells, *[""] * len(header.names)]
        units = [bare(cell) * (cell != name and not ruled) for name, cell in zip(header.names, cells, strict=False)]
        notes = (f"row {records[place][0]} holds only dashes, and is taken as a row of units",) * dashes
        return header._replace(units=units, body=place + 1, notes=notes)
    if _is_lower_tier(cells, header.names, below, wanted):
        names = [tidy(lower) or name for name, lower in zip(header.names, chain(cells, repeat("")), strict=False)]
        return _with_units(header._replace(names=names, body=place + 1), records, wanted)
    return header


def _is_lower_tier(cells: list[str], names: list[str], below: list[list[str]], wanted: Wanted) -> bool:
    """Under headings that are merged over several rows, a row repeats them, or has only the subheadings of others."""
    found = [at for places in wanted.match(names).values() for at in places]
    if not found or len(cells) <= max(found) or any(map(is_reading, cells)):
        return False
    if all(tidy(cells[at]) == names[at] for at in found):
        return True
    words = [at for at, cell in enumerate(cells[: len(names)]) if cell]
    heads_numbers = all(not is_blank(cells[at]) and any(is_number(r[at]) for r in below if r[at:]) for at in words)
    return heads_numbers and set(words).isdisjoint(found) and any(not names[at] for at in words)


def trimmed(cells: list[str]) -> list[str]:
    return cells[: max((place + 1 for place, cell in enumerate(cells) if cell), default=0)]
