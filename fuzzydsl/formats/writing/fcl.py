"""A System as FCL: in fuzzylite's dialect, in jFuzzyLogic's, or with nothing but points and singletons."""

from collections.abc import Iterator
from math import isfinite

from fuzzydsl.formats import vocabulary
from fuzzydsl.formats.system import Block, System, Term, Variable, connects
from fuzzydsl.formats.writing import shapes
from fuzzydsl.formats.writing.sentences import sentence, weighting
from fuzzydsl.formats.writing.target import Target
from fuzzydsl.ir.spelling import spell_float

_JFUZZYLOGIC = vocabulary.by_family(vocabulary.JFUZZYLOGIC_SHAPES)


def write(system: System, target: Target) -> Iterator[str]:
    yield f"FUNCTION_BLOCK {system.name}"
    for keyword, variables in (("VAR_INPUT", system.inputs), ("VAR_OUTPUT", system.outputs)):
        yield from ("", keyword, *(f"  {variable.name} : REAL;" for variable in variables), "END_VAR")
    for variable in system.variables:
        keyword = "DEFUZZIFY" if variable.is_output else "FUZZIFY"
        lines = [f"TERM {term.name} := {_term(system, variable, term, target)}" for term in variable.terms]
        ends = variable.range if target.is_fuzzylite or variable.is_output else None
        if ends and (target.is_fuzzylite or all(map(isfinite, ends))):
            lines.insert(0, "RANGE := ({} .. {})".format(*map(spell_float, ends)))
        lines += _method(variable, target) if variable.is_output else ()
        yield from ("", f"{keyword} {variable.name}", *(f"  {line};" for line in lines), f"END_{keyword}")
    for block in system.blocks:
        rules = [f"RULE {number} : {sentence(rule, target)}" for number, rule in enumerate(block.rules, 1)]
        lines = [*_norms(block, target), *rules]
        yield from ("", f"RULEBLOCK {block.name}", *(f"  {line};" for line in lines), "END_RULEBLOCK")
    yield from ("", "END_FUNCTION_BLOCK")


def _term(system: System, variable: Variable, term: Term, target: Target) -> str:
    if term.family == "points" or (not target.is_fuzzylite and _is_outlined(term, target)):
        return " ".join(f"({spell_float(x)}, {spell_float(degree)})" for x, degree in shapes.points(term))
    if term.family == "constant" or (term.family == "singleton" and term.height == 1 and not target.is_fuzzylite):
        return "FUNCTION " * _has_functions(variable, target) + spell_float(term.numbers[0])
    if target.is_fuzzylite:
        kind, details = shapes.for_fuzzylite(system, term, target)
        return f"{kind[0].upper()}{kind[1:]} {details}"
    if target.among("jfuzzylogic") and term.height == 1:
        if row := shapes.linear(system, term, target):
            parts = [f"({spell_float(n)} * {other.name})" for n, other in zip(row, system.inputs, strict=False)]
            return f"FUNCTION {' + '.join([*parts, f'({spell_float(row[-1])})'])}"
        family, numbers = term.family, term.numbers
        if family in ("cosine", "rectangle"):
            half = "half_cosine", (numbers[0], numbers[1] / 2)
            family, numbers = half if family == "cosine" else ("trapezoid", shapes.corners(term) or ())
        if (shape := _JFUZZYLOGIC.get(family)) and not (family == "gaussian2" and numbers[0] > numbers[2]):
            return f"{shape.name} {shapes.numbers_text(shape.write(numbers))}"
    shapes.refuse_term(variable, term, target)


def _is_outlined(term: Term, target: Target) -> bool:
    corners = shapes.corners(term)
    if not corners or term.family == "singleton":
        return False
    return not (target.among("jfuzzylogic") and term.height == 1 and all(map(isfinite, corners)))


def _has_functions(output: Variable, target: Target) -> bool:
    return not target.is_fuzzylite and any(term.family == "function" for term in output.terms)


def _method(output: Variable, target: Target) -> Iterator[str]:
    method = weighting(output)
    if method == "weighted_sum" and not target.is_fuzzylite:
        target.refuse("`weighted_sum`")
    yield f"METHOD : {'COGF' if _has_functions(output, target) else vocabulary.FCL_METHODS[method]}"
    default = "nan" if output.default is None else spell_float(output.default)
    if target.is_fuzzylite:
        if output.aggregate and (output.aggregate != "sum" or not method.startswith("weighted")):
            yield f"ACCU : {target.norm(output.aggregate)}"
        yield from ["LOCK : RANGE"] * output.clamp
        yield f"DEFAULT := {default}{' | NC' * output.holds}"
    elif output.holds or output.default is not None:
        yield f"DEFAULT := {'NC' if output.holds else default}"
    else:
        target.note(f"`{output.name}` has no default, so where no rule fires it may keep its last value")


def _norms(block: Block, target: Target) -> Iterator[str]:
    stated = {"AND": block.and_, "OR": block.or_, "ACT": block.implication}
    if not target.is_fuzzylite:
        used = [word for word in ("AND", "OR") if connects(block, word.lower())]
        if len(used) == 2 and vocabulary.DUALS.get(block.and_ or "") != block.or_:
            target.need(f"`and = {block.and_}` with `or = {block.or_}`, which are not duals", "iec")
        stated |= {word: None for word in ("AND", "OR") if word not in used}
        aggregates = {part.variable.aggregate for rule in block.rules for part in rule.conclusions}
        if len(aggregates) > 1:
            target.refuse("one block of rules for outputs that differ in `aggregate`")
        stated["ACCU"] = aggregates.pop()
        allowed = {"OR": set(vocabulary.DUALS.values()), "ACT": {"min", "product"}, "AND": set(vocabulary.DUALS)}
        allowed["ACCU"] = {"max", "bounded_sum", "sum", *["probabilistic_sum"] * target.among("jfuzzylogic")}
        for word, norm in stated.items():
            if norm and norm not in allowed[word]:
                target.refuse(f"the norm `{norm}` as {word}")
    for word, norm in stated.items():
        if norm:
            is_probor = (word, norm) == ("ACCU", "probabilistic_sum")
            yield f"{word} : {'PROBOR' if is_probor else target.norm(norm)}"
