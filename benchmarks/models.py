"""The three fixed models, each built for every contestant from the same numbers. All inputs lie in [0, 1]."""

from itertools import product

import numpy as np

from benchmarks.resources import peer


def numbers(values):
    return ", ".join(map(str, values))


class Mamdani:
    """Two inputs with seven triangles each, and a table of 49 rules."""

    inputs = ("x0", "x1")

    def __init__(self, defuzzify="centroid(samples = 100, grid = midpoints)"):
        self.defuzzify = defuzzify
        self.triangles = {f"t{k}": ((k - 1) / 6, k / 6, (k + 1) / 6) for k in range(7)}
        self.table = np.clip(np.add.outer(range(7), range(7)) - 3, 0, 6)
        self.rules = [f"if x0 is t{i} and x1 is t{j} then y is t{k}" for (i, j), k in np.ndenumerate(self.table)]

    def spec(self):
        terms = "; ".join(f"{name} = triangle({numbers(corners)})" for name, corners in self.triangles.items())
        lines = [
            f"input x0, x1 in [0, 1] {{ {terms} }}",
            f"output y in [0, 1] (defuzzify = {self.defuzzify}) {{ {terms} }}",
        ]
        return "\n".join([*lines, "rules {", *self.rules, "}"])

    def numpy(self, baselines):
        return baselines.mamdani_table(self.table)

    def ferrifuzz(self):
        ff = peer("ferrifuzz")
        system = ff.FuzzySystem(resolution=100)
        for name in *self.inputs, "y":
            variable = ff.Variable(name, 0, 1)
            for term, corners in self.triangles.items():
                variable[term] = ff.mf.triangle(*corners)
            (system.add_output if name == "y" else system.add_input)(variable)
        system.add_rules(self.rules)
        return system

    def fll(self):
        terms = [f"term: {name} Triangle {a} {b} {c}" for name, (a, b, c) in self.triangles.items()]
        lines = ["Engine: mamdani"]
        for name in self.inputs:
            lines += [f"InputVariable: {name}", "range: 0 1", *terms]
        lines += ["OutputVariable: y", "range: 0 1", "aggregation: Maximum", "defuzzifier: Centroid 100", *terms]
        lines += ["RuleBlock: rules", "conjunction: Minimum", "implication: Minimum", "activation: General"]
        return "\n".join([*lines, *(f"rule: {rule}" for rule in self.rules)])


class Sugeno:
    """Rules with linear consequents. `terms` is (inputs, terms, parameters), and a premise has a term of each input."""

    def __init__(self, family, terms, premises, rng):
        self.family, self.terms, self.premises = family, terms, premises
        self.inputs = tuple(f"x{d}" for d in range(len(terms)))
        self.coefficients = rng.uniform(-1, 1, (len(premises), len(terms) + 1))
        self.conditions = [" and ".join(f"x{d} is t{k}" for d, k in enumerate(premise)) for premise in premises]

    def spec(self):
        lines = []
        for name, terms in zip(self.inputs, self.terms, strict=True):
            body = "; ".join(f"t{k} = {self.family}({numbers(term)})" for k, term in enumerate(terms))
            lines.append(f"input {name} in [0, 1] {{ {body} }}")
        lines += ["output y", "rules {"]
        for condition, (*slopes, constant) in zip(self.conditions, self.coefficients, strict=True):
            parts = [f"{slope} * x{d}" for d, slope in enumerate(slopes)]
            lines.append(f"if {condition} then y = {' + '.join(parts)} + {constant}".replace("+ -", "- "))
        return "\n".join([*lines, "}"])

    def ferrifuzz(self):
        ff = peer("ferrifuzz")
        system = ff.FuzzySystem(and_method="product", defuzz_method="weighted_average")
        for name, terms in zip(self.inputs, self.terms, strict=True):
            variable = ff.Variable(name, 0, 1)
            for k, term in enumerate(terms):
                variable[f"t{k}"] = getattr(ff.mf, self.family)(*term)
            system.add_input(variable)
        system.add_output(ff.Variable("y", -10, 10))
        for r, (condition, (*slopes, constant)) in enumerate(zip(self.conditions, self.coefficients, strict=True)):
            system.add_consequent("y", f"r{r}", dict(zip(self.inputs, slopes, strict=True)), constant)
            system.add_rule(f"if {condition} then y is r{r}")
        return system

    def fll(self):
        lines = ["Engine: sugeno"]
        for name, terms in zip(self.inputs, self.terms, strict=True):
            lines += [f"InputVariable: {name}", "range: 0 1"]
            lines += [f"term: t{k} {self.family.title()} {' '.join(map(str, term))}" for k, term in enumerate(terms)]
        lines += [
            "OutputVariable: y",
            "range: -10 10",
            "aggregation: none",
            "defuzzifier: WeightedAverage TakagiSugeno",
        ]
        lines += [f"term: r{r} Linear {' '.join(map(str, row))}" for r, row in enumerate(self.coefficients)]
        lines += ["RuleBlock: rules", "conjunction: AlgebraicProduct", "implication: none", "activation: General"]
        return "\n".join([*lines, *(f"rule: if {test} then y is r{r}" for r, test in enumerate(self.conditions))])

    def anfis_toolbox(self):
        model = anfis_model(self.family, self.terms, self.premises)
        model.consequent_layer.parameters = self.coefficients
        return model


class GaussianRules(Sugeno):
    def __init__(self):
        rng = np.random.default_rng(0)
        terms = rng.uniform([0, 0.3], [1, 0.6], (5, 10, 2))
        super().__init__("gaussian", terms, [(rule,) * 5 for rule in range(10)], rng)

    def numpy(self, baselines):
        return baselines.gaussian_rules(*np.ascontiguousarray(self.terms.T), self.coefficients)


class BellGrid(Sugeno):
    def __init__(self):
        rng = np.random.default_rng(0)
        terms = rng.uniform([-0.05, 0.2, 1.5], [0.05, 0.3, 2.5], (4, 3, 3))
        terms[..., 0] += [0, 0.5, 1]
        super().__init__("bell", terms, list(product(range(3), repeat=4)), rng)

    def numpy(self, baselines):
        return baselines.bell_grid(*np.moveaxis(self.terms, -1, 0).copy(), self.coefficients)


def anfis_model(family, terms, premises=None):
    """An anfis-toolbox model from terms whose parameters are in our order. With no premises, the full grid."""
    membership = peer("anfis_toolbox.membership")
    make = {
        "gaussian": membership.GaussianMF,
        "bell": lambda center, width, slope: membership.BellMF(width, slope, center),
    }[family]
    inputs = {f"x{d}": [make(*term) for term in own] for d, own in enumerate(terms)}
    return peer("anfis_toolbox.model").TSKANFIS(inputs, premises)
