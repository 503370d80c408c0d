"""The space of a model's inputs: where a box is cut, and which points of it are worth a look."""

from collections import defaultdict
from collections.abc import Sequence
from math import isfinite

import numpy as np

from fuzzydsl.analysis.verify.corners import corners_of
from fuzzydsl.compiler.arrays import Flags, Floats
from fuzzydsl.compiler.graph import Node, ordered
from fuzzydsl.ir.variables import Input

FAIRNESS = 0.1  # the blame that every side gets, so that none is left uncut for ever
FARTHEST = 1e30  # stands in for the end of a range that has none


class Axis:
    def __init__(self, variable: Input) -> None:
        self.codes = np.sort(list(variable.categories.values)) if variable.categories else None
        ends = variable.limits if self.codes is None else self.codes[[0, -1]]
        self.span = float(max(ends[0], -FARTHEST)), float(min(ends[1], FARTHEST))
        self.bounded = all(map(isfinite, ends))
        numbers = [number.value for term in variable.terms for number in term.all_numbers]
        known = [x for x in (*ends, *([] if self.bounded else numbers)) if isfinite(x)] or [0.0]
        self.origin, self.scale = (min(known) + max(known)) / 2, (max(known) - min(known)) or max(1.0, abs(known[0]))

    def share(self, x: Floats) -> Floats:
        """A measure of length. It grows only slowly far out on an unbounded axis."""
        return (x - self.origin) / self.scale if self.bounded else np.arcsinh((x - self.origin) / self.scale)

    def between(self, low: Floats, high: Floats, shares: Floats | float) -> Floats:
        x = low + (high - low) * shares
        if not self.bounded:
            far = self.origin + self.scale * np.sinh(self.share(low) + (self.share(high) - self.share(low)) * shares)
            x = np.where(high - low > 4 * self.scale, far, x)
        return self.snapped(np.clip(x, low, high))

    def snapped(self, x: Floats) -> Floats:
        """To the nearest category."""
        return x if self.codes is None else self.codes[abs(x[..., None] - self.codes).argmin(axis=-1)]


class Space:
    """For some graphs over a model's inputs. Along the axis `along`, neighbouring boxes share their faces."""

    def __init__(
        self, axes: Sequence[Axis], inputs: Sequence[Node] = (), roots: Sequence[Node] = (), along: int | None = None
    ) -> None:
        nodes = ordered(roots)
        self.axes, self.along, present, self.terms = axes, along, set(nodes), defaultdict[Node, list[Node]](list)
        for node in nodes:
            if node.op == "term":
                self.terms[node.args[1]].append(node)  # by what it reads
        self.low, self.high = np.array([axis.span for axis in axes]).T
        self.matters = np.array([x in present for x in inputs])
        self.cuts: list[Floats] = []
        self.seams = np.empty((0, 2))
        for place, (axis, x) in enumerate(zip(axes, inputs, strict=False)):
            found = [corners_of(node, axis.span) for node in self.terms[x]]
            cuts = [end for corners in found for step in corners.steps for end in step[:2]]
            if place == along:
                self.seams = np.array([(p - c.seam, p + c.seam) for c in found for p in c.points]).reshape(-1, 2)
            points = self.seams.ravel() if place == along else [point for corners in found for point in corners.points]
            self.cuts.append(np.unique([-np.inf, *cuts, *points, np.inf]))

    def whole(self, times: int = 1) -> tuple[Floats, Floats]:
        """The space as one box, so many times over."""
        return self.low[None].repeat(times, 0), self.high[None].repeat(times, 0)

    def widths(self, low: Floats, high: Floats) -> Floats:
        return np.column_stack(
            [axis.share(b) - axis.share(a) for axis, a, b in zip(self.axes, low.T, high.T, strict=True)]
        )

    def in_seam(self, low: Floats, high: Floats) -> Flags:
        """Whether each box is no more than a corner along the axis `along`."""
        inside = np.zeros(len(low), bool)
        if self.along is not None and len(self.seams):
            a, b = low[:, self.along], high[:, self.along]
            thin = np.flatnonzero(b - a <= 2 * np.max(np.diff(self.seams)))
            inside[thin] = ((a[thin, None] >= self.seams[:, 0]) & (b[thin, None] <= self.seams[:, 1])).any(axis=1)
        return inside

    def halves(self, low: Floats, high: Floats, blame: Floats) -> tuple[Flags, Floats, Floats, Floats]:
        """Which boxes can be cut; and of those, the two parts' ends, and the first part's share of the whole.

        A box is cut across the input that is most to `blame`, and at a corner if it holds one.
        """
        cuts, cornered = (
            np.column_stack(part) for part in zip(*map(self._cut, range(len(self.axes)), low.T, high.T), strict=True)
        )
        parts = [np.where(self.matters, part, 0) for part in (blame, self.widths(low, high))]
        blame, widths = (part / (part.max(axis=1, keepdims=True) + 1e-300) for part in parts)
        scores = (blame + FAIRNESS) * (widths + 1e-200) ** 0.25 * np.where(cornered, 4, 1)
        scores[(low == high) | ~self.matters] = 0
        if self.along is not None:
            a, b = low[:, self.along], high[:, self.along]
            codes = self.axes[self.along].codes
            atom = (
                np.nextafter(a, b) == b if codes is None else np.searchsorted(codes, b) - np.searchsorted(codes, a) < 2
            )
            scores[atom | (self.in_seam(low, high) & ~cornered[:, self.along]), self.along] = 0
        cuttable = scores.max(axis=1) > 0
        low, high, places = low[cuttable], high[cuttable], scores[cuttable].argmax(axis=1)
        rows = np.arange(len(low))
        first_high, second_low, shares = high.copy(), low.copy(), np.empty(len(low))
        for place in np.unique(places).tolist():
            own, axis = rows[places == place], self.axes[place]
            a, b, cut = low[own, place], high[own, place], cuts[cuttable, place][own]
            if axis.codes is not None:
                first, last = np.searchsorted(axis.codes, [a, b])
                middle = (first + last) // 2
                ends, shares[own] = (
                    axis.codes[[middle, middle + (place != self.along)]],
                    (middle + 1 - first) / (last + 1 - first),
                )
            else:
                atom = np.nextafter(a, b) == b
                ends = np.array([np.where(atom, a, cut), np.where(atom, b, cut)])
                lengths = axis.share(b) - axis.share(a)
                shares[own] = np.divide(
                    axis.share(cut) - axis.share(a), lengths, out=np.full(len(own), 0.5), where=lengths > 0
                )
            first_high[own, place], second_low[own, place] = ends
        return cuttable, np.vstack([low, second_low]), np.vstack([first_high, high]), shares

    def _cut(self, place: int, low: Floats, high: Floats) -> tuple[Floats, Flags]:
        """The corner that is nearest to the middle, or else the middle."""
        middle, cuts = self.axes[place].between(low, high, 0.5), self.cuts[place]
        after = np.searchsorted(cuts, middle)
        left, right = cuts[after - 1], cuts[after]
        has_left, has_right = left > low, (right < high) & (right > low)
        nearest = np.where(has_left & ~(has_right & (right - middle < middle - left)), left, right)
        return np.where(has_left | has_right, nearest, middle), has_left | has_right

    def snapped(self, rows: Floats) -> Floats:
        """The nearest points of the space."""
        return np.column_stack(
            [axis.snapped(np.clip(x, *axis.span)) for axis, x in zip(self.axes, rows.T, strict=True)]
        )

    def points(self, low: Floats, high: Floats, rng: np.random.Generator) -> Floats:
        """One in each box. Faults gather on faces and corners, so each coordinate is often at an end."""
        shares = rng.random(low.shape)
        pull = rng.random((len(low), 1))
        shares = np.where(rng.random(low.shape) < 2 * pull - 0.5, shares.round(), np.where(pull < 0.15, 0.5, shares))
        inside = np.column_stack(
            [axis.between(*ends) for axis, *ends in zip(self.axes, low.T, high.T, shares.T, strict=True)]
        )
        return np.where(shares == 0, low, np.where(shares == 1, high, inside))
