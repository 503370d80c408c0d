"""Classifiers: a probability for each category, and the likeliest."""

from collections.abc import Sequence

from fuzzydsl.compiler.graph import Array, Node, apply, fold, real, where
from fuzzydsl.compiler.lowering.premises import Firing, Premises
from fuzzydsl.compiler.lowering.sparse import joined
from fuzzydsl.compiler.lowering.strengths import write_strengths
from fuzzydsl.compiler.lowering.sugeno import Sugeno
from fuzzydsl.compiler.program import Builder, Write
from fuzzydsl.ir.categories import Categories
from fuzzydsl.ir.rules import Is
from fuzzydsl.ir.variables import Output


class Scores(Sugeno):
    """Rules give scores, and the probabilities are the softmax of their averages."""

    def write(self, build: Builder, degrees: Array) -> tuple[list[Node], Node]:
        scores, fired = super().write(build, degrees)
        odds, top = build.array("odds", build.size("CLASSES", len(scores))), apply("detach", fold("max", scores))
        build.assign(*(Write(odds[place], apply("decay", score - top)) for place, score in enumerate(scores)))
        total = fold("+", (odds[place] for place in range(len(scores))))
        return [odds[place] / total for place in range(len(scores))], fired


class Votes:
    """Rules name classes. Each class aggregates its rules' strengths, and its probability is its share of the sum."""

    def __init__(self, output: Output, premises: Premises) -> None:
        assert output.categories
        self.labels, firings = output.categories.labels, list(premises.firings(output))
        self.log = premises.decays(firings)
        votes: dict[str, list[Firing]] = {}
        for firing in firings:
            assert isinstance(firing.conclusion, Is)
            votes.setdefault(firing.conclusion.term, []).append(firing)
        self.gates = joined(premises, votes, premises.model.aggregation(output), self.log)

    def write(self, build: Builder, degrees: Array) -> tuple[list[Node], Node]:
        strengths, total = write_strengths(list(self.gates.values()), self.log, build, degrees)
        shares = {label: strengths[place] / total for place, label in enumerate(self.gates)}
        return [shares.get(label, real(0)) for label in self.labels], total > 0


def likeliest(probabilities: Sequence[Node], categories: Categories) -> Node:
    """Its code. A tie goes to the one declared first."""
    top, (*codes, choice) = fold("max", probabilities), map(real, categories.codes.values())
    for code, probability in reversed(list(zip(codes, probabilities, strict=False))):
        choice = where(probability >= top, code, choice)
    return choice
