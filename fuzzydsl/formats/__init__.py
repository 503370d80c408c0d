"""Other tools' model files: MATLAB's .fis, fuzzylite's .fll and IEC 61131-7's .fcl.

    file -> reading -> System -> rewriting -> spec text -> Model
    file <- writing <- System <---------------------------- Model

This module only tells the formats apart, so that loading a spec pays for nothing more.
"""

import re
from pathlib import Path

# The tools whose readings of each format differ.
DIALECTS = {
    "fis": ("matlab", "octave", "fuzzylite"),
    "fll": ("fuzzylite", "fuzzylite8"),
    "fcl": ("jfuzzylogic", "fuzzylite", "iec", "ffll"),
}
WRITTEN_FOR = {format: tuple(name for name in names if name != "ffll") for format, names in DIALECTS.items()}
FORMATS = tuple(DIALECTS)
_OPENING = r"(?im)^[ \t]*(?:(?P<fis>\[System\])|(?P<fll>(?:Engine|InputVariable) *:)|(?P<fcl>FUNCTION_BLOCK\b))"


def format_of(path: Path, text: str = "") -> str | None:
    """By the file's ending or, where that says nothing, by its text. A spec has none."""
    if (ending := path.suffix.lower()[1:]) in FORMATS:
        return ending
    opening = None if ending == "fuzzy" else re.search(_OPENING, text)
    return opening.lastgroup if opening else None
