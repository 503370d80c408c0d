"""Units as text. Nothing is ever converted: a unit only shows whether a column is the one that a spec means."""

import re
import unicodedata

from fuzzydsl.data.numerals import is_blank

_SYNONYMS = {
    "%": "percent pct", "c": "celsius oc", "f": "fahrenheit", "k": "kelvin", "s": "sec secs second seconds",
    "min": "mins minute minutes", "h": "hr hrs hour hours", "d": "day days", "y": "yr yrs year years",
    "m": "meter meters metre metres", "l": "liter liters litre litres", "lb": "lbs", "t": "tonne tonnes",
    "μm": "um micron microns", "ω": "ohm ohms", "/": "per",
}  # fmt: skip
_SYMBOL = {word: symbol for symbol, words in _SYNONYMS.items() for word in words.split()}
_KNOWN = re.compile(
    r"[nμumcdhkg]?(m|g|s|l|a|v|w|j|n|pa|hz|wh|ω|mol|bar|cal|nm|va|t)|c|f|k|h|d|y|min|rpm|pp[mb]|psi[ag]?|bar[ag]|atm"
    r"|mmhg|db|lbf?|ft|in|hp|mph|mpg|gal|gpm|cfm|btu|rad|cp|cst|ntu|ph|wt|vol|rh|usd|eur|units?"
)
_WORD = re.compile(r"[^\W\d]+")


def bare(cell: str) -> str:
    """The unit that a cell states. A dash states none."""
    cell = cell.strip()
    unit = cell[1:-1].strip() if cell[:1] + cell[-1:] in ("()", "[]") else cell
    return "" if unit in ("-", "\N{EN DASH}", "\N{EM DASH}") else unit


def is_reading(cell: str) -> bool:
    """Whether a cell begins as a number or a date does."""
    return bool(re.match(r"[(\[]?[-+<>\N{MINUS SIGN}]?\s*[.,]?(?!1/[^\W\d]|1\]|10\^)\d", cell))


def is_unit(cell: str) -> bool:
    """Whether a cell is surely a unit, and not a word that stands for a reading, such as `I/O Timeout` or `(null)`."""
    if is_reading(cell) or (is_blank(bare(cell)) and cell[1:-1] != "-"):
        return False
    words = _WORD.findall(_spelled(cell))
    is_known = all(map(_KNOWN.fullmatch, words)) and bool(words or re.search("[%°‰$€£]", cell))
    return is_known or cell[:1] + cell[-1:] in ("()", "[]")


def contradict(one: str, other: str) -> bool:
    a, b = (_spelled(unit).replace(" ", "").replace("°", "") for unit in (bare(one), bare(other)))
    if not a or not b or ("%" in (a, b) and "%" in a and "%" in b):  # `wt%` says more than `%`, and no less
        return False
    milli_and_mega = {one[0], other[0]} == {"m", "M"} and one[1:] == other[1:] and one[1:2].isupper()
    return a != b or milli_and_mega


def _spelled(unit: str) -> str:
    unit = unicodedata.normalize("NFKC", re.sub("[º˚]", "°", unit)).casefold()
    unit = re.sub(r"[\^*·⋅._]", " ", re.sub(r"deg(rees?)?", "°", unit))
    return _WORD.sub(lambda word: _SYMBOL.get(word[0], word[0]), unit)
