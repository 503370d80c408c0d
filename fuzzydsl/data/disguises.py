"""Cells whose stored number is not what their sheet shows: percentages, and formulas that were never calculated.

The workbook library sees neither formats nor formulas. So it is given a copy in which such cells are text, which the
reader then judges as it would in a CSV file, and only if their column is used.
"""

import io
import re
import zipfile
from decimal import Decimal

from fuzzydsl.data.batch import UNCALCULATED

_NUMBER = rb"(-?\d+(?:\.\d+)?(?:[eE][-+]?\d{1,3})?)"
_FORMULA = re.compile(rb"<c ([^<>]*)>\s*<f\b[^<>]*(?:/>|>[^<]*</f>)\s*(?:<v ?/>|<v>([^<]*)</v>)?\s*</c>")
_ODS_PERCENTAGE = re.compile(rb'office:value-type="percentage" office:value="' + _NUMBER + b'"')


def undisguised(archive: zipfile.ZipFile) -> io.BytesIO | None:
    """None if there is no such cell."""
    names, changed = archive.namelist(), {}
    styles = _percent_styles(archive.read("xl/styles.xml")) if "xl/styles.xml" in names else []
    is_stale = "xl/workbook.xml" in names and b'fullCalcOnLoad="1"' in archive.read("xl/workbook.xml")
    for name in names:
        content = plain = archive.read(name)  # this also proves that it is no larger than it claims
        if name.startswith("xl/worksheets/"):
            plain = _with_percentages(_with_formulas(content, is_stale), styles)
        elif name == "content.xml":
            cell = b'office:value-type="string" office:string-value="%s"'
            plain = _ODS_PERCENTAGE.sub(lambda match: cell % _percentage(match[1]), content)  # noqa: B023
        if plain != content:
            changed[name] = plain
    if not changed:
        return None
    with zipfile.ZipFile(copy := io.BytesIO(), "w") as new:
        for name in dict.fromkeys(names):
            new.writestr(name, changed.get(name) or archive.read(name))
    return copy


def xls_percentages(content: bytes) -> dict[str, dict[tuple[int, int], str]]:
    """The old binary format cannot be edited so. These are the texts to put in, by sheet, row and column."""
    import xlrd

    try:
        book = xlrd.open_workbook(None, io.StringIO(), file_contents=content, formatting_info=True, on_demand=True)
        codes = [book.format_map[style.format_key].format_str or "" for style in book.xf_list]
        styles = {place for place, code in enumerate(codes) if _is_percent(code.encode())}
        return {
            sheet.name: {
                (row, column): _percentage(cell.value).decode()
                for row, cells in enumerate(sheet.get_rows())
                for column, cell in enumerate(cells)
                if cell.xf_index in styles and cell.ctype == xlrd.XL_CELL_NUMBER
            }
            for sheet in (book.sheets() if styles else ())
        }
    except Exception as error:  # a damaged file fails in many ways
        raise OSError(error) from None


def _is_percent(code: bytes) -> bool:
    return b"%" in re.sub(rb'&quot;.*?&quot;|".*?"|[\\_].', b"", code)  # a quoted % is only a label


def _percent_styles(styles: bytes) -> list[bytes]:
    own = [tag for tag in re.findall(rb"<numFmt [^<>]*>", styles) if _is_percent(_attribute(tag, b"formatCode"))]
    formats = {b"9", b"10", *(_attribute(tag, b"numFmtId") for tag in own)}  # two are built in
    tags = re.findall(rb"<xf\b[^<>]*>", styles.partition(b"<cellXfs")[2].partition(b"</cellXfs>")[0])
    return [b"%d" % place for place, tag in enumerate(tags) if _attribute(tag, b"numFmtId") in formats]


def _with_percentages(sheet: bytes, styles: list[bytes]) -> bytes:
    def text(match: re.Match[bytes]) -> bytes:
        return _text(match[1], _percentage(match[2])) if _attribute(match[1], b"t") in (b"", b"n") else match[0]

    cell = rb'<c ([^<>]*\bs="(?:%s)"[^<>/]*)>(?:<f\b[^<>]*(?:/>|>[^<]*</f>))?<v>%s</v></c>'
    return re.sub(cell % (b"|".join(styles), _NUMBER), text, sheet) if styles else sheet


def _with_formulas(sheet: bytes, is_stale: bool) -> bytes:
    """A program that writes formulas gives them no result; or else 0 for all, and asks for them to be calculated."""
    if b"</f>" not in sheet:
        return sheet
    zeros = is_stale and {match[2] for match in _FORMULA.finditer(sheet)} == {b"0"}

    def text(match: re.Match[bytes]) -> bytes:
        is_empty = not match[2] and _attribute(match[1], b"t") != b"str"
        return _text(match[1], UNCALCULATED.encode()) if zeros or is_empty else match[0]

    return _FORMULA.sub(text, sheet)


def _attribute(tag: bytes, name: bytes) -> bytes:
    return match[1] if (match := re.search(rb'\b%s="([^"]*)"' % name, tag)) else b""


def _text(attributes: bytes, text: bytes) -> bytes:
    return b'<c %s t="inlineStr"><is><t>%s</t></is></c>' % (re.sub(rb'\bt="\w*"', b"", attributes), text)


def _percentage(number: bytes | float) -> bytes:
    """Never with three decimals, which could pass for thousands."""
    text = f"{Decimal(repr(float(number))).scaleb(2):f}"
    return f"{text}{'0' * (len(text.partition('.')[2]) == 3)}%".encode()
