"""Which of the language's methods an output's rules and terms come to."""

from itertools import pairwise

from fuzzydsl.formats.system import ARGUMENT, MAX_CORNERS, Block, Conclusion, Rule, System, Term, Variable, through
from fuzzydsl.ir.check import prelude
from fuzzydsl.ir.defuzzifiers import EQUATION_METHODS, SET_METHODS, Defuzzifier
from fuzzydsl.ir.expressions import Name, names_in
from fuzzydsl.ir.spelling import spell
from fuzzydsl.syntax.diagnostics import Reporter


def settle_outputs(system: System, report: Reporter) -> None:
    tested, merged = system.tested(), dict[Term, Term]()
    for output, concluded in system.concluded().items():
        with report.recovering():
            _settle_method(system, output, concluded, output in tested, report)
            if output.method and output.method.method not in SET_METHODS:
                merged |= _settle_aggregation(system, output, concluded, output in tested, report)
            elif concluded and not output.aggregate:
                report.fail(output.at, f"`{output.name}` has no aggregation for its rules' sets", "give it one")
            if weighs_equations(output):
                _check_equations(system, output, concluded, report)
    for block in system.blocks:
        for rule in block.rules:
            rule.conclusions = [part._replace(term=merged.get(part.term, part.term)) for part in rule.conclusions]
        methods = ((rule, part.variable.method) for rule in block.rules for part in rule.conclusions)
        shaping = next((rule for rule, method in methods if method and method.method in SET_METHODS), None)
        if shaping and not block.implication:
            report.error(shaping.at, "this rule concludes a set, but its block has no implication", "give it one")
        block.implication = block.implication if shaping else None
    for variable in system.variables:
        _settle_range(variable, report)


def weighs_equations(output: Variable) -> bool:
    return output.method is not None and output.method.method in EQUATION_METHODS


def _settle_method(system: System, output: Variable, concluded: list[Term], tested: bool, report: Reporter) -> None:
    families, dialect = {term.family for term in concluded}, system.dialect
    if not concluded and (system.rules or not output.method):  # only its default matters
        output.method = Defuzzifier("weighted_average") if any(term.is_equation for term in output.terms) else None
        return
    if not output.method:
        report.fail(output.at, f"`{output.name}` has no defuzzifier", "give it one")
    method = output.method.method
    if "singleton" in families or ("function" in families and not dialect.is_fuzzylite):
        averaged = method in ("centroid", *EQUATION_METHODS) and families <= {"singleton", "function", "constant"}
        if not averaged or (tested and families == {"singleton"}):
            output.method = Defuzzifier(method if method in SET_METHODS else "centroid")
            return
        output.method = Defuzzifier("weighted_average") if method == "centroid" else output.method
        output.terms = [term for term in output.terms if term.family != "singletons"]
        for term in output.terms:
            term.family = "constant" if term.family == "singleton" else term.family
    elif method in EQUATION_METHODS and (sets := [term for term in concluded if not term.is_equation]):
        for term in dict.fromkeys(sets):
            if len(sets) < len(concluded) or not _made_invertible(system, term):
                message = f"`{output.name}` is a weighted mean of values, and the set `{term.name}` gives none"
                report.fail(term.at, message, "make its terms all equations, or all sets that only rise or fall")
        output.method = Defuzzifier("tsukamoto", combine="sum" if method == "weighted_sum" else "average")


def _made_invertible(system: System, term: Term) -> bool:
    """Whether the set has an inverse. Points that only rise or only fall get a family that states theirs."""
    if term.family != "points":
        return term.family in prelude().families and prelude().families[term.family].inverse is not None
    xs, degrees = term.numbers[::2], term.numbers[1::2]
    rises = all(a < b for a, b in pairwise(degrees))
    is_monotonic = rises or all(a > b for a, b in pairwise(degrees))
    if not (is_monotonic and 2 <= len(xs) <= MAX_CORNERS and all(a < b for a, b in pairwise(xs))):
        return False
    membership = through(list(zip(xs, degrees, strict=True)), Name("x"))
    inverse = through(list(zip(degrees, xs, strict=True))[:: 1 if rises else -1], Name("m"))
    term.family, term.numbers = f"invertible{len(system.declarations) + 1}", ()
    clauses = f"membership {spell(membership)}; inverse {spell(inverse)}"
    system.declarations[term.family] = f"family {term.family}() {{ {clauses} }}"
    return True


def _settle_aggregation(
    system: System, output: Variable, concluded: list[Term], tested: bool, report: Reporter
) -> dict[Term, Term]:
    """Before a weighted mean, some tools join the strengths of rules that agree. The result has terms that merge."""
    dialect, norm, first = system.dialect, output.aggregate or "sum", dict[object, Term]()
    merged: dict[Term, Term] = {}
    if dialect.merges == "value" and norm != "sum":
        merged = {term: first.setdefault((term.family, term.numbers, term.formula), term) for term in concluded}
    is_tsukamoto = not weighs_equations(output)  # then even a sum matters, as it comes before the inverse
    matters = norm != "sum" or (is_tsukamoto and dialect.merges == "term")
    matters &= len({merged.get(term, term) for term in concluded}) < len(concluded)
    if matters and tested and not dialect.merges:
        message = f"`{output.name}` joins its rules by `{norm}` for later rules, but by their sum for its result"
        report.fail(output.at, message, "`--dialect fuzzylite8` joins them for both, as that version does")
    if matters and dialect.name == "fuzzylite8":
        message = f"fuzzylite 8 joins the rules that share a term of `{output.name}` by `{norm}`, and so does this"
        report.warning(output.at, message, "`--dialect fuzzylite` adds them up, as version 6 does")
    output.aggregate = norm if dialect.merges and (matters or (dialect.merges == "value" and norm != "sum")) else None
    return merged


def _check_equations(system: System, output: Variable, concluded: list[Term], report: Reporter) -> None:
    """fuzzylite works out the outputs in order, so a formula sees the last row's value of a later one."""
    unknown = {other.name for other in system.outputs[system.outputs.index(output) :]}
    for term in output.terms if system.dialect.is_fuzzylite else ():
        for name in names_in(term.formula) if term.formula else ():
            if name == ARGUMENT.name and system.dialect.merges and concluded.count(term) > 1:
                message = f"here `x` is the joint strength of the rules that share `{term.name}`, which cannot be read"
                report.fail(term.at, message, "give each rule a term of its own; or if a variable is meant, rename it")
            if name in unknown:
                message = f"this reads `{name}` before it is worked out, and so gets the last row's value"
                report.fail(term.at, message, "declare that output earlier, or use `lag` in the spec")


def _settle_range(variable: Variable, report: Reporter) -> None:
    if not variable.enabled:
        variable.notes.append("It was disabled, so " + ("it has no result." if variable.is_output else "it tests 0."))
        variable.default, variable.holds = None, False
    if variable.range and variable.clamp and variable.default is not None:  # fuzzylite clamps last of all
        variable.default = min(max(variable.default, variable.range[0]), variable.range[1])
    needed = variable.clamp or (variable.method and variable.method.samples)
    if variable.range and variable.range[0] >= variable.range[1]:
        if needed:
            report.error(variable.at, f"the range of `{variable.name}` is empty", "its low end goes first")
        variable.range = None
    if variable.range == (float("-inf"), float("inf")):
        variable.range = None
    variable.clamp &= variable.range is not None


def conclude_all(system: System) -> None:
    """The language wants a rule for every output, so one that has none gets a rule that never fires."""
    idle = [output for output, terms in system.concluded().items() if not terms]
    if idle and (system.rules or any(not block.enabled for block in system.blocks)):
        parts = [Conclusion(output, output.added(Term("none", "constant", (0.0,), fixed=True))) for output in idle]
        for output in idle:
            output.method, output.aggregate = Defuzzifier("weighted_average"), None
        block = Block("idle", [Rule(system.never(), parts, at=idle[0].at)], "min", "max", at=idle[0].at)
        block.notes.append("No rule of the file concludes these outputs, so they always have their defaults.")
        system.blocks.append(block)
