"""Seeded models of every construct, and dense sampling against all that `verify` says of one."""

from collections import Counter
from random import Random

import numpy as np
from random_models import random_model, spec_text

import fuzzydsl
from fuzzydsl.analysis.verify import Prover
from fuzzydsl.analysis.verify.goals import TOLERANCE, AtLeast
from fuzzydsl.analysis.verify.idle import idle_rules
from fuzzydsl.compiler.predictor import Predictor
from fuzzydsl.ir.requirements import TRENDS, Bounds, Trend

FAMILIES = """gaussian2({0},1,{2},2) bell({1},2,1.7) cosine({1},7) spike({1},9) sigmoid({1},2) triangle({0},{1},{2})
triangle({0},{0},{2}) ramp({2},{0}) s_shape({0},{2}) pi_shape({0},{1},{1},{2}) arc({0},{2}) semi_ellipse({0},{2})
concave({0},{1}) rectangle({0},{2}) points([{0},0.3],[{1},1],[{1},0.2],[{2},0]) sigmoid_difference({0},2,{2},1)
parabola({1}) interval(gaussian({1},3),0.7*gaussian({1},2))""".split()  # noqa: SIM905
NORMS = [("min", "max"), ("product", "probabilistic_sum"), ("einstein_product", "einstein_sum")]
NORMS += [("hamacher_product", "hamacher_sum"), ("nilpotent_min", "drastic_sum"), ("product", "sum")]
SETS = "p = triangle(0, 2, 5); q = trapezoid(3, 5, 6, 8); r = gaussian(8, 1)"
OUTPUTS = [
    ("", "p = 1 + 0.3 * a; q = 4 + 0.1 * a + 0.2 * b; r = 8 + 0.1 * b"),
    ("aggregate = max, clamp = true", "p = a * b / 9; q = sqrt(a) + sin(b); r = where(a > b, 7, 9)"),
    ("default = 3, defuzzify = centroid(samples = 11)", SETS),
    ("", "p = singleton(1); q = singleton(4); r = singleton(9)"),
    ("defuzzify = tsukamoto", "p = ramp(0, 3); q = s_shape(3, 6); r = concave(7, 9)"),
    ("defuzzify = bisector(samples = 11)", SETS),
    ("defuzzify = mean_of_max(samples = 11), default = previous(2)", SETS),
    ("defuzzify = largest_of_max", SETS),
]


def mixed_spec(seed, options=None, implication="min"):
    """Terms and conclusions are in order, so that a good many of these do rise."""
    rng, kind = Random(seed), seed // 2 % len(OUTPUTS) if options is None else -1
    pool = FAMILIES[: -1 if kind not in (0, 1, 2) else None] if rng.random() < 0.6 else ["gaussian({1},2)"]

    def terms():
        places = ([round(middle + rng.uniform(-0.9, 0.9) + side, 1) for side in (-4, 0, 4)] for middle in (1, 5, 9))
        return "; ".join(f"{name} = {rng.choice(pool).format(*at)}" for name, at in zip("pqr", places, strict=True))

    hedge, (both, either) = rng.choice(["", "", "very", "somewhat", "intensely", "not"]), rng.choice(NORMS)
    rules = [f"if a is {t} then y is {t}" for t in "pqr"]
    rules += [
        f"if a is {hedge} q {rng.choice(['and', 'or'])} b is {t} then y is {t} with 0.3" for t in "pr" if seed % 3
    ]
    options = OUTPUTS[kind][0] if options is None else options
    return f"""family parabola(c) {{ membership where((x - c)^2 < 9, 1 - (x - c)^2 / 12, 0) }}
        input a in [0, 10] {{ {terms()} }}; input b in [0, 10] {{ {terms()} }}
        output y in [0, 10] ({options}) {{ {OUTPUTS[kind][1]}; big = sigmoid(5, 1) }}
        rules (and = {both}, or = {either}{f", implication = {implication}" * (kind < 0)}) {{ {"; ".join(rules)} }}
        {"output z; rules { if y is big then z = y + b; if b is p then z = 1 }" * (seed % 10 == 0)}"""


def interpreted(model):
    return lambda rows: Predictor(model).interpreted(rows)[0][:, 0]


def contradictions(seed, rows=300, work=10**6, runner=interpreted, text=None):
    """What the samples contradict, and a count of the verdicts. A slow model gets fewer rows, to keep within `work`."""
    model = fuzzydsl.parse(text or (spec_text(random_model(seed // 2)) if seed % 2 else mixed_spec(seed))).definition
    rng, prover, faults, verdicts = np.random.default_rng(seed), Prover(model, 0.002), [], Counter()
    low, high = np.array([variable.range for variable in model.inputs]).T
    numbers = [[n.value for term in v.terms for n in term.all_numbers] for v in model.inputs]
    corners = np.clip(np.array([rng.choice(own, rows) for own in numbers]).T, low, high)
    points = np.where(rng.random(corners.shape) < 0.2, corners, rng.uniform(low, high, corners.shape))

    def note(claim, holds):
        verdicts[claim.verdict] += 1
        if claim.verdict == "proved" and not holds:
            faults.append(claim.claim)

    for output, covered in zip(model.evaluation_order, prover.coverage(), strict=True):
        subject = prover.subjects[output.name]
        alone, slack = subject.alone(output.fallback), 2 * TOLERANCE * subject.size
        count, run = min(rows, max(20, work // Predictor(alone).cost)), runner(alone)
        values = run(sample := points[:count])
        note(covered, not np.isnan(values if output.fallback is None else runner(subject.alone(None))(sample)).any())
        if not len(known := values[np.isfinite(values)]):
            continue
        slack += 1e-12 * abs(known).max()
        least, most = prover.range(output.name).guaranteed
        faults += [f"the range of {output.name}"] * bool(known.min() < least - slack or known.max() > most + slack)
        for margin in (-1e-5, 0.02):  # just too tight, and with room to spare
            ends = known.min() - margin * subject.spread, known.max() + margin * subject.spread
            holds = np.all((values >= ends[0] - slack) & (values <= ends[1] + slack))
            note(prover.requirement(Bounds(output.name, *ends)).claim, holds)
        moved = sample.copy()
        moved[:, 0] = np.minimum(high[0], moved[:, 0] + (high[0] - low[0]) * 10 ** rng.uniform(-5, 0, count))
        rises = run(moved) - values
        for word, sign in TRENDS.items():
            claim = prover.requirement(Trend(output.name, word, model.inputs[0].name)).claim
            note(claim, np.all(sign * rises >= -20 * slack))
        faults += _escapes(subject, *(part[:1000] for part in (sample, moved, values, rises)), rng, slack)
    traced = Predictor(model, traced=True)
    strengths = traced.rows(points[:20])[0][:, traced.program.readouts["strengths"]]
    return faults + [f"rule {n}" for n in idle_rules(model, 1e7) if (strengths[:, n - 1] > -np.inf).any()], verdicts


def _escapes(subject, sample, moved, values, rises, rng, slack):
    """Few random models rise, so the bounds that a proof would use are also tried, on a box around each pair."""
    goal = AtLeast(subject, 1, 0)
    pads = (
        (goal.space.high - goal.space.low) * 10 ** rng.uniform(-6, 0, (len(sample), 1)) * rng.random((2, *sample.shape))
    )
    found = goal.tape(np.maximum(goal.space.low, sample - pads[0]), np.minimum(goal.space.high, moved + pads[1]))
    faults = ["a value"] * bool(np.any((values < found.low[:, 0] - slack) | (values > found.high[:, 0] + slack)))
    faults += ["a nan"] * bool(np.any(np.isnan(values) & ~found.odd[:, 0]))
    if found.low.shape[1] > 1:
        with np.errstate(invalid="ignore", over="ignore"):
            least, most = (end[:, 1] * (moved - sample)[:, 0] for end in found[:2])
        faults += ["a slope"] * bool(
            np.any(((rises < least - slack) | (rises > most + slack)) & ~found.odd[:, :2].any(axis=1))
        )
    return faults
