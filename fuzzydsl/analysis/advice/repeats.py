"""Rules that share a premise, and say the same or opposite things about an output."""

from collections import Counter
from collections.abc import Hashable, Iterator
from math import prod
from textwrap import shorten

from fuzzydsl.analysis.advice.sites import Finding, Sites, Written
from fuzzydsl.ir.model import Model
from fuzzydsl.ir.printer import spell_conclusion
from fuzzydsl.ir.rules import Block, Conclusion, Equation, Is, Premise


def repeated_rules(model: Model, sites: Sites) -> Iterator[Finding]:
    earlier: dict[Hashable, dict[Conclusion, Written]] = {}
    for written in sites.rules:
        premise = _key(written.rule.premise, written.block)
        for conclusion in written.rule.conclusions:
            category = conclusion.category if isinstance(conclusion, Equation) else None
            alike = earlier.setdefault((premise, written.block.chaining, conclusion.variable, category), {})
            if not alike:
                alike[conclusion] = written
            elif (twin := alike.setdefault(conclusion, written)) is not written:
                message = (
                    f"this repeats the rule on line {sites.line(twin.at)}: the same premise gives {_said(conclusion)}"
                )
                yield Finding(written.at, message, "remove one of them")
                break
            elif _rivals(model, (first := next(iter(alike.items()))), (conclusion, written)):
                message = f"this contradicts the rule on line {sites.line(first[1].at)}: the same premise gives "
                fix = "keep one; or to blend them, give each a weight, as in `with 0.5`"
                yield Finding(written.at, f"{message}{_said(first[0])} there and {_said(conclusion)} here", fix)
                break


def _key(premise: Premise, block: Block) -> Hashable:
    """The same for premises that differ only in the order of their parts."""
    if isinstance(premise, Is):
        return premise.variable, premise.term, *[hedge.name for hedge in premise.hedges]
    formula = {"and": block.and_, "or": block.or_}.get(premise.word, premise.hedge)
    parts = Counter([_key(part, block) for part in premise.parts])
    return premise.word, formula and formula.name, frozenset(parts.items())


def _rivals(model: Model, *pair: tuple[Conclusion, Written]) -> bool:
    """Weights say that a blend is meant, and a sum is made of parts. `is not high` and `is low` can both hold."""
    (first, _), (second, _) = pair
    defuzzifier = model.all_outputs[first.variable].defuzzify
    if any(written.rule.weight for _, written in pair) or (defuzzifier and defuzzifier.sums):
        return False
    if isinstance(first, Is) and isinstance(second, Is):
        trends = [prod(hedge.trend for hedge in conclusion.hedges) for conclusion in (first, second)]
        return sorted(trends) == ([-1, 1] if first.term == second.term else [1, 1])
    return True


def _said(conclusion: Conclusion) -> str:
    return f"`{shorten(spell_conclusion(conclusion).replace('`', ''), 50, placeholder=' ...')}`"
