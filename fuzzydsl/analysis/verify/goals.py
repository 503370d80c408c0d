"""Claims on the value of an output, each as what it takes to settle a box and to break it."""

import numpy as np

from fuzzydsl.analysis.verify.boxes import Space
from fuzzydsl.analysis.verify.search import Goal, Verdicts
from fuzzydsl.analysis.verify.subject import Subject
from fuzzydsl.compiler.arrays import Flags, Floats
from fuzzydsl.compiler.tape import Enclosure

TOLERANCE = 1e-9  # of the output's size: what rounding may do to a claim that holds with no room to spare


class _Sloped(Goal):
    """Its tape gives the output times `sign`, and then its slope along each input."""

    def __init__(self, subject: Subject, sign: int, along: int | None = None) -> None:
        self.subject, self.sign, (inputs, value) = subject, sign, subject.result
        self.space = subject.space if along is None else Space(subject.axes, inputs, [value], along)
        self._tape = subject.sloped_tape if along is not None or subject.is_small else subject.plain_tape
        self.cost = self._tape.cost

    def tape(self, low: Floats, high: Floats) -> Enclosure:
        return _signed(self._tape(low, high), self.sign)

    def blame(self, found: Enclosure, low: Floats, high: Floats) -> Floats:
        """A bound is loose by the spread of each slope times that side's length."""
        if found.low.shape[1] == 1:
            return np.zeros_like(low)
        with np.errstate(all="ignore"):
            return np.nan_to_num((found.high - found.low)[:, 1:] * (high - low), posinf=1e300)


class AtLeast(_Sloped):
    """`sign` times the output has a value, and is at least `floor`."""

    def __init__(self, subject: Subject, sign: int, floor: float) -> None:
        super().__init__(subject, sign)
        self.floor, self.lowest = floor - TOLERANCE * min(subject.size, abs(floor) or 1.0) - 1e-13 * abs(floor), np.inf

    def judge(self, low: Floats, high: Floats) -> Verdicts:
        found = self.tape(low, high)
        bound, hope, odd = found.low[:, 0], found.high[:, 0], found.odd[:, 0]
        blame = self.blame(found, low, high)
        if found.low.shape[1] > 1:  # along an input with which it only rises or falls, the least value is on a face
            known = ~(found.odd[:, 1:] | odd[:, None]) & [axis.codes is None for axis in self.space.axes]
            rises, falls = known & (found.low[:, 1:] >= 0), known & (found.high[:, 1:] < 0)
            low, high = np.where(falls, high, low), np.where(rises, low, high)
            if (points := ((low == high) | ~self.space.matters).all(axis=1) & (rises | falls).any(axis=1)).any():
                bound[points] = np.maximum(bound[points], self.tape(low[points], high[points]).low[:, 0])
        return Verdicts(self.holds(bound, odd), bound, hope, low, high, blame)

    def holds(self, bound: Floats, odd: Flags) -> Flags:
        return (bound >= self.floor) & ~odd

    def witness(self, low: Floats, high: Floats, rng: np.random.Generator) -> Floats | None:
        values = self.sign * self.subject.estimates(rows := self.space.points(low, high, rng))
        for row in rows[
            np.unique([np.argmin(values), np.argmin(np.nan_to_num(values, nan=np.inf))])
        ]:  # nan, or the least
            value = self.sign * self.subject.value(row)
            self.lowest = min(self.lowest, value)
            if not value >= self.floor and self.floor > -np.inf:
                return row[None]
        return None


class Least(AtLeast):
    """No claim, but a bound on `sign` times the output that is near the lowest value seen."""

    def __init__(self, subject: Subject, sign: int) -> None:
        super().__init__(subject, sign, -np.inf)

    def holds(self, bound: Floats, odd: Flags) -> Flags:
        return bound >= self.lowest - 1e-3 * self.subject.spread


class Rises(_Sloped):
    """`sign` times the output never falls as one input grows."""

    def __init__(self, subject: Subject, sign: int, along: int, curved: bool = False) -> None:
        super().__init__(subject, sign, along)
        self.curved = subject.curved_tape(along) if curved else None
        self.cost += self.curved.cost if self.curved else 0
        self.along, self.axis, self.slack = along, subject.axes[along], TOLERANCE * subject.size
        self.length = self.axis.span[1] - self.axis.span[0]

    def judge(self, low: Floats, high: Floats) -> Verdicts:
        found, place = self.tape(low, high), 1 + self.along
        bound = np.where(found.odd[:, 0] | found.odd[:, place], -np.inf, found.low[:, place])
        blame = self.blame(found, low, high)
        if self.curved:
            second = _signed(self.curved(low, high), self.sign)
            better = ~(found.odd[:, 0] | second.odd[:, 0]) & (second.low[:, 0] > bound)
            bound = np.where(better, second.low[:, 0], bound)
            blame = np.where(better[:, None], self.blame(second, low, high), blame)
        a, b = low[:, self.along], high[:, self.along]
        lengths = np.where(self.space.in_seam(low, high), b - a, self.length)  # each corner may have the whole slack
        settled = (bound >= -self.slack / np.maximum(lengths, 1e-300)) | (a == b)
        codes = self.axis.codes
        steps = ~settled & (
            np.nextafter(a, b) == b if codes is None else np.searchsorted(codes, b) - np.searchsorted(codes, a) == 1
        )
        if steps.any():  # a jump, with nothing between its two faces
            before, after = (self.tape(*(self._on(end[steps], face[steps]) for end in (low, high))) for face in (a, b))
            settled[steps] = (after.low[:, 0] >= before.high[:, 0] - self.slack) & ~(before.odd | after.odd)[:, 0]
        return Verdicts(settled, bound, found.high[:, place], low, high, blame)

    def _on(self, rows: Floats, values: Floats) -> Floats:
        rows = rows.copy()
        rows[:, self.along] = values
        return rows

    def pairs(self, low: Floats, high: Floats, rng: np.random.Generator) -> Floats:
        """For each box, two rows that differ only along the axis."""
        rows, a, b = self.space.points(low, high, rng), low[:, self.along], high[:, self.along]
        start, reach = rng.random(len(rows)).round(1), 4.0 ** -rng.integers(0, 4, len(rows))
        ends = (self.axis.between(a, b, start * (1 - reach) + side * reach) for side in (0, 1))
        return np.stack([self._on(rows, end) for end in ends], axis=1)

    def witness(self, low: Floats, high: Floats, rng: np.random.Generator) -> Floats | None:
        pairs = self.pairs(low, high, rng)
        pair = pairs[np.argmin(rises := self._rises(self.subject.estimates(pairs.reshape(-1, low.shape[1]))))]
        return None if rises.min() >= 0 or self._rises(np.array(list(map(self.subject.value, pair))))[0] >= 0 else pair

    def _rises(self, values: Floats) -> Floats:
        """Within each pair, with the slack and the values' own rounding added."""
        with np.errstate(invalid="ignore"):
            return self.sign * (values[1::2] - values[::2]) + self.slack + 1e-13 * abs(values[::2])


def _signed(found: Enclosure, sign: int) -> Enclosure:
    return found if sign > 0 else Enclosure(-found.high, -found.low, found.odd)
