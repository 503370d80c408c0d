"""Branch and bound: cut the space into boxes until each is settled, a witness turns up, or the budget is spent."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from fuzzydsl.analysis.verify.boxes import Space
from fuzzydsl.compiler.arrays import Flags, Floats, Indices
from fuzzydsl.compiler.kernels import LANES

BOX_COST = 400  # in the tape's units: what handling a box costs beside its arithmetic
ROUND_COST = 1_000_000
FIRST_PROBES, PROBES = 128, 24  # points that the model itself is asked about: at the start, and in each round
LEAST_BATCH, MOST_BATCH = 256, 32_768
MOST_CELLS = 20_000_000  # in the boxes that wait


class Verdicts(NamedTuple):
    """For each box."""

    settled: Flags
    bound: Floats  # the least that the claim's margin can be; the lowest is looked into first
    hope: Floats  # and the most; the lowest is probed first
    low: Floats  # the part that is left to settle, which may be just a face
    high: Floats
    blame: Floats  # how much of the doubt each input causes


class Goal(ABC):
    space: Space
    cost: int  # of one box

    @abstractmethod
    def judge(self, low: Floats, high: Floats) -> Verdicts: ...

    @abstractmethod
    def witness(self, low: Floats, high: Floats, rng: np.random.Generator) -> Floats | None:
        """Probe each of these boxes with the model itself. Gives the rows that break the claim, if it finds any."""


class Outcome(NamedTuple):
    witness: Floats | None
    share: float  # of the space that is settled
    bound: float  # the least over the whole space
    doubts: tuple[Floats, Floats]  # the ends of the boxes that are not settled, the worst first

    @property
    def proved(self) -> bool:
        return self.witness is None and not len(self.doubts[0])


def search(goal: Goal, budget: float, first_probes: int = FIRST_PROBES) -> Outcome:
    """The budget counts steps and not seconds, so the outcome is the same on any machine."""
    space, rng = goal.space, np.random.default_rng(0)
    (low, high), shares = space.whole(), np.ones(1)
    witness = goal.witness(*space.whole(first_probes), rng) if first_probes else None
    waiting, stuck = _Boxes.none(low.shape[1]), _Boxes.none(low.shape[1])
    settled, least = 0.0, np.inf
    while len(low):
        found = goal.judge(low, high)
        budget -= (len(low) + LANES) * (goal.cost + BOX_COST) + ROUND_COST + 10 * waiting.low.size
        settled, least = (
            settled + shares[found.settled].sum(),
            min(least, found.bound[found.settled].min(initial=np.inf)),
        )
        fresh = _Boxes(found.low, found.high, shares, found.bound, found.blame).only(~found.settled)
        waiting = waiting.beside(fresh)
        if witness is None and len(fresh.low):
            worst = np.argsort(found.hope[~found.settled], kind="stable")[: PROBES // 2]
            chosen = np.append(np.resize(worst, PROBES // 2), rng.integers(len(fresh.low), size=PROBES // 2))
            witness = goal.witness(fresh.low[chosen], fresh.high[chosen], rng)
        if witness is not None or budget < 0 or waiting.low.size + stuck.low.size > MOST_CELLS:
            break
        count = min(
            max(LEAST_BATCH, len(waiting.low) // 2), MOST_BATCH, LEAST_BATCH + int(budget / (goal.cost + BOX_COST))
        )
        low = low[:0]
        while len(waiting.low) and not len(low):
            chosen = np.zeros(len(waiting.low), bool)
            order = np.argsort(
                waiting.bound, kind="stable"
            )  # the worst may hold a witness, and the best are soon settled
            chosen[order[: count // 2]] = chosen[order[-(count // 2) :]] = True
            batch, waiting = waiting.only(chosen), waiting.only(~chosen)
            cuttable, low, high, parts = space.halves(batch.low, batch.high, batch.blame)
            stuck, whole = stuck.beside(batch.only(~cuttable)), batch.share[cuttable]
            shares = np.concatenate([whole * parts, whole * (1 - parts)])
    left = waiting.beside(stuck)
    left = left.only(np.argsort(left.bound, kind="stable"))
    return Outcome(
        witness, min(1.0, float(settled)), float(min(least, left.bound.min(initial=np.inf))), (left.low, left.high)
    )


class _Boxes(NamedTuple):
    low: Floats
    high: Floats
    share: Floats  # of the space that each stands for
    bound: Floats
    blame: Floats

    @classmethod
    def none(cls, inputs: int) -> "_Boxes":
        return cls(*(np.empty(shape) for shape in ((0, inputs), (0, inputs), 0, 0, (0, inputs))))

    def only(self, chosen: Flags | Indices) -> "_Boxes":
        return _Boxes(*(part[chosen] for part in self))

    def beside(self, other: "_Boxes") -> "_Boxes":
        return _Boxes(*map(np.concatenate, zip(self, other, strict=True))) if len(other.low) else self
