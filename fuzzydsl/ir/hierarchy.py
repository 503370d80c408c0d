"""What each output's result depends on, where rules read other outputs."""

from collections.abc import Iterable, Mapping

from fuzzydsl.ir.expressions import names_in
from fuzzydsl.ir.rules import Block, Equation, tests_in
from fuzzydsl.ir.variables import Output

Tests = dict[tuple[str, str], None]  # variables with a term of each, as an ordered set


def graded_by(blocks: Iterable[Block], outputs: Mapping[str, Output]) -> dict[str, Tests]:
    """For each output, the terms whose degrees its rules need, through any chain of degrees."""
    graded: dict[str, Tests] = {name: {} for name in outputs}
    behind: dict[tuple[str, str], Tests] = {}  # the same for each output's term, from the rules so far
    for block in blocks:
        for rule in block.rules:
            tests: Tests = {}
            for test in tests_in(rule.premise):
                key = test.variable, test.term
                if block.chaining == "degree" and test.variable in outputs:
                    tests |= behind.get(key, {})
                else:
                    tests[key] = None
            for part in rule.conclusions:
                graded[part.variable] |= tests
                if not isinstance(part, Equation):
                    behind.setdefault((part.variable, part.term), {}).update(tests)
    return graded


def results_read(blocks: Iterable[Block], outputs: Mapping[str, Output]) -> dict[str, list[str]]:
    """For each output, the outputs whose results it needs."""
    names = {name: [variable for variable, _ in tests] for name, tests in graded_by(blocks, outputs).items()}
    equations = {(name, term.name): term.expression for name, output in outputs.items() for term in output.equations}
    for part in (part for block in blocks for rule in block.rules for part in rule.conclusions):
        expression = part.expression if isinstance(part, Equation) else equations.pop((part.variable, part.term), None)
        names[part.variable] += names_in(expression) if expression else ()
    return {name: [other for other in dict.fromkeys(read) if other in outputs] for name, read in names.items()}
