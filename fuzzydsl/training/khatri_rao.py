"""Normal equations for rules whose equations all have one form.

The column of a rule's coefficient is then that rule's share times a feature of the row. So an entry of the Gram matrix
is a sum over the rows of two shares times two features, and the design matrix is never formed. Each distinct product is
summed once: both pairs are symmetric, and on a grid under `and = product` many pairs of rules hold the same terms.
"""

from collections import Counter
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from fuzzydsl import parallel
from fuzzydsl.compiler.arrays import Floats, Indices, evaluate_columns
from fuzzydsl.compiler.jit import jit
from fuzzydsl.compiler.kernels import LANES
from fuzzydsl.compiler.lowering.templates import operation
from fuzzydsl.data.ranges import limited
from fuzzydsl.ir.rules import Connective, Is
from fuzzydsl.training.coordinates import Coordinate
from fuzzydsl.training.objective import CHUNK_ROWS, Jacobian, Objective

if TYPE_CHECKING:
    from fuzzydsl.compiler.kernels.memory import load_rows, scalars, store_rows, vectors

BLOCK = 64  # rows whose products of features stay in the first cache


def linear_jacobian(objective: Objective, output: int, columns: Indices) -> Jacobian:
    """For coordinates in which the output is linear."""
    coordinates, equations = objective.space.coordinates, dict[Coordinate | None, list[int]]()
    for place, column in enumerate(columns.tolist()):
        c = coordinates[column]
        equations.setdefault(c if c.is_constant else c.constant, []).append(place)
    groups = [
        sorted(group, key=lambda place: not coordinates[columns[place]].is_constant) for group in equations.values()
    ]
    forms = {tuple((c.basis, c.unit) for c in (coordinates[k] for k in columns[group])) for group in groups}
    if len(forms) == 1 and None not in equations and len(groups[0]) > 2 and not objective.model.feeding:
        places = np.array(groups)
        shares = _products(_factors(objective, columns[places[:, 0]]))
        if len(shares[0]) * _slabs(len(groups[0])) * LANES < _pairs(len(columns) + 1):  # fewer products than BLAS needs
            return KhatriRao(objective, output, columns, places, *shares)
    return Jacobian(objective, output, columns)


def _pairs(count: int) -> int:
    return count * (count + 1) // 2


def _slabs(features: int) -> int:
    return -(-_pairs(features) // LANES)


def _factors(objective: Objective, constants: Indices) -> list[int]:
    """For each share and the errors, a number whose digits count its factors. Shares multiply as these add."""
    model, numbering = objective.model, objective.space.numbering
    owners = {position: key for key, positions in numbering.equations.items() for position in positions}
    rules, digits = [(rule, block) for block in model.blocks for rule in block.rules], dict[object, int]()

    def factors(constant: Coordinate) -> list[object]:
        if model.has_intervals or constant.positions[0] not in owners:
            return [constant]
        index, _, category = owners[constant.positions[0]]
        rule, block = rules[index]
        parts = rule.premise.parts if isinstance(rule.premise, Connective) and rule.premise.word == "and" else ()
        plain = parts and all(isinstance(part, Is) for part in parts) and operation(block.and_) == "*"
        return [*parts, category] if plain and not rule.weight and block.chaining == "value" else [constant]

    found = [factors(objective.space.coordinates[column]) for column in constants] + [[Ellipsis]]
    uses = Counter(part for parts in found for part in parts)
    # A rule with a term of its own shares no product, and needs only one digit.
    found = [[place] if min(map(uses.__getitem__, parts)) == 1 else parts for place, parts in enumerate(found)]
    base = 2 * max(map(len, found)) + 1
    return [sum(base ** digits.setdefault(part, len(digits)) for part in parts) for parts in found]


def _products(factors: list[int]) -> tuple[Indices, Indices]:
    """A pair for each distinct product, and for every pair the place of its product."""
    found: dict[int, tuple[int, int, int]] = {}
    places = [
        [found.setdefault(a + b, (len(found), r, s))[0] for s, b in enumerate(factors)] for r, a in enumerate(factors)
    ]
    return np.array([pair for _, *pair in found.values()]), np.array(places)


class KhatriRao(Jacobian):
    """The Jacobian in the equations' constants alone gives the rules' shares, and after them the errors."""

    def __init__(
        self,
        objective: Objective,
        output: int,
        columns: Indices,
        places: Indices,
        shares: Indices,
        share_places: Indices,
    ) -> None:
        """`places` has a line for each equation: its constant's place among the `columns`, and then its others'."""
        super().__init__(objective, output, columns[places[:, 0]])
        self.first, self.chunk_rows = columns[places[0]], min(self.chunk_rows, CHUNK_ROWS)
        features, feature_places = _products([3**place for place in range(len(self.first))])
        self.pairs = np.resize(shares, (len(shares) + len(shares) % 2, 2)), features
        self.width = _slabs(len(self.first)) * LANES  # of the sums for one pair of shares
        # The errors count as one more share, which goes only with the constant.
        share, feature = np.divmod(np.append(places.argsort(axis=None), places.size), len(self.first))
        self.entries = (self.width * share_places)[np.ix_(share, share)]  # the matrix, as places among the sums
        self.entries += feature_places[np.ix_(feature, feature)]

    def gram(self, point: Floats) -> Floats:
        objective = self.objective

        def chunk(job: tuple[int, int]) -> Floats:
            rows = slice(job[0], job[0] + self.chunk_rows)
            shares = self._block(point, objective.inputs[rows], objective.targets[rows], job[1])
            features = self._features(rows) if job[0] else self._first_features
            sums, work = np.zeros(len(self.pairs[0]) * self.width), np.zeros(BLOCK * (self.width + len(shares) + 3))
            _sum_products(shares.T, features, *self.pairs, work, sums)
            return sums

        return parallel.total(chunk, self.jobs)[self.entries]

    @cached_property
    def _first_features(self) -> Floats:
        return self._features(slice(self.chunk_rows))

    def _features(self, rows: slice) -> Floats:
        """Each coordinate's column over that of its constant, in the loss's units. If infinite, its share is 0."""
        model, space = self.objective.model, self.objective.space
        inputs = limited(model, self.objective.inputs[rows], "clamp")
        columns = {variable.name: column for variable, column in zip(model.inputs, inputs.T, strict=True)}
        features = np.ones((len(inputs), len(self.first)), order="F")
        for place, column in enumerate(self.first[1:], 1):
            c = space.coordinates[column]
            assert c.basis is not None
            features[:, place] = (
                evaluate_columns(c.basis, columns, len(inputs)) - c.mean * self.objective.context.scaled
            )
        features *= space.units[self.first] / space.units[self.first[0]] / self.objective.spreads[self.channels[0]]
        return np.where(np.isfinite(features), features, 0)


@jit("f8[:, :], f8[:, :], i8[:, ::1], i8[:, ::1], f8[::1], f8[::1]")
def _sum_products(
    shares: Floats, features: Floats, share_pairs: Indices, feature_pairs: Indices, work: Floats, totals: Floats
) -> None:
    """The lanes hold pairs of features. Two pairs of shares at a time fill the registers."""
    block, (rows, parties), pairs, twins = 64, shares.shape, scalars(share_pairs, 0), scalars(feature_pairs, 0)
    slabs, runs = (len(feature_pairs) + LANES - 1) // LANES, block // LANES
    at_products = -work.ctypes.data % 64 // 8
    at_shares = at_products + LANES * slabs * block
    at_factors = at_shares + block * parties
    products, sums, own = vectors(work, at_products), vectors(totals, 0), vectors(work, at_shares)
    factors, factor = vectors(work, at_factors), scalars(work, at_factors)
    by_row = work[at_products:at_shares].reshape(block, LANES * slabs)
    for first in range(0, rows, block):
        size = min(block, rows - first)
        for run in range((size + LANES - 1) // LANES):
            row = first + LANES * run
            for k in range(len(feature_pairs)):
                both = load_rows(features, row, twins[2 * k]) * load_rows(features, row, twins[2 * k + 1])
                store_rows(by_row, LANES * run, k, both)
            for party in range(parties):
                own[runs * party + run] = load_rows(shares, row, party)
        for pair in range(0, len(share_pairs), 2):
            for k in range(2):
                left, right = runs * pairs[2 * (pair + k)], runs * pairs[2 * (pair + k) + 1]
                for run in range(runs):
                    factors[runs * k + run] = own[left + run] * own[right + run]
            for slab in range(slabs):
                a, b = sums[slabs * pair + slab], sums[slabs * (pair + 1) + slab]
                for row in range(size):
                    both = products[slabs * row + slab]
                    a, b = a + factor[row] * both, b + factor[block + row] * both
                sums[slabs * pair + slab], sums[slabs * (pair + 1) + slab] = a, b
