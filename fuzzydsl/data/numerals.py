"""Numbers as they are typed: either decimal mark, thousands separators, and the marks for no reading."""

import re

NO_READING = ("", "NA", "N/A", "n/a", "NaN", "nan", "#N/A", "#DIV/0!", "-")  # in any column
_NOT_AVAILABLE = "#NV #N/D #N/B #ND #Н/Д #SAKNAS! #I/T #YOK #¡DIV/0! #DEEL/0! #ДЕЛ/0!"  # noqa: RUF001 (Excel abroad)
_ERRORS = """#VALUE! #NUM! #REF! #NAME? #NULL! #SPILL! #CALC! #WERT! #ZAHL! #BEZUG! #VALEUR! #NOMBRE! #NOM?
#¡VALOR! #¡NUM! #¡REF! #¿NOMBRE? #VALOR! #NÚM! #VALORE! #RIF! #NOME? #WAARDE! #GETAL! #VERW! #NAAM?
#ЗНАЧ! #ЧИСЛО! #ССЫЛКА! #ИМЯ?"""
_OTHERS = "n.a. none null <NA> NaT ? -- --- \N{EN DASH} \N{EM DASH} \N{MINUS SIGN}"
NO_NUMBER = frozenset(mark.lower() for mark in (*NO_READING, *f"{_NOT_AVAILABLE} {_ERRORS} {_OTHERS}".split()))

MINUS = "[\N{MINUS SIGN}\N{EN DASH}]"
SPACES = " \N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{THIN SPACE}'\N{RIGHT SINGLE QUOTATION MARK}"  # and Swiss marks
OTHER = {".": ",", ",": "."}


def _pattern(mark: str) -> str:
    groups = "|".join(
        f"(?:[{signs}][0-9]{{3}})+" for signs in (OTHER[mark], SPACES)
    )  # so `1 234,567` has a decimal comma
    grouped = f"[1-9][0-9]{{0,2}}(?:{groups})"
    digits = f"(?:[0-9]+(?:[{mark}][0-9]*)?|[{mark}][0-9]+)(?:e[-+]?[0-9]+)?|{grouped}(?:[{mark}][0-9]*)?"
    return f"(?i)^[-+]?(?:{digits}|inf|infinity|nan)$"


# A number, for each decimal mark. Both Python and Arrow read these patterns.
NUMBER = {mark: _pattern(mark) for mark in OTHER}
_PATTERNS = [re.compile(pattern) for pattern in NUMBER.values()]


def is_number(cell: str) -> bool:
    cell = re.sub(MINUS, "-", cell.strip().rstrip("%").rstrip())
    return any(pattern.match(cell) for pattern in _PATTERNS)


def proven_mark(cell: str | None) -> str | None:
    """The decimal mark of a number that can be read in only one way."""
    marks = [mark for mark, pattern in zip(NUMBER, _PATTERNS, strict=True) if pattern.match(cell or "")]
    return marks[0] if len(marks) == 1 else None


def is_blank(cell: str) -> bool:
    return cell.strip().lower() in NO_NUMBER
