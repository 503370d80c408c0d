"""What fuzzylite does only with further rules, and at times a further output."""

from dataclasses import replace
from math import log

from fuzzydsl.formats.system import Block, Conclusion, Rule, System, Term, Test, Variable, call, connects, joined
from fuzzydsl.formats.writing.target import Target
from fuzzydsl.ir.defuzzifiers import Defuzzifier
from fuzzydsl.ir.expressions import Name


def _extra_output(system: System, output: Variable, wish: str) -> Variable:
    return Variable(system.names().new(wish), True, hidden=True, notes=[f"a step towards {output.name}"])


def join_rules(system: System, output: Variable, target: Target) -> None:
    """fuzzylite 6 adds up the rules that share a term, so each term must be left with one."""
    feature = f"`aggregate = {output.aggregate}` on the equations of `{output.name}`"
    if output in system.tested():
        target.refuse(f"{feature}, which later rules test")
    groups: dict[Term, list[Rule]] = {}
    blocks: dict[Block, None] = {}
    for block in system.blocks:
        for rule in block.rules:
            for part in (part for part in rule.conclusions if part.variable is output):
                groups.setdefault(part.term, []).append(rule)
                blocks[block] = None
    last = Block(f"{output.name}_rules", [], next(iter(blocks)).and_, output.aggregate, by_degree=True)
    if _or_can_join(list(blocks), list(groups.values()), last):
        for term, rules in groups.items():
            premise = joined("or", [rule.premise for rule in rules])
            last.rules.append(Rule(premise, [Conclusion(output, term)], rules[0].weight))
        for block in blocks:
            for rule in block.rules:
                rule.conclusions = [part for part in rule.conclusions if part.variable is not output]
            block.rules = [rule for rule in block.rules if rule.conclusions]
    elif target.format == "fis":
        target.refuse(feature)
    else:
        last.rules = _through_degrees(system, output, list(blocks), list(groups))
        target.note(f"the file has one more output, which joins the rules of `{output.name}` by `{output.aggregate}`")
    output.aggregate = "sum"
    system.blocks = [*(block for block in system.blocks if block.rules), last]


def _or_can_join(blocks: list[Block], groups: list[list[Rule]], joint: Block) -> bool:
    return (
        all(block.and_ == joint.and_ and not block.by_degree for block in blocks)
        and all(block.or_ == joint.or_ or not connects(block, "or") for block in blocks)
        and all(rule.weight == (rules[0].weight if joint.or_ == "max" else 1) for rules in groups for rule in rules)
        and not any(part.degree_hedges for rules in groups for rule in rules for part in rule.conclusions)
    )


def _through_degrees(system: System, output: Variable, blocks: list[Block], terms: list[Term]) -> list[Rule]:
    """The rules conclude another output instead. The result passes each of its terms' degrees on."""
    system.outputs.append(extra := _extra_output(system, output, f"{output.name}_degrees"))
    extra.range, extra.method, extra.aggregate = (0.0, 1.0), Defuzzifier("centroid", 100, "midpoints"), output.aggregate
    twins = {term: extra.added(Term(term.name, "rectangle", (0.0, 1.0))) for term in terms}
    for block in blocks:
        block.implication = block.implication or "min"
        for rule in block.rules:
            rule.conclusions = [
                part._replace(variable=extra, term=twins[part.term]) if part.variable is output else part
                for part in rule.conclusions
            ]
    return [Rule(Test(extra, twin), [Conclusion(output, term)]) for term, twin in twins.items()]


def exponentiate(system: System, output: Variable, target: Target) -> None:
    """The rules conclude another output, the logarithm, and one more rule undoes it."""
    extra = _extra_output(system, output, f"log_{output.name}")
    extra.terms, extra.method, extra.aggregate = output.terms, output.method, output.aggregate
    extra.default = None if output.default is None or output.holds else log(output.default)
    for rule in system.rules:
        rule.conclusions = [p._replace(variable=extra) if p.variable is output else p for p in rule.conclusions]
    output.terms = [Term("value", "function", formula=call("exp", Name(extra.name)))]
    output.method, output.aggregate = Defuzzifier("weighted_average"), "sum"
    system.outputs.insert(system.outputs.index(output), extra)
    last = system.blocks[-1]
    system.blocks.append(
        replace(last, name="exp", rules=[Rule(system.always(), [Conclusion(output, output.terms[0])])])
    )
    target.note(f"the file has one more output, which is the logarithm of `{output.name}`")
