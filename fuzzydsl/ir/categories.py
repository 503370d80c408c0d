"""Categorical variables. In arrays and kernels a category is its code."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from fuzzydsl.ir.expressions import Call, Constant, Name
from fuzzydsl.ir.formulas import Family
from fuzzydsl.ir.spelling import spell_float
from fuzzydsl.syntax.tree import spell_name

MAX_CATEGORIES = 100


@dataclass(frozen=True)
class Categories:
    labels: tuple[str, ...]
    numeric: bool  # then each is its own code; other labels count from 0, in the order declared

    @cached_property
    def codes(self) -> dict[str, float]:
        return {label: float(label if self.numeric else place) for place, label in enumerate(self.labels)}

    @cached_property
    def values(self) -> dict[float, str | float]:
        """What users see for each code."""
        return {code: code if self.numeric else label for label, code in self.codes.items()}

    def label(self, text: str) -> str | None:
        """The category that a cell or a spec means: 4.0 is 4, and case counts only where it tells two apart."""
        if (text := text.strip()) in self.codes:
            return text
        with suppress(ValueError):
            text = spell_float(float(text))
        alike = [label for label in self.labels if label.casefold() == text.casefold()]
        return alike[0] if len(alike) == 1 else None

    def spell(self, label: str) -> str:
        return label if self.numeric and label[0] != "-" else spell_name(label)

    def constant(self, label: str) -> Constant:
        return Constant(self.codes[label], self.spell(label))

    def indicator(self, variable: str, label: str) -> Call:
        return Call("==", (Name(variable), self.constant(label)))

    @cached_property
    def grades(self) -> Family:
        """The family of terms that give each category a degree of its own."""
        names = tuple(f"{label}_" if label == "x" else label for label in self.labels)  # `x` is the value being graded
        parts = [
            Call("*", (Name(name), self.indicator("x", label))) for name, label in zip(names, self.labels, strict=True)
        ]
        limits = [(Constant(0.0), Name(name)) for name in names] + [(Name(name), Constant(1.0)) for name in names]
        return Family("grades", names, Call("+", tuple(parts)), tuple(Call("<=", pair) for pair in limits))

    def __str__(self) -> str:
        return f"{{{', '.join(map(self.spell, self.labels))}}}"


# The term that each category is.
CATEGORY = Family("category", ("code",), Call("==", (Name("x"), Name("code"))))
