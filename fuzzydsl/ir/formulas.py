"""Families, hedges and norms. The prelude's and a user's own are the same kind of thing."""

from dataclasses import dataclass, field

from fuzzydsl.ir.expressions import Expression, evaluate


@dataclass(frozen=True)
class Formula:
    """A hedge of one degree, or a norm of two. Calls of other formulas are already expanded in `body`."""

    name: str
    parameters: tuple[str, ...]
    body: Expression = field(hash=False)

    def __call__(self, *values: float) -> float:
        return evaluate(self.body, dict(zip(self.parameters, values, strict=True)))


@dataclass(frozen=True)
class Family:
    name: str
    parameters: tuple[str, ...]
    membership: Expression = field(hash=False)  # of `x` and the parameters
    requirements: tuple[Expression, ...] = field(default=(), hash=False)
    start: tuple[Expression, ...] | None = field(default=None, hash=False)  # of `middle` and `spread`

    def degree(self, x: float, values: tuple[float, ...]) -> float:
        return evaluate(self.membership, dict(zip(self.parameters, values, strict=True), x=x))

    def unmet(self, values: tuple[float, ...]) -> Expression | None:
        """The first requirement that these parameter values break."""
        named = dict(zip(self.parameters, values, strict=True))
        return next((requirement for requirement in self.requirements if not evaluate(requirement, named)), None)
