"""Seeded descriptions of models, in the form that `oracle` reads, with their spec text and rows to try them on."""

from itertools import product
from math import inf, isfinite, nan
from random import Random

import numpy as np
import oracle

OWN_FORMULAS = """\
family cauchy(center, width) {
  membership 1 / (1 + ((x - center) / width)^2)
  require width > 0
}
hedge roughly(m) = m^0.8
norm einstein(a, b) = a * b / (2 - (a + b - a * b))
"""
NONLINEAR = {
    "wave": "{k[0]} * sin({k[1]} * {x[0]}) + {k[2]} * tanh({x[1]})",
    "quadratic": "{k[0]} * {x[0]}^2 - {k[1]} * {x[0]} * {x[1]} + {k[2]}",
    "root": "{k[0]} * sqrt(abs({x[0]})) + {k[1]} * log(2 + cos({x[1]})) + {k[2]}",
}
GRIDS = ("ends", "midpoints", "trapezoid", "left")
AGGREGATIONS = ("max", "sum", "probabilistic_sum", "bounded_sum")


def random_model(seed):
    """Even seeds give equations, and odd ones terms. A further output may be of either kind."""
    rng = Random(seed)
    layout = rng.choice(["free", "free", "clusters", "grid", "table"])
    families = rng.choice([["gaussian"], list(oracle.STRAIGHT), list(oracle.FAMILIES), list(oracle.FAMILIES)])
    count, terms = 2 if layout == "table" else rng.randint(1, 3), rng.randint(2, 5 if layout == "clusters" else 3)
    inputs = {name: _input(rng, families, terms) for name in "abc"[:count]}
    kinds = [seed % 2, *(rng.randrange(2) for _ in range(0 if layout == "table" else rng.choice([0, 0, 1, 2])))]
    outputs = {f"y{i}": _mamdani_output(rng) if kind else _sugeno_output(rng) for i, kind in enumerate(kinds)}
    if layout == "free":
        premises = [_premise(rng, inputs, 2) for _ in range(rng.randint(2, 6))]
    else:
        cells = [[i] * count for i in range(terms)] if layout == "clusters" else product(range(terms), repeat=count)
        premises = [("and", *(("is", x, (), f"t{i}") for x, i in zip(inputs, cell, strict=True))) for cell in cells]
        premises = [premise for place, premise in enumerate(premises) if place < 2 or rng.random() < 0.85]
    plain = layout == "table"
    forms = {name: ["constant"] if plain else _forms(rng, output) for name, output in outputs.items()}
    hedged, weighted = (not plain and rng.random() < share for share in (0.3, 0.5))
    rules = []
    for premise in premises:
        names = [name for name in outputs if not rules or rng.random() < 0.8] or ["y0"]
        results = {name: _conclusion(rng, inputs, outputs[name], forms[name], hedged) for name in names}
        rules.append((premise, results, rng.choice([1, _number(rng, 0.05, 1)]) if weighted else 1))
    return {
        "inputs": inputs,
        "outputs": outputs,
        "rules": rules,
        "table": plain,
        "and": rng.choice(["min", "min", "product", "product", "product", "bounded_difference", "einstein"]),
        "or": rng.choice(["max", "probabilistic_sum", "bounded_sum"]),
        "implication": rng.choice(["min"] * 4 + ["product"] * 3 + ["einstein"]),
    }


def random_rows(model, seed, count):
    """Mostly within the ranges; also on corners, at the ends, beyond them, and missing."""
    rng = Random(seed)

    def value(variable):
        low, high = variable["range"]
        corners = [x for family, numbers, _ in variable["terms"].values() if family in oracle.STRAIGHT for x in numbers]
        inside, beyond = rng.uniform(low, high), rng.uniform(0, 0.25) * (high - low)
        return rng.choices(
            [
                inside,
                rng.choice([low, high, *filter(isfinite, corners)]),
                rng.choice([low - beyond, high + beyond]),
                rng.choice([nan, inf, *variable.get("missing", ())]),
            ],
            [60, 24, 12, 4],
        )[0]

    return np.array([[value(variable) for variable in model["inputs"].values()] for _ in range(count)])


def spec_text(model):
    lines = [OWN_FORMULAS]
    for keyword in ("input", "output"):
        lines += [_variable_text(keyword, name, variable) for name, variable in model[f"{keyword}s"].items()]
    norms = ["and", "or", *["implication"] * any("terms" in output for output in model["outputs"].values())]
    lines.append(f"rules ({', '.join(f'{norm} = {model[norm]}' for norm in norms)}) {{")
    lines += _table_lines(model) if model.get("table") else map(_rule_text, model["rules"])
    return "\n".join([*lines, "}\n"])


def _number(rng, low, high):
    return round(rng.uniform(low, high), 7)


def _range(rng):
    low = rng.choice([0, -1, _number(rng, -3, 3)])
    return low, low + rng.choice([1, 2, _number(rng, 0.5, 5)])


def _term(rng, families, span, narrowing=1.0):
    family, scale = rng.choice(families), (span[1] - span[0]) * narrowing
    center, width = _number(rng, *span), scale * _number(rng, 0.15, 0.5)
    a, b, c, d = (center + scale * _number(rng, *ends) for ends in [(-0.8, -0.2), (-0.15, 0), (0, 0.15), (0.2, 0.8)])
    a, d = rng.choice([a, a, a, b, -inf]), rng.choice([d, d, d, c, inf])
    numbers = {
        "bell": (center, width, _number(rng, 0.8, 3)),
        "sigmoid": (center, rng.choice([-2, 2]) / width),
        "triangle": (a, b, b if d == c and a != b else d),
        "trapezoid": (a, b, c, d),
        "ramp": rng.choice([(center - width, center + width), (center + width, center - width)]),
    }.get(family, (center, width))
    return family, numbers, rng.choice([1, 1, 1, _number(rng, 0.3, 1)])


def _input(rng, families, terms):
    span = _range(rng)
    variable = {"range": span, "terms": {f"t{i}": _term(rng, families, span) for i in range(terms)}}
    return variable | _some(rng, 0.4, outside=rng.choice(["hold", "extrapolate", "clamp"]), missing=[-999, 99.5])


def _mamdani_output(rng):
    span = rng.choice([_range(rng), _range(rng), (0, 100), (1e6, 1e6 + 10)])
    families = rng.choice([oracle.STRAIGHT, oracle.STRAIGHT, list(oracle.FAMILIES)])
    terms = {f"s{i}": _term(rng, families, span, rng.choice([1, 0.4, 0.4, 0.003])) for i in range(rng.randint(2, 4))}
    output = {"range": span, "terms": terms} | _some(rng, 0.6, aggregate=rng.choice(AGGREGATIONS))
    return output | _some(rng, 0.3, samples=(rng.choice([7, 50, 101]), rng.choice(GRIDS)), default=span[0], clamp=True)


def _sugeno_output(rng):
    options = _some(rng, 0.25, defuzzify="weighted_sum", default=1.5, clamp=True, transform="log")
    return {"range": (0.25, 2)} | options


def _some(rng, share, **options):
    return {name: value for name, value in options.items() if rng.random() < share}


def _forms(rng, output):
    tame = [["constant"], ["linear"], ["constant", "linear", "wave", "root"]]
    return rng.choice(tame if "transform" in output else [*tame, list(NONLINEAR)])


def _hedges(rng):
    return tuple(rng.sample(list(oracle.HEDGES), rng.choice([0, 0, 0, 1, 1, 2])))


def _premise(rng, inputs, depth):
    if not depth or rng.random() < 0.3:
        name = rng.choice(list(inputs))
        return "is", name, _hedges(rng), rng.choice(list(inputs[name]["terms"]))
    kind = rng.choice(["and", "and", "or", "or", "not"])
    return kind, *(_premise(rng, inputs, depth - 1) for _ in range(1 if kind == "not" else rng.randint(2, 3)))


def _conclusion(rng, inputs, output, forms, hedged):
    if "terms" in output:
        return "is", _hedges(rng) if hedged else (), rng.choice(list(output["terms"]))
    form = rng.choice(forms)
    if form in NONLINEAR:
        return form, [_number(rng, -1, 1) for _ in range(3)], rng.choices(list(inputs), k=2)
    names = list(inputs) if form == "linear" else []
    return "linear", [_number(rng, -1, 1) for _ in range(len(names) + 1)], names


def _variable_text(keyword, name, variable):
    options = [
        f"{key} = {str(value).lower()}" for key, value in variable.items() if key not in ("range", "terms", "samples")
    ]
    if "samples" in variable:
        options.append("defuzzify = centroid(samples = {}, grid = {})".format(*variable["samples"]))
    terms = "".join(
        f"  {term} = {'' if height == 1 else f'{height} * '}{family}{tuple(numbers)}\n"
        for term, (family, numbers, height) in variable.get("terms", {}).items()
    )
    text = f"{keyword} {name} in {list(variable['range'])}"
    return text + (f" ({', '.join(options)})" if options else "") + (f" {{\n{terms}}}" if terms else "")


def _premise_text(premise):
    kind, *parts = premise
    if kind == "is":
        return " ".join([parts[0], "is", *parts[1], parts[2]])
    texts = [_premise_text(part) if part[0] == "is" else f"({_premise_text(part)})" for part in parts]
    return f"not {texts[0]}" if kind == "not" else f" {kind} ".join(texts)


def _conclusion_text(conclusion):
    if conclusion[0] == "is":
        return " ".join(["is", *conclusion[1], conclusion[2]])
    form, numbers, names = conclusion
    if form in NONLINEAR:
        return "= " + NONLINEAR[form].format(k=numbers, x=names)
    slopes = (f" {'-' if k < 0 else '+'} {abs(k)} * {x}" for k, x in zip(numbers[1:], names, strict=True))
    return f"= {numbers[0]}{''.join(slopes)}"


def _rule_text(rule):
    premise, results, weight = rule
    conclusions = " and ".join(f"{name} {_conclusion_text(result)}" for name, result in results.items())
    return f"  if {_premise_text(premise)} then {conclusions}{'' if weight == 1 else f' with {weight}'}"


def _table_lines(model):
    cells = {(a[3], b[3]): _conclusion_text(results["y0"]).split()[1] for (_, a, b), results, _ in model["rules"]}
    rows, columns = (variable["terms"] for variable in model["inputs"].values())
    lines = [["_", *columns], *([row, *(cells.get((row, column), "-") for column in columns)] for row in rows)]
    return ["  table y0 (rows = a, columns = b) {", *("    " + "  ".join(line) for line in lines), "  }"]
