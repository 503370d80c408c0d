from dataclasses import dataclass

import numpy as np

from fuzzydsl.compiler.arrays import Flags, Floats
from fuzzydsl.data.features import channel_table, feature_table
from fuzzydsl.ir.options import option, real
from fuzzydsl.training.clustering import Scaling, gaussian_shares
from fuzzydsl.training.clustering.c_means import CMeans, Sharing
from fuzzydsl.training.filter import Filter
from fuzzydsl.training.ridge import solve
from fuzzydsl.training.sampling import blocks
from fuzzydsl.training.stage import Context, Refusal

FITTED_ROWS = 5_000
ROWS_PER_NUMBER = 8
MAD_TO_SIGMA = 1.4826


@dataclass(frozen=True, kw_only=True)
class Outliers(Filter):
    """Drops rows that lie far from a robust fit: a blend of as many local planes as the rows support."""

    limit: float = option(3.5, real(0, above=True), "in robust standard deviations of the residuals")

    def keeps(self, context: Context) -> Flags:
        rng, rows = context.rng(), context.rows
        model = rows.dataset.model
        if not (numeric := [place for place, (_, label) in enumerate(model.channels) if label is None]):
            raise Refusal("a class has no residual to judge a row by", "use `filter where(...)`")
        table, targets = feature_table(model, rows.inputs), channel_table(model, rows)[:, numeric]
        scaling, sample = Scaling.standard(table), np.sort(rng.permutation(len(rows))[:FITTED_ROWS])
        inputs = scaling.apply(table[sample])
        method, most = CMeans(inputs, Sharing.ROBUST), len(sample) / ROWS_PER_NUMBER / (inputs.shape[1] + 1)
        layouts = [
            method.fit(method.seeds(count, rng), 50, 1e-3).centres
            for count in (1, 2, 4, 8, 16)
            if count <= max(1, most)
        ]
        kept, trust = np.ones(len(rows), bool), _trust(inputs)
        for target in Scaling.standard(targets).apply(targets).T:
            fits = [(*_robust_fit(_design(inputs, centres), trust, target[sample]), centres) for centres in layouts]
            # A finer fit must earn its place, or it would begin to follow the outliers.
            scale, weights, centres = min(fits, key=lambda fit: fit[0] * len(fit[2]) ** 0.15)
            for part in blocks(len(rows), FITTED_ROWS):
                errors = weights @ _design(scaling.apply(table[part]), centres) - target[part]
                kept[part] &= abs(errors) <= self.limit * scale
        return kept


def _design(inputs: Floats, centres: Floats) -> Floats:
    """With a column for each row."""
    gaps = np.sum((centres[:, None] - centres) ** 2, axis=2)
    width = np.mean(np.sort(gaps, axis=1)[:, :2].max(axis=1)) or 1.0
    shares = gaussian_shares(inputs, centres, np.full_like(centres, np.sqrt(width / 2)))
    return (shares[:, None] * np.vstack([inputs.T, np.ones(len(inputs))])).reshape(-1, len(inputs))


def _trust(inputs: Floats) -> Floats:
    """A far row would pull the fit to itself, and so seem to lie on it."""
    offsets = abs(inputs - np.median(inputs, axis=0))
    typical = np.quantile(offsets, 0.9, axis=0)
    return 1 / np.maximum(1, np.max(offsets / (2 * np.where(typical > 0, typical, np.inf)), axis=1)) ** 3


def _robust_fit(design: Floats, trust: Floats, target: Floats) -> tuple[float, Floats]:
    """The residuals' scale and the coefficients, by reweighting: least absolute errors first, then Tukey's bisquare."""
    (columns, rows), weights = design.shape, trust
    for step in range(30):
        weighted = design * np.sqrt(weights)
        coefficients = solve(weighted @ weighted.T, 1e-6 * weights.sum() / rows, design @ (weights * target))
        ordered = np.sort(errors := abs(coefficients @ design - target))
        median = float(ordered[rows // 2] + ordered[(rows - 1) // 2]) / 2  # `np.median` would take longer than the fit
        scale = max(1e-5, MAD_TO_SIGMA * median * rows / max(rows - columns, rows / 4))
        weights = trust * (
            scale / np.maximum(errors, 0.1 * scale)
            if step < 15
            else np.maximum(0, 1 - (errors / (4.685 * scale)) ** 2) ** 2
        )
    return scale, coefficients
