"""Textbook fuzzy inference on a plain-data description of a model. It shares nothing with the package.

A description is a dict of `inputs` and `outputs` (each a dict by name), `rules`, and the norms `and`, `or` and
`implication`. `random_models` makes them.

    term        (family, numbers, height)
    premise     ("is", input, hedges, term), or ("and" | "or" | "not", premise, ...)
    conclusion  ("is", hedges, term), or (equation, numbers, inputs)
    rule        (premise, {output: conclusion}, weight)
"""

import math
from functools import reduce

import numpy as np
from scipy.special import expit


def trapezoid(x, a, b, c, d):
    up = (x - a) / (b - a) if -math.inf < a < b else 1.0 * (a == -math.inf)
    down = (d - x) / (d - c) if c < d < math.inf else 1.0 * (d == math.inf)
    return np.maximum(0.0, np.where(x < b, up, np.where(x > c, down, 1.0)))


FAMILIES = {
    "gaussian": lambda x, center, sigma: np.exp(-((x - center) ** 2) / (2 * sigma**2)),
    "bell": lambda x, center, width, slope: 1 / (1 + np.abs((x - center) / width) ** (2 * slope)),
    "sigmoid": lambda x, center, slope: expit(slope * (x - center)),
    "triangle": lambda x, a, b, c: trapezoid(x, a, b, b, c),
    "trapezoid": trapezoid,
    "ramp": lambda x, zero, one: np.clip((x - zero) / (one - zero), 0.0, 1.0),
    "cauchy": lambda x, center, width: width**2 / (width**2 + (x - center) ** 2),
}
STRAIGHT = ("triangle", "trapezoid", "ramp")
HEDGES = {
    "not": lambda m: 1 - m,
    "very": lambda m: m * m,
    "somewhat": np.sqrt,
    "extremely": lambda m: m * m * m,
    "roughly": lambda m: m**0.8,
}
NORMS = {
    "min": np.minimum,
    "product": np.multiply,
    "bounded_difference": lambda a, b: np.maximum(0.0, a + b - 1),
    "einstein": lambda a, b: a * b / (1 + (1 - a) * (1 - b)),
    "max": np.maximum,
    "sum": np.add,
    "probabilistic_sum": lambda a, b: a + b * (1 - a),
    "bounded_sum": lambda a, b: np.minimum(1.0, a + b),
    "einstein_sum": lambda a, b: (a + b) / (1 + a * b),
    "hamacher_product": lambda a, b: a * b / (a + b - a * b + (a + b == 0)),
    "hamacher_sum": lambda a, b: np.where(a * b < 1, (a * (1 - b) + b * (1 - a)) / np.maximum(1 - a * b, 1e-99), 1.0),
    "drastic_product": lambda a, b: a * (b == 1) + b * (a == 1) * (b < 1),
    "drastic_sum": lambda a, b: np.where((a > 0) & (b > 0), 1.0, a + b),
    "nilpotent_min": lambda a, b: np.minimum(a, b) * (a + b - 1 > 1e-12),
    "nilpotent_max": lambda a, b: np.where(1 - a - b > 1e-12, np.maximum(a, b), 1.0),
    "yager": lambda a, b: np.maximum(0.0, 1 - np.hypot(1 - a, 1 - b)),
    "gated": lambda a, b: a * b * (a * b > 0.1),
}
EQUATIONS = {
    "linear": lambda k, x: math.fsum([k[0], *(a * b for a, b in zip(k[1:], x, strict=True))]),
    "wave": lambda k, x: k[0] * math.sin(k[1] * x[0]) + k[2] * math.tanh(x[1]),
    "quadratic": lambda k, x: k[0] * x[0] ** 2 - k[1] * x[0] * x[1] + k[2],
    "root": lambda k, x: k[0] * math.sqrt(abs(x[0])) + k[1] * math.log(2 + math.cos(x[1])) + k[2],
}


def degree(term, hedges, x):
    family, numbers, height = term
    return reduce(lambda m, hedge: HEDGES[hedge](m), reversed(hedges), height * FAMILIES[family](x, *numbers))


def truth(model, premise, values):
    kind, *parts = premise
    if kind == "is":
        name, hedges, term = parts
        return degree(model["inputs"][name]["terms"][term], hedges, values[name])
    truths = [truth(model, part, values) for part in parts]
    return 1 - truths[0] if kind == "not" else reduce(NORMS[model[kind]], truths)


def sampled_moments(union, low, high, count, grid):
    if grid in ("ends", "trapezoid"):
        y = np.linspace(low, high, count)
    else:
        y = np.linspace(low, high, count, endpoint=False) + (grid == "midpoints") * (high - low) / count / 2
    total = np.trapezoid if grid == "trapezoid" else np.sum
    return total(union(y)), total(union(y) * (y - low))


def exact_moments(union, low, high, landmarks):
    """The area, and its moment about `low`, by adaptive Simpson's rule."""
    edges = np.unique(np.clip([*np.linspace(low, high, 129), *landmarks], low, high))
    left, width, shares = edges[:-1, None], np.diff(edges)[:, None], np.linspace(0, 1, 9)
    fine, coarse = np.array([1, 4, 2, 4, 2, 4, 2, 4, 1]) / 24, np.array([1, 0, 4, 0, 2, 0, 4, 0, 1]) / 12
    tolerance = max(1e-14, np.spacing(max(-low, high)) / (high - low) / 100)
    area = moment = 0.0
    while len(left):
        y = left + width * shares
        parts = width * union(np.clip(y, np.nextafter(left, high), np.nextafter(left + width, low)))
        done = np.abs(parts @ (fine - coarse)) <= tolerance * (area + np.sum(parts @ fine))
        area += np.sum(parts[done] @ fine)
        moment += np.sum((parts * (y - low))[done] @ fine)
        left, width = y[~done, :-1].reshape(-1, 1), np.diff(y[~done]).reshape(-1, 1)
    return area, moment


def landmarks(term):
    family, numbers, _ = term
    if family in STRAIGHT:
        return numbers
    scale = 1 / numbers[1] if family == "sigmoid" else numbers[1]
    return numbers[0] + scale * np.arange(-12, 13)


def mamdani(model, output, fired):
    def union(y):
        sets = (NORMS[model["implication"]](w, degree(output["terms"][t], hedges, y)) for w, (_, hedges, t) in fired)
        return reduce(NORMS[output.get("aggregate", "max")], sets)

    low, high = output["range"]
    if "samples" in output:
        area, moment = sampled_moments(union, low, high, *output["samples"])
    else:
        area, moment = exact_moments(union, low, high, [y for t in output["terms"].values() for y in landmarks(t)])
    return low + moment / area if area > 0 else None


def sugeno(output, fired, values):
    total = math.fsum(w * EQUATIONS[form](numbers, [values[n] for n in names]) for w, (form, numbers, names) in fired)
    if output.get("defuzzify") != "weighted_sum":
        total /= math.fsum(w for w, _ in fired)
    return math.exp(total) if output.get("transform") == "log" else total


def infer(model, row):
    """One row's outputs, and whether an input is missing, one is outside its range, and an output has no rule."""
    for_terms, for_equations, outside = {}, {}, False
    for (name, variable), x in zip(model["inputs"].items(), row, strict=True):
        if not math.isfinite(x) or x in variable.get("missing", ()):
            return [math.nan] * len(model["outputs"]), (True, False, False)
        inside, mode = float(np.clip(x, *variable["range"])), variable.get("outside", "hold")
        for_terms[name] = x if mode == "extrapolate" else inside
        for_equations[name] = inside if mode == "clamp" else x
        outside |= inside != x
    rules = [(weight * truth(model, premise, for_terms), results) for premise, results, weight in model["rules"]]
    values, unfired = [], False
    for name, output in model["outputs"].items():
        value = None
        if fired := [(w, results[name]) for w, results in rules if w > 0 and name in results]:
            value = mamdani(model, output, fired) if "terms" in output else sugeno(output, fired, for_equations)
        if value is None:
            value, unfired = output.get("default", math.nan), True
        elif output.get("clamp"):
            value = np.clip(value, *output["range"])
        values.append(value)
    return values, (False, outside, unfired)


def predict(model, rows):
    """The outputs as (rows, outputs), and how many rows raised each flag."""
    values, flags = zip(*(infer(model, row) for row in np.asarray(rows, float).tolist()), strict=True)
    return np.array(values, float), tuple(np.sum(flags, axis=0).tolist())


def reduced_centroid(y, lower, upper):
    """Of a type-2 set. The extreme centroids are among those with one switch."""
    with np.errstate(invalid="ignore"):
        left, right = (
            (lower @ y + np.cumsum(((upper - lower) * y)[::way])) / (lower.sum() + np.cumsum((upper - lower)[::way]))
            for way in (1, -1)
        )
    return (np.nanmin(left) + np.nanmax(right)) / 2 if upper.any() else np.nan
