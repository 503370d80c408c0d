"""Fuzzy inference as one would first write it in NumPy: each step on whole arrays, with a line for each rule."""

from functools import reduce

import numpy as np

CELLS = 2_000_000  # of the largest array at a time


def _ramp(x, zero, one):
    return np.clip((x - zero) / (one - zero), 0, 1)


def _gaussian(x, center, sigma):
    return np.exp(-0.5 * ((x - center) / sigma) ** 2)


def _sigmoid(x, center, slope):
    return 1 / (1 + np.exp(-slope * (x - center)))


def _s_shape(x, zero, one):
    return HEDGES["intensely"](_ramp(x, zero, one))


# Each family's degree, and its numbers for a term around `c` that fades over about `w`.
FAMILIES = {
    "gaussian": (_gaussian, lambda c, w: (c, w / 2)),
    "gaussian2": (
        lambda x, a, s, b, t: _gaussian(np.minimum(x, a), a, s) * _gaussian(np.maximum(x, b), b, t),
        lambda c, w: (c - w / 5, w / 3, c + w / 5, w / 3),
    ),
    "log_gaussian": (lambda x, c, s: _gaussian(np.log(x), np.log(c), s), lambda c, w: (c + 0.1, 1 + w)),
    "bell": (lambda x, c, w, s: 1 / (1 + np.abs((x - c) / w) ** (2 * s)), lambda c, w: (c, w / 2, 1.7)),
    "cosine": (lambda x, c, w: (abs(x - c) < w / 2) * np.cos(np.pi * (x - c) / w) ** 2, lambda c, w: (c, 2 * w)),
    "spike": (lambda x, c, w: np.exp(-10 * abs(x - c) / w), lambda c, w: (c, 5 * w)),
    "sigmoid": (_sigmoid, lambda c, w: (c, 4 / w)),
    "sigmoid_difference": (
        lambda x, a, s, b, t: abs(_sigmoid(x, a, s) - _sigmoid(x, b, t)),
        lambda c, w: (c - w / 2, 6 / w, c + w / 2, 6 / w),
    ),
    "sigmoid_product": (
        lambda x, a, s, b, t: _sigmoid(x, a, s) * _sigmoid(x, b, t),
        lambda c, w: (c - w / 2, 6 / w, c + w / 2, -6 / w),
    ),
    "triangle": (lambda x, a, b, c: np.minimum(_ramp(x, a, b), _ramp(x, c, b)), lambda c, w: (c - w, c, c + w)),
    "trapezoid": (
        lambda x, a, b, c, d: np.minimum(_ramp(x, a, b), _ramp(x, d, c)),
        lambda c, w: (c - w, c - w / 4, c + w / 4, c + w),
    ),
    "ramp": (_ramp, lambda c, w: (c - w, c + w)),
    "rising": (_ramp, lambda c, w: (c - w, c + w)),
    "falling": (lambda x, one, zero: _ramp(x, zero, one), lambda c, w: (c - w, c + w)),
    "s_shape": (_s_shape, lambda c, w: (c - w, c + w)),
    "z_shape": (lambda x, one, zero: _s_shape(x, zero, one), lambda c, w: (c - w, c + w)),
    "pi_shape": (
        lambda x, a, b, c, d: _s_shape(x, a, b) * _s_shape(x, d, c),
        lambda c, w: (c - w, c - w / 4, c + w / 4, c + w),
    ),
    "arc": (lambda x, zero, one: np.sqrt(1 - (1 - _ramp(x, zero, one)) ** 2), lambda c, w: (c - w, c + w)),
    "semi_ellipse": (
        lambda x, a, b: np.sqrt(np.maximum(0, (x - a) * (b - x))) / ((b - a) / 2),
        lambda c, w: (c - w, c + w),
    ),
    "concave": (lambda x, i, e: (e - i) / (2 * e - i - np.minimum(x, e)), lambda c, w: (c - w, c)),
    "rectangle": (lambda x, a, b: 1.0 * ((a <= x) & (x <= b)), lambda c, w: (c - w, c + w)),
    "cauchy": (lambda x, c, w: 1 / (1 + ((x - c) / w) ** 2), lambda c, w: (c, w / 2)),
}
OWN_FAMILY = "family cauchy(center, width) { membership 1 / (1 + ((x - center) / width)^2) }"
HEDGES = {
    "not": lambda m: 1 - m,
    "very": np.square,
    "somewhat": np.sqrt,
    "intensely": lambda m: np.where(m <= 0.5, 2 * m**2, 1 - 2 * (1 - m) ** 2),
}
T_NORMS = {
    "min": np.minimum,
    "product": np.multiply,
    "bounded_difference": lambda a, b: np.maximum(0, a + b - 1),
    "einstein_product": lambda a, b: a * b / (2 - (a + b - a * b)),
    "hamacher_product": lambda a, b: a * b / np.maximum(a + b - a * b, 1e-300),
    "drastic_product": lambda a, b: np.where(np.maximum(a, b) >= 1, np.minimum(a, b), 0),
    "nilpotent_min": lambda a, b: np.where(a + b > 1, np.minimum(a, b), 0),
}
S_NORMS = {
    "max": np.maximum,
    "sum": np.add,
    "probabilistic_sum": lambda a, b: a + b - a * b,
    "bounded_sum": lambda a, b: np.minimum(1, a + b),
    "einstein_sum": lambda a, b: (a + b) / (1 + a * b),
    "hamacher_sum": lambda a, b: 1 - T_NORMS["hamacher_product"](1 - a, 1 - b),
    "drastic_sum": lambda a, b: np.where(np.minimum(a, b) > 0, 1, np.maximum(a, b)),
    "nilpotent_max": lambda a, b: np.where(a + b < 1, np.maximum(a, b), 1),
}
NORMS = T_NORMS | S_NORMS


def in_blocks(function, width):
    """Only so that an array with `width` cells to a row fits in memory."""
    size = max(1, CELLS // width)
    return lambda X: np.concatenate([function(X[start : start + size]) for start in range(0, len(X), size)])


def degrees(family, terms, x):
    return FAMILIES[family][0](x, *terms.T[..., None])


def strengths(by_input, premises, norm):
    return reduce(NORMS[norm], (own[tested] for own, tested in zip(by_input, premises.T, strict=True)))


def weighted_average(strength, values):
    return np.nan_to_num((strength * values).sum(0) / strength.sum(0))


def union(strength, conclusions, shapes, implication, aggregation):
    """A line for each row, and a column for each sample."""
    if aggregation == "max":
        used = np.unique(conclusions)
        strength, conclusions = [strength[conclusions == term].max(0) for term in used], used
    sets = (NORMS[implication](w[:, None], shapes[term]) for w, term in zip(strength, conclusions, strict=True))
    return reduce(NORMS[aggregation], sets)


def _highest(union):
    return union == union.max(1, keepdims=True)


DEFUZZIFIERS = {
    "centroid": lambda union, y: union @ y / union.sum(1),
    "bisector": lambda union, y: y[((sums := union.cumsum(1)) < sums[:, -1:] / 2).sum(1)],
    "mean_of_max": lambda union, y: (top := _highest(union)) @ y / top.sum(1),
    "smallest_of_max": lambda union, y: y[union.argmax(1)],
    "largest_of_max": lambda union, y: y[::-1][union[:, ::-1].argmax(1)],
}


def karnik_mendel(values, lower, upper):
    """The middle of the interval of means. The values ascend down each column."""
    ends = []
    for order, pick in (slice(None), np.nanmin), (slice(None, None, -1), np.nanmax):
        gain = (upper - lower)[order]
        moments = (lower * values).sum(0) + (gain * values[order]).cumsum(0)
        ends.append(pick(moments / (lower.sum(0) + gain.cumsum(0)), axis=0))
    return sum(ends) / 2
