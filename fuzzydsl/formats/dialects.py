"""What each tool does where its files do not say."""

from dataclasses import dataclass, replace
from math import isfinite


@dataclass(frozen=True)
class Dialect:
    name: str
    title: str
    samples: int | None = None  # of an output's range, where the file states none; None is the true integral
    grid: str = "ends"
    merges: str = ""  # which rules an aggregation joins before a weighted average: those of one `term`, or `value`
    keeps_last: bool = False  # of two terms with one name
    equal_rank: bool = False  # AND and OR are read from left to right

    @property
    def is_fuzzylite(self) -> bool:
        return self.name.startswith("fuzzylite")

    def default(self, span: tuple[float, float] | None) -> float | None:
        """For an output that states none."""
        return float(f"{middle:.15g}") if self.name == "matlab" and span and isfinite(middle := sum(span) / 2) else None


MATLAB = Dialect("matlab", "MATLAB", 101)
OCTAVE = Dialect("octave", "Octave", 101, "trapezoid", merges="value")
FUZZYLITE = Dialect("fuzzylite", "fuzzylite 6", 100, "midpoints")
FUZZYLITE_8 = Dialect("fuzzylite8", "fuzzylite 8", 1000, "midpoints", merges="term", keeps_last=True)
JFUZZYLOGIC = Dialect("jfuzzylogic", "jFuzzyLogic", 1000, "left", merges="value", keeps_last=True, equal_rank=True)
IEC = Dialect("iec", "IEC 61131-7", merges="value")
FFLL = Dialect("ffll", "FFLL", merges="value")
NAMED = {dialect.name: dialect for dialect in (MATLAB, OCTAVE, FUZZYLITE, FUZZYLITE_8, JFUZZYLOGIC, IEC, FFLL)}

# FCL that shows no dialect is taken at its word, and the commonest tool fills in what it leaves out.
PLAIN_FCL = replace(JFUZZYLOGIC, equal_rank=False)
