"""Planted faults are found, their sound twins are proved, and sampling contradicts no proof."""

import json
import warnings

import numpy as np
import pytest
from click.testing import CliRunner
from soundness import contradictions, mixed_spec

import fuzzydsl
from fuzzydsl.analysis.verify import Prover
from fuzzydsl.cli import main
from fuzzydsl.compiler.graph import apply, variable
from fuzzydsl.compiler.plain import plain_function
from fuzzydsl.compiler.tape import Tape

AT, WIDTH = 37.123, 1e-4  # a millionth of the range
OTHERS = "input b, c in [-5, 5] { low = gaussian(-3, 4); high = gaussian(3, 4) }"
NARROW = {
    "triangle": f"triangle({AT}, {AT + WIDTH / 2}, {AT + WIDTH})",
    "rectangle": f"rectangle({AT}, {AT + WIDTH})",
    "gaussian": f"gaussian({AT}, {WIDTH / 6})",
    "own family": f"cap({AT}, {WIDTH / 2})",
}


def claims(text):
    model = fuzzydsl.parse(text)
    prover = Prover(model.definition, 0.2)
    return model, [*prover.coverage(), *(prover.requirement(each).claim for each in model.definition.requirements)]


def at_witness(model, claim):
    with warnings.catch_warnings(action="ignore"):
        return [model(**row) for row in claim.witness]


def spiked(shape, change, requirement):
    return f"""family cap(center, width) {{ membership max(0, 1 - ((x - center) / width)^2) }}
        input a in [0, 100] {{ any = rectangle(-inf, inf); narrow = {NARROW[shape]} }}; {OTHERS}; output y
        rules {{ if a is any and b is low then y = 0.1 * a + b; if a is any and b is high then y = 0.1 * a + b + 1
                 if a is narrow and c is high then y = 0.1 * a + b + {change} }}
        require {requirement}"""


@pytest.mark.parametrize("output", ["{ p = 1; q = 2 }", "in [0, 3] { p = triangle(0, 1, 2); q = gaussian(2, 1) }"])
@pytest.mark.parametrize(("start", "verdict"), [(AT + WIDTH, "broken"), (AT, "broken"), (AT - WIDTH, "proved")])
def test_a_gap(output, start, verdict):
    model, (claim,) = claims(f"""input a in [0, 100] {{ left = ramp({AT}, 0); right = s_shape({start}, 100) }}; {OTHERS}
        output y {output}; rules {{ if a is left and b is low then y is p
        if a is right and c is high then y is q }}""")
    assert claim.verdict == verdict
    assert np.isnan(at_witness(model, claim)).tolist() == [True] * (verdict == "broken")


def test_a_gap_in_a_family_without_corners_and_on_two_inputs():
    text = """family hole(c, r) {{ membership max(0, (x - c)^2 - r) }}; input a, b in [0, 1] {{ t = hole(0.3712, {}) }}
        output y; rules {{ if a is t or b is t then y = 1 }}"""
    model, (claim,) = claims(text.format(2.5e-13))
    assert np.isnan(at_witness(model, claim)).tolist() == [True]
    assert claims(text.format(-2.5e-13))[1][0].verdict == "proved"


@pytest.mark.parametrize("shape", NARROW)
def test_an_overshoot(shape):
    model, (_, claim) = claims(spiked(shape, 40, "y in [-5, 16]"))
    assert (claim.verdict, at_witness(model, claim)[0] > 16) == ("broken", True)
    assert claims(spiked(shape, 6, "y in [-5, 16]"))[1][1].verdict == "proved"


@pytest.mark.parametrize("shape", NARROW)
def test_a_dip(shape):
    model, (_, claim) = claims(spiked(shape, -0.01, "y increases with a"))
    (first, second), (before, after) = claim.witness, at_witness(model, claim)
    assert first | {"a": 0} == second | {"a": 0}
    assert first["a"] < second["a"]
    assert before > after
    assert claims(spiked(shape, 0, "y increases with a").replace("b + 1", "b"))[1][1].verdict == "proved"


@pytest.mark.parametrize(
    ("terms", "values", "verdict"),
    [
        (
            "p = ramp(1, 0); q = triangle(0, 1, 2); r = ramp(1, 2)",
            (0, 0, 20),
            "proved",
        ),  # level, then to the very bound
        ("p = rectangle(0, 1); q = rectangle(1, 2); r = rectangle(2, 3)", (0, 5, 20), "proved"),  # stairs
        ("p = rectangle(0, 1); q = rectangle(1, 2); r = rectangle(2, 3)", (0, 5, 4.999999), "broken"),
        ("p = gaussian(0, 0.3); q = gaussian(1, 0.3); r = gaussian(2, 0.3)", (0, 5, 20), "proved"),
        (
            "p = gaussian(0, 0.9); q = gaussian(1, 0.3); r = gaussian(2, 0.3)",
            (0, 5, 20),
            "broken",
        ),  # the widest wins far out
    ],
)
def test_claims_with_no_room_to_spare(terms, values, verdict):
    rules = "; ".join(f"if a is {term} then y = {value}" for term, value in zip("pqr", values, strict=True))
    text = f"""input a in [0, 3] {{ {terms} }}; output y; rules {{ {rules} }}
        require y in [0, 20]; require y increases with a"""
    assert [claim.verdict for claim in claims(text)[1]] == ["proved", "proved", verdict]


def test_categories_are_tried_one_by_one():
    text = """input size in {{4, 6, 8}}; input kind in {{x, y}} {{ any = grades(1, 1) }}; output z
        rules {{ if kind is x then z = size; if size is not 6 {} then z = 2 * size }}; require z increases with size"""
    _, (covered, rises) = claims(text.format(""))
    assert (covered.witness, rises.verdict) == ([{"size": 6, "kind": "y"}], "broken")
    assert [claim.verdict for claim in claims(text.format("or kind is any"))[1]] == ["proved", "proved"]


def test_the_command(tmp_path):
    (
        path := tmp_path / "m.fuzzy"
    ).write_text("""input a in [0, 10] { low = ramp(6, 0); high = ramp(4, 10); far = ramp(10, 20)
        first = triangle(0, 1, 2) }; output y; require y in [0, 5]
        rules { if a is low then y = 1; if a is high then y = a / 2; if a is far then y = 9
        if a is first and a is high then y = 9 }""")
    result = CliRunner().invoke(main, ["verify", str(path), "--json"])
    found = json.loads(result.stdout)
    assert (result.exit_code, [claim["verdict"] for claim in found["claims"]]) == (0, ["proved", "proved"])
    assert (found["idle_rules"], found["ranges"]["y"]["guaranteed"]) == ([3, 4], pytest.approx([1, 5], abs=0.01))
    assert "y stays within [1, 5]" in CliRunner().invoke(main, ["verify", str(path)]).stdout
    path.write_text(path.read_text().replace("[0, 5]", "[0, 4]"))
    result = CliRunner().invoke(main, ["verify", str(path)])
    assert (result.exit_code, "a=10 gives 5.0" in result.stdout) == (1, True)
    path.write_text("""input a in [0, 1] { low = ramp(1, 0); high = ramp(0, 1) }; require y increases with a
        output y in [0, 9] (defuzzify = largest_of_max) { p = ramp(0, 1); q = ramp(0, 5) }
        rules { if a is low then y is p; if a is high then y is q }""")
    result = CliRunner().invoke(main, ["verify", str(path), "--effort", "0.001"])
    assert (result.exit_code, "% of the space" in result.stdout) == (3, True)


def test_each_interval_operation_holds_its_results():
    x, y, rng = variable("x"), variable("y"), np.random.default_rng(0)
    nodes = [apply(op, x, y) for op in ("+", "-", "*", "/", "^", "min", "max", "<", ">=", "==", "!=")]
    nodes += [apply(op, x) for op in ("exp", "log", "sqrt", "abs", "sin", "cos", "tan", "tanh")]
    nodes += [
        x * x,
        x / 0.0,
        x + y - x * y,
        apply("min", y, apply("log", x)),
        *(apply("^", x, p) for p in (-3, 0, 1.5, 10)),
    ]
    ends = np.sort(rng.normal(size=(2, 600, 2)).round(1) * 10.0 ** rng.integers(-1, 2, (600, 2)), axis=0)
    found = Tape([x, y], nodes)(*ends)
    for shares in (0, 1, rng.random((600, 2)), rng.random((600, 2)).round()):
        points = np.clip(ends[0] + shares * (ends[1] - ends[0]), *ends).tolist()
        for place, node in enumerate(nodes):
            values = np.array([plain_function(node, (x, y))(*point) for point in points], float)
            inside = (found.low[:, place] <= values) & (values <= found.high[:, place])
            assert np.where(np.isnan(values), found.odd[:, place], inside).all(), node.op


@pytest.mark.parametrize("seed", [*range(0, 16, 2), 1])
def test_sampling_contradicts_no_proof(seed):
    faults, verdicts = contradictions(seed)
    assert (faults, verdicts.total() > 0) == ([], True)


@pytest.mark.parametrize(
    ("options", "implication"),
    [("", "nilpotent_min"), ("aggregate = nilpotent_max", "min"), ("defuzzify = mean_of_max, aggregate = sum", "min")],
)
def test_nor_where_the_panels_are_cut_in_each_row(options, implication):
    faults, verdicts = contradictions(1, text=mixed_spec(1, options, implication))
    assert (faults, verdicts.total() > 0) == ([], True)


@pytest.mark.parametrize(
    ("implication", "aggregation"),
    [("bounded_difference", "max"), ("nilpotent_min", "max"), ("min", "drastic_sum"), ("bounded_difference", "mine")],
)
def test_tight_claims_are_proved_there_too(implication, aggregation):
    text = f"""norm mine(a, b) = 1 - (1 - a) * (1 - b); input a in [0, 10] {{ low = ramp(12, -2); high = ramp(-2, 12) }}
        output y in [0, 10] (aggregate = {aggregation}) {{ p = trapezoid(0, 1, 3, 6); q = trapezoid(4, 7, 9, 10) }}
        rules (implication = {implication}) {{ if a is low then y is p; if a is high then y is q }}"""
    y = fuzzydsl.parse(text).predict(np.linspace(0, 10, 41)[:, None])
    bounds = "".join(f"; require y in [{y.min() - slack:.4f}, {y.max() + slack:.4f}]" for slack in (0.02, -0.02))
    assert [claim.verdict for claim in claims(text + bounds)[1]] == ["proved", "proved", "broken"]


def test_the_corpus_has_its_coverage_decided(shared):
    verdicts = set()
    for path in sorted((shared / "corpus").glob("*/*.f??"))[::4]:
        if len((model := fuzzydsl.load(path)).inputs) <= 4 and model.rule_count:
            verdicts |= {claim.verdict for claim in Prover(model.definition).coverage()}
    assert verdicts == {"proved", "broken"}


ALWAYS = "input x in [0, 30] { any = rectangle(-inf, inf); t = %s }; output y (defuzzify = weighted_sum%s)"
RISES = "rules { if x is any then y = x; if x is t then y = -0.05 }; require y increases with x"
FALSE_CLAIMS = {
    "a jump that rounding puts aside of its corner": "family above(at) { membership x + 273.15 > at }; "
    + ALWAYS % ("above(273.65)", "")
    + f"; {RISES}",
    "a small value among huge ones": ALWAYS % ("ramp(0, 1)", ", transform = log")
    + "; rules { if x is any then y = x }; require y in [1.001, inf]",
    "an input with no range": """input x { low = sigmoid(0, -1); high = sigmoid(0, 1) }; output y
        rules { if x is low then y = -x - 5; if x is high then y = x - 5 }; require y in [0, inf]""",
    "a jump beside a vast number": ALWAYS % ("0.5 * rectangle(-1e20, 2.3)", "") + "; " + RISES.replace("-", ""),
    "a value that turns nan": ALWAYS % ("ramp(0, 1)", "")
    + "; rules { if x is any then y = x - min(0.003, sqrt(2.3 - x) * 0) }; require y increases with x",
    "a pole": ALWAYS % ("ramp(0, 1)", "")
    + "; rules { if x is any then y = x + 1e-6 * tan(x) }; require y increases with x",
    "a result that is held": ALWAYS % ("rectangle(1, 30)", ", default = previous(0)")
    + "; rules { if x is t then y = x }; require y increases with x",
}


@pytest.mark.parametrize("name", FALSE_CLAIMS)
def test_what_is_easily_taken_for_true(name):
    assert claims(FALSE_CLAIMS[name])[1][-1].verdict == "broken"


def test_a_jump_along_another_input_does_not_hinder_a_proof():
    text = """input x in [0, 1]; input z in [0, 1] { low = rectangle(0, 0.5); high = rectangle(0.5, 1) }; output y
        rules { if z is low then y = x; if z is high then y = 2 * x }; require y increases with x"""
    assert claims(text)[1][-1].verdict == "proved"


def test_a_rule_that_fires_on_a_held_result_is_not_idle():
    model = fuzzydsl.parse("""input x in [0, 3] { a = rectangle(1, 3); b = rectangle(0, 0.5) }; output y (default = 0)
        output h (default = previous(0), defuzzify = weighted_sum) { big = rectangle(2, 5) }
        rules { if x is a then h = x; if h is big and x is b then y = 1 }""")
    assert model.verify(0.01).idle_rules == []


@pytest.mark.parametrize("implication", ["product", "min"])
def test_a_mamdani_trend_and_its_range(implication):
    _, found = claims(f"""input a in [0, 1] {{ low = ramp(2, -1); high = ramp(-1, 2) }}; require y increases with a
        output y in [0, 9] {{ p = triangle(0, 2, 5); q = triangle(4, 7, 9) }}; require y in [3, 6]
        rules (implication = {implication}) {{ if a is low then y is p; if a is high then y is q }}""")
    assert [claim.verdict for claim in found] == ["proved"] * 3


def test_a_gap_that_only_rounding_opens():
    _, found = claims("""input a in [0, 1] { p = gaussian(0, 1); q = gaussian(1, 1) }; output y
        output h (hidden = true) { small = rectangle(0, 0.1) }
        rules { if a is p then h = 0.1; if a is q then h = 0.1; if h is small then y = 1 }""")
    assert found[-1].verdict == "broken"
