"""Rules as `if ... then ...`, for .fll and .fcl."""

from fuzzydsl.formats import vocabulary
from fuzzydsl.formats.system import Group, Premise, Rule, Term, Test, Variable
from fuzzydsl.formats.writing.target import Target
from fuzzydsl.ir.spelling import spell_float


def sentence(rule: Rule, target: Target) -> str:
    """fuzzylite knows its keywords only in lower case, and the standard has them in capitals."""
    keyword = str.lower if target.is_fuzzylite else str.upper

    def proposition(variable: Variable, term: Term, hedges: tuple[str, ...]) -> str:
        words = ["is", *(vocabulary.HEDGES[hedge] for hedge in hedges)]
        return " ".join([variable.name, *map(keyword, words), term.name])

    def premise(part: Premise) -> str:
        if isinstance(part, Test):
            return proposition(*part)
        if part.word == "not":
            return f"NOT ({premise(part.parts[0])})"
        texts = [f"({premise(p)})" if isinstance(p, Group) and p.word != "not" else premise(p) for p in part.parts]
        return keyword(f" {part.word} ").join(texts)

    parts = [proposition(part.variable, part.term, part.degree_hedges) for part in rule.conclusions]
    words = [
        keyword("if"),
        premise(rule.premise),
        keyword("then"),
        (" and " if target.is_fuzzylite else ", ").join(parts),
    ]
    return " ".join(words + [keyword("with"), spell_float(rule.weight)] * (rule.weight != 1))


def weighting(output: Variable) -> str:
    """The method of an output, where Tsukamoto's is one of the weighted ones."""
    assert output.method
    if output.method.method == "tsukamoto":
        return "weighted_sum" if output.method.sums else "weighted_average"
    return output.method.method
