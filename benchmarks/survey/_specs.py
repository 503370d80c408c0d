"""The models that the tools and the targets are timed on. All inputs lie in [0, 1]."""

from itertools import product

import numpy as np

from benchmarks.models import Sugeno


class TriangleGrid:
    """A Mamdani rule for each cell of a grid of triangles, with the centroid of 100 midpoints."""

    def __init__(self, inputs, terms):
        self.inputs, self.terms = tuple(f"x{d}" for d in range(inputs)), terms
        self.premises = np.array(list(product(range(terms), repeat=inputs)))
        self.conclusions = self.premises.mean(axis=1).round().astype(int)

    def spec(self):
        step = 1 / (self.terms - 1)
        terms = "; ".join(f"t{k} = triangle({(k - 1) * step}, {k * step}, {(k + 1) * step})" for k in range(self.terms))
        lines = [
            f"input {', '.join(self.inputs)} in [0, 1] {{ {terms} }}",
            f"output y in [0, 1] (defuzzify = centroid(samples = 100, grid = midpoints)) {{ {terms} }}",
            "rules {",
        ]
        for premise, conclusion in zip(self.premises, self.conclusions, strict=True):
            lines.append(f"if {' and '.join(f'x{d} is t{k}' for d, k in enumerate(premise))} then y is t{conclusion}")
        return "\n".join([*lines, "}"])

    def numpy(self):
        """For one row, or for an array of rows."""
        points, peaks, inputs = (np.arange(100) + 0.5) / 100, np.arange(self.terms), np.arange(len(self.inputs))
        concluding = [np.flatnonzero(self.conclusions == term) for term in peaks]

        def degrees(x):
            return np.maximum(1 - np.abs(x[..., None] * (self.terms - 1) - peaks), 0)

        shapes = degrees(points)

        def predict(x):
            strengths = degrees(np.asarray(x))[..., inputs, self.premises].min(axis=-1)
            heights = np.stack([strengths[..., rules].max(axis=-1) for rules in concluding], axis=-1)
            union = np.minimum(heights[..., None, :], shapes).max(axis=-1)
            return union @ points / union.sum(axis=-1)

        return predict


class Clusters(Sugeno):
    """Linear rules that each have their own Gaussian term of every input."""

    def __init__(self, inputs, rules):
        rng = np.random.default_rng(0)
        terms = rng.uniform([0, 0.5], [1, 0.9], (inputs, rules, 2)).round(6)
        super().__init__("gaussian", terms, [(rule,) * inputs for rule in range(rules)], rng)

    def spec(self):
        return super().spec().replace("; ", "\n")  # a line's length is limited

    def numpy(self):
        """For one row, or for an array of rows."""
        centers, sigmas = np.ascontiguousarray(self.terms.T)
        slopes, constants = self.coefficients[:, :-1].T, self.coefficients[:, -1]

        def predict(x):
            x = np.asarray(x)
            strengths = np.exp(-0.5 * (((x[..., None, :] - centers) / sigmas) ** 2).sum(axis=-1))
            return (strengths * (x @ slopes + constants)).sum(axis=-1) / strengths.sum(axis=-1)

        return predict
