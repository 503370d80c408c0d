"""Which of another tool's hedges a spec's own come to. They are told by their values, since a spec may declare any."""

from collections.abc import Callable, Sequence
from itertools import product
from math import isclose, log

from fuzzydsl.formats import vocabulary
from fuzzydsl.formats.writing.target import Target
from fuzzydsl.ir.check import prelude
from fuzzydsl.ir.formulas import Formula, hedged

Chain = Sequence[Formula]  # applied from right to left
Curve = Callable[[float], float]
_PROBES = [1e-9, 1e-4, 0.003, *(step / 37 for step in range(38))]


def _curve(chain: Chain) -> Curve:
    return lambda m: hedged(m, chain)


def _agree(one: Curve, other: Curve) -> bool:
    return all(isclose(one(m), other(m), rel_tol=1e-9, abs_tol=1e-13) for m in _PROBES)


def factor(hedge: Formula) -> float | None:
    """Of a hedge that only multiplies, as a weight does."""
    return hedge(1.0) if _agree(hedge, lambda m: hedge(1.0) * m) else None


def native(chain: Chain, target: Target, of_strength: bool = False) -> tuple[str, ...] | None:
    """The tool's hedges, or None if it has no such. In a .fis file, those other than `not` are an index's hundredths.

    A rule of strength 0 is skipped before any hedge `of_strength` applies.
    """
    curve, known = _curve(chain), prelude().hedges
    skips = of_strength and not target.among("fuzzylite8")

    def matches(other: Curve) -> bool:
        return _agree(curve, lambda m: 0.0 if skips and m == 0 else other(m))

    options: dict[tuple[str, ...], Curve] = {(): float}
    if target.is_fuzzylite and target.format != "fis":
        own = tuple(hedge.name for hedge in chain)
        words = [*product(vocabulary.HEDGES), *product(vocabulary.HEDGES, repeat=2)]
        words = [own, *words] if set(own) <= vocabulary.HEDGES.keys() else words
        options |= {names: _curve([known[name] for name in names]) for names in words}
    elif target.is_fuzzylite:
        for fraction, names in vocabulary.FUZZYLITE_FRACTIONS.items():
            options[f"{fraction:02}",] = _curve([known[name] for name in names])
    elif target.among("octave"):
        for half in (curve(0.5), 1 - curve(0.5)):
            power = log(half, 0.5) if 0 < half < 1 else 1.0
            if 0 < (tenths := round(10 / power if of_strength else 10 * power)) < 100:
                options[f"{tenths:02}",] = _power(10 / tenths if of_strength else tenths / 10)
    plain = list(options.items())
    negated = [(("not", *names), _negation(other)) for names, other in plain]
    return next((names for names, other in [*plain, *negated] if matches(other)), None)


def _power(power: float) -> Curve:
    return lambda m: m**power


def _negation(curve: Curve) -> Curve:
    return lambda m: 1 - curve(m)
