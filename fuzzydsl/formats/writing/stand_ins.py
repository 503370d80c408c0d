"""Terms of other kinds, which stand in for those that fuzzylite 6 would get wrong."""

from dataclasses import replace

from fuzzydsl.compiler.lowering.nodes import samples
from fuzzydsl.formats.system import ARGUMENT, NEAR_SAMPLES, System, Term, Variable, call
from fuzzydsl.formats.writing.shapes import corners
from fuzzydsl.formats.writing.target import Target
from fuzzydsl.ir.defuzzifiers import SET_METHODS, Defuzzifier
from fuzzydsl.ir.expressions import Call, Expression, substitute


def give_each_rule_a_term(system: System, output: Variable) -> None:
    seen: set[Term] = set()
    for rule in system.rules:
        for place, part in enumerate(rule.conclusions):
            if part.variable is output and part.term in seen:
                output.terms.append(copy := replace(part.term))
                rule.conclusions[place] = part._replace(term=copy)
            seen.add(part.term)


def write_out_inverses(system: System, output: Variable) -> None:
    """It inverts only plain ramps rightly. But in an output's `Function`, `x` is the rule's strength."""
    assert output.method
    output.terms = [term for term in output.terms if term.inverse]
    is_heavy = any(rule.weight > 1 for rule in system.rules)
    for term in output.terms:
        assert term.inverse
        degree = call("min", call("/", ARGUMENT, term.height), 1) if term.height != 1 or is_heavy else ARGUMENT
        term.formula = _without_comparisons(substitute(term.inverse, {ARGUMENT.name: degree}))
        term.family, term.numbers, term.height = "function", (), 1.0
    output.method = Defuzzifier("weighted_sum" if output.method.sums else "weighted_average")


def _without_comparisons(expression: Expression) -> Expression:
    """Its own have a tolerance of 1e-6, and a comma, which a .fis file cannot hold."""
    if not isinstance(expression, Call):
        return expression
    match expression.function, [*map(_without_comparisons, expression.arguments)]:
        case "min" | "max" as function, [a, b]:
            distance = call("abs", call("+", a, call("neg", b)))
            return call("/", call("+", a, b, distance if function == "max" else call("neg", distance)), 2)
        case ("<=", [a, b]) | (">=", [b, a]):
            excess = call("+", a, call("neg", b))
            return call("^", 0, call("+", excess, call("abs", excess)))  # of all powers of 0, only the 0th is 1
        case ("<", [b, a]) | (">", [a, b]):
            return call("not", _without_comparisons(call("<=", a, b)))
        case function, parts:
            return Call(function, tuple(parts))
    return expression


def sample_constants(system: System, target: Target) -> None:
    """A .fis file has one method. Beside a centroid, each rule's constant becomes a spike on a sample of its own."""
    sets = [output for output in system.outputs if output.method and output.method.method in SET_METHODS]
    for output in (output for output in system.outputs if sets and output not in sets):
        feature = f"the equations of `{output.name}` beside the sets of `{sets[0].name}`"
        methods = [variable.method and variable.method.method for variable in (output, sets[0])]
        if methods != ["weighted_average", "centroid"] or not output.range or not target.dialect.samples:
            target.refuse(feature)
        give_each_rule_a_term(system, output)
        output.terms = system.concluded()[output]
        free = [x for x, _ in samples(output.range, target.dialect.samples, target.dialect.grid)]
        step = free[1] - free[0]
        for term in output.terms:
            value = term.numbers[0] if term.family == "constant" else target.refuse(feature)
            if not (near := sorted((abs(x - value), x) for x in free if abs(x - value) <= NEAR_SAMPLES * step)):
                target.refuse(feature)
            free.remove(x := near[0][1])
            output.constants.append(value)
            term.family, term.numbers = "rectangle", tuple(float(f"{x + step * side:.12g}") for side in (-0.4, 0.4))
        output.method = Defuzzifier("centroid", target.dialect.samples, target.dialect.grid)
        output.aggregate = sets[0].aggregate


def silence_spikes(system: System, output: Variable) -> None:
    """Where only sets of no area fire, it gives nan and not the default. So their rules must not fire."""
    assert output.method and output.range
    method = output.method
    sampled = {x for x, _ in samples(output.range, method.samples, method.grid)} if method.samples else set()
    spikes = {t for t in output.terms if (ends := corners(t)) and ends[0] == ends[3] and ends[0] not in sampled}
    for rule in system.rules if spikes else ():
        if rest := [part for part in rule.conclusions if part.term not in spikes]:
            rule.conclusions = rest
        else:
            rule.weight = 0.0
