"""What helps to write a spec. The command line and the language server share it."""

from fuzzydsl.files import plain_text
from fuzzydsl.ir.printer import is_unedited
from fuzzydsl.syntax.formatter import formatted


def format_spec(text: str, name: str = "<spec>") -> str:
    """A spec's text, tidied. What `train` wrote stays as it is, whichever release wrote it, so its checksum holds."""
    return text if is_unedited(plain_text(text)) else formatted(text, name)
