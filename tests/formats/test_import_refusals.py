"""What cannot be honoured is refused at its line, and quickly."""

import random
import re
import time

import pytest
from format_samples import FCL, FIS, FLL, SUGENO, TEXTS, changed
from formats_kit import load

import fuzzydsl

# The format, its text, a change, and words of the error. Where the error's line is not the changed one, a part of it.
CASES = [
    ("fis", FIS, "'gaussmf'", "'mymf'", "`mymf` is not a built-in"),
    ("fis", FIS, "'centroid'", "'mydefuzz'", "no defuzzifier `mydefuzz`"),
    ("fis", FIS, "'max'", "'myor'", "no norm `myor`"),
    ("fis", FIS, "Version=2.0", "TypeReductionMethod='karnikmendel'", "type-2"),
    ("fis", FIS, "MF1='low'", "MF1U='low'", "type-2"),
    ("fis", FIS, "[-10 0 10]", "[-10 0 10],1,[0.2 0.2]", "type-2"),
    ("fis", FIS, "[-10 0 10]", "[-10 0]", "takes 3 numbers, not 2"),
    ("fis", FIS, "[-10 0 10]", "[5 0 10]", "requires left <= peak"),
    ("fis", FIS, "[-10 0 10]", "[-0,5 0,5 1,5]", "commas for decimals"),
    ("fis", FIS, "[-10 0 10]", "[0 1 system(1)]", "no function `system`"),
    ("fis", FIS, "[0.4 1]", "[0 1]", "requires sigma > 0"),
    ("fis", FIS, "Range=[0 10]", "Range=[0]", "two ends"),
    ("fis", FIS, "Range=[0 10]", "Rnage=[0 10]", "no key `Rnage`"),
    ("fis", FIS, "Range=[-4 6]", "Range=[6 -4]", "range of `speed` is empty", "[Output1]"),
    ("fis", FIS, "NumInputs=2", "NumInputs=3", "the file has 2 inputs"),
    ("fis", FIS, "2 2, 2", "2 3, 2", "`damp` has 2 terms"),
    ("fis", FIS, "2 2, 2", "2, 2", "an index for each"),
    ("fis", FIS, "(0.8) : 2", "(0.8) : 3", "1 for `and`"),
    ("fis", FIS, "(0.8)", "(-1)", "weight cannot be -1"),
    ("fis", FIS, FIS[FIS.index("[Rules]") :], "", "has 0 rules", "NumRules"),
    ("fis", FIS, "centroid", "wtaver", "does not suit", "[Output1]"),
    ("fis", SUGENO, "2 2, 2", "2 2, -2", "cannot negate"),
    ("fis", SUGENO, "[0.3 -1 2]", "[0.3 2]", "takes 3 numbers"),
    ("fll", FLL, "Ramp 10 0", "Rampe 10 0", "no kind of term `Rampe`"),
    ("fll", FLL, "Ramp 10 0", "Ramp 10,5 0", "found `10,5`"),
    ("fll", FLL, "with 0.8", "with 0,8", "comma for decimals"),
    ("fll", FLL, "Ramp 10 0", "Ramp 10 0 2", "height"),
    (
        "fll",
        FLL.replace("implication: Minimum", "implication: DrasticProduct"),
        "with 0.8",
        "with 2",
        "strength above 1",
    ),
    ("fll", FLL, "Ramp 10 0", "Discrete 5 0 1 1", "to the left of the one before"),
    ("fll", FLL, "Ramp 10 0", "Function speed / 6", "moves with `speed`"),
    ("fll", FLL, "Constant 1", "Function floor(heat)", "has no `floor`"),
    ("fll", FLL, "Constant 1", "Function heat % 2", "no remainder"),
    ("fll", FLL, "Constant 1", "Function 2 * x", "`x` is the joint strength"),
    ("fll", FLL, "Constant 1", "Function flow + 1", "last row's value"),
    ("fll", FLL, "Constant 1", "Function __import__(1)", "expected a number or a name"),
    ("fll", FLL, "Constant 1", "Triangle 0 1 2", "the set `little` gives none"),
    ("fll", FLL, "lock-range", "lock-rang", "no key"),
    ("fll", FLL, "General", "Best 1", "no activation method"),
    ("fll", FLL, "heat is high", "heat is hot", "has no term `hot`"),
    ("fll", FLL, "heat is high", "hat is high", "no variable `hat`"),
    ("fll", FLL, "speed is fast", "heat is low", "is an input"),
    ("fll", FLL, "disjunction: Maximum", "disjunction: none", "no disjunction", "heat is high"),
    ("fll", FLL, "implication: Minimum", "implication: none", "no implication", "heat is low"),
    ("fll", FLL, "aggregation: Maximum", "aggregation: none", "no aggregation", "OutputVariable"),
    ("fll", FLL, "Centroid 50", "none", "no defuzzifier", "OutputVariable"),
    ("fcl", FCL, "(0, 1) (1, 0)", "(0, 1) (1 0)", "expected points"),
    ("fcl", FCL, "(0, 1) (1, 0)", "(0, 1) (1 1, 0)", "expected points"),
    ("fcl", FCL, "(0, 1) (1, 0)", "TRIAN 0 1", "takes 3 numbers"),
    ("fcl", FCL, "10;", "TRIAN 0 1 2;", "is a singleton", "y : REAL"),
    ("fcl", FCL, "COGS", "WAM", "no defuzzifier `WAM`"),
    ("fcl", FCL, "a : REAL", "a : STRING", "expected a declaration"),
    ("fcl", FCL, "ACCU : MAX", "ACU : MAX", "found `ACU`"),
    ("fcl", FCL, "AND : MIN", "AN : MIN", "expected a statement"),
    ("fcl", FCL, "a IS low THEN", "(a IS low THEN", "expected `)`"),
    ("fcl", FCL, "WITH 0.5", "WITH b", "expected a number"),
    ("fcl", FCL, "END_RULEBLOCK\nEND_FUNCTION_BLOCK", "", "not closed", "RULEBLOCK"),
    ("fcl", FCL, "  RULE 3", "END_RULEBLOCK RULEBLOCK b ACCU : BSUM; RULE 3", "accumulated by `bounded_sum` here"),
    ("fcl", FCL, "b IS dry", "y IS off", "cannot depend on themselves", "y : REAL"),
]


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case[0]}: {case[4]}")
def test_a_refusal_names_the_line_and_the_cause(case, tmp_path):
    format, text, old, new, cause, *elsewhere = case
    with pytest.raises(fuzzydsl.SpecError) as caught:
        load(tmp_path, f"a.{format}", changed(text, old, new))
    error = next(found for found in caught.value.diagnostics if found.severity == "error")
    assert cause in error.message
    assert error.source.name.endswith(f"a.{format}")
    assert error.line == text.count("\n", 0, text.index(elsewhere[0] if elsewhere else old)) + 1


@pytest.mark.parametrize("format", TEXTS)
@pytest.mark.parametrize("text", ["", "heat,damp\n1,2\n", "input a\noutput y\n"])
def test_other_text_is_refused(format, text, tmp_path):
    with pytest.raises(fuzzydsl.SpecError):
        load(tmp_path, f"a.{format}", text)


def test_a_dialect_must_be_of_the_format(tmp_path):
    with pytest.raises(fuzzydsl.FuzzyError, match=r"not a dialect of \.fll"):
        load(tmp_path, "a.fll", FLL, "matlab")


HUGE = {
    "brackets": ("fcl", lambda: changed(FCL, "a IS low", "(" * 10**5 + "a IS low"), "nested"),
    "negations": ("fcl", lambda: changed(FCL, "a IS low", "NOT " * 10**5 + "a IS low"), "nested"),
    "hedges": ("fll", lambda: changed(FLL, "heat is low", "heat is " + "very " * 10**4 + "low"), "no term"),
    "signs": ("fll", lambda: changed(FLL, "Constant 1", "Function " + "-" * 5000 + "1"), "nested"),
    "products": ("fll", lambda: changed(FLL, "Constant 1", "Function 1" + " * heat" * 4000), "nested"),
    "doubling": ("fll", lambda: changed(FLL, "Constant 1", "Function " + "sinh(" * 35 + "1" + ")" * 35), "too long"),
    "samples": ("fll", lambda: changed(FLL, "Centroid 50", "Centroid 1e12"), "samples"),
    "rules": ("fis", lambda: FIS + "1 1, 1 (1) : 1\n" * 10**4, "10,000 rules"),
    "counts": ("fis", lambda: changed(FIS, "NumInputs=2", "NumInputs=1e99"), "has 2 inputs"),
    "long names": ("fis", lambda: changed(FIS, "heat", "h" * 10**6) + "1 1, 1 (1) : 2\n" * 9000, "16 MB"),
    "lines": ("fll", lambda: FLL + "#\n" * 10**6, "300,000 lines"),
    "blocks": ("fll", lambda: FLL + "RuleBlock:\n" * 2000, "1,000 rule blocks"),
    "variables": ("fll", lambda: "InputVariable: a\n" * 3000, "2,000 variables"),
    "spaces": ("fcl", lambda: changed(FCL, "a : REAL", "a" + " " * 10**6 + "b"), "declaration"),
    "open comments": ("fcl", lambda: changed(FCL, "RULE 3", "(* " * 10**5), "not closed"),
}


@pytest.mark.parametrize("case", HUGE)
def test_limits(case, tmp_path):
    format, text, cause = HUGE[case]
    started = time.process_time()
    with pytest.raises(fuzzydsl.SpecError, match=cause):
        load(tmp_path, f"a.{format}", text())
    assert time.process_time() - started < 5


@pytest.mark.parametrize("format", TEXTS)
def test_mutated_files_are_read_or_refused(format, tmp_path):
    rng, words = random.Random(0), re.findall(r"[\d.]+|\w+|\s+|.", TEXTS[format])
    read = 0
    for _ in range(250):
        tokens = list(words)
        for _ in range(rng.randint(1, 2)):
            tokens[rng.randrange(len(tokens))] = rng.choice([*rng.sample(words, 5), "", "inf", "nan", "-1", "1e308"])
        try:
            model = load(tmp_path, f"a.{format}", "".join(tokens))
        except fuzzydsl.SpecError:
            continue
        assert fuzzydsl.parse(str(model)) == model
        read += 1
    assert 10 < read < 200


@pytest.mark.parametrize(("format", "text"), [("fis", FIS), ("fll", FLL), ("fcl", FCL)], ids=["fis", "fll", "fcl"])
def test_pasted_spaces_and_an_end_of_file_mark_are_no_fault(tmp_path, format, text):
    untidy = text.replace(" ", "\N{NO-BREAK SPACE}") + "\x1a"
    assert str(load(tmp_path, f"a.{format}", untidy)) == str(load(tmp_path, f"a.{format}", text))
