"""The warnings of `check`: each fault is named, its sound twin is not, and `predict` confirms every gap."""

import re
import subprocess
import sys
from itertools import product
from pathlib import Path
from random import Random

import pytest
from random_models import random_model, spec_text

import fuzzydsl
from fuzzydsl.analysis.advice import MAX_OF_A_KIND, advice

ROOT = Path(__file__).resolve().parents[2]
THREE = "{ N = ramp(0, -1); Z = triangle(-1, 0, 1); P = ramp(0, 1) }"
BASE = f"input a, b in [-1, 1] {THREE}\noutput y in [-1, 1] {THREE}\n"
COVER = "rules {\nif a is N then y is N\nif a is Z then y is Z\nif a is P then y is P\n"


def messages(text):
    return [warning.message for warning in advice(fuzzydsl.parse(text).definition)]


def two_terms(low, high, domain="in [0, 10]", output="y", test="high"):
    rules = f"rules {{ if a is low then y = 1; if a is {test} then y = 2 }}"
    return f"input a {domain} {{ low = {low}; high = {high} }}\noutput {output}\n{rules}"


def table(terms=THREE, more="", output="y"):
    cells = "table y (rows = a, columns = b) {\n_ N Z P\nN 1 2 3\nZ 4 5 -\nP 7 8 9\n}"
    return f"input a, b in [-1, 1] {terms}\noutput {output}\nrules {{\n{cells}\n{more} }}"


def triangles(rng):
    for place, middle in enumerate((0, 3, 6)):
        corners = middle - rng.randint(1, 4), middle + rng.randint(-1, 1), middle + rng.randint(1, 4)
        yield f"t{place} = triangle{corners}"


def fires(model, *row):
    return not model.runner.run_row(list(row))[1].unfired


def test_shipped_specs_and_models_get_none():
    paths = [*(ROOT / "specs").glob("*.fuzzy"), *(ROOT / "generated").glob("*.fuzzy")]
    assert paths and [str(warning) for path in paths for warning in advice(fuzzydsl.load(path).definition)] == []


def test_examples_get_none(shared):
    assert [w for path in (shared / "examples").glob("*.fuzzy") for w in advice(fuzzydsl.load(path).definition)] == []


def test_unused_terms():
    assert messages(BASE + COVER + "}") == []  # `b` shares its terms with `a`
    assert messages(BASE + COVER.replace("y is P", "y is N") + "}") == ["no rule uses the term `P` of `y`"]
    spare = BASE + f"input c {THREE}\n"
    assert messages(spare + COVER + "}") == ["no rule uses the terms `N`, `Z` and `P` of `c`"]
    assert messages(spare) == messages(spare + COVER + "}\ntrain { candidates { one { partition grid } } }") == []


@pytest.mark.parametrize(
    ("first", "second", "verdict"),
    [
        ("a is N and b is P then y is N", "b is P and a is N then y is N", "repeats the rule on line 7"),
        ("a is N and b is P then y is N", "b is P and a is N then y is P", "contradicts the rule on line 7"),
        ("b is P then y is N", "b is P then y is not N", "`y is N` there and `y is not N` here"),
        ("b is P then y is N", "b is P then y is not P", None),
        ("b is P then y is N with 0.7", "b is P then y is Z with 0.3", None),
        ("b is P then y is N", "b is very P then y is P", None),
        ("a is N and b is P then y is N", "a is N or b is P then y is P", None),
        ("very (a is N or b is P) then y is N", "somewhat (a is N or b is P) then y is P", None),
    ],
)
def test_rules_with_one_premise(first, second, verdict):
    found = messages(f"{BASE}{COVER}if {first}\nif {second} }}")
    assert [verdict in message for message in found] == [True] * bool(verdict)


def test_equations_with_one_premise():
    spec = "input a { t = gaussian(0, 1) }\noutput y %s\nrules { if a is t then y = 1; if a is t then y = 2 * a }"
    assert "`y = 1` there and `y = 2 * a` here" in messages(spec % "")[0]
    assert messages(spec % "(defuzzify = weighted_sum)") == []


@pytest.mark.parametrize(
    ("term", "stray"),
    [
        ("triangle(10, 15, 20)", True),
        ("gaussian(50, 1)", True),
        ("sigmoid(30, 2)", True),
        ("singleton(11)", True),
        ("rectangle(-5, -1)", True),
        ("triangle(9.9, 15, 20)", False),
        ("gaussian(12, 2)", False),
        ("gaussian(3.3, 1e-9)", False),
        ("singleton(10)", False),
        ("0.0001 * gaussian(5, 1)", False),
    ],
)
def test_a_term_outside_its_range(term, stray):
    assert messages(two_terms("gaussian(0, 5)", term)) == ["`high` lies outside the range of `a`, [0, 10]"] * stray
    assert messages(two_terms("gaussian(0, 5)", term, "in [0, 10] (outside = extrapolate)")) == []


@pytest.mark.parametrize(
    ("spec", "gap"),
    [
        (two_terms("ramp(4, 0)", "ramp(6, 10)"), "from 4 to 6"),
        (two_terms("ramp(5, 0)", "ramp(5, 10)"), "5"),
        (two_terms("ramp(5, 0)", "ramp(5.000001, 10)"), "from 5 to 5.000001"),
        (two_terms("triangle(0, 3, 6)", "triangle(4, 7, 9)"), "0 or from 9 to 10"),
        (two_terms("z_shape(0, 4)", "cosine(8, 5)"), "from 4 to 5.5"),
        (two_terms("points([0, 1], [2, 0], [3, 0], [4, 1])", "ramp(3, 5)"), "from 2 to 3"),
        (two_terms("ramp(4, 0)", "ramp(6, 3)", test="not high"), None),
        (two_terms("ramp(4, 0)", "ramp(9, 7)", test="not high"), "from 4 to 7"),
        (two_terms("triangle(1, 2, 4)", "triangle(6, 8, 9)", domain=""), "from 4 to 6"),
        (two_terms("ramp(5.000001, 0)", "ramp(5, 10)"), None),
        (two_terms("rectangle(0, 5)", "ramp(5, 10)"), None),
        (two_terms("gaussian(0, 0.01)", "gaussian(10, 0.01)"), None),
        (two_terms("ramp(4, 0)", "ramp(6, 10)", output="y (default = 0)"), None),
        (two_terms("ramp(4, 0)", "ramp(6, 10)", output="y (default = previous)"), None),
        (two_terms("ramp(4, 0)", "ramp(6, 10)", output="y (default = nan)"), None),
        (two_terms("singleton(0)", "singleton(10)"), None),
        (two_terms("grades(1, 0, 0)", "grades(0, 0.5, 0)", "in {p, q, r}"), "`r`"),
    ],
)
def test_a_stretch_that_nothing_covers(spec, gap):
    assert messages(spec) == [f"no rule for `y` fires where `a` is {gap}"] * bool(gap)


def test_a_rule_on_another_input_may_cover_a_stretch():
    spec = two_terms("ramp(4, 0)", "ramp(6, 10)") + "\ninput b { t = gaussian(0, 1) }\nrules { if %s then y = 3 }"
    assert messages(spec % "b is t") == messages(spec % "b is t or a is low") == []
    assert len(messages(spec % "b is t and a is low")) == 1


def test_an_empty_cell():
    (warning,) = advice(fuzzydsl.parse(table()).definition)
    assert (warning.line, warning.message) == (7, "no rule for `y` fires where `a is Z and b is P`, as at (0, 1)")
    assert messages(table(output="y (default = 0)")) == []
    assert messages(table(more="if b is P then y = 0")) == []
    assert messages(table(THREE.replace("ramp(0, -1)", "ramp(0.5, -1)"))) == []


def test_random_gaps_are_real_and_none_along_an_input_is_missed():
    """Corners are whole numbers, so `predict` on the half numbers sees every gap."""
    grid, seen = [step / 2 for step in range(13)], set()
    for seed in range(150):
        rng = Random(seed)
        hedges, joints = ["", "", "very", "not"], ["and"] * 15 + ["or"]
        cells = [cell for cell in product(range(3), repeat=2) if rng.random() < 0.7]
        rules = [f"if a is {rng.choice(hedges)} t{i} {rng.choice(joints)} b is t{j} then y = 1" for i, j in cells]
        inputs = [f"input {name} in [0, 6] {{ {'; '.join(triangles(rng))} }}" for name in "ab"]
        text = "\n".join([*inputs, "output y", "rules {", *rules, "}"])
        model, found = fuzzydsl.parse(text), "\n".join(messages(text))
        for x, y in re.findall(r"as at \((\S+), (\S+)\)", found):
            assert not fires(model, float(x), float(y)), text
            seen.add("cell")
        said = "".join(re.findall(r"where `a` is (.*)", found))
        said = re.sub(r"just (above|below) (\d)", lambda m: str(int(m[2]) + (0.1 if m[1] == "above" else -0.1)), said)
        stretches = re.findall(r"(?:from ([\d.]+) to )?([\d.]+)", said)
        named = {x for x in grid for start, end in stretches if float(start or end) <= x <= float(end)}
        assert named == {x for x in grid if not any(fires(model, x, y) for y in grid)}, text
        seen.add("stretch" if named else "none")
    assert seen == {"cell", "stretch", "none"}


@pytest.mark.parametrize("seed", range(40))
def test_a_gap_in_a_random_model_is_real(seed):
    model, rng = fuzzydsl.parse(spec_text(random_model(seed))), Random(seed)
    found = "\n".join(warning.message for warning in advice(model.definition))
    for name, start, end in re.findall(r"where `(\w+)` is from [a-z ]*(\S+) to [a-z ]*([-\d.e]+)", found):
        row = [(float(start) + float(end)) / 2 if each == name else rng.uniform(-2, 2) for each in model.inputs]
        assert not fires(model, *row)


def test_a_warning_points_into_an_imported_file(tmp_path):
    fuzzydsl.parse(BASE + COVER + "if a is N then y is P }").emit("fll", path := tmp_path / "a.fll")
    lines = [line.strip() for line in path.read_text().split("\n")]
    first, second = (lines.index(f"rule: if a is N then y is {term}") + 1 for term in "NP")
    (warning,) = (each for each in advice(fuzzydsl.load(path).definition) if "contradicts" in each.message)
    assert warning.line == second and f"on line {first}:" in warning.message


def test_a_flood_is_cut_short():
    found = messages(BASE + COVER + "if a is N then y is N\n" * 500 + "}")
    assert len(found) == MAX_OF_A_KIND + 1 and "left out" in found[-1]


def test_check_warns_without_numpy_and_predict_does_not_look(tmp_path):
    (tmp_path / "a.fuzzy").write_text(table())

    def run(*line):
        command = [sys.executable, "-X", "importtime", "-m", "fuzzydsl", *line]
        return subprocess.run(command, capture_output=True, text=True, check=True).stderr

    checked = run("check", tmp_path / "a.fuzzy")
    assert "a.fuzzy:7:1: warning: no rule for `y`" in checked and not re.search(r"\| +(numpy|numba)\n", checked)
    assert "advice" not in run("predict", tmp_path / "a.fuzzy", "a=0", "b=0")
