"""What is ambiguous or wrong gets a message with its place, and what merely resembles it is read."""

import gzip
import io
import zipfile

import numpy as np
import pandas as pd
import pytest
import xlsxwriter
from numpy import nan
from table_kit import LINEAR, run, text, workbook, write

import fuzzydsl

IN_UNITS = LINEAR.replace("input b", 'input b (unit = "mW")')
STEPS = "".join(f"r{n},{n},{n % 3}\n" for n in range(1, 9))


def predicted(content, spec=LINEAR):
    """a + 10 b"""
    return fuzzydsl.parse(spec).predict(write("t", content) if isinstance(content, str | bytes) else content).tolist()


def refusal(content, spec=LINEAR):
    with pytest.raises(fuzzydsl.DataError) as caught:
        predicted(content, spec)
    return str(caught.value)


@pytest.mark.parametrize(
    ("content", "place", "words"),
    [
        ('a,b\n7,1\n"1,234",2\n', "t:3", "`1,234` in the column `a` is ambiguous"),
        ("a;b\n1,234;2\n", "t:2", "1.234 or 1234"),
        ("a;b\n1.234;2\n", "t:2", "1.234 or 1234"),
        ("a\tb\n1,234\t2\n", "t:2", "ambiguous"),
        ("a\tb\n1.234\t2\n950\t3\n", "t:2", "1.234 or 1234"),
        ("a\tb\n950\t2\n12.000\t3\n", "t:3", "12.000 or 12000"),
        ("a;b;c\n1,234;2,5;2.5\n", "t:2", "ambiguous"),
        ('a,b\n1.234,"2,5"\n', "t:2", "ambiguous"),
        ("a;b;when\n1.234;2;01.02.2024\n", "t:2", "ambiguous"),
        ("a;b\n1,5;0\n1.234;0\n2,25;0\n", "t:3", "ambiguous"),
        ("a;b\n1,5;0\n2.5;0\n", "t:3", "does not have a decimal comma"),
        ("a;b\n1.5;0\n12,34.5;0\n", "t:3", "not a number"),
        ("Title\n\na,b\n1,2\n\n3,<0.5\n", "t:6", "`<0.5` in the column `b` is not a number"),
        ('a,b,c\n1,2,"x\ny"\n1,0x10,z\n', "t:4", "`0x10`"),
        ('c,a,b\nx,1,2\n",3,4\n",5,6\ny,7,8\n', "t:3", "makes one row of 2 lines"),
        ("a,b\n1,10²\n", "t:2", "not a number"),
        ("a,b\n1,(2)\n", "t:2", "not a number"),
        ("a,b\nBad,I/O Timeout\n1,2\n", "t:2", "`Bad`"),
        ("a,b\n(null),(null)\n1,2\n", "t:2", "`(null)`"),
        ("when,a,b\n2024-01-01,[down],[down]\n2024-01-02,1,2\n", "t:2", "`[down]`"),
        (f"id,a,b\n{STEPS}Total,36,9\n{STEPS}Total,36,9\n{STEPS}", "t:10", "totals"),
        (f"id,a,b\n{STEPS}May total,36,9\n{STEPS}", "t:10", "totals"),
        ("a,b\n<0.5,<0.5\n1,2\n", "t:2", "`<0.5`"),
        ("a,b\n1,45%\n", "t:2", "percentage"),
        ("a,b\n1,2\na,b\n3,4\n", "t:3", "headings are repeated"),
        ("1,2\n3,4\na,b\n5,6\n", "t:1", "above the headings"),
        ("a,b\n1,2\n3\n", "t:3", "1 cell, for 2 headings"),
        ("a,b\n1,2,3\n4,5,6\n", "t:2", "3 cells, for 2 headings"),
        ("a,b,c\n1,2,\n3,4,\n1,5,2,\n", "t:4", "4 cells"),
        ("a  b  c\n1  2  3\n4     6\n", "t:3", "write NA"),
        ('a,b,c\n1,2,"open\n3,4,x\n', "t:2", "quote"),
        ('a,b,c\n3,4,x\n1,2,"open\n', "t:3", "quote"),
        ("A (in),A (out),b\n1,2,3\n", "t", "two columns could be `a`: `A (in)` and `A (out)`"),
        ("a',b\n1,2\n", "t", "no column `a`"),
        (f"id,a,b\n{STEPS}Total,1,1\n", "t:10", "`Total` marks this as a row of totals"),
        (f"id,a,b\n{STEPS}x,Summe:,9\n", "t:10", "totals"),
        (f"id,a,b\nTotal,36,9\n{STEPS}", "t:2", "totals"),
        (f"id,a,b\n{STEPS}Subtotal,36,9\n{STEPS}Subtotal,36,9\n", "t:10", "totals"),
        (f"id,a,b\n{STEPS}Average,4.5,1.13\n", "t:10", "means"),
        (f"id,a,b\n{STEPS},,\n,36,9\n,,\n", "t:11", "sums the rows above"),
        (f"id,a,b\n{STEPS},36,\n", "t:10", "sums the rows above"),
        ("1,2,3,4\n", "t:1", "no headings"),
        ("0,1\n1.5,2.5\n", "t:1", "number the columns"),
        (STEPS.replace(",", ",0.").replace("r", ""), "t:1", "count the rows"),
        ("", "t", "no headings"),
        (bytes(range(256)) * 9, "t", "not text"),
        (b"MATLAB 5.0 MAT-file", "t", "writetable"),
        (gzip.compress(b"a,b\n1,2\n" * 99)[:-12], "t", "cannot read"),
        (workbook(S=[["a", "b"], [1, 2]])[:900], "t", "as a workbook"),
        (b"\xd0\xcf\x11\xe0" + bytes(600), "t", "as a workbook"),
        (b"PAR1\x15" + bytes(99), "t", "Parquet"),
        (workbook(Notes=[], S=[[], ["a", "b"], [1, 2], [3, "<0.5"]]), "t[S]:4", "`<0.5`"),
        (workbook(S=[["a", "b"], [1, pd.Timestamp("2024-05-01")]]), "t:2", "`2024-05-01`"),
        (workbook(S=[["a", "b"], [1, 2], [3, "=A3*2"]]), "t:3", "never been calculated"),
        ({"a": [1, 2], "b": [1.5, "<0.5"]}, "data: row 2", "`<0.5`"),
        ({"a": [1], "b": ["1,234"]}, "data: row 1", "ambiguous"),
        ({"A": [1], "a (m)": [1], "a (s)": [1], "b": [1]}, "data", "two columns"),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_refusals(content, place, words):
    message = refusal(content)
    assert message.startswith(f"{place}: error:") and words in message


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("a,b\n1.234,2\n", [21.234]),
        ("a\tb\n1.234\t2\n", [21.234]),
        ("a\tb\n1.125\t2\n3\t0\n", [21.125, 3]),
        ("a\tb\n1.125\t0.5\n950\t0\n", [6.125, 950]),
        ('a,b\n"1,234",0.5\n', [1239]),
        ("a;b\n1,234;0,5\n", [6.234]),
        ("a;b\n1.234;0,5\n", [1239]),
        ("a;b;c\n1,234;0;0,125\n", [1.234]),
        ("a;b\n1.5;0,5\n", [6.5]),
        ("a;b\n60 474,793;0\n", [60474.793]),
        ("a;b\n1.234.567;0\n", [1234567]),
        ("a,A,b\n1,2,3\n", [31]),
        ("A (K),a (s),b\n1,2,3\n", [32]),
        ("a,b\n1,2\n,\n3,4\n,\n", [21, nan, 43]),
        (workbook(S=[["a", "b"], [1, 2], [], [3, "#DIV/0!"], [1.234, "0,5"]]), [21, nan, 6.234]),
        (workbook(S=[["a", "b", "c"], [1, 2, "=A2"]]), [21]),
        (workbook(lambda book: book["S"].merge_cells("B2:B3"), S=[["a", "b"], [1, 2], [3]]), [21, 23]),
        (f"maker,a,b\nq,0,0\nTotal,0,7\n{STEPS}", [0, 70, 11, 22, 3, 14, 25, 6, 17, 28]),
        ("a,b,c\n1,2,x\0\n", [21]),
        ("  1.0  2.0\n -1.0 -2.0\n", [21, -21]),
        ("a,b\nNA,N/A\n1,2\n", [nan, 21]),
        ("a,b,kind\n1,2,Total\n3,4,Total\n", [21, 43]),
        ("a,b,grade\n1,0,Good\n2,0,Good\n3,1,Poor\n9,5,Average\n", [1, 2, 13, 59]),
        ("a,b\n1,0\n2,0\n3,0\n", [1, 2, 3]),
        ("a,b\n-1,0\n1,0\n-2,0\n2,0\n0,0\n", [-1, 1, -2, 2, 0]),
        ({"a": [1.234, None], "b": ["0,5", 1]}, [6.234, nan]),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_lookalikes_are_read(content, expected):
    assert predicted(content) == pytest.approx(expected, nan_ok=True)


@pytest.mark.parametrize("unit", ["kW", "MW", "mW/m²"])
def test_a_unit_that_contradicts_the_spec(unit):
    for content in (f"a,B [{unit}]\n1,2\n", f"a,b\nm,{unit}\n1,2\n", {"a": [1], f"b ({unit})": [2]}):
        assert f"is in {unit}, but the spec has `b` in mW" in refusal(content, IN_UNITS)


@pytest.mark.parametrize(("ours", "theirs"), [("°C", "deg C"), ("m³/h", "M^3 / HR"), ("%", "percent"), ("bar", "-")])
def test_a_unit_that_is_only_spelled_differently(ours, theirs):
    assert predicted(f"a,b ({theirs})\n1,2\n", IN_UNITS.replace("mW", ours)) == [21]


def test_a_heading_that_the_spec_spells_out():
    spec = LINEAR.replace("input b", "input b (from = `Heat (K)` - 273)")
    assert predicted("a,heat (°F),HEAT [K]\n1,0,275\n", spec) == predicted("a,b\n1,2\n", spec) == [21]
    assert "is in °F" in refusal("a,Heat (°F)\n1,275\n", spec)
    assert "add a row of headings" in refusal("1,275\n", spec)


def test_rows_that_divide_in_two_ways():
    spec = LINEAR.replace("input b", "").replace("10 * b", "0")
    assert "more than one way" in refusal("1,5\n2,5\n", spec)
    assert predicted("a\n1,5\n\n2,5\n", spec) == pytest.approx([1.5, nan, 2.5], nan_ok=True)


def test_an_unknown_category():
    spec = "input c in {hot, cold}\noutput y\nrules { if c is hot then y = 1; if c is cold then y = 0 }"
    assert refusal("c\nHot\nwarm\n", spec).startswith("t:3: error: `warm` in the column `c` is none of its categories")
    numeric = spec.replace("hot", "4").replace("cold", "6")
    assert predicted("c;d\n4,0;\n6,0;\n", numeric) == [1, 0] and "t:2" in refusal("c\n5\n", numeric)


def test_percentages_and_formulas_as_another_program_writes_them():
    def book(cell, code):
        with xlsxwriter.Workbook(file := io.BytesIO()) as book:
            sheet = book.add_worksheet()
            sheet.write_column(0, 0, ["a", 1])
            sheet.write_column(0, 1, ["b", cell], book.add_format({"num_format": code}))
        return file.getvalue()

    percent = IN_UNITS.replace("mW", "%")
    assert "`4.5%` in the column `b` is a percentage" in refusal(book(0.045, "0.0%"))
    assert predicted(book(0.045, "0.0%"), percent) == predicted(book(4.5, '0.0"%"'), percent) == [46]
    assert predicted(book(0.01234, 10), percent) == [13.34]
    assert "never been calculated" in refusal(book("=A2+1", "0"))  # its result is stored as 0


def test_what_unpacks_to_far_more_than_its_size():
    assert "unpacks to over" in refusal(gzip.compress(b"a,b,c\n" + (b"1,2," + b"x" * 4000 + b"\n") * 10_000, 6))
    with zipfile.ZipFile(file := io.BytesIO(workbook(S=[["a", "b"]])), "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/media/padding", bytes(40 << 20))
    assert "unpacks to over" in refusal(file.getvalue())


def test_limits_on_tables():
    assert "at most 4 MB" in refusal(b"a,b\n" + b"1" * (9 << 20))
    assert "at most 20,000 columns" in refusal(text([["a", "b", *range(20_000)]]))
    for far in ("XFD1048576", "CV500000"):
        assert "stray" in refusal(workbook(lambda book, far=far: book["S"].__setitem__(far, 1), S=[["a", "b"], [1, 2]]))


def test_kept_cells_stay_text_and_share_one_decimal_mark():
    write("m.fuzzy", LINEAR)
    table = 'a;b;=note;when\n1.234,5;\N{MINUS SIGN}1;"-2+3, ""x""";1.2.2024\n7;0,5;\t@x;\n'
    kept = pd.read_csv(io.StringIO(run("predict", "m.fuzzy", "-", "--keep", stdin=table).stdout))
    assert list(kept) == ["a", "b", "'=note", "when", "y"] and list(kept["'=note"]) == ['\'-2+3, "x"', "'\t@x"]
    assert np.allclose(kept[["a", "b", "y"]], [[1234.5, -1, 1224.5], [7, 0.5, 12]]) and kept["when"][0] == "1.2.2024"


def test_categories_are_neither_units_nor_headings():
    spec = "input c in {A, F}\ninput d\noutput y\nrules { if c is A then y = d; if c is F then y = -1 * d }"
    assert predicted("c,d\nF,NA\n", spec) == [pytest.approx(nan, nan_ok=True)]
    assert predicted("F,2\nA,3\n", spec) == [-2, 3]


def test_a_plant_tag():
    assert predicted("a,TI-101.PV\n1,2\n", LINEAR.replace("input b", "input b (from = ti_101_pv)")) == [21]


def test_predictions_are_not_passed_off_as_a_workbook():
    assert "plain CSV" in run("predict", write("m.fuzzy", LINEAR), "a=1", "b=2", "-o", "out.xlsx", code=2).stderr


def test_a_spreadsheets_errors_in_other_languages_are_no_readings():
    assert predicted("a;b\n1,5;2\n#WERT!;1\n#VALEUR!;1\n#ЗНАЧ!;1\n") == pytest.approx(
        [21.5, nan, nan, nan], nan_ok=True
    )


def test_an_inner_output_without_a_column_could_be_hidden():
    spec = LINEAR + "output z\nrules { if a is t then z = 2 * y }"
    with pytest.raises(fuzzydsl.DataError, match=r"(?s)no column `y`.*hidden = true"):
        fuzzydsl.parse(spec).score({"a": [1], "b": [2], "z": [3]})
    with pytest.raises(fuzzydsl.DataError) as caught:
        fuzzydsl.parse(spec).score({"a": [1], "b": [2], "y": [3]})
    assert "hidden" not in str(caught.value)


def test_a_mistaken_code_page_is_named_as_a_cause():
    assert "as UTF-8" in refusal("a;Prùtok\n1;2\n", LINEAR.replace("input b", "input b (from = Průtok)"))


def test_subheadings_of_other_columns_are_no_row():
    assert predicted("a,Quality,,b\n,wet,dry,\n1,7,8,2\n") == [21]
    assert predicted("a,wet,dry,b\n,Bad,Bad,\n1,7,8,2\n") == pytest.approx([nan, 21], nan_ok=True)
