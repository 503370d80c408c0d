"""The starter spec that `init` writes for a table."""

from collections.abc import Iterator, Sequence

from fuzzydsl.data.headings import Wanted, tidy
from fuzzydsl.data.survey import Column, name_and_unit, survey
from fuzzydsl.data.table import Table
from fuzzydsl.data.table_file import TableFile
from fuzzydsl.errors import DataError, counted, suggestion
from fuzzydsl.syntax.tree import spell_name, spell_string


def starter_spec(data: str, targets: Sequence[str], path: str, sheet: str | None = None) -> str:
    """A spec that trains as it stands. `path` leads from it to the table."""
    file = TableFile(data, Wanted.named(map(tidy, targets)), sheet)
    table = file.whole()
    headings = [_heading_of(target, table) for target in targets]
    columns = survey(table, headings)
    outputs = [column for column in columns if column.heading in [heading.replace("\n", " ") for heading in headings]]
    for column in outputs:
        if column.objection:
            raise DataError(f"{table.title}: error: `{column.heading}` cannot be predicted: {column.objection}")
    others = [column for column in columns if column not in outputs]
    if not (inputs := [column for column in others if not column.objection]):
        reasons = "".join(f"\n = `{column.heading}`: {column.objection}" for column in others)
        raise DataError(f"{table.title}: error: no column can serve as an input{reasons}")
    left_out = [
        f"# {spell_name(column.heading)} is left out: {column.objection}." for column in others if column.objection
    ]
    in_time = any("dates" in column.objection for column in others)
    chosen = (
        f", sheet = {spell_string(file.sheet)}" if file.sheet and (sheet or file.title != file.source.title) else ""
    )
    sections = [
        [f"# Predicts {', '.join(column.name for column in outputs)} from {counted(table.rows, 'row')}."],
        [
            "# Ranges come from the training rows. To state one, write `input name in [low, high]`.",
            *_lines("input", inputs),
        ],
        [" ".join(line.split()) for line in left_out],
        list(_lines("output", outputs)),
        [
            "# Test rows are only ever scored.",
            *["# If the rows are a time series, add `split = ordered`, and perhaps inputs such as `lags(name, 1..3)`."]
            * in_time,
            f"data {spell_string(path)} (test = 20%{chosen})",
        ],
        ["# `auto` chooses the rules by cross-validation, and says what it chose.", "train { auto(max_rules = 16) }"],
    ]
    return "\n\n".join("\n".join(lines) for lines in sections if lines) + "\n"


def _heading_of(target: str, table: Table) -> str:
    """A target may be given by its heading, or by the name that it will get."""
    names = [name_and_unit(heading, place)[0] for place, heading in enumerate(table.names)]
    wanted = Wanted.named([target := tidy(target)])
    if not (places := wanted.match(table.names).get(target) or wanted.match(names).get(target)):
        hint = suggestion(target, filter(None, table.names), "headings")
        raise DataError(f"{table.title}: error: there is no column `{target}`\n = {hint}")
    if len(places) > 1:
        both = " and ".join(f"`{table.names[place]}`" for place in places[:2])
        raise DataError(f"{table.title}: error: two columns could be `{target}`: {both}\n = give a whole heading")
    return table.names[places[0]]


def _lines(keyword: str, columns: list[Column]) -> Iterator[str]:
    width = min(60, max(len(column.declaration(keyword)) for column in columns))
    for column in columns:
        yield (
            f"{column.declaration(keyword):{width}}  # {column.summary}"
            if column.summary
            else column.declaration(keyword)
        )
