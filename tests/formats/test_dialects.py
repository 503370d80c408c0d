"""Each tool's ways, against the tool itself where Debian has it, and else against closed forms."""

import numpy as np
import pytest
from format_samples import FCL, FIS, FLL, SUGENO, TEXTS, changed
from formats_kit import fuzzylite, gap, load, octave, predict, rows_for

from fuzzydsl.formats.writing import export

SLOW = "then speed is slow and flow is little"
FUZZYLITE_CASES = {
    **{
        method: ("General", method)
        for method in [
            *("First 1 0.3", "Last 2 0.2", "Highest 1", "Highest 2", "Lowest 1", "Proportional"),
            *("Threshold >= 0.4", "Threshold < 0.6"),
        ]
    },
    "proportional, product": ("General", "Proportional", "implication: Minimum", "implication: AlgebraicProduct"),
    "hedges carry on": (SLOW, "then speed is very slow and flow is seldom little with 0.7"),
    "negated conclusion": (SLOW, "then speed is not slow and flow is not very little"),
    "one output twice": (SLOW, "then speed is slow and speed is somewhat fast and flow is little"),
    "hedges": ("heat is low and", "heat is not extremely seldom low and"),
    "any": ("heat is low and", "heat is any and", "heat is high or", "heat is not any or"),
    "heavy rule": ("with 0.8", "with 2.5"),
    "disabled input": ("enabled: true", "enabled: false"),
    "disabled output": ("  range: 0 5", "  enabled: false\n  range: 0 5"),
    "idle output": ("RuleBlock", "OutputVariable: z\nrange: 0 9\ndefuzzifier: Centroid 9\ndefault: 7\nRuleBlock"),
    "locked ranges": ("0 10\n  lock-range: false", "2 7\n  lock-range: true", "0 5\n", "1.2 2\nlock-range: true\n"),
    "previous": ("nan\n  lock-previous: false", "3\n  lock-previous: true", "General", "Threshold > 0.7"),
    "output tested": ("heat is not low", "speed is not fast"),
    "output tested first": ("heat is low and", "speed is fast or"),
    "precedence": ("heat is high or damp is wet", "heat is high or damp is wet and heat is low or damp is dry"),
    "heights": ("Ramp 10 0", "Ramp 10 0 0.6", "Gaussian 1 0.4", "Discrete 0 0.1 0.5 0.8 1 0.3 0.9"),
    "corners out of order": ("Ramp 10 0", "Triangle 2 1 9", "-2 -1 0.2 0.9", "0 0.6 0.3 1"),
    "odd numbers": ("Ramp 10 0", "Bell 3 -2 -1.5", "Ramp 0 10", "SShape 6 4", "Gaussian 1 0.4", "Constant 0.3"),
    "set by formula": ("Ramp 10 0", "Function gt(x, 2) * exp(~x / 5) + le(x, 2)"),
    "equation": ("Constant 1", "Function 2^damp^2 - log10(1 + heat) * cosh(damp) + fabs(speed) + pow(heat, 0.5)"),
    "weighted sum": ("WeightedAverage", "WeightedSum"),
    "version 6 adds rules up": ("aggregation: none", "aggregation: Maximum"),
    "tsukamoto": ("Constant 1", "Ramp 2 0", "Linear 0.3 -1 2", "Ramp 1 5"),
    "version 5": ("aggregation: Max", "accumulation: Max", "  implication: Minimum\n", "", "General", "Minimum"),
    "other norms": ("conjunction: Minimum", "conjunction: HamacherProduct", "tion: Maximum", "tion: EinsteinSum"),
}


@pytest.mark.parametrize("case", FUZZYLITE_CASES)
def test_as_fuzzylite_6(case, tmp_path):
    model = load(tmp_path, "a.fll", changed(FLL, *FUZZYLITE_CASES[case]), "fuzzylite")
    rows = np.random.default_rng(0).uniform([0, 0], [10, 1], (30, 2))
    results = fuzzylite(tmp_path / "a.fll", rows)
    wanted = np.transpose([results[name] for name in model.outputs])
    np.testing.assert_allclose(predict(model, rows), wanted, atol=1e-5)


def test_as_octave(tmp_path):
    hedged = "1 1, 1", "1.05 -1.13, 1.25"
    texts = [
        FIS,
        changed(FIS, *hedged, "2 2, 2", "2 2, -2.2"),
        changed(FIS, "centroid", "som"),
        changed(FIS, "'min'", "'einstein_product'", "'gaussmf',[0.4 1]", "'dsigmf',[4 0.2 20 0.3]"),
        SUGENO,
        changed(SUGENO, *hedged, "2 2, 2", "2 2, -2.2"),
        changed(SUGENO, "2 2, 2", "2 2, 0", "wtaver", "wtsum"),
    ]
    models = [load(tmp_path, f"{place}.fis", text, "octave") for place, text in enumerate(texts)]
    rows = np.random.default_rng(0).uniform([0, 0], [10, 0.85], (4, 2))
    for model, wanted in zip(models, octave([(tmp_path / f"{n}.fis", rows) for n in range(len(texts))]), strict=True):
        assert gap(model, predict(model, rows), wanted) < 1e-12
        again = load(tmp_path, "again.fis", export(model.definition, "fis").text)
        assert gap(model, predict(again, rows), wanted) < 1e-12


def test_as_matlab(tmp_path):
    low, dry, wet, fast = 0.7, 0.5 / 0.7, np.exp(-0.5 * (0.6 / 0.4) ** 2), 0.3 * 3 - 0.4 + 2
    strengths = np.array([min(low, dry), 0.8 * max(1 - low, wet), min(1 - low, dry)])
    assert load(tmp_path, "a.fis", SUGENO)(3, 0.4) == pytest.approx(np.average([-2, fast, -2], weights=strengths))
    unused = load(tmp_path, "a.fis", changed(SUGENO, "2 2, 2", "2 2, 0"))
    assert unused(3, 0.4) == pytest.approx(np.average([-2, 0, -2], weights=strengths))
    unconditional = load(tmp_path, "a.fis", changed(SUGENO, "2 2, 2 (0.8) : 2", "0 0, 2 (0.8) : 1"))
    assert unconditional(3, 1) == pytest.approx(0.3 * 3 - 1 + 2)
    assert load(tmp_path, "a.fis", changed(FIS, "centroid", "som"))(3, 0.4) == pytest.approx(-0.8)  # nearest to 0
    assert predict(load(tmp_path, "a.fis", changed(FIS, "(0.8) : 2", "(0.8) : 1")), [[0, 1]]) == 1  # the middle


@pytest.mark.parametrize(
    ("term", "x", "degree"),
    [
        ("'linsmf',[2 6]", 3, 0.25),
        ("'linzmf',[2 6]", 3, 0.75),
        ("'trapmf',[0 6 2 10]", 5, 0.625),
        ("'gbellmf',[-2 -1 3]", 7, 0.8),
        ("'smf',[6 2]", 4.1, 1),
        ("'pimf',[2 2 5 5]", 2, 1),
        ("'trimf',[0, pi/2, 2*pi 0]", np.pi, 2 / 3),
    ],
)
def test_matlabs_odd_terms(term, x, degree, tmp_path):
    model = load(tmp_path, "a.fis", changed(FIS, "'trimf',[-10 0 10]", term))
    again = load(tmp_path, "b.fis", export(model.definition, "fis").text)
    assert [each.definition.inputs[0].terms[0].degree(x) for each in (model, again)] == pytest.approx([degree] * 2)


def test_fuzzylite_8_joins_the_rules_of_a_term(tmp_path):
    text = changed(FLL, "aggregation: none", "aggregation: Maximum", "Centroid 50", "Centroid")
    model, much = load(tmp_path, "a.fll", text), 0.8 * 0.3
    assert model(3, 0).flow == pytest.approx((0.7 + much * 2.9) / (0.7 + much))
    assert model.definition.outputs[0].defuzzify.samples == 1000
    assert "--dialect fuzzylite" in model.warnings[0].fix
    old = load(tmp_path, "a.fll", "# Code automatically generated with fuzzylite 6.0.\n" + text)
    assert old.definition.outputs[0].defuzzify.samples == 100


def test_a_set_that_moves_with_another_input(tmp_path):
    moving = load(tmp_path, "a.fll", changed(FLL, "Ramp 10 0", "Function 1 / (1 + (x - 10 * damp) * (heat - 4))"))
    still = load(tmp_path, "a.fll", changed(FLL, "Ramp 10 0", "Bell 4 1 1"))
    assert moving(3.5, 0.4) == pytest.approx(still(3.5, 0.4))


def mean(off, full):
    return 10 * full / (off + full)


C_COMMENT = "fan", "fan // as jFuzzyLogic has them"
MIXED = "a IS high AND b IS wet", "b IS wet OR a IS low AND a IS high"
# At a = 0.3 and b = 0.6, the rules' strengths are 0.7, 0.3 and 0.2.
FCL_CASES = {
    "equal values merge": ((), None, mean(0.7, 0.3)),
    "even those of two terms": (("10;", "10; TERM top := 10;", "full WITH", "top WITH"), None, mean(0.7, 0.3)),
    "no ACCU is a sum": (("ACCU : MAX;", ""), None, mean(0.7, 0.5)),
    "no METHOD": (("METHOD : COGS;", ""), None, mean(0.7, 0.3)),
    "NSUM is bounded": (("MAX", "NSUM", "0.5", "2"), None, mean(0.7, 1)),
    "but not in the standard": (("MAX", "NSUM", "0.5", "2"), "iec", mean(0.7, 1.1)),
    "MIN caps a heavy rule": (("0.5", "5"), None, mean(0.7, 1)),
    "PROD does not": (("0.5", "5", "ACCU", "ACT : PROD; ACCU"), None, mean(0.7, 2)),
    "AND binds first": (MIXED, None, mean(0.7, 0.6)),
    "but not in jFuzzyLogic": (MIXED, "jfuzzylogic", mean(0.7, 0.3)),
    "whose shapes show it": ((*MIXED, "(0, 0) (1, 1)", "trian 0 1 2"), None, mean(0.7, 0.3)),
    "and whose comments do": ((*MIXED, *C_COMMENT), None, mean(0.7, 0.3)),
    "OR implies its dual": (("AND : MIN", "OR : ASUM", "0.5", "0"), None, mean(0.7, 0.18)),
    "both stand": (("AND : MIN", "AND : PROD; OR : MAX", "0.5", "0"), None, mean(0.7, 0.18)),
    "the later sets both": (("AND : MIN", "AND : PROD; OR : MAX", "0.5", "0", *C_COMMENT), None, mean(0.7, 0.3)),
    "NOT": (("a IS high AND b IS wet", "NOT (a IS NOT low AND NOT b IS dry)"), None, mean(0.7, 0.7)),
    "a weight for each conclusion": (("y IS full WITH 0.5", "y IS full WITH 1, y IS off WITH 0"), None, mean(0.7, 0.4)),
    "the largest maximum": (("COGS", "RM"), None, 0),
    "functions": (("10;", "FUNCTION 20 * LOG(100) * a + (-2^2) - LN(1);", "COGS", "COGF"), None, 16 * 0.3),
    "several singletons": (("10;", "SINGLETONS (10, 1) (20, 0.1);"), None, (3 + 2) / 1.1),
    "a variable as a singleton": (("10;", "b;"), None, 0.6 * 0.3),
    "a corner that moves": (("low := (0, 1) (1, 0)", "low := (0, 1) (b, 0)"), None, mean(0.5, 0.3)),
    "a shape that moves": (("low := (0, 1) (1, 0)", "low := GAUSS b 0.3"), None, mean(np.exp(-0.5), 0.3)),
    "cosine": (("low := (0, 1) (1, 0)", "low := COSINE 0.6 0"), None, mean(0.5, 0.3)),
    "dsigm is clipped": (("low := (0, 1) (1, 0)", "low := DSIGM 5 1 5 0"), None, 10),
    "the first degree of an edge": (("low := (0, 1) (1, 0)", "low := (0.3, 0) (0.3, 1)", *C_COMMENT), None, 10),
    "inverses of points": (
        ("off := 0", "off := (0, 1) (2, 0.5) (9, 0)", "10;", "(0, 0) (10, 1);"),
        None,
        0.7 * 1.2 + 0.3 * 3,
    ),
    "a block of the same name": (("RULE 3", "END_RULEBLOCK RULEBLOCK main RULE 3", *C_COMMENT), None, 10),
    "a variable called var": (("  b :", "  var :", "FUZZIFY b", "FUZZIFY var", *["b IS", "var IS"] * 2), None, 3),
    "names like keywords": (("off :=", "default :=", "IS off", "IS Default"), None, mean(0.7, 0.3)),
}


@pytest.mark.parametrize("case", FCL_CASES)
def test_fcl(case, tmp_path):
    changes, dialect, wanted = FCL_CASES[case]
    assert predict(load(tmp_path, "a.fcl", changed(FCL, *changes), dialect), [[0.3, 0.6]]) == pytest.approx(wanted)


@pytest.mark.parametrize(("default", "wanted"), [("DEFAULT := -1;", [5, -1]), ("DEFAULT := NC;", [5, 5]), ("", [5, 5])])
def test_fcl_defaults(default, wanted, tmp_path):
    model = load(tmp_path, "a.fcl", changed(FCL, "DEFAULT := -1;", default, "a IS high AND", "b IS dry AND"))
    assert predict(model, [[0.5, 0.5], [1, 1]]).ravel() == pytest.approx(wanted)


def test_a_mixed_rule_is_warned_of_in_either_reading(tmp_path):
    for dialect, other in ((None, "jfuzzylogic"), ("jfuzzylogic", "iec")):
        (warning,) = load(tmp_path, "a.fcl", changed(FCL, *MIXED), dialect).warnings
        assert warning.line == 27 and f"--dialect {other}" in warning.fix


def test_ffll(tmp_path):
    text = """FUNCTION_BLOCK
    VAR_INPUT
        mine REAL; (* RANGE(0 .. 9) *)
        theirs REAL; (*RANGE(0 .. 9) *)
    END_VAR
    VAR_OUTPUT
        mood REAL; (* RANGE(0 .. 4) *)
    END_VAR
    FUZZIFY mine TERM weak : = (0, 0) (0, 1) (9, 0); TERM strong := (0, 0) (9, 1) (9, 0); END_FUZZIFY
    FUZZIFY theirs TERM weak := (0, 0) (0, 1) (9, 0); TERM strong := (0, 0) (9, 1) (9, 0); END_FUZZIFY
    FUZZIFY mood TERM flee := 1; TERM fight := 3; END_FUZZIFY
    DEFUZZIFY valve METHOD: MoM; END_DEFUZZIFY
    RULEBLOCK first AND:MIN; ACCUM:MAX;
        RULE 0: IF weak AND strong THEN flee;
        RULE 1: IF (mine IS strong) AND (theirs IS weak) THEN (mood IS fight);
    END_RULEBLOCK
    END_FUNCTION_BLOCK"""
    model = load(tmp_path, "a.fcl", text)
    again = load(tmp_path, "b.fcl", export(model.definition, "fcl").text)
    assert [model(0, 9), model(6, 4), again(0, 9), again(6, 4)] == [1, 3, 1, 3]
    assert model.definition.outputs[0].range == (0, 4)


def test_function_blocks_share_their_inputs(tmp_path):
    model = load(tmp_path, "a.fcl", FCL + changed(FCL, "10", "20", "low := (0, 1) (1, 0)", "low := (0, 1) (0.6, 0)"))
    assert (model.inputs, model.outputs) == (("a", "b"), ("y", "y_2"))
    assert model(0.3, 0.6) == pytest.approx((mean(0.7, 0.3), 2 * mean(0.5, 0.3)))


def test_a_local_variable_is_a_hidden_output(tmp_path):
    local = "VAR\nt : REAL;\nEND_VAR FUZZIFY t TERM big := (0, 0) (10, 1); END_FUZZIFY DEFUZZIFY t TERM one := 9;"
    text = changed(FCL, "FUZZIFY a", f"{local} END_DEFUZZIFY FUZZIFY a", "y IS off", "y IS off, t IS one")
    model = load(tmp_path, "a.fcl", changed(text, "b IS dry", "t IS big"))
    assert model.outputs == ("y",) and model(0.3, 0.6) == pytest.approx(mean(0.7, 0.45))


COMMENTS = {"fis": "% a remark", "fll": "# a remark", "fcl": "(* a remark *)"}
SAVED_AS = {
    "capitals": lambda text, _: text.upper(),
    "small letters": lambda text, _: text.lower(),
    "CRLF and a BOM": lambda text, _: "\ufeff" + text.replace("\n", "\r\n"),
    "UTF-16": lambda text, _: text.encode("utf-16"),
    "a code page": lambda text, _: text.replace("fan", "Lüfter_Größe").encode("cp1252"),
    "tabs and blank lines": lambda text, _: text.replace(" ", " \t").replace("\n", " \n\n\t").rstrip(),
    "comments": lambda text, mark: f"{mark}\n" + text.replace("\n", f"  {mark}\n{mark}\n"),
}


@pytest.mark.parametrize("format", TEXTS)
@pytest.mark.parametrize("way", SAVED_AS)
def test_files_as_people_save_them(format, way, tmp_path):
    clean = load(tmp_path, f"a.{format}", TEXTS[format])
    saved = load(tmp_path, f"B.{format.upper()}", SAVED_AS[way](TEXTS[format], COMMENTS[format]))
    rows = rows_for(clean, 5)
    assert not saved.warnings and gap(clean, predict(saved, rows), predict(clean, rows)) == 0


def test_odd_names(tmp_path):
    names = "'heat'", "''", "'damp'", "'it''s 50% `wet`'", "'speed'", "'if'", "'low'", "'high'", "'dry'", "''"
    model, clean = load(tmp_path, "a.txt", changed(FIS, *names)), load(tmp_path, "a.fis", FIS)
    assert (model.inputs, model.outputs) == (("input1", "it's 50% `wet`"), ("if",))
    assert model(3, 0.4) == clean(3, 0.4)
    for format in TEXTS:
        again = load(tmp_path, f"b.{format}", export(model.definition, format).text)
        assert (again.inputs, again.outputs, again(3, 0.4)) == (
            model.inputs,
            model.outputs,
            pytest.approx(clean(3, 0.4)),
        )
