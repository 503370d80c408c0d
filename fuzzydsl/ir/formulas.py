"""Families, hedges and norms. The prelude's and a user's own are the same kind of thing."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property, lru_cache, reduce
from typing import Any

from fuzzydsl.ir.expressions import Call, Expression, Name, evaluate


@dataclass(frozen=True)
class _Interned:
    """Unpickles as one object however often it is sent. Caches would else compare each copy's formulas in full."""

    def __reduce__(self) -> tuple[Any, ...]:
        _first(self)  # so that what comes back is this very object
        return _restored, (type(self), *(getattr(self, part.name) for part in fields(self)))


@lru_cache(maxsize=1024)
def _first(declared: _Interned) -> _Interned:
    return declared


def _restored(kind: type, *values: Any) -> _Interned:
    return _first(kind(*values))


@dataclass(frozen=True)
class Formula(_Interned):
    """A hedge of one degree, or a norm of two. Calls of other formulas are already expanded in `body`."""

    name: str
    parameters: tuple[str, ...]
    body: Expression = field(hash=False)

    def __call__(self, *values: float) -> float:
        return evaluate(self.body, dict(zip(self.parameters, values, strict=True)))

    @cached_property
    def trend(self) -> int:
        """Of a hedge: 1 if it never falls, -1 if it never rises, and else 0."""
        steps = [self((step + 1) / 64) - self(step / 64) for step in range(64)]
        return 1 if min(steps) >= -1e-12 else -1 if max(steps) <= 1e-12 else 0


@dataclass(frozen=True)
class Family(_Interned):
    name: str
    parameters: tuple[str, ...]
    membership: Expression = field(hash=False)  # of `x` and the parameters
    requirements: tuple[Expression, ...] = field(default=(), hash=False)
    start: tuple[Expression, ...] | None = field(default=None, hash=False)  # of `middle` and `spread`
    inverse: Expression | None = field(default=None, hash=False)  # the value whose degree is `m`

    @property
    def is_point(self) -> bool:
        """Whether its terms are singletons."""
        return self.membership == Call("==", (Name("x"), *map(Name, self.parameters)))

    def degree(self, x: float, values: tuple[float, ...]) -> float:
        return evaluate(self.membership, dict(zip(self.parameters, values, strict=True), x=x))

    def unmet(self, values: tuple[float, ...]) -> Expression | None:
        """The first requirement that these parameter values break."""
        named = dict(zip(self.parameters, values, strict=True))
        return next((requirement for requirement in self.requirements if not evaluate(requirement, named)), None)


def hedged(degree: float, hedges: Sequence[Formula]) -> float:
    """Hedges apply from right to left."""
    return reduce(lambda value, hedge: hedge(value), reversed(hedges), degree)
