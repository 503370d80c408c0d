"""`simplify`, and the names of the terms that training makes."""

import re
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from random_models import random_model, spec_text

import fuzzydsl
from fuzzydsl.files import shipped
from fuzzydsl.ir.printer import spell_model
from fuzzydsl.training import rewriting
from fuzzydsl.training.simplify import cuts

LADDER = ["lowest", "very_low", "low", "medium", "high", "very_high", "highest"]
GRID = "partition grid(terms = 3, family = gaussian); optimise hybrid(epochs = 10)"
OWN = """input a in [0, 1] {{
  cold = gaussian(0, 0.25); {0}chilly = gaussian(0.02, 0.25)  # nearly the same
  hot = gaussian(1, 0.25)
}}
input b; output y
rules {{ if a is cold then y = 1 * b + 1; if a is chilly then y = 1 * b + 1
  if a is hot then y = -1 * b + 3  # the other regime
}}
train {{ optimise lm; simplify(tolerance = 5%) }}"""


def table(truth, rows=300):
    a, b, noise = np.random.default_rng(0).random((3, rows))
    return {"a": a, "b": b, "y": truth(a, b) + 0.1 * (noise - 0.5)}


def regimes(a, b):
    hot = 1 / (1 + np.exp(8 - 16 * a))
    return (1 - hot) * (b + 1) + hot * (3 - b)


def names(model, variable):
    return [term.name for term in model.definition.variables[variable].terms]


def fit(stages, rows, head="input a, b; output y"):
    return fuzzydsl.train(fuzzydsl.parse(f"{head}; data (check = 20%); train {{ {stages} }}"), rows)


def test_the_tar_grid_halves_within_the_tolerance():
    stages = "partition grid(terms = 2, family = bell); optimise hybrid(epochs = 50); simplify(tolerance = 2%)"
    result = fit(
        stages, shipped("specs") / "tar_simulated.csv", "input diameter, ventilation, nicotine, co; output tar"
    )
    _, full, simple = result.stages
    assert (full.rules, result.model.rule_count <= 8) == (16, True)
    assert result.scores["check"]["tar"]["rmse"] == pytest.approx(simple.check_rmse, rel=1e-4)
    assert simple.check_rmse <= 1.02 * full.check_rmse


def test_an_idle_input_goes():
    result = fit(f"{GRID}; simplify", table(lambda a, b: np.sin(5 * a)))
    assert "no rule needs `b`" in result.stages[-1].notes[0]
    assert result.model(0.3, 0.1) == result.model(0.3, 0.9) == pytest.approx(np.sin(1.5), abs=0.05)
    assert not re.search(r"\bb\b|fixed", str(result.model).partition("rules")[2].partition("data")[0])
    again = fuzzydsl.train(result.model, table(lambda a, b: np.sin(5 * a)), refit=True)
    assert [stage.stage for stage in again.stages] == ["optimise hybrid"]


def test_users_names_and_comments_stay():
    model = fuzzydsl.train(fuzzydsl.parse(OWN.format("")), table(regimes)).model
    assert names(model, "a") in (["cold", "hot"], ["chilly", "hot"])
    assert all(comment in str(model) for comment in ("# nearly the same", "# the other regime"))
    assert not model.definition.trained.learned_terms


def test_what_is_fixed_stays():
    spec = fuzzydsl.parse(OWN.format("fixed "))
    model = fuzzydsl.train(spec, table(regimes)).model
    assert spec.definition.inputs[0].terms[1] in model.definition.inputs[0].terms
    assert "if a is chilly" in str(model)


def test_a_rule_that_no_row_fires_stays_if_it_alone_covers_a_stretch():
    spec = fuzzydsl.parse("""input a in [0, 3] { near = ramp(2, 0); far = ramp(1.5, 3) }; input b
        output y (defuzzify = mean_of_max) { small = singleton(1); large = singleton(9) }
        rules { if a is near then y is small; if a is far then y is large; if a is very far then y is large }
        train { simplify }""")
    model = fuzzydsl.train(spec, table(lambda a, b: 1 + 0 * a)).model
    assert (model.rule_count, model(2.9, 0.5)) == (2, 9)


@pytest.mark.parametrize("seed", range(60))
def test_any_cut_leaves_a_model_that_can_be_written(seed):
    model = fuzzydsl.parse(spec_text(random_model(seed))).definition
    usage, first = np.ones(len(model.rules)), model.inputs[0]
    twins = [("a", a.name, b.name) for a, b in combinations(first.terms, 2) if cuts._form(a) == cuts._form(b)]
    for cut in (
        rewriting.without_rules(model, model.rules[1:][-3:]),
        rewriting.without_tests(model, usage, ["a"]),
        rewriting.without_zeros(rewriting.without_inputs(model, {"a": 0.5}, usage, ["a"])),
        rewriting.with_merged_terms(model, usage, twins[:1]),
    ):
        assert fuzzydsl.parse(spell_model(cut, Path())).definition == cut


@pytest.mark.parametrize("stages", ["simplify", f"{GRID}; simplify rules", f"{GRID}; simplify(tolerance = -1)"])
def test_mistakes(stages):
    with pytest.raises(fuzzydsl.SpecError, match=r"no rules to train|takes no method|at least 0"):
        fuzzydsl.parse(f"input a, b; output y; train {{ {stages} }}")


@pytest.mark.parametrize(
    "partition", ["grid(terms = [9, 2], family = gaussian)", "fcm(rules = 9)", "kmeans(rules = 3)"]
)
def test_names_follow_the_trained_centres(partition):
    model = fit(f"partition {partition}; optimise hybrid(epochs = 20)", table(lambda a, b: np.sin(9 * a) * b)).model
    for variable in model.definition.inputs:
        words = [re.fullmatch(r"(.*?)(?:_(\d+))?", term.name) for term in variable.terms]
        ranks = [(LADDER.index(word[1]), int(word[2] or 0)) for word in words]
        centres = [term.values[0] for term in variable.terms]
        assert (ranks, centres) == (sorted(set(ranks)), sorted(centres))


def test_an_even_grid_and_mixtures_of_categories():
    assert names(fit("partition grid(terms = 3, family = gaussian)", table(regimes)).model, "a") == LADDER[2:5]
    rows = table(lambda a, b: 9 * (b > 0.5))
    rows["b"] = np.where(rows["b"] > 0.5, "steel", "wood")
    model = fit("partition kmeans(rules = 2)", rows, "input a; input b in {steel, wood}; output y").model
    assert names(model, "b") == ["mostly_steel", "mostly_wood"]
    assert names(model, "a") == ["medium_1", "medium_2"]
