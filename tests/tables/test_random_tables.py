"""However a table is spelled, its numbers are read rightly or it is refused."""

import csv
from random import Random

from table_kit import text, write

import fuzzydsl
from fuzzydsl.data.rows import Dataset, open_table

MODEL = fuzzydsl.parse("input air_flow, t\noutput débit").definition
HEADINGS = [["air_flow", "Air flow (m/s)", "AIR-FLOW"], ["t", "T [°C]"], ["débit", "Débit"]]


def spelled_table(rng):
    """The file, and its numbers by row."""
    separator, mark = rng.choice(",;\t|"), rng.choice(".,")
    thousands = rng.choice(["", "", " ", ",."[mark == ","]])
    formats = [(10 ** rng.randint(0, 6), rng.choice([0, 1, 3, 3, 5])) for _ in HEADINGS]
    if thousands == "." and separator != ";":  # with nothing against it, a point is taken for a decimal one
        formats[0] = 100, 2
    values = [
        [None if row and rng.random() < 0.1 else round(rng.uniform(-size, size), digits) for size, digits in formats]
        for row in range(rng.choice([1, 2, 5, 40]))
    ]

    def cell(value, digits):
        if value is None:
            return rng.choice(["NA", "#N/A", "NaN"])
        return f"{value:,.{digits}f}".translate({ord(","): thousands, ord("."): mark})

    rows = [[rng.choice(choices) for choices in HEADINGS]]
    rows += [["m/s", "°C", ""]] * (rng.random() < 0.3)
    head = len(rows)
    rows += [[cell(value, digits) for value, (_, digits) in zip(row, formats, strict=True)] for row in values]
    for extra in rng.sample(["01.02.2024", "12:30", 'a, "b"; c', "", "x\ny"], rng.randint(0, 2)):
        rows = [[*row, extra if number >= head else "other" * (number == 0)] for number, row in enumerate(rows)]
    order = rng.sample(range(len(rows[0])), len(rows[0]))
    dialect = {"quoting": rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]), "lineterminator": rng.choice(["\n", "\r\n"])}
    content = rng.choice(["", "", "Log of t, 2024\n\n"]) + text(
        [[r[at] for at in order] for r in rows], separator, **dialect
    )
    return content.encode(rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"])), values


def outcome(seed):
    content, values = spelled_table(Random(seed))
    try:
        rows = Dataset(open_table(write("t", content), MODEL), MODEL).rows()
    except fuzzydsl.DataError as error:
        assert "ambiguous" in str(error), content
        return "refused"
    found = [[None if cell != cell else cell for cell in row] for row in zip(*rows.columns.values(), strict=True)]
    assert found == values, content
    return "read"


def test_random_spellings():
    outcomes = [outcome(seed) for seed in range(300)]
    assert outcomes.count("read") > 270
