"""Candidates on shared folds of the training rows, and whether one really beats another."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from fuzzydsl.compiler.arrays import Floats
from fuzzydsl.data.rows import Rows
from fuzzydsl.data.split import folds, is_ordered
from fuzzydsl.training import journal
from fuzzydsl.training.auto.networks import Network, View
from fuzzydsl.training.optimise.lm import Lm
from fuzzydsl.training.scores import row_losses
from fuzzydsl.training.stage import Context

FOLDS = 5
PLENTY = 3_000  # rows, with which two folds tell candidates apart well enough
MOST_ROWS = 12_000  # candidates are compared on a sample of a larger table


@dataclass(frozen=True, eq=False)
class Trial:
    networks: list[Network]  # one for each fold
    losses: Floats  # of each row that was held out
    lm: Lm  # what they were last trained by

    @property
    def loss(self) -> float:
        return float(self.losses.mean())

    @property
    def view(self) -> View:
        return self.networks[0].view

    @property
    def size(self) -> int:
        return max(network.size for network in self.networks)

    def tamed(self) -> Trial:
        """With its worst rows capped. Those come from one network's quirks, which the final fit irons out."""
        return replace(self, losses=np.minimum(self.losses, np.quantile(self.losses, 0.95)))

    def beats(self, other: Trial, margin: float) -> bool:
        """By this many standard errors of the rows' differences, and by enough to matter.

        One wild row can hide a real gain in squared errors, so a clearer gain in absolute ones counts as well.
        """
        if self.loss > 0.995 * other.loss - 1e-12:
            return False
        gains = other.losses - self.losses, np.sqrt(other.losses) - np.sqrt(self.losses)
        return any(
            gain.mean() > z * gain.std() / np.sqrt(len(gain))
            for gain, z in zip(gains, (margin, margin + 1.5), strict=True)
        )


class Bench:
    def __init__(self, context: Context) -> None:
        rows, rng = context.rows, context.rng()
        if len(rows) > MOST_ROWS:
            rows = rows[np.sort(rng.choice(len(rows), MOST_ROWS, replace=False))]
        units = len(rows) if rows.groups is None else len(np.unique(rows.groups))
        # The first forward folds would learn from too little to show what more rules can do.
        count = min(FOLDS * (1 + is_ordered(rows.dataset.model)), units - 1)
        parts = list(folds(rows, count, rng))[-FOLDS:] if units > 2 else []
        self.context, self.parts = context, parts[-2:] if len(rows) >= PLENTY else parts

    def run(self, make: Callable[[int, Context], Network], lm: Lm) -> Trial:
        def fold(number: int) -> tuple[Network, Floats]:
            fitted, held = self.parts[number]
            network = make(number, replace(self.context.child(number), rows=fitted))
            return network, self.losses(network, held)

        networks, losses = zip(*journal.each(fold, range(len(self.parts))), strict=True)
        return Trial(list(networks), np.concatenate(losses), lm)

    def losses(self, network: Network, rows: Rows) -> Floats:
        return row_losses(network.predict(rows), rows, self.context.rows).mean(axis=1)
