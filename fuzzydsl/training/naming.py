"""Words for the terms that training made. They are given last, since optimisers move terms past each other."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from fuzzydsl.analysis.terms import degrees, middle, span_of
from fuzzydsl.compiler.arrays import Floats
from fuzzydsl.data.rows import Rows
from fuzzydsl.ir.categories import Categories
from fuzzydsl.ir.model import Model
from fuzzydsl.ir.variables import Variable
from fuzzydsl.training.editing import redirected, with_terms

_LADDERS = [
    words.split()
    for words in (
        "low high",
        "low medium high",
        "very_low low high very_high",
        "very_low low medium high very_high",
        "lowest very_low low high very_high highest",
        "lowest very_low low medium high very_high highest",
    )
]
SLACK = 0.3  # how far a term may lie from where its rank's word suggests


def placeholder(number: int) -> str:
    """What a partitioner calls a term until training ends."""
    return f"#{number}"


def named(model: Model, rows: Rows, learned: Collection[str]) -> Model:
    """With new terms, and those of the `learned` variables, in order and under names that say where they lie."""
    declared, terms, names = rows.dataset.model.variables, {}, dict[tuple[str, str], str]()
    for variable in model.variables.values():
        own = {term.name for term in declared[variable.name].terms if variable.name not in learned}
        if variable.terms and own.isdisjoint(term.name for term in variable.terms):
            order, words = _words(variable, rows.columns[variable.name])
            pairs = list(zip((variable.terms[place] for place in order), _numbered(words, variable), strict=True))
            terms[variable.name] = [replace(term, name=name) for term, name in pairs]
            names |= {(variable.name, term.name): name for term, name in pairs if name != term.name}
    return with_terms(redirected(model, names) if names else model, terms)


def _words(variable: Variable, column: Floats) -> tuple[list[int], list[str]]:
    """The terms' order, and a word for each in that order."""
    if categories := variable.categories:
        table = np.array([degrees(term, np.array(list(categories.values))) for term in variable.terms])
        order = np.argsort(table.argmax(axis=1), kind="stable").tolist()
        return order, [_mixture(categories, table[place]) for place in order]
    seen = span_of(replace(variable, range=None), column)
    middles = np.array([middle(term, seen) for term in variable.terms])
    order = np.argsort(middles, kind="stable").tolist()
    if len(order) == 1 and degrees(variable.terms[0], np.array(seen)).min() > 0.49:
        return order, ["any"]
    along = np.clip((middles[order] - seen[0]) / (seen[1] - seen[0]), 0, 1)
    leads = [np.count_nonzero(column < place) - np.count_nonzero(column > place) for place in middles[order]]
    among = np.array(leads) / len(column) / 2 + 0.5
    return order, _by_place(np.array([along, among]))


def _by_place(shares: Floats) -> list[str]:
    """For rising places from 0 to 1: a line of them along the range, and a line of them among the rows.

    Terms that are spread out by either measure go by rank. Two that both lie midway are never `low` and `high`.
    """
    count = shares.shape[1]
    expected = (np.arange(count) + 0.5) / count
    for line in shares if 2 <= count <= len(_LADDERS) + 1 else ():
        if abs(line - expected).max() <= SLACK and np.diff(line).min() >= 0.3 / count:
            return _LADDERS[count - 2]
    zones = _LADDERS[1 if count <= 2 else 3]
    return [zones[zone] for zone in np.minimum(np.average(shares, 0, [2, 1]) * len(zones), len(zones) - 1).astype(int)]


def _mixture(categories: Categories, grades: Floats) -> str:
    strong = [label for label, grade in zip(categories.labels, grades, strict=True) if grade >= 0.5 * grades.max()]
    weak = [label for label in categories.labels if label not in strong]
    if not weak:
        return "any"
    if len(strong) > 2 and len(weak) == 1:
        return f"all_but_{weak[0]}"
    return f"mostly_{'_or_'.join(strong) if len(strong) <= 3 else categories.labels[int(grades.argmax())]}"


def _numbered(words: Sequence[str], variable: Variable) -> list[str]:
    """A word that repeats, or that a category has, gets a number."""
    taken = set(variable.categories.labels if variable.categories else ())
    counts, numbers, names = Counter([*words, *taken]), Counter[str](), []
    for word in words:
        name = word
        while name in taken or (name == word and counts[word] > 1):
            numbers[word] += 1
            name = f"{word}_{numbers[word]}"
        taken.add(name)
        names.append(name)
    return names
