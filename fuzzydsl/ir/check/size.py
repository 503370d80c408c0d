"""What shows, before a long text is parsed, that it is past a limit. To parse all of it would take many seconds."""

import re
from itertools import islice

from fuzzydsl.files import MAX_TEXT
from fuzzydsl.ir.model import MAX_INPUTS, MAX_RULES
from fuzzydsl.syntax.diagnostics import Reporter, Span

MAX_LINE = 500_000  # characters; a shorter text is quick to parse in any case
MAX_TERMS = 1_000_000
TOO_MANY_RULES = f"a model has at most {MAX_RULES:,} rules", "cluster the inputs, or use fewer terms"
TOO_MANY_VARIABLES = f"a model has at most {MAX_INPUTS:,} variables", "leave some out"
_RULE = r"(?m)^[ \t]*+(?:fixed )?if\b"
_VARIABLE = r"(?m)^[ \t]*+(?:in|out)put[ \t]+[\w`]"
_LONG_LINE = f"a line may hold at most {MAX_LINE:,} characters", "break it after a comma or an operator"


def refuse_oversized(report: Reporter) -> None:
    text = report.source.text
    if not MAX_LINE < len(text) <= MAX_TEXT:
        return
    for pattern, allowed, fault in (
        (_RULE, MAX_RULES, TOO_MANY_RULES),
        (_VARIABLE, MAX_INPUTS, TOO_MANY_VARIABLES),
        (f"(?m)^.{{{MAX_LINE}}}.", 0, _LONG_LINE),
    ):
        if excess := next(islice(re.finditer(pattern, text), allowed, None), None):
            report.error(Span(excess.end() - 1, excess.end()), *fault)
            report.finish()
    if not re.search(r"input[ \t]+[\w`]", text):
        report.error(Span(0, 1), "this long text declares no input", "is it a table, given in place of a spec?")
        report.finish()
