"""Rules: the norms that they need, hedges on their conclusions, and weights that the language does not take."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from math import isfinite

from fuzzydsl.formats.system import (
    Block,
    Conclusion,
    Premise,
    Rule,
    System,
    Term,
    Variable,
    connects,
    hedged,
    tests_in,
)
from fuzzydsl.ir.defuzzifiers import SET_METHODS
from fuzzydsl.ir.model import MAX_RULES
from fuzzydsl.ir.spelling import spell_float
from fuzzydsl.syntax.diagnostics import Reporter
from fuzzydsl.syntax.tree import spell_name

MAX_HEDGES = 15  # on one rule's strength


def check_blocks(system: System, report: Reporter) -> None:
    for block in system.blocks:
        for word, norm, noun in (("and", block.and_, "conjunction"), ("or", block.or_, "disjunction")):
            if not norm and (rule := connects(block, word)):
                report.error(rule.at, f"this rule has `{word}`, but its block has no {noun}", "give the block one")
        for rule in block.rules:
            if not (isfinite(rule.weight) and rule.weight >= 0):
                report.error(rule.at, f"a rule's weight cannot be {spell_float(rule.weight)}")
        block.by_degree &= any(test.variable.is_output for rule in block.rules for test in tests_in(rule.premise))


def settle_conclusions(system: System, report: Reporter) -> None:
    terms = (part.term for rule in system.rules for part in rule.conclusions)
    if sum(len(term.numbers) // 2 for term in terms if term.family == "singletons") > MAX_RULES:
        report.fail(system.rules[0].at, f"with a rule for each singleton, this would have over {MAX_RULES:,} rules")
    for block in system.blocks:
        for rule in block.rules:
            rule.conclusions = [part for part in rule.conclusions if part.variable.enabled]
            if system.dialect.is_fuzzylite:
                rule.conclusions = list(_carried(rule, report))
            rule.conclusions = [point for part in rule.conclusions for point in _points(system, block, rule, part)]


def _carried(rule: Rule, report: Reporter) -> Iterator[Conclusion]:
    """In fuzzylite, a conclusion's hedges change the rule's strength, for the conclusions after it as well."""
    hedges: tuple[str, ...] = ()
    for part in rule.conclusions:
        hedges = part.hedges + hedges
        if len(hedges) > MAX_HEDGES:
            report.fail(rule.at, f"a rule's conclusions may have at most {MAX_HEDGES} hedges")
        yield Conclusion(part.variable, part.term, (), hedges)


def _points(system: System, block: Block, rule: Rule, part: Conclusion) -> Iterator[Conclusion]:
    """FCL's singletons go through the implication like any set. jFuzzyLogic can put several in one term."""
    term = part.term
    if term.family == "singletons":
        points = [
            (part.variable.added(Term(term.name, "singleton", (at,), at=term.at)), degree)
            for at, degree in zip(term.numbers[::2], term.numbers[1::2], strict=True)
        ]
    else:
        points = [(term, 1.0)]
    is_point = term.family.startswith("singleton") or (term.is_equation and system.dialect.name == "jfuzzylogic")
    for point, degree in points:
        hedges = part.degree_hedges
        if is_point and (degree != 1 or (rule.weight > 1 and block.implication != "product")):
            height = spell_float(degree)
            hedges = (system.declared_hedge(f"{block.implication}_{height}", f"{block.implication}(m, {height})"),)
        yield Conclusion(part.variable, point, part.hedges, hedges)


def weighted(system: System, rule: Rule) -> Premise:
    """The premise, with the weight as a hedge."""
    weight = spell_float(rule.weight)
    hedges = () if rule.weight == 1 else (system.declared_hedge(f"times_{weight}", f"{weight} * m"),)
    return hedged(rule.premise, hedges)


def cut_terms(system: System) -> list[Term]:
    """The sets that rules cut off at their strengths."""
    parts = (part for b in system.blocks if b.implication == "min" for rule in b.rules for part in rule.conclusions)
    return list({p.term: None for p in parts if p.variable.method and p.variable.method.method in SET_METHODS})


def is_scale_free(system: System, blocks: list[Block], with_heights: bool = False) -> bool:
    """Whether no result changes if the strengths of all the rules in these blocks are multiplied by one number.

    The heights of the `cut_terms` may be multiplied along with them.
    """
    cut = set(cut_terms(system) if with_heights else ())
    parts = [(block, part) for block in blocks for rule in block.rules for part in rule.conclusions]
    others = (rule for block in system.blocks if block not in blocks for rule in block.rules)
    shared = {part.variable for rule in others for part in rule.conclusions} | system.tested()

    def scales(block: Block, part: Conclusion) -> bool:
        if not (method := part.variable.method) or method.sums or method.method == "tsukamoto":
            return False
        if method.method == "weighted_average":
            return not part.term.reads_strength
        return block.implication == ("min" if part.term in cut else "product")

    return all(
        scales(block, part)
        and part.variable.aggregate in (None, "sum", "max")
        and not (part.degree_hedges or part.variable in shared)
        for block, part in parts
    )


def settle_scale(system: System) -> None:
    """Weights and heights above 1 come down, where only their ratios count."""
    cut = cut_terms(system)
    heights = [term.height * max(term.numbers[1::2] if term.family == "points" else [1.0], default=0) for term in cut]
    is_tall = max(heights, default=0) > 1 and not any(term.formula for term in cut)
    greatest = max([rule.weight for rule in system.rules] + heights * is_tall, default=0.0)
    if greatest > 1 and is_scale_free(system, system.blocks, with_heights=is_tall):
        system.scale(1 / greatest, cut if is_tall else ())


def settle_degrees(system: System, report: Reporter) -> None:
    """After this, a rule has one strength for all its conclusions, one for each output, and a weight of at most 1."""
    for block in system.blocks:
        for rule in block.rules:
            if rule.weight > 1 and (feature := _needing_degrees(block, rule)):
                report.error(rule.at, f"{feature} cannot take a rule's strength above 1", "lower its weight")
            if not rule.conclusions:
                text = " ".join(report.source.text[rule.at.start : rule.at.end].split())
                system.closing_notes.append(f"This rule concluded nothing: {text}")
        block.rules = [part for rule in block.rules for part in _split(system, block, rule)]


def _needing_degrees(block: Block, rule: Rule) -> str | None:
    methods = {part.variable.method.method for part in rule.conclusions if part.variable.method}
    if methods.intersection(SET_METHODS) and block.implication not in ("min", "product"):
        return f"the implication `{block.implication}`"
    return "Tsukamoto's inverses" if "tsukamoto" in methods else None


def _split(system: System, block: Block, rule: Rule) -> Iterator[Rule]:
    notes = rule.notes
    for hedges, parts in groupby(rule.conclusions, lambda part: part.degree_hedges):
        premise, weight = rule.premise, rule.weight
        if hedges or weight > 1:
            premise, weight = hedged(weighted(system, rule), _once_fired(system, block, hedges)), 1.0
        conclusions: dict[Variable, Conclusion] = {}
        for part in (*parts, None):
            if not part or part.variable in conclusions:
                yield replace(rule, premise=premise, conclusions=list(conclusions.values()), weight=weight, notes=notes)
                conclusions, notes = {}, []
            if part:
                conclusions[part.variable] = part._replace(degree_hedges=())


def _once_fired(system: System, block: Block, hedges: tuple[str, ...]) -> tuple[str, ...]:
    """Most tools skip a rule of strength 0, so that even `not` makes nothing of it."""
    if "not" not in hedges or (system.dialect.name == "fuzzylite8" and not block.activation):
        return hedges
    formula = "".join(f"{spell_name(hedge)}(" for hedge in hedges) + "m" + ")" * len(hedges)
    return (system.declared_hedge("_".join([*hedges, "once_fired"]), f"where(m > 0, {formula}, 0)"),)
