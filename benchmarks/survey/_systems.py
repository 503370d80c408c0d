"""Rule bases of any shape on inputs in [0, 1]. Each kind gives a spec, and the same model in NumPy."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from benchmarks.models import numbers
from benchmarks.survey import _textbook_inference as textbook

FINE = 1001  # samples, with which NumPy comes within 1e-3 of an exact defuzzifier


def even_terms(family, count):
    return np.array([textbook.FAMILIES[family][1](center, 1 / (count - 1)) for center in np.linspace(0, 1, count)])


def spelled(family, terms, lower=None):
    calls = [f"{family}({numbers(term)})" for term in terms]
    calls = [f"interval(upper = {call}, lower = {lower} * {call})" for call in calls] if lower else calls
    return f"{{ {'; '.join(f't{k} = {call}' for k, call in enumerate(calls))} }}"


@dataclass
class RuleBase:
    """A full grid of even terms; or `scattered` rules, each with terms of its own."""

    inputs: int
    terms: int
    family: str = "triangle"
    norm: str = "min"
    scattered: bool = False
    hedge: str = ""
    lower: float | None = None  # the height of type-2 terms' lower bounds

    def __post_init__(self):
        self.rng = np.random.default_rng(0)
        self.word = "or" if self.norm in textbook.S_NORMS else "and"
        if self.scattered:
            places = self.rng.uniform([0, 0.6], [1, 2], (self.inputs, self.terms, 2))
            self.numbers = np.stack(textbook.FAMILIES[self.family][1](*places.T)).T
            self.premises = np.tile(np.arange(self.terms)[:, None], self.inputs)
        else:
            self.numbers = np.array([even_terms(self.family, self.terms)] * self.inputs)
            self.premises = np.array(list(product(range(self.terms), repeat=self.inputs)))
        self.rules = len(self.premises)

    def spec(self, outputs, conclusions, options=""):
        lines = [f"input x{d} in [0, 1] {spelled(self.family, own, self.lower)}" for d, own in enumerate(self.numbers)]
        lines += [textbook.OWN_FAMILY, outputs, f"rules ({self.word} = {self.norm}{options}) {{"]
        for premise, conclusion in zip(self.premises, conclusions, strict=True):
            tests = f" {self.word} ".join(f"x{d} is {self.hedge} t{k}" for d, k in enumerate(premise))
            lines.append(f"if {tests} then {conclusion}")
        return "\n".join([*lines, "}"])

    def strengths(self, X, height=None):
        degrees = [textbook.degrees(self.family, own, x) for own, x in zip(self.numbers, X.T.copy(), strict=True)]
        degrees = [height * each for each in degrees] if height else degrees
        degrees = list(map(textbook.HEDGES[self.hedge], degrees)) if self.hedge else degrees
        return textbook.strengths(degrees, self.premises, self.norm)

    def equations(self, names, linear):
        """The conclusions' texts, and a function that gives each name's values."""
        table = self.rng.uniform(0, 1, (len(names), self.rules, 1 + linear * self.inputs))
        sides = [
            [" + ".join([str(k), *(f"{a} * x{d}" for d, a in enumerate(slopes))]) for k, *slopes in t] for t in table
        ]
        texts = [", ".join(map("{} = {}".format, names, own)) for own in zip(*sides, strict=True)]
        return texts, lambda X: [own[:, :1] + own[:, 1:] @ X.T if linear else own for own in table]


def sugeno(base, linear=False, outputs=1):
    names = [f"y{number}" for number in range(outputs)]
    conclusions, values = base.equations(names, linear)

    def numpy(X):
        strength = base.strengths(X)
        if not base.lower:
            return np.column_stack([textbook.weighted_average(strength, own) for own in values(X)])
        order = (own := np.broadcast_to(values(X)[0], strength.shape)).argsort(0)
        sides = own, base.strengths(X, base.lower), strength
        return textbook.karnik_mendel(*(np.take_along_axis(side, order, 0) for side in sides))

    return base.spec(f"output {', '.join(names)} (default = 0)", conclusions), textbook.in_blocks(numpy, base.rules)


def mamdani(base, method="centroid", samples=None, family="triangle", implication="min", aggregation="max"):
    terms, y = even_terms(family, 7), np.linspace(0, 1, samples or FINE)
    conclusions, shapes = base.rng.integers(0, 7, base.rules), textbook.degrees(family, terms, y)

    def numpy(X):
        sides = [base.strengths(X, height) for height in ([base.lower, None] if base.lower else [None])]
        unions = [textbook.union(side, conclusions, shapes, implication, aggregation) for side in sides]
        if base.lower:
            return textbook.karnik_mendel(y[:, None], *(union.T for union in unions))
        return np.nan_to_num(textbook.DEFUZZIFIERS[method](*unions, y))

    options = f"defuzzify = {method}{f'(samples = {samples})' if samples else ''}, aggregate = {aggregation}"
    output = f"output y in [0, 1] ({options}, default = 0) {spelled(family, terms)}"
    spec = base.spec(output, [f"y is t{term}" for term in conclusions], f", implication = {implication}")
    return spec, textbook.in_blocks(numpy, max(len(y), base.rules))


def tsukamoto(base):
    terms, conclusions = even_terms("ramp", 7), base.rng.integers(0, 7, base.rules)
    zero, one = terms[conclusions].T[..., None]

    def numpy(X):
        return textbook.weighted_average(strength := base.strengths(X), zero + strength * (one - zero))

    output = f"output y (defuzzify = tsukamoto) {spelled('ramp', terms)}"
    return base.spec(output, [f"y is t{term}" for term in conclusions]), textbook.in_blocks(numpy, base.rules)


def hierarchy(base):
    """Its result is graded by five more rules."""
    (conclusions, values), terms = base.equations(["inner"], linear=False), even_terms("triangle", 5)
    outer = base.rng.random((5, 1))

    def numpy(X):
        inner = textbook.weighted_average(base.strengths(X), values(X)[0])
        return textbook.weighted_average(textbook.degrees("triangle", terms, inner), outer)

    rules = "; ".join(f"if inner is t{k} then y = {value}" for k, (value,) in enumerate(outer))
    outputs = f"output inner in [0, 1] (hidden = true) {spelled('triangle', terms)}\noutput y\nrules {{ {rules} }}"
    return base.spec(outputs, conclusions), textbook.in_blocks(numpy, base.rules)


def classifier(base, votes):
    if votes:
        classes = base.rng.integers(0, 3, base.rules)
        conclusions = [f"y is c{k}" for k in classes]
    else:
        conclusions, values = base.equations(["y.c0", "y.c1", "y.c2"], linear=True)

    def numpy(X):
        strength = base.strengths(X)
        if votes:
            odds = np.array([strength[classes == k].max(0) for k in range(3)])
        else:
            odds = np.exp([textbook.weighted_average(strength, own) for own in values(X)])
        return (odds / odds.sum(0)).T

    return base.spec("output y in {c0, c1, c2}", conclusions), textbook.in_blocks(numpy, base.rules)
