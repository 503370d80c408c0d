"""What goes wrong through no fault of the program. The command line prints these without a traceback."""

from collections.abc import Iterable


class FuzzyError(Exception):
    """A fault in a spec, in data or in a file."""


class DataError(FuzzyError, ValueError):
    """A table or a row cannot be used."""


class PredictionWarning(UserWarning):
    """Some rows lay outside the inputs' ranges, or fired no rule."""


def suggestion(word: str, choices: Iterable[str], noun: str = "choices") -> str:
    """A hint for a word that is not among the choices: the nearest one, or else a list of them."""
    from difflib import get_close_matches

    by_lower = {choice.lower(): choice for choice in choices}
    if close := get_close_matches(word.lower(), by_lower, n=1):
        return f"did you mean `{by_lower[close[0]]}`?"
    if not by_lower:
        return f"there are no {noun}"
    shown = [f"`{choice}`" for choice in by_lower.values()]
    return f"the {noun} are {', '.join(shown[:12])}{', ...' if len(shown) > 12 else ''}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
