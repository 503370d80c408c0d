"""fuzzylite's activation methods, which let only some of a block's rules count."""

from collections.abc import Iterator
from dataclasses import replace

from fuzzydsl.formats.rewriting.intermediates import Intermediates
from fuzzydsl.formats.rewriting.rules import is_scale_free, weighted
from fuzzydsl.formats.system import Activation, Block, System, call, hedged
from fuzzydsl.ir.expressions import Expression, Name
from fuzzydsl.ir.spelling import spell_float
from fuzzydsl.syntax.diagnostics import Reporter

MAX_RANKED = 200  # rules, each of which is compared with all the others
_WORDS = {">": "above", ">=": "from", "<": "below", "<=": "up_to", "==": "at", "!=": "not_at"}


def rewrite(system: System, block: Block, intermediates: Intermediates, report: Reporter) -> None:
    if not (activation := block.activation) or not block.rules:
        return
    if activation.method == "threshold":
        limit = spell_float(activation.threshold)
        name, formula = f"only_{_WORDS[activation.comparison]}_{limit}", f"m {activation.comparison} {limit}"
        hedge = system.declared_hedge(name, f"where({formula}, m, 0)")
        for rule in block.rules:
            rule.premise, rule.weight = hedged(weighted(system, rule), (hedge,)), 1.0
    elif activation.method == "proportional" and is_scale_free(system, [block]):
        block.notes.append("Proportional activation changes no result of these rules.")
    else:
        if len(block.rules) > MAX_RANKED and activation.method != "proportional":
            report.fail(activation.at, f"this activation can be imported for at most {MAX_RANKED} rules")
        intermediates.require_values(block, activation.at)
        _rank(system, block, activation, intermediates)


def _rank(system: System, block: Block, activation: Activation, intermediates: Intermediates) -> None:
    """One block finds the rules' strengths, formulas choose among them, and the rules conclude from what is left."""
    first = replace(block, name=f"{block.name}_strengths".lstrip("_"), rules=[], implication=None, notes=[])
    strengths = [intermediates.strength(f"strength{n}", rule, first) for n, rule in enumerate(block.rules, 1)]
    system.blocks.insert(system.blocks.index(block), first)
    if activation.method == "proportional":
        total = Name(intermediates.value("total", call("+", 0, *strengths), activation.at).name)
        degrees: list[Expression] = [call("where", call(">", s, 0), call("/", s, total), 0) for s in strengths]
    else:
        degrees = list(_chosen(activation, strengths))
    for number, (rule, degree) in enumerate(zip(block.rules, degrees, strict=True), 1):
        rule.premise, rule.weight = intermediates.degree(f"rule{number}", degree, block, rule.at), 1.0
    block.notes.append(f"The activation was {activation.method.title()}, which the hidden outputs work out.")


def _chosen(activation: Activation, strengths: list[Name]) -> Iterator[Expression]:
    """A rule keeps its strength if it fires, and few enough rules come before it. Ties go to the earlier rule."""

    def fires(strength: Name) -> Expression:
        return call(">=", strength, activation.threshold) if activation.threshold > 0 else call(">", strength, 0)

    for place, own in enumerate(strengths):
        earlier, later = strengths[:place], strengths[place + 1 :]
        if activation.method in ("first", "last"):
            before = list(map(fires, earlier if activation.method == "first" else later))
        else:
            sign = ">" if activation.method == "highest" else "<"
            rivals = [*((other, f"{sign}=") for other in earlier), *((other, sign) for other in later)]
            before = [call("and", fires(other), call(beats, other, own)) for other, beats in rivals]
        yield call("where", call("and", fires(own), call("<", call("+", 0, *before), activation.rules)), own, 0)
