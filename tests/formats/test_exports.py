"""Exported files in the real tools, the sizes stated for their errors, and what is refused."""

import re

import numpy as np
import pytest
from formats_kit import emitted, fuzzylite, gap, load, octave, predict, rows_for
from random_models import random_model, spec_text

import fuzzydsl
from fuzzydsl.formats.writing import export
from fuzzydsl.ir.defuzzifiers import MAXIMA
from fuzzydsl.targets import fuzzylite6

INPUTS = """
input a in [0, 4] { low = ramp(4, 0); high = trapezoid(0, 3, 4, 4); mid = gaussian(2, 1) }
input b in [-1, 1] { low = triangle(-1, -1, 1.5); high = s_shape(-1.2, 1) }
"""
SETS = "output y in [0, 10] { small = triangle(0, 0, 6); big = trapezoid(3, 7, 9, inf) }"
MAMDANI = f"""{INPUTS}{SETS}
rules {{
  if a is low and b is not high then y is small
  if a is mid or b is low then y is not small with 0.3
  if (a is high or a is mid) and b is high then y is big
  if not (a is low or b is low) then y is big with 0.5
}}"""
SUGENO = f"""{INPUTS}output y in [-9, 9]
rules {{ if a is low or b is high then y = 2 * a - (b + 1) / 4; if a is mid and b is low then y = -3 with 0.6 }}"""
SHARED = f"""{INPUTS}output y in [0, 9] (aggregate = max) {{ one = 1; more = a + 5 }}
rules {{ if a is low then y is one; if b is low then y is one; if a is mid then y is more }}"""
WEAK = f"""input a in [0, 4] {{ low = gaussian(0, 0.2); high = gaussian(4, 0.3) }}
{SETS.replace("]", "] (defuzzify = centroid)").replace("triangle(0, 0, 6)", "points([0, 1], [2, 0.4], [6, 0])")}
rules (implication = min) {{ if a is low then y is small; if a is high then y is big with 0.5 }}"""
INVERSES = f"""{INPUTS}output y in [0, 9] (defuzzify = tsukamoto) {{
  s = s_shape(1, 9); z = 0.8 * z_shape(0, 5); steep = sigmoid(4, -3); bent = concave(2, 7); round = arc(8, 1)
}}
rules {{
  if a is low then y is s; if b is low then y is z; if a is high then y is steep; if a is mid then y is bent
  if b is high then y is round; if b is high and a is mid then y is s
}}"""
TWO_PEAKS = f"""{INPUTS}output y in [0, 9] (defuzzify = mean_of_max) {{ p = triangle(0, 1, 2); q = triangle(6, 8, 9) }}
rules {{ if a is low then y is p; if a is low then y is q }}"""
ROUNDED = f"""{INPUTS.replace("gaussian(2, 1)", "gaussian(2, 0.2)")}{SETS}
rules (or = drastic_sum) {{ if a is mid or b is low then y is small; if a is high then y is big }}"""
FOR_FUZZYLITE = {
    "weak rules": WEAK,
    "weak rules, scaled": WEAK.replace("= min", "= product"),
    "inverses": INVERSES,
    "inverses of joined rules": INVERSES.replace("tsukamoto", "tsukamoto, aggregate = max"),
    "a set of no width": INPUTS.replace("-1, 1.5", "-1, 0")
    + "output y in [0, 9] (default = 4) { up = ramp(1, 9); pin = triangle(4, 4, 4) }\n"
    + "rules { if a is low then y is pin; if b is low then y is up }",
    "a range far from 0": MAMDANI.replace("[0, 10]", "[1e6, 1000010]")
    .replace("(0, 0, 6)", "(1e6, 1e6, 1000006)")
    .replace("(3, 7, 9,", "(1000003, 1000007, 1000009,"),
    "mamdani": MAMDANI,
    "sugeno": SUGENO,
    "shared terms": SHARED,
    "shared terms with weights": SHARED.replace("y is one;", "y is one with 0.7;", 1),
    "formulas": SUGENO.replace("2 * a", "1e-7 * exp(-a^2) + where(a > 1 and b < 0.5, max(a, b, 2), -b)"),
    "own family and hedge": "family peak(at) { membership 1 / (1 + (x - at)^2) }\nhedge rather(m) = m^0.7\n"
    + MAMDANI.replace("gaussian(2, 1)", "0.9 * peak(2)").replace("is not", "is rather extremely"),
    "later shapes": MAMDANI.replace("ramp(4, 0)", "arc(4, 0)").replace("gaussian(2, 1)", "semi_ellipse(-1, 5)"),
    "hedged premise": SUGENO.replace("if a is low or b is high", "if very (a is low or b is high)"),
    "logarithm and clamp": SUGENO.replace("[-9, 9]", "[0.5, 9] (transform = log, clamp = true)"),
    "a result in an equation": INPUTS
    + "output z in [0, 9]; output t (hidden = true)\n"
    + "rules { if a is low then t = b; if a is mid then t = 2; if b is low then z = t^2 }",
    "tsukamoto": f"{INPUTS}output y in [0, 9] (defuzzify = tsukamoto) {{ up = ramp(1, 9); down = ramp(5, 0) }}\n"
    "rules { if a is low then y is up; if b is low then y is up; if a is mid then y is down }",
    "categories": "input c in {red, green, blue} { warm = grades(1, 0.4, 0.1) }\noutput y in [0, 5]\n"
    "rules { if c is warm then y = 2 + (c == blue); if c is green then y = 4 }",
    "names that are keywords": SUGENO.replace(" a ", " `max` ").replace("2 * `max`", "`max`^2").replace("mid", "very"),
    "bisector": MAMDANI.replace("[0, 10]", "[0, 10] (defuzzify = bisector)"),
}


@pytest.fixture(autouse=True)
def few_rows(monkeypatch):
    """Errors are then measured on the very rows that the tests use, with nothing to compile."""
    monkeypatch.setattr("fuzzydsl.targets.exchange.ROWS", 25)


@pytest.fixture(scope="module")
def trained():
    """Narrow Gaussians on many inputs, so that most rows in the ranges fire every rule very weakly."""
    rng = np.random.default_rng(0)
    columns = dict(
        zip("abcdef", rng.normal(size=(6, 1)) * rng.normal(size=90) + rng.normal(0, 0.1, (6, 90)), strict=True)
    )
    spec = "input a, b, c, d, e, f\noutput y\ntrain { partition fcm(rules = 3); optimise least_squares }"
    return fuzzydsl.train(fuzzydsl.parse(spec), {**columns, "y": np.sin(columns["a"]) + columns["b"]}).model


def in_fuzzylite(model, path, **options):
    stated, rows = emitted(model, path, **options), rows_for(model)
    results = fuzzylite(path, rows)
    assert gap(model, np.transpose([results[name] for name in model.outputs]), predict(model, rows)) <= stated + 2e-6
    return stated


@pytest.mark.parametrize("format", ["fll", "fcl"])
@pytest.mark.parametrize("case", FOR_FUZZYLITE)
def test_fuzzylite_gives_our_answers(case, format, tmp_path):
    model = fuzzydsl.parse(FOR_FUZZYLITE[case])
    stated = in_fuzzylite(model, path := tmp_path / f"a.{format}")
    assert stated < (0.02 if case == "bisector" else 0.002)
    rows = rows_for(model, 6)
    assert gap(model, predict(fuzzydsl.load(path), rows), predict(model, rows)) < 1e-5


@pytest.mark.parametrize("case", ["weak rules", "inverses"])
def test_fuzzylite_gives_our_answers_from_a_fis_file(case, tmp_path):
    assert in_fuzzylite(fuzzydsl.parse(FOR_FUZZYLITE[case]), tmp_path / "a.fis", tool="fuzzylite") < 0.002


@pytest.mark.parametrize("format", ["fll", "fcl"])
def test_fuzzylite_runs_a_trained_model(trained, format, tmp_path):
    assert in_fuzzylite(trained, tmp_path / f"a.{format}") == 0


def test_octave_gives_our_answers(trained, tmp_path):
    texts = [
        MAMDANI,
        MAMDANI.replace("is not", "is extremely"),
        MAMDANI.replace("[0, 10]", "[0, 10] (defuzzify = largest_of_max)"),
        f"{INPUTS}{SETS}\nrules (or = probabilistic_sum) {{ if a is low or b is low then y is big }}",
        SUGENO,
        SHARED,
    ]
    models = [trained, *map(fuzzydsl.parse, texts)]
    jobs = [(tmp_path / f"{place}.fis", rows_for(model, 5)) for place, model in enumerate(models)]
    stated = [emitted(model, path) for model, (path, _) in zip(models, jobs, strict=True)]
    for model, (_, rows), found, error in zip(models, jobs, octave(jobs), stated, strict=True):
        assert not isinstance(found, str), found
        assert gap(model, found, predict(model, rows)) <= error + 1e-9 < 0.02
    assert "probor" not in jobs[5][0].read_text() and "for MATLAB and Octave" in jobs[5][0].read_text()


@pytest.mark.parametrize("seed", range(30))
def test_a_random_model_comes_back_or_is_refused(seed, tmp_path):
    model = fuzzydsl.parse(spec_text(random_model(seed)))
    rows = rows_for(model, 4)
    try:
        text = export(model.definition, format := ("fll", "fcl")[seed % 3 % 2]).text
    except fuzzydsl.FuzzyError as refusal:
        assert re.search("each other's duals|a `default` beyond", str(refusal))
    else:
        assert gap(model, predict(load(tmp_path, f"a.{format}", text), rows), predict(model, rows)) < 1e-5


@pytest.mark.parametrize("tool", ["jfuzzylogic", "iec"])
def test_the_other_dialects_of_fcl(tool, tmp_path):
    text = (
        MAMDANI.replace("gaussian(2, 1)", "0.5 * rectangle(1, 3)")
        .replace("s_shape", "ramp")
        .replace("not small", "big")
    )
    for model in map(fuzzydsl.parse, [text, SUGENO.replace("s_shape", "ramp")][: 1 + (tool != "iec")]):
        written, rows = export(model.definition, "fcl", tool), rows_for(model, 6)
        assert not re.search(r"\b(if|Ramp|nan)\b", written.bare) and written.bare.count("RANGE") == 1
        assert gap(model, predict(load(tmp_path, "a.fcl", written.bare, tool), rows), predict(model, rows)) < 2e-3


REFUSED = [
    ("fis", SUGENO, "gaussian(2, 1)", "cosine(2, 4)", "the family `cosine`"),
    ("fis", SUGENO, "gaussian(2, 1)", "0.5 * gaussian(2, 1)", "a height"),
    ("fis", SUGENO, "2 * a", "a^2", "not linear"),
    ("fis", SUGENO, "[-9, 9]", "[0, 1] (clamp = true)", "`clamp = true`"),
    ("fis", SUGENO, "[-9, 9]", "[0.1, 9] (transform = log)", "`transform = log`"),
    ("fis", SUGENO, "[-9, 9]", "[-9, 9] (default = previous)", "`default = previous`"),
    ("fis", SUGENO, "a is mid and", "(a is mid or b is high) and", "tests `b` twice"),
    ("fis", SUGENO, "rules {", "rules (and = min) { if a is low and b is low then y = 1 }\nrules {", "both `and"),
    ("fll", SUGENO, "gaussian(2, 1)", "interval(upper = gaussian(2, 1), lower = gaussian(2, 0.5))", "type-2"),
    ("fll", SUGENO, "rules", "norm odd(a, b) = (a * b)^2\nrules (and = odd)", "own norm `odd`"),
    ("fcl", MAMDANI, "[0, 10]", "[-1, 10] (defuzzify = largest_of_max(samples = 9, by = magnitude))", "magnitude"),
    ("fcl", MAMDANI, "rules {", "output z\nrules { if y is big then z = 1 }\nrules {", "tests the result of `y`"),
    ("fcl", MAMDANI, "a in [0, 4]", "a in [0, 4e-5]", "so narrow a range as `a` has"),
    ("fcl", TWO_PEAKS, "[0, 9] (defuzzify = mean_of_max)", "[0, 2000]", "sets so narrow that samples miss them"),
    ("fll", INPUTS, "\n", "output k in {p, q}\nrules { if a is low then k is p }\n", "the classifier `k`"),
]


@pytest.mark.parametrize(("format", "text", "old", "new", "feature"), REFUSED, ids=[case[4] for case in REFUSED])
def test_a_refusal_names_the_feature(format, text, old, new, feature, tmp_path):
    with pytest.raises(fuzzydsl.FuzzyError, match=re.escape(feature)):
        fuzzydsl.parse(text.replace(old, new, 1)).emit(format, tmp_path / "a")
    assert not list(tmp_path.iterdir())


def test_a_file_that_would_give_other_results_is_refused():
    """Octave joins equal values, where the language joins only the rules of one term."""
    with pytest.raises(fuzzydsl.FuzzyError, match="would give other results"):
        fuzzydsl.parse(SHARED.replace("a + 5", "1; far = 9").replace("{ if", "{ if b is high then y is far; if")).emit(
            "fis"
        )


@pytest.mark.parametrize(("text", "cause"), [(TWO_PEAKS, "first of equal peaks"), (ROUNDED, "in `drastic_sum`")])
def test_what_fuzzylite_6_would_get_wrong_is_not_written_for_it(text, cause):
    model, notes = fuzzydsl.parse(text), []
    with pytest.raises(fuzzydsl.FuzzyError, match=cause):
        model.emit("fcl")
    model.emit("fll", note=notes.append)
    assert notes[0].startswith("this file is for fuzzylite 8 only") and cause in notes[0]


@pytest.mark.parametrize("text", [TWO_PEAKS, ROUNDED, *(WEAK.replace("centroid", m) for m in ("bisector", *MAXIMA))])
def test_we_know_what_fuzzylite_6_makes_of_a_file(text, tmp_path):
    (path := tmp_path / "a.fll").write_text(export(fuzzydsl.parse(text).definition, "fll").bare)
    rows = rows_for(model := fuzzydsl.load(path, "fuzzylite"), 40)
    foreseen = fuzzylite6.results(model.definition, rows, is_lifted=False)["y"]
    np.testing.assert_allclose(foreseen, fuzzylite(path, rows)["y"], atol=1e-9)


def test_a_model_may_go_back_to_its_own_tool_whatever_that_makes_of_it(tmp_path):
    model = load(tmp_path, "a.fcl", export(fuzzydsl.parse(TWO_PEAKS).definition, "fcl").bare)
    assert in_fuzzylite(model, tmp_path / "b.fcl") > 0.3


def test_constants_beside_sets_in_a_fis_file(tmp_path):
    text = f"""{INPUTS}{SETS}\noutput z in [0, 5] {{ few = 0; many = 3.21 }}
    rules {{ if a is low then y is small and z is few; if b is high then z is many; if a is mid then z is many }}"""
    model, path = fuzzydsl.parse(text), tmp_path / "a.fis"
    assert 0 < in_fuzzylite(model, path, tool="fuzzylite") < 0.011
    rows = rows_for(model, 6)
    assert gap(model, predict(fuzzydsl.load(path), rows), predict(model, rows)) < 1e-12


@pytest.mark.parametrize("then", ["y is small", "y = 2 * a"])
def test_a_faint_rule_gives_the_default_in_octave(then, tmp_path):
    output = "output y in [0, 10] (default = 7)" + " { small = triangle(0, 2, 6) }" * ("is" in then)
    model = fuzzydsl.parse(
        f"input a in [0, 4] {{ low = triangle(0, 1, 2) }}\n{output}\nrules {{ if a is low then {then} }}"
    )
    stated, rows = emitted(model, path := tmp_path / "a.fis"), rows_for(model, 5)
    assert 7 in (ours := predict(model, rows)) and gap(model, octave([(path, rows)])[0], ours) <= stated + 1e-9
    back = fuzzydsl.load(path).definition
    assert back.outputs[0].fallback == 7 and back.inputs[0].terms == model.definition.inputs[0].terms


def test_a_tie_at_a_round_input_is_within_the_stated_error(tmp_path, monkeypatch):
    monkeypatch.setattr("fuzzydsl.targets.exchange.ROWS", 200)
    text = (
        TWO_PEAKS.replace("mean_of_max", "bisector")
        .replace("(6, 8, 9)", "(7, 8, 9)")
        .replace("low then y is q", "up then y is q")
    )
    model = fuzzydsl.parse(text.replace("mid = gaussian(2, 1)", "up = ramp(0, 4)"))
    stated, rows = emitted(model, path := tmp_path / "a.fll"), [[2, 0]]
    assert 0.1 < gap(model, fuzzylite(path, rows)["y"][None], predict(model, rows)) <= stated


def test_rows_on_which_strengths_underflow_are_counted(tmp_path):
    text = "input a in [0, 100] { p = gaussian(10, 1); q = gaussian(90, 1) }\noutput y\n"
    model, notes = fuzzydsl.parse(text + "rules { if a is p then y = 1; if a is q then y = 2 }"), []
    model.emit("fll", path := tmp_path / "a.fll", note=notes.append)
    lost = np.isnan(fuzzylite(path, rows_for(model))["y"]).sum()
    assert lost and notes[-1].startswith(f"on {lost} of 25 random rows, every rule is weaker")


@pytest.mark.parametrize(("option", "default"), [("", np.nan), ("(default = 3)", 3)])
def test_a_fis_file_brings_the_default_back(option, default, tmp_path):
    text = (
        f"input a in [0, 4] {{ p = triangle(0, 2, 4) }}\noutput y in [0, 9] {option}\nrules {{ if a is p then y = 1 }}"
    )
    back = load(tmp_path, "a.fis", fuzzydsl.parse(text).emit("fis"))
    np.testing.assert_array_equal(predict(back, [[0], [1]]), [[default], [1]])
    assert back.rule_count == 1


def test_what_only_one_tool_opens_is_said():
    model, notes = fuzzydsl.parse(SUGENO.replace("gaussian(2, 1)", "bell(2, 1, 1.5)")), []
    assert "probor" in model.emit("fis", note=notes.append)
    assert "for MATLAB only, as it has a bell whose slope is not whole" in notes[0]
    with pytest.raises(fuzzydsl.FuzzyError, match="for Octave cannot hold a bell"):
        model.emit("fis", tool="octave")


@pytest.mark.parametrize("order", [1, -1])
def test_a_slight_gap_in_one_output_does_not_hide_a_large_one_in_another(order):
    outputs = [
        "output u in [0, 1] { s = triangle(0, 0.1, 0.2); t = triangle(0.3, 0.7, 1) }",
        "output v in [0, 1] (defuzzify = mean_of_max) "
        "{ s = trapezoid(0, 0.1, 0.2, 0.3); t = trapezoid(0.7, 0.8, 0.9, 1) }",
    ]
    lines = [
        "input a in [0, 1] { p = gaussian(0, 0.15); q = gaussian(1, 0.6); all = trapezoid(-1, 0, 1, 2) }",
        *outputs[::order],
        "rules (implication = einstein_product) { if a is all then v is s; if a is all then v is t }",
        "rules { if a is p then u is t; if a is q then u is s with 0.003 }",
    ]
    with pytest.raises(fuzzydsl.FuzzyError, match="fuzzylite 6 gets wrong"):
        fuzzydsl.parse("\n".join(lines)).emit("fll", tool="fuzzylite")
