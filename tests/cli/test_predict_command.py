"""predict, and tables as they come from spreadsheets and loggers."""

from pathlib import Path

import numpy as np
import pytest
from cli_kit import BLEND, blend, cells, columns, fill, refusal, run, write
from pytest import approx

import fuzzydsl


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    fill(tmp_path, monkeypatch)


def predictions(text):
    headings, *lines = cells(text)
    assert headings[-1] == "y"
    return [float(line[-1]) for line in lines]


@pytest.mark.parametrize("keep", ["", "--keep"])
def test_a_table_is_predicted_in_order_at_full_precision(keep):
    table, result = columns(), run(f"predict blend.fuzzy rows.csv --jobs 1 {keep}")
    assert predictions(result.stdout) == approx(blend(table["a"], table["b"]), abs=1e-13)
    assert predictions(result.stdout) == fuzzydsl.load("blend.fuzzy").predict(table).tolist()
    assert result.stderr == ""


def test_standard_input_and_an_output_file():
    write("out.csv", "old")
    assert run("predict blend.fuzzy - -o out.csv", stdin=Path("rows.csv").read_bytes()).stdout == ""
    assert Path("out.csv").read_text() == run("predict blend.fuzzy rows.csv").stdout


@pytest.mark.parametrize("keep", ["", "--keep"])
def test_rows_stay_aligned_where_values_are_missing(keep):
    write("blend.fuzzy", BLEND.replace("output y", "output y (default = 0)").replace("1]", "1] (missing = [-999])"))
    result = run(f"predict blend.fuzzy - {keep}", stdin="b,a\n0,2\n,1\n0,NA\n-999,1\n,\n1,2\n")
    assert predictions(result.stdout) == approx([3, *[np.nan] * 4, 3.5], nan_ok=True)
    assert result.stderr == "note: an input is missing in 4 of 6 rows\n"


@pytest.mark.parametrize(("text", "expected"), [("1\n\n3\n", [2, np.nan, 6]), ("1\n3\n", [2, 6]), ("", [])])
def test_in_a_single_column_an_empty_line_is_a_row(text, expected):
    write("one.fuzzy", "input a { t = gaussian(0, 1) }\noutput y\nrules { if a is t then y = 2 * a }")
    assert predictions(run("predict one.fuzzy -", stdin=f"a\n{text}").stdout) == approx(expected, nan_ok=True)


def test_keep_copies_cells_as_they_were_typed():
    text = 'id,a,b,y,remark\n007,2.00,0,9,"wet, ""very""\nwet"\n'
    headings, line = cells(run("predict blend.fuzzy - --keep", stdin=text).stdout)
    assert headings == ["id", "a", "b", "y_actual", "remark", "y"]
    assert line == ["007", "2.00", "0", "9", 'wet, "very"\nwet', "3.0"]


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-A1", "@SUM(A1)"])
def test_text_that_looks_like_a_formula_stays_text(text):
    headings, line = cells(run("predict blend.fuzzy - --keep", stdin=f"{text},a,b\n{text},2,-0.5\n").stdout)
    assert headings[0] == line[0] == f"'{text}" and line[2] == "-0.5"


@pytest.mark.parametrize("text", ["\ufeffa,b\r\n2,0\r\n", " a , b \n 2 , 0 ", '"a","b"\n"2","0"\n\n', "a,b\r2e0,+0\r"])
def test_spreadsheet_dialects(text):
    assert predictions(run("predict blend.fuzzy -", stdin=text.encode()).stdout) == [3]


def test_one_row():
    assert predictions(run("predict blend.fuzzy b=-0.5 a=1.5").stdout) == approx([blend(1.5, -0.5)], abs=1e-13)
    assert run("predict blend.fuzzy a=2 b=0 --keep").stdout == "a,b,y\n2,0,3.0\n"
    assert run("predict blend.fuzzy a=2 b=").stdout == "y\nnan\n"


@pytest.mark.parametrize(
    ("pairs", "message"),
    [("a=1", "no value is given for `b`"), ("a=1 bb=1", "did you mean `b`"), ("a=1,5 b=0", "point for decimals")],
)
def test_a_wrong_row(pairs, message):
    assert message in refusal(f"predict blend.fuzzy {pairs}")


def test_rows_outside_a_range_are_counted_or_refused():
    write("far.csv", "a,b\n2,0\n9,0\n")
    result = run("predict blend.fuzzy far.csv")
    assert predictions(result.stdout) == approx([3, blend(4, 0)]) and "range in 1 of 2 rows" in result.stderr
    write("blend.fuzzy", BLEND.replace("4]", "4] (outside = error)"))
    write("out.csv", "old")
    assert refusal("predict blend.fuzzy far.csv -o out.csv").startswith("far.csv:3: error: `a` is 9")
    assert Path("out.csv").read_text() == "old"


@pytest.mark.parametrize("command", ["predict blend.fuzzy", "score blend.fuzzy", "train spec.fuzzy --data"])
@pytest.mark.parametrize(
    ("content", "place", "message"),
    [
        ("", "", "headings"),
        ("a,bb,y\n1,0,1\n", "", "did you mean `bb`"),
        ("a,b,a,y\n1,0,1,1\n", "", "two columns"),
        ("a,b,y\n1,0,1\n1,0\n", ":3", "2 cells"),
        ("a,b,y\n1,0,1\n\n1,oops,1\n", ":4", "`oops` in the column `b`"),
        ('a,b,y\n"1,500",0,1\n', ":2", "ambiguous"),
        ("a,b,y\n2020-01-01,0,1\n", ":2", "not a number"),
        (b"a,b,y\n" + b"1,0,1\n" * 5000 + b"1,\xb0,1\n", ":5002", "`°` in the column `b`"),
    ],
    ids=["empty", "heading", "twice", "ragged", "word", "comma", "date", "latin-1"],
)
def test_a_bad_table_gets_a_located_error(command, content, place, message):
    write("bad.csv", content)
    error = refusal(f"{command} bad.csv")
    assert error.startswith(f"bad.csv{place}: error:") and message in error


@pytest.mark.parametrize("command", ["score blend.fuzzy", "train spec.fuzzy --data", "evaluate spec.fuzzy --data"])
@pytest.mark.parametrize("content", ["a,b,y\n", "a,b,y\n" + "1,0,\n" * 9, None], ids=["no rows", "no y", "no file"])
def test_a_table_with_nothing_to_use(command, content):
    if content:
        write("bad.csv", content)
    assert refusal(f"{command} bad.csv").startswith("bad.csv: error:")
