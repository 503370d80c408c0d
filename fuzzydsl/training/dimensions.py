"""What kind of quantity each of a family's parameters is, worked out from its formula.

A centre or a width has the unit of x, a sigmoid's slope has its inverse, and a bell's slope has none. That is what
lets an optimiser work in standardised units for a family that it has never seen.
"""

from functools import cache

import numpy as np

from fuzzydsl.compiler.arrays import Floats
from fuzzydsl.ir.expressions import COMPARISONS, LOGIC, Call, Expression, Name, evaluate, names_in
from fuzzydsl.ir.formulas import Family


@cache
def dimensions(family: Family) -> tuple[float, ...]:
    """For each parameter, the power of x's unit that it has."""
    basis = dict(zip((*family.parameters, "x"), np.eye(len(family.parameters) + 1), strict=True))
    none = 0 * basis["x"]
    equal: list[Floats] = [none]  # each is a combination of the parameters' powers and of x's, and must be 0

    def alike(parts: list[Floats | None]) -> Floats | None:
        known = [part for part in parts if part is not None]
        equal.extend(part - known[0] for part in known)
        return known[0] if known else None

    def power(expression: Expression) -> Floats | None:
        """None for a bare number, which takes whatever unit stands beside it in a sum."""
        if not isinstance(expression, Call):
            return basis[expression.name] if isinstance(expression, Name) else None
        function, parts = expression.function, [power(argument) for argument in expression.arguments]
        first, last = (none if part is None else part for part in (parts[0], parts[-1]))
        if all(part is None for part in parts) or function in LOGIC:
            return None
        if function in COMPARISONS:
            alike(parts)
            return None
        if function in ("+", "neg", "abs", "min", "max", "where"):
            return alike(parts)
        if function in ("*", "/"):
            return first + last if function == "*" else first - last
        if function == "sqrt" or (function == "^" and not names_in(expression.arguments[1])):
            return first * (0.5 if function == "sqrt" else evaluate(expression.arguments[1], {}))
        return alike([none, *parts])

    alike([none, power(family.membership)])
    for requirement in family.requirements:
        power(requirement)
    system = np.nan_to_num(np.array(equal), posinf=0, neginf=0)
    return tuple(np.round(2 * np.linalg.lstsq(system[:, :-1], -system[:, -1])[0]) / 2)
