"""A System as .fll that fuzzylite 6 and 8 read alike."""

from collections.abc import Iterator
from math import inf

from fuzzydsl.formats import vocabulary
from fuzzydsl.formats.reading.text import printable
from fuzzydsl.formats.system import System, Variable
from fuzzydsl.formats.writing.sentences import sentence, weighting
from fuzzydsl.formats.writing.shapes import for_fuzzylite, numbers_text
from fuzzydsl.formats.writing.target import Target
from fuzzydsl.ir.spelling import spell_float


def write(system: System, target: Target) -> Iterator[str]:
    yield f"Engine: {system.name}"
    for variable in system.variables:
        yield f"{'Output' if variable.is_output else 'Input'}Variable: {variable.name}"
        yield from (f"  {key}: {value}" for key, value in _entries(variable, target))
        for term in variable.terms:
            kind, details = for_fuzzylite(system, term, target)
            yield f"  term: {term.name} {kind[0].upper()}{kind[1:]} {details}"
    for block in system.blocks:
        yield f"RuleBlock: {block.name}"
        yield "  enabled: true"
        for key, norm in (("conjunction", block.and_), ("disjunction", block.or_), ("implication", block.implication)):
            yield f"  {key}: {target.norm(norm) if norm else 'none'}"
        yield "  activation: General"
        yield from (f"  rule: {sentence(rule, target)}" for rule in block.rules)


def _entries(variable: Variable, target: Target) -> Iterator[tuple[str, str]]:
    yield from (("description", printable(note).replace("#", "")) for note in variable.notes)
    yield "enabled", "true"
    yield "range", numbers_text(variable.range or (-inf, inf))
    yield "lock-range", str(variable.clamp).lower()
    if method := variable.method:
        is_plain_mean = not method.samples and variable.aggregate == "sum"
        detail = method.samples or ("Tsukamoto" if method.method == "tsukamoto" else "TakagiSugeno")
        yield "aggregation", "none" if is_plain_mean or not variable.aggregate else target.norm(variable.aggregate)
        yield "defuzzifier", f"{vocabulary.FLL_METHODS[weighting(variable)]} {detail}"
        yield "default", "nan" if variable.default is None else spell_float(variable.default)
        yield "lock-previous", str(variable.holds).lower()
