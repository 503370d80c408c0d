"""Options that the target's tools lack, said another way where there is one."""

from collections import defaultdict
from dataclasses import replace
from math import inf, isfinite, log

from fuzzydsl.formats.rewriting.rules import is_scale_free
from fuzzydsl.formats.system import (
    Block,
    Conclusion,
    Names,
    Rule,
    System,
    Term,
    Test,
    Variable,
    call,
    connects,
    joined,
    tests_in,
)
from fuzzydsl.formats.writing.formulas import coefficients
from fuzzydsl.formats.writing.target import FUZZYLITES, Target
from fuzzydsl.ir import variables as ir
from fuzzydsl.ir.defuzzifiers import MAXIMA, SET_METHODS, Defuzzifier
from fuzzydsl.ir.expressions import Name, names_in
from fuzzydsl.ir.model import Model

FINE = 1000  # samples, where the format lets them be chosen
LEAST_STRENGTH = 1e-6  # in fuzzylite 6
LIFT = 1e200
_BOUNDED = ("triangle", "trapezoid", "ramp", "rectangle", "singleton", "points", "s_shape", "z_shape", "pi_shape")


def as_sampled(method: Defuzzifier, target: Target) -> Defuzzifier:
    """The method as the first of the target's tools will run it."""
    dialect = target.dialect
    if method.method not in SET_METHODS or (target.format == "fll" and method.grid == dialect.grid):
        return method
    grid = "ends" if dialect.grid == "trapezoid" and method.method in MAXIMA else dialect.grid
    return replace(method, samples=FINE if target.format == "fll" else dialect.samples, grid=grid)


def adapt_inputs(system: System, model: Model, target: Target) -> None:
    formulas = [term.formula for output in system.outputs for term in output.terms if term.is_equation and term.formula]
    read = {name for formula in formulas for name in names_in(formula)}
    for variable, source in zip(system.inputs, model.inputs, strict=True):
        if source.outside == "extrapolate" or not source.range:
            continue
        clamps = source.outside == "clamp" or (source.outside == "hold" and source.name not in read)
        variable.clamp = clamps and target.is_fuzzylite and target.format == "fll"
        if not variable.clamp:
            target.note(
                f"results agree within the inputs' ranges; beyond them, the file has no `outside = {source.outside}`"
            )


def adapt_output(system: System, output: Variable, source: ir.Output, target: Target) -> None:
    assert output.method
    concluded = system.concluded()[output]
    if concluded and all(term.family == "singleton" for term in concluded) and not output.method.samples:
        _weigh_singletons(output, concluded, target)
    if output.method.method == "tsukamoto":
        _adapt_tsukamoto(system, output, concluded, target)
    elif output.method.method in MAXIMA:
        _adapt_maximum(output, target)
    elif output.method.method == "bisector":
        target.need(
            "`bisector`, for which Octave's toolkit gives a sample's index", "matlab", *FUZZYLITES, "jfuzzylogic", "iec"
        )
    if output.method.method == "tsukamoto" or (output.method.method not in SET_METHODS and output.aggregate != "sum"):
        concluded = system.concluded()[output]
        if len(set(concluded)) == len(concluded):
            output.aggregate = "sum"
        elif target.among("fuzzylite"):
            _join_rules(system, output, target)
        else:
            feature = f"`aggregate = {output.aggregate}` on the equations of `{output.name}`"
            target.need(feature, "fuzzylite8", "octave", "jfuzzylogic", "iec")
    if source.transform == "log":
        target.need(f"`transform = log` on `{output.name}`", *FUZZYLITES, fix="train with `transform = none`")
        _exponentiate(system, output)
    if output.clamp and output.range:
        _adapt_clamp(system, output, output.range, target)


def _weigh_singletons(output: Variable, concluded: list[Term], target: Target) -> None:
    assert output.method
    if output.method.method != "centroid" or any(term.height != 1 for term in concluded):
        heights = "singletons with heights" if output.method.method == "centroid" else ""
        target.need(heights or f"`{output.method.method}` of singletons", *["iec"] * (not heights))
        return
    output.method = Defuzzifier("weighted_average")
    output.terms = [term for term in output.terms if term.family == "singleton"]
    for term in output.terms:
        term.family, term.formula = "constant", None


def _adapt_tsukamoto(system: System, output: Variable, concluded: list[Term], target: Target) -> None:
    target.need("`tsukamoto`", *FUZZYLITES)
    for term in concluded:
        if term.family not in ("ramp", "sigmoid", "s_shape", "z_shape", "concave"):
            target.need(
                f"`tsukamoto` with `{term.name}`, whose family it cannot invert",
                *["fuzzylite8"] * (term.family == "arc"),
            )
        if term.family != "ramp" or term.height != 1:
            if target.format == "fll":
                target.need("`tsukamoto` with other terms than plain ramps", "fuzzylite8")
            else:
                target.note("fuzzylite 6 inverts only plain ramps rightly, so its results will differ; use version 8")
    seen: set[Term] = set()
    for rule in system.rules if not output.aggregate else ():  # version 8 would add up the rules of one term
        for place, part in enumerate(rule.conclusions):
            if part.variable is output and part.term in seen:
                output.terms.append(copy := replace(part.term))
                rule.conclusions[place] = part._replace(term=copy)
            seen.add(part.term)


def _adapt_maximum(output: Variable, target: Target) -> None:
    assert output.method and output.range
    if output.method.method == "mean_of_max":
        if target.among("fuzzylite"):
            target.note("where two separate peaks are equally high, fuzzylite 6 takes the middle of the first")
    elif output.range[0] < 0 and output.method.by == "magnitude":
        target.need(f"`by = magnitude` on `{output.name}`", "matlab")
    elif output.range[0] < 0 and "matlab" in target.tools:
        target.refuse(f"a signed `{output.method.method}` on `{output.name}`, where MATLAB goes by magnitude")


def _helper(system: System, output: Variable, wish: str) -> Variable:
    names = Names()
    for variable in system.variables:
        names.new(variable.name)
    return Variable(names.new(wish), True, hidden=True, notes=[f"a step towards {output.name}"])


def _join_rules(system: System, output: Variable, target: Target) -> None:
    """fuzzylite 6 adds up the rules that share a term, so each term must be left with one."""
    norm, groups = output.aggregate, defaultdict[Term, list[Rule]](list)
    if output in system.tested():
        target.refuse(f"`aggregate = {norm}` on the equations of `{output.name}`, which later rules test")
    blocks = [block for block in system.blocks if any(p.variable is output for r in block.rules for p in r.conclusions)]
    for rule in system.rules:
        for part in rule.conclusions:
            groups[part.term] += [rule] * (part.variable is output)
    groups = defaultdict(list, {term: rules for term, rules in groups.items() if rules})
    last = Block(f"{output.name}_rules", [], blocks[0].and_, norm, by_degree=True)
    if (
        all(block.and_ == last.and_ and not block.by_degree for block in blocks)
        and all(block.or_ == norm or not connects(block, "or") for block in blocks)
        and all(rule.weight == (rules[0].weight if norm == "max" else 1) for rules in groups.values() for rule in rules)
        and not any(part.degree_hedges for rules in groups.values() for rule in rules for part in rule.conclusions)
    ):
        for term, rules in groups.items():
            premise = joined("or", [rule.premise for rule in rules])
            last.rules.append(Rule(premise, [Conclusion(output, term)], rules[0].weight))
        for block in blocks:
            for rule in block.rules:
                rule.conclusions = [part for part in rule.conclusions if part.variable is not output]
            block.rules = [rule for rule in block.rules if rule.conclusions]
    elif target.format == "fis":
        target.refuse(f"`aggregate = {norm}` on the equations of `{output.name}`")
    else:
        system.outputs.append(helper := _helper(system, output, f"{output.name}_degrees"))
        helper.range, helper.method, helper.aggregate = (0.0, 1.0), Defuzzifier("centroid", 100, "midpoints"), norm
        stand_ins = {term: helper.added(Term(term.name, "rectangle", (0.0, 1.0))) for term in groups}
        for block in blocks:
            block.implication = block.implication or "min"
            for rule in block.rules:
                rule.conclusions = [
                    part._replace(variable=helper, term=stand_ins[part.term]) if part.variable is output else part
                    for part in rule.conclusions
                ]
        last.rules = [Rule(Test(helper, twin), [Conclusion(output, term)]) for term, twin in stand_ins.items()]
        target.note(f"the file has one more output, which joins the rules of `{output.name}` by `{norm}`")
    output.aggregate = "sum"
    system.blocks = [*(block for block in system.blocks if block.rules), last]


def _exponentiate(system: System, output: Variable) -> None:
    """The rules conclude another output, the logarithm, and one more rule undoes it."""
    helper = _helper(system, output, f"log_{output.name}")
    helper.terms, helper.method, helper.aggregate = output.terms, output.method, output.aggregate
    helper.default = None if output.default is None or output.holds else log(output.default)
    for rule in system.rules:
        rule.conclusions = [p._replace(variable=helper) if p.variable is output else p for p in rule.conclusions]
    output.terms = [Term("value", "function", formula=call("exp", Name(helper.name)))]
    output.method, output.aggregate = Defuzzifier("weighted_average"), "sum"
    system.outputs.insert(system.outputs.index(output), helper)
    last = system.blocks[-1]
    system.blocks.append(
        replace(last, name="exp", rules=[Rule(system.always(), [Conclusion(output, output.terms[0])])])
    )


def _adapt_clamp(system: System, output: Variable, span: tuple[float, float], target: Target) -> None:
    assert output.method
    if output.method.method in SET_METHODS or (
        output.method.method == "weighted_average"
        and not target.is_fuzzylite
        and all(span[0] <= end <= span[1] for term in output.terms for end in _extremes(system, term))
    ):
        output.clamp = False  # it would change nothing
        return
    target.need(f"`clamp = true` on `{output.name}`", *FUZZYLITES, fix="remove it, and clamp the result in that tool")
    if output.default is not None and not span[0] <= output.default <= span[1]:
        target.refuse(f"a `default` beyond the range that `{output.name}` is clamped to")


def _extremes(system: System, term: Term) -> list[float]:
    """Of an equation, within the inputs' ranges."""
    if not term.formula:
        return list(term.numbers)
    row = coefficients(term.formula, [variable.name for variable in system.inputs])
    if row is None:
        return [-inf, inf]
    ends = [[n * end for end in v.range or (-inf, inf)] for n, v in zip(row, system.inputs, strict=False) if n]
    return [row[-1] + sum(map(min, ends)), row[-1] + sum(map(max, ends))]


def lift_weights(system: System, target: Target) -> None:
    """fuzzylite 6 takes a strength under 1e-6 for 0, which the tails of smooth terms soon reach."""
    tests = (test for rule in system.rules for test in tests_in(rule.premise))
    if all(test.term.family in _BOUNDED for test in tests):
        return
    averages = all(output.method and output.method.method == "weighted_average" for output in system.outputs)
    if averages and is_scale_free(system, system.blocks) and all(isfinite(r.weight * LIFT) for r in system.rules):
        system.notes.append("The weights are large as fuzzylite 6 drops strengths under 1e-6. Only their ratios count.")
        for rule in system.rules:
            rule.weight = float(f"{rule.weight * LIFT:.15g}")
    else:
        target.drops_weak_rules = True
