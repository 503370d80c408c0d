"""What a model must do throughout its inputs' ranges."""

from dataclasses import dataclass, field

from fuzzydsl.ir.spelling import spell_list
from fuzzydsl.syntax.tree import Comments, spell_name

TRENDS = {"increases": 1, "decreases": -1}


@dataclass(frozen=True)
class Bounds:
    output: str
    low: float
    high: float
    comments: Comments = field(default=Comments(), compare=False)

    def __str__(self) -> str:
        return f"{spell_name(self.output)} in {spell_list((self.low, self.high))}"


@dataclass(frozen=True)
class Trend:
    """The output may stay level, but never goes the other way."""

    output: str
    word: str
    input: str
    comments: Comments = field(default=Comments(), compare=False)

    @property
    def sign(self) -> int:
        return TRENDS[self.word]

    def __str__(self) -> str:
        return f"{spell_name(self.output)} {self.word} with {spell_name(self.input)}"


Requirement = Bounds | Trend
