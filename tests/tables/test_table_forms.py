"""However a table is saved, `train` and `predict` give what they give for the clean file."""

import csv
import datetime
import gzip
import io
import shutil
import subprocess
import unicodedata

import numpy as np
import pandas as pd
import polars as pl
import pytest
from table_kit import NAMES, SPEC, readings, run, text, workbook, write

import fuzzydsl

ROWS = readings()
TABLE = [NAMES, *ROWS]
CLEAN = text(TABLE)
PRETTY = ["Feed speed (m/min)", " DÉBIT [l/s]", "Grade", "Moisture, %"]
UNITS = ["m/min", "l/s", "", "%"]
FRAME = pd.DataFrame(ROWS, columns=NAMES)


def comma(value):
    return repr(value).replace(".", ",")


def grouped(thousands, decimal):
    return lambda value: f"{value:,}".removesuffix(".0").translate({44: thousands, 46: decimal})


def aligned(rows, gap):
    return "".join(gap.join(f"{cell!s:>20}" for cell in row) + " \n" for row in rows)


def parquet(frame, **options):
    frame.to_parquet(file := io.BytesIO(), **options)
    return file.getvalue()


def merged_headings(book):
    for span in ("A1:B1", "C1:C2", "D1:D2"):
        book["Data"].merge_cells(span)


def tall_headings(book):
    for column in "ABCD":
        book["Data"].merge_cells(f"{column}1:{column}2")


def hidden(book):
    book["Old"].sheet_state = "hidden"


DAYS = [["When", *NAMES], *([datetime.date(2020, 1, 1) + datetime.timedelta(n), *r] for n, r in enumerate(ROWS))]
TWO_ROWS = [["Inputs", None, "grade", "moisture"], ["feed_speed", "débit", None, None], *ROWS]
FORMS = {
    "semicolons": text(TABLE, ";"),
    "tabs": text(TABLE, "\t"),
    "bars": text(TABLE, "|"),
    "single spaces": text(TABLE, " "),
    "aligned spaces": aligned(TABLE, " "),
    "aligned, with spaces in headings": aligned([PRETTY, *ROWS], "  "),
    "header as a comment": "# " + text(TABLE, " "),
    "space after commas": CLEAN.replace(",", ", "),
    "space before quotes": text(TABLE, quoting=csv.QUOTE_ALL).replace('","', '", "'),
    "all quoted": text(TABLE, quoting=csv.QUOTE_ALL),
    "sep line": "sep=;\r\n" + text(TABLE, ";", comma),
    "decimal commas": text(TABLE, ";", comma),
    "quoted decimal commas": text(TABLE, ",", comma),
    "tabs and decimal commas": text(TABLE, "\t", comma),
    "thousands commas": text(TABLE, ",", grouped(",", ".")),
    "thousands points": text(TABLE, ";", grouped(".", ",")),
    "thousands spaces": text(TABLE, ";", grouped("\N{NARROW NO-BREAK SPACE}", ",")),
    "thousands apostrophes": text(TABLE, ";", grouped("'", ".")),
    "exponents": text(TABLE, number="{:.6E}".format),
    "exponents and decimal commas": text(TABLE, ";", lambda value: f"{value:+.6e}".replace(".", ",")),
    "Unicode minus": CLEAN.replace("-", "\N{MINUS SIGN}"),
    "percent signs": text([NAMES, *([*row[:3], f"{row[3]} %"] for row in ROWS)]),
    **{name: CLEAN.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")},
    "Excel's Unicode text": text(TABLE, "\t", comma, lineterminator="\r\n").encode("utf-16"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "CR CR LF": CLEAN.replace("\n", "\r\r\n"),
    "mixed line ends": CLEAN.replace("\n", "\r", 5).replace("\n", "\r\n", 5),
    "no last line end": CLEAN.rstrip(),
    "gzip": gzip.compress(CLEAN.encode()),
    "titles": 'Moisture\nDryer 2, trials of "moisture"\n\nInterval,5\n' + CLEAN,
    "padded titles": text([["Moisture", "", "", ""], [""] * 4, *TABLE], ";"),
    "units": text([NAMES, UNITS, *ROWS]),
    "units in brackets": text([NAMES, ["[M/MIN]", "[furlongs]", "[-]", "[wt%]"], *ROWS]),
    "dashes for units": text([NAMES, ["-"] * 4, *ROWS]),
    "two rows of headings": text(TWO_ROWS),
    "blank lines": CLEAN.replace("\n", "\n\n \n", 9) + "\n\n",
    "empty rows at the end": CLEAN + ",,,\n" * 3,
    "empty columns": text(["", row[0], "", *row[1:]] for row in TABLE),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators below the header": text([NAMES, *([*row, ""] for row in ROWS)]),
    "extra columns": text([f"{n}\n<0.5" if n else "remark", *row, '5" pipe'] for n, row in enumerate(TABLE)),
    "dates": text(DAYS),
    "an index": FRAME.to_csv(),
    "reversed columns": text(row[::-1] for row in TABLE),
    "pretty headings": text([PRETTY, *ROWS]),
    "headings on two lines": text([["Feed speed\n(m/min)", *NAMES[1:]], *ROWS]),
    "camel case": text([["FeedSpeed", *NAMES[1:]], *ROWS]),
    "decomposed accents": unicodedata.normalize("NFD", CLEAN),
    "pretty categories": CLEAN.replace("extra_coarse", " Extra Coarse").replace("fine", "FINE", 3),
    "xlsx": workbook(Data=TABLE),
    "xlsx among sheets": workbook(
        Notes=[["Moisture"], ["by oven"]], Empty=[], Data=[["Trials"], [], PRETTY, UNITS, *ROWS]
    ),
    "xlsx beside a hidden sheet": workbook(hidden, Old=TABLE[:9], Data=TABLE),
    "xlsx with empty rows": workbook(Data=[NAMES, [], *ROWS[:9], [], [], *ROWS[9:]]),
    "xlsx with dates": workbook(Data=[[], *([None, *row] for row in DAYS)]),
    "xlsx with merged headings": workbook(merged_headings, Data=TWO_ROWS),
    "xlsx with tall headings": workbook(tall_headings, Data=[NAMES, [], *ROWS]),
    "xlsx with tall headings and units": workbook(tall_headings, Data=[NAMES, [], UNITS, *ROWS]),
    "xlsx with numbers as text": workbook(Data=[NAMES, *([r[0], comma(r[1]), *r[2:]] for r in ROWS[:9]), *ROWS[9:]]),
    "gzip of xlsx": gzip.compress(workbook(Data=TABLE)),
    "Parquet": parquet(FRAME.assign(when=pd.Timestamp(0), more=[[1]] * len(ROWS)), row_group_size=7),
    "Parquet with categories": parquet(FRAME.astype({"grade": "category"}).set_axis(PRETTY, axis=1)),
}


def results(data, model, spec=SPEC):
    trained = fuzzydsl.train(fuzzydsl.parse(spec), data)
    return trained.rows, trained.scores, str(model.runner.run(data)[0].tolist())


@pytest.fixture(scope="module")
def model():
    return fuzzydsl.train(fuzzydsl.parse(SPEC), FRAME).model


@pytest.fixture(scope="module")
def clean(model):
    """From numbers that were never text."""
    return results(FRAME, model)


@pytest.mark.parametrize("form", ["clean", *FORMS])
def test_a_form_gives_the_clean_result(form, model, clean):
    assert results(write("table", FORMS.get(form, CLEAN)), model) == clean


@pytest.mark.parametrize("form", ["decimal commas", "utf-16", "gzip", "xlsx", "Parquet"])
def test_standard_input(form, model):
    model.save("model.fuzzy")
    write("spec.fuzzy", SPEC)
    for command in (["predict", "model.fuzzy"], ["train", "spec.fuzzy", "-o", "out.fuzzy", "--data"]):
        piped, clean = run(*command, "-", stdin=FORMS[form]), run(*command, write("clean.csv", CLEAN))
        assert piped.stdout.splitlines()[:-1] == clean.stdout.splitlines()[:-1]  # training ends with its time


@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")
@pytest.mark.parametrize("kind", ["xls", "ods"])
def test_workbooks_as_libreoffice_saves_them(kind, model, clean, tmp_path_factory):
    """With moisture as formulas, and shown as percentages."""

    def percentages(book):
        for cell in book["Data"]["D"][1:]:
            cell.value, cell.number_format = f"={cell.value}/100", "0.000%"

    write("book.xlsx", workbook(percentages, Notes=[["see the next sheet"]], Data=TABLE))
    profile = f"-env:UserInstallation={(tmp_path_factory.getbasetemp() / 'office').as_uri()}"
    subprocess.run(["soffice", profile, "--convert-to", kind, "book.xlsx"], check=True, capture_output=True)
    rows, scores, predictions = results(f"book.{kind}", model)
    assert (rows, predictions) == (clean[0], clean[2])
    assert scores["test"]["moisture"] == pytest.approx(clean[1]["test"]["moisture"])


@pytest.mark.parametrize("kind", [pd.DataFrame, pl.DataFrame, dict])
def test_frames_and_mappings_are_matched_alike(kind, model, clean):
    columns = dict(zip(PRETTY, map(list, zip(*ROWS, strict=True)), strict=True))
    columns["Grade"] = [grade.replace("_", " ").title() for grade in columns["Grade"]]
    columns[PRETTY[1]] = list(map(comma, columns[PRETTY[1]]))
    assert results(kind(columns), model) == clean


@pytest.mark.parametrize("mark", ["", " ", "NA", "NaN", "#N/A", "#DIV/0!", "-", "null", "#NV", "-999"])
@pytest.mark.parametrize("save", [text, lambda rows: text(rows, ";", comma), lambda rows: workbook(Data=rows)])
def test_marks_for_no_reading(mark, save, model):
    rows, frame = [row.copy() for row in ROWS], FRAME.copy()
    rows[0][1] = rows[7][1] = mark
    frame.loc[[0, 7], "débit"] = np.nan
    found = results(write("table", save([NAMES, *rows])), model)
    assert found == results(frame, model) and sum(found[0].values()) == len(ROWS) - 2


@pytest.mark.parametrize(
    "line",
    [
        lambda row: "".join(f"{cell:16.7e}" for cell in row),
        lambda row: "".join(f"{cell:16.7e}\t" for cell in row),
        lambda row: ",".join(map(repr, row)),
        lambda row: ";".join(map(comma, row)),
    ],
    ids=["save -ascii", "save -ascii -tabs", "commas", "semicolons"],
)
def test_no_header(line):
    spec, frame = SPEC.replace("input grade in {fine, extra_coarse}", ""), FRAME.drop(columns="grade")
    model = fuzzydsl.train(fuzzydsl.parse(spec), frame).model
    write("all.dat", "% from MATLAB\n" + "".join(line(row) + "\r\n" for row in frame.to_numpy().tolist()))
    write("inputs.dat", "".join(line(row[:2]) + "\r\n" for row in frame.to_numpy().tolist()))
    assert results("all.dat", model, spec) == results(frame, model, spec)
    assert model.predict("inputs.dat").tolist() == model.predict(frame).tolist()
    assert "taken as feed_speed, débit, moisture" in fuzzydsl.train(fuzzydsl.parse(spec), "all.dat").notes[0]


@pytest.mark.parametrize(
    "form", ["titles", "units", "thousands points", "percent signs", "headings on two lines", "xlsx among sheets"]
)
def test_init_needs_only_the_target(form):
    run("init", write("table.dat", FORMS[form]), "--target", "moisture")
    spec = fuzzydsl.load("table.fuzzy")
    assert [name.lower() for name in (*spec.inputs, *spec.outputs)] == NAMES
    text = str(spec).replace("auto(max_rules = 16)", "partition grid(terms = 2); optimise least_squares")
    result = fuzzydsl.train(fuzzydsl.parse(text, "table.fuzzy"))
    assert sum(result.rows.values()) == len(ROWS) and result.scores["train"]["moisture"]["rmse"] < 0.15


def test_a_sheet_is_chosen_by_name_and_remembered(model, clean):
    write("book.xlsx", workbook(First=TABLE[:30], Second=TABLE))
    write("spec.fuzzy", SPEC + 'data "book.xlsx"')
    model.save("model.fuzzy")
    for command in (["predict", "model.fuzzy"], ["score", "model.fuzzy"], ["evaluate", "spec.fuzzy", "--data"]):
        assert "`First`, `Second`" in run(*command, "book.xlsx", code=1).stderr
        assert run(*command, "book.xlsx", "--sheet", "second").stdout == run(*command, write("t.csv", CLEAN)).stdout
    run("train", "spec.fuzzy", "--sheet", "Second")
    assert fuzzydsl.train("spec.trained.fuzzy").rows == clean[0]
    assert "another sheet" in run("train", "spec.fuzzy", "--sheet", "First", code=1).stderr
    assert "did you mean `First`" in run("predict", "model.fuzzy", "book.xlsx", "--sheet", "Frist", code=1).stderr
    assert len(model.predict("book.xlsx", sheet="First")) == 29
    run("init", "book.xlsx", "--target", "moisture", "--sheet", "First")
    assert fuzzydsl.load("book.fuzzy").definition.data.sheet == "First"
