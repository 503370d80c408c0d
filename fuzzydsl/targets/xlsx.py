"""A workbook with live formulas and no macros: one row for each set of readings."""

import io
import re
from datetime import datetime
from typing import Any

from xlsxwriter import Workbook
from xlsxwriter.utility import xl_col_to_name

from fuzzydsl.ir.model import Model
from fuzzydsl.ir.variables import Variable
from fuzzydsl.targets import STAMP, Emitted, Options, formulas, refusal, unrolled
from fuzzydsl.targets.description import overview
from fuzzydsl.targets.samples import input_spans

MOST_STEPS, MOST_COLUMNS = 60_000, 16_384
MOST_CELLS = 100_000  # the rows that come ready are as many as fit, from 1 to 100
_HELP = [
    "Type readings into the yellow cells of the sheet Predict, one set in each row.",
    "For more rows, copy a whole row down: the hidden columns on its right hold the working.",
    f"{STAMP}: change the model and emit it again, rather than editing the formulas.",
    "",
]


def emit(model: Model, options: Options) -> Emitted:
    flat, count = unrolled(model, "xlsx", MOST_STEPS), len(model.inputs)
    headings = [*map(_heading, model.variables.values()), "status"]
    headings += [f"P({output.name} is {label})" for output, label in model.channels if label]
    headings += [f"rule {number}" for number in range(1, len(model.rules) + 1)]
    # After the visible columns: each reading as a number, whether the row is complete, and the graph's own cells.
    shown, ready = len(headings), f"#{len(headings) + count}#"
    readings = [_reading(variable, f"#{place}#") for place, variable in enumerate(model.inputs)]
    given = {node: f"#{shown + place}#" for place, node in enumerate(flat.inputs)}
    working, columns = formulas.cells([*flat.results, *flat.flags, *flat.strengths], given, shown + count + 1)
    if shown + count + 1 + len(working) > MOST_COLUMNS:
        raise refusal("very long calculations", "xlsx", f": a row would need more than {MOST_COLUMNS:,} columns")
    results, (missing, outside, unfired), strengths = ([f"#{columns[node]}#" for node in part] for part in flat[1:])
    status = f'IF({missing},"missing input",IF({unfired},"no rule fired",IF({outside},"outside the range","ok")))'
    answers = [_labelled(output, cell) for output, cell in zip(model.outputs, results, strict=False)]
    visible = [
        f'IF({ready},IFERROR({text},NA()),"")' for text in (*answers, status, *results[len(answers) :], *strengths)
    ]
    visible[len(answers)] = f'IF({ready},IFERROR({status},"no value"),IF(COUNTA(#0#:#{count - 1}#),"missing input",""))'
    row = [*visible, *readings, f"COUNT(#{shown}#:#{shown + count - 1}#)={count}", *working]

    stream, rows = io.BytesIO(), min(100, max(1, MOST_CELLS // len(row)))
    if rows < 100:
        options.note(f"each row takes {len(row):,} formulas, so only {rows} come ready; a sampled centroid takes fewer")
    with Workbook(stream, {"in_memory": True}) as book:
        book.set_properties({"created": datetime(2000, 1, 1)})  # so that the bytes are the same each time
        _fill(book, model, headings, row, rows)
        about = book.add_worksheet("Model")
        for number, line in enumerate([*_HELP, *overview(model, [variable.name for variable in model.inputs])]):
            about.write_string(number, 0, line)
    return Emitted(stream.getvalue())


def _fill(book: Any, model: Model, headings: list[str], row: list[str], rows: int) -> None:
    sheet, count = book.add_worksheet("Predict"), len(model.inputs)
    head = book.add_format({"bold": True, "bottom": 1, "text_wrap": True, "align": "right"})
    typed, answer = (
        book.add_format({"bg_color": "#FFF8DC", "align": "right", "border": 1, "border_color": "#DDD5B8"}),
        book.add_format({"bold": True, "align": "right"}),
    )
    faint = book.add_format({"num_format": "0.000", "font_color": "#555555", "align": "right"})
    for place, heading in enumerate(headings):
        sheet.write_string(0, place, heading, head)
        sheet.set_column(place, place, 9 if heading.startswith("rule ") else min(30, max(16, len(heading) + 2)))
    sheet.set_column(len(headings), count + len(row) - 1, None, None, {"hidden": True})
    sheet.freeze_panes(1, 0)
    sheet.write_string(rows + 1, 0, "For more rows, copy the whole row above to here and below.")
    sheet.set_landscape()
    sheet.fit_to_pages(1, 0)
    sheet.repeat_rows(0)
    ends = input_spans(model)
    for place, variable in enumerate(model.inputs):
        listing = ",".join(variable.categories.labels) if variable.categories else ""
        if (
            variable.categories
            and len(listing) < 255
            and all(x.replace(" ", "").isalnum() for x in variable.categories.labels)
        ):
            sheet.data_validation(
                1, place, rows, place, {"validate": "list", "source": list(variable.categories.labels)}
            )
    for place, (variable, span) in enumerate(zip(model.inputs, ends, strict=True)):
        categories = variable.categories
        example = next(iter(categories.values.values())) if categories else float(f"{sum(span) / 2:.4g}")
        write = sheet.write_string if isinstance(example, str) else sheet.write_number
        write(1, place, example, typed)
        for line in range(2, rows + 1):
            sheet.write_blank(line, place, None, typed)
    lettered = list(map(_lettered, row))
    for line in range(1, rows + 1):
        for place, pieces in enumerate(lettered, count):
            style = answer if place < count + len(model.outputs) else faint if place < len(headings) else None
            sheet.write_formula(line, place, str(line + 1).join(pieces), style, "")  # no value: it is worked out


def _lettered(text: str) -> list[str]:
    """A formula with its columns as letters, in pieces between which a line's number goes."""
    pieces, start = [], 0
    for match in re.finditer(r'"[^"]*"|#(\d+)#', text):
        if match[1]:
            pieces.append(text[start : match.start()] + xl_col_to_name(int(match[1])))
            start = match.end()
    return [*pieces, text[start:]]


def _heading(variable: Variable) -> str:
    return f"{variable.name} ({variable.unit})" if variable.unit else variable.name


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def _reading(variable: Variable, cell: str) -> str:
    """A number, or empty text where there is none."""
    if not (variable.categories and variable.has_labels):
        return f'IF(ISNUMBER({cell}),{cell},"")'
    labels, text = variable.categories.labels, f"TRIM({cell})"
    if len({label.lower() for label in labels}) == len(labels):  # case counts only where it tells two apart
        labels, text = tuple(label.lower() for label in labels), f"LOWER({text})"
    matches = [f"EXACT({text},{_quoted(label)})" for label in labels]
    return f'IF(OR({",".join(matches)}),{"+".join(f"{code}*{match}" for code, match in enumerate(matches))},"")'


def _labelled(output: Variable, cell: str) -> str:
    if output.categories and output.has_labels:
        return f"CHOOSE({cell}+1,{','.join(map(_quoted, output.categories.labels))})"
    return f"IF(ABS({cell})<1E+290,{cell},NA())"  # beyond that it stands for an overflow
