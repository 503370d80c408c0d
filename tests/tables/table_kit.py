"""A simulated dryer's table, a spec for it, and ways to save that table as people do."""

import csv
import io
from pathlib import Path

import numpy as np
import openpyxl
from click.testing import CliRunner

from fuzzydsl.cli import main

VARIABLES = """
input feed_speed (unit = "m/min")
input débit (missing = [-999])
input grade in {fine, extra_coarse}
output moisture (unit = "%")
"""
SPEC = VARIABLES + "train { partition grid(terms = 2); optimise least_squares }\n"
LINEAR = """
input a { t = gaussian(0, 1e9) }
input b
output y
rules { if a is t then y = 1 * a + 10 * b }
"""
NAMES = ["feed_speed", "débit", "grade", "moisture"]


def readings(count=40):
    """Thousands, negative numbers, and one of them that looks like either."""
    rng = np.random.default_rng(0)
    speed, flow = rng.uniform(800, 2500, count).round(1), rng.uniform(-3, 3, count).round(2)
    speed[3], grade = 1234, rng.choice(["fine", "extra_coarse"], count)
    moisture = (speed / 500 + flow + (grade == "fine") + rng.normal(0, 0.1, count)).round(3)
    return [list(row) for row in zip(speed.tolist(), flow.tolist(), grade.tolist(), moisture.tolist(), strict=True)]


def text(rows, separator=",", number=repr, **dialect):
    file = io.StringIO()
    writer = csv.writer(file, delimiter=separator, **{"lineterminator": "\n"} | dialect)
    writer.writerows([number(cell) if isinstance(cell, float) else cell for cell in row] for row in rows)
    return file.getvalue()


def workbook(edit=None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    if edit:
        edit(book)
    book.save(file := io.BytesIO())
    return file.getvalue()


def write(name, content):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


def run(*words, code=0, stdin=None):
    result = CliRunner().invoke(main, words, input=stdin, catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result
