"""Properties of the editor's features, on seeded random specs."""

import re
from contextlib import suppress
from random import Random

import pytest
from random_models import random_model, spec_text

import fuzzydsl
from fuzzydsl.lsp import features, rename
from fuzzydsl.lsp.context import Context, places
from fuzzydsl.lsp.document import Document
from fuzzydsl.lsp.symbols import declarations

RECIPE = """
input kind in {a, 4}; input lags(u, 1..2) (unit = "s")
data "rows.csv" (test = 30%)
train { search grid { partition grid(terms = 2..3, family = bell); optimise one_of(lm, hybrid(epochs = 5)) } }
"""
STRAYS = [*'(){}[],;=-.#"`\n', " is ", " then ", " fixed ", " table ", "\ninput ", "\nfamily ", "lags(", "", ""]


def diagnostics_of(text):
    try:
        return [found[1:] for found in fuzzydsl.parse(text).warnings]
    except fuzzydsl.SpecError as error:
        return [found[1:] for found in error.diagnostics]


@pytest.mark.parametrize("seed", range(12))
def test_no_edit_breaks_a_feature(seed):
    rng, original = Random(seed), spec_text(random_model(seed)) + RECIPE
    for _ in range(15):
        cut = rng.randrange(len(original))
        stray = rng.choice(STRAYS)
        text = original[:cut] + stray + original[cut + rng.choice([0, 0, 1, 7, 40, 10**6]) :]
        document = Document(text, None, len)
        found, expected = [each[1:] for each in document.diagnostics], diagnostics_of(text)
        assert found[: len(expected)] == expected and all(each[1] == "warning" for each in found[len(expected) :])
        declared = declarations(document)
        for offset in (cut, cut + len(stray)):
            word, _ = features.completions(declared, offset)
            assert word.start <= offset <= word.end
            if named := features.symbol_at(declared, offset):
                assert features.description(named[1])
                with suppress(fuzzydsl.FuzzyError):
                    assert rename.renamed(declared, named[1], "other")


@pytest.mark.parametrize("seed", range(12))
def test_every_name_resolves_and_a_rename_keeps_the_predictions(seed):
    text = spec_text(random_model(seed))
    declared, model = declarations(Document(text, None, len)), fuzzydsl.parse(text)
    names = [place for place in places(declared.document.outline.drafts) if place.token.type == "NAME"]
    assert {place.token.text for place in names if not Context(place, declared).meaning()} <= {"_"}
    rows = [[0.37] * len(model.inputs), [-1.3] * len(model.inputs)]
    for symbol in Random(seed).sample(list(declared.at.values()), 5):
        edited = text
        for span, new in sorted(rename.renamed(declared, symbol, "a new name").items(), reverse=True):
            edited = edited[: span.start] + new + edited[span.end :]
        other = fuzzydsl.parse(edited)
        assert re.sub("`a new name`", symbol.name, edited) == text != edited
        assert [repr(other.predictor.row(row)) for row in rows] == [repr(model.predictor.row(row)) for row in rows]
