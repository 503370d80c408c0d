"""Filters, forks and searches, and the promise that test rows are only ever scored."""

import numpy as np
import pytest
from pytest import approx
from training_kit import GRID, SPECS, fit, learned, stage, surface

import fuzzydsl
from fuzzydsl.training import registry, run

CHECKED = "test = 20%, check = 20%"
OPEN = "{ partition grid(terms = 1..4, family = gaussian) }"
SMALL = {"population": 8, "generations": 4, "iterations": 4, "trials": 8}
PIPELINES = {
    **{f"filter {m}": f"{stage('filter', m, condition='y < 4')}; {GRID}" for m in registry.methods("filter")},
    **{f"partition {m}": stage("partition", m, family="gaussian") for m in registry.methods("partition")},
    **{f"optimise {m}": f"{GRID}; {stage('optimise', m)}" for m in registry.methods("optimise")},
    **{f"search {m}": f"{stage('search', m, **SMALL)} {OPEN}" for m in registry.methods("search")},
    "candidates": f"candidates {{ one {{ {GRID} }}; two {{ partition fcm(rules = 3) }} }}",
}


def check_rmse(result):
    return result.scores["check"]["y"]["rmse"]


@pytest.mark.parametrize("split", ["random", "ordered"])
@pytest.mark.parametrize("name", PIPELINES)
def test_nonsense_in_the_test_rows_changes_nothing(name, split, monkeypatch):
    splits, divide, data = [], run.divide, f"{CHECKED}, split = {split}"
    monkeypatch.setattr(run, "divide", lambda *given: splits.append(divide(*given)) or splits[-1])
    clean = fit(PIPELINES[name], surface(), data)
    test = splits[0].test.index
    assert len(test) == 24
    for nonsense in ([1e12, -1e9, 3e7], [np.nan]):
        table = surface()
        for column in table.values():
            column[test] = np.resize(nonsense, 24)
        spoilt = fit(PIPELINES[name], table, data)
        assert learned(spoilt.model) == learned(clean.model)
        assert spoilt.scores.get("test") != clean.scores["test"]


@pytest.mark.parametrize("name", PIPELINES)
def test_the_number_of_threads_changes_no_byte(name):
    one, two = (fit(PIPELINES[name], data=CHECKED, jobs=jobs) for jobs in (1, 2))
    assert str(one.model) == str(two.model)


def test_nor_on_a_table_of_several_chunks():
    stages = "partition fcm(rules = 3, iterations = 5); optimise hybrid(epochs = 3); optimise pso(iterations = 2)"
    one, two = (fit(stages, surface(40_000), jobs=jobs) for jobs in (1, 2))
    assert str(one.model) == str(two.model)


@pytest.fixture(scope="module")
def grids():
    """The check error of each grid, trained on its own."""
    stages = {n: f"partition grid(terms = {n}, family = gaussian)" for n in range(1, 5)}
    return {n: check_rmse(fit(text, data=CHECKED)) for n, text in stages.items()}


@pytest.mark.parametrize("ending", ["", "keep best"])
def test_the_candidate_with_the_least_check_error_is_kept(grids, ending):
    order = [2, 4, 1, 3]
    branches = "; ".join(f"g{n} {{ partition grid(terms = {n}, family = gaussian) }}" for n in order)
    result, best = fit(f"candidates {{ {branches} }}\n{ending}", data=CHECKED), min(grids, key=grids.get)
    assert [c.check_rmse for c in result.candidates] == approx([grids[n] for n in order], rel=1e-5)
    assert [c.name for c in result.candidates if c.kept] == [f"g{best}"]
    assert result.model.rule_count == best**2


@pytest.mark.parametrize(("middle", "tuned"), [("", 2), ("keep best;", 1)])
def test_later_stages_apply_to_each_remaining_candidate(middle, tuned):
    result = fit(f"{PIPELINES['candidates']}; {middle} optimise hybrid(epochs = 3)", data=CHECKED)
    assert [s.stage for s in result.stages].count("optimise hybrid") == tuned


@pytest.mark.parametrize("method", registry.methods("search"))
def test_a_search_finds_the_least_check_error(grids, method):
    assert check_rmse(fit(PIPELINES[f"search {method}"], data=CHECKED)) == approx(min(grids.values()), rel=1e-5)


@pytest.mark.parametrize(
    "body",
    [
        "partition grid(terms = one_of(1, 3, 2), family = gaussian)",
        "partition one_of(grid(terms = 1, family = gaussian), grid(terms = 3, family = gaussian), "
        "grid(terms = 2, family = gaussian))",
    ],
)
def test_one_of(grids, body):
    best = min(grids[n] for n in (1, 2, 3))
    assert check_rmse(fit(f"search grid {{ {body} }}", data=CHECKED)) == approx(best, rel=1e-5)


def test_a_search_passes_over_settings_that_cannot_work():
    result = fit("search grid { partition subtractive(accept = 0.3, reject = 0.1..0.9) }", data=CHECKED)
    assert "reject = 0.1" in result.stages[-1].notes[0]
    result = fit("search grid { partition grid(terms = one_of(1, 5), family = gaussian) }", data=CHECKED)
    assert (result.rows["train"], result.model.rule_count) == (72, 1), "25 rules have 75 coefficients"


def test_choosing_needs_check_rows_and_takes_a_fifth_by_default():
    assert fit(PIPELINES["candidates"], data="test = 20%").rows == {"train": 72, "check": 24, "test": 24}
    with pytest.raises(fuzzydsl.SpecError, match="needs check rows"):
        fit(PIPELINES["candidates"], data="check = 0%")


def test_the_cascade_is_no_worse_than_its_best_first_step():
    path = SPECS / "tar_ga_ga_fuzzy.fuzzy"
    text = path.read_text("utf-8").replace("population = 20, generations = 15", "population = 6, generations = 2")
    result = fuzzydsl.train(fuzzydsl.parse(text.replace("generations = 200", "generations = 20"), path))
    first = {s.candidate: s.check_rmse for s in result.stages if s.stage != "optimise ga"}
    assert len(first) == 7
    assert all(c.check_rmse <= first[c.name] for c in result.candidates)
    assert result.scores["check"]["tar"]["rmse"] <= min(first.values()) * (1 + 1e-5)


def test_where_equals_training_on_the_rows_that_meet_it():
    table = surface() | {"flag": np.arange(120) % 3}
    kept = (table["a"] < 3) & (table["flag"] > 0)
    filtered = fit(f"filter where((a < 3 and flag > 0)); {GRID}", table)
    assert filtered.rows["train"] == kept.sum()
    assert learned(filtered.model) == learned(fit(GRID, {name: column[kept] for name, column in table.items()}).model)


def test_a_filter_leaves_check_and_test_rows_alone():
    rows = fit(f"filter where(a < 2); {GRID}", data=f"{CHECKED}, split = ordered").rows
    assert rows == {"train": np.sum(surface()["a"][:72] < 2), "check": 24, "test": 24}


def test_outliers_drops_the_spoilt_rows_and_few_others():
    table = surface(400)
    table["y"][::20] += 50
    result = fit(f"filter outliers; {GRID}", table)
    assert 360 <= result.rows["train"] <= 380
    assert result.model.definition.outputs[0].range[1] < 10


def test_som_keeps_the_crowded_nodes():
    rng = np.random.default_rng(0)
    places = np.repeat([[0, 0, 0], [1, 1, 1], [0, 1, 0.5], [1, 0, 0.5]], [55, 55, 5, 5], axis=0)
    table = dict(zip("aby", (places + rng.normal(0, 0.02, places.shape)).T, strict=True))
    assert fit(f"filter som(final_radius = 0.3); {GRID}", table).rows["train"] == 110


def test_som_keeps_every_row_if_no_node_stands_out():
    result = fit(f"filter som(grid = [1, 1]); {GRID}")
    assert result.rows["train"] == 120 and "no node" in result.stages[0].notes[0]


@pytest.mark.parametrize(
    ("stages", "message"),
    [
        ("partition grid(terms = 1000)", "1,000,000 rules, and the limit is 10,000"),
        ("partition grid(terms = 41)", "5,043 unknowns, and the limit is 5,000"),
        ("partition fcm(rules = 500)", "cannot make 500 rules"),
        ("partition grid(terms = [2, 2, 2])", "3 counts for 2 inputs"),
        (f"filter where(a > 100); {GRID}", "keeps 0 of"),
        (f"filter where(aa > 1); {GRID}", "did you mean `a`"),
        ("partition grid(terms = 8, family = gaussian); optimise ga(population = 100000)", "limit is 20,000,000"),
        ("search grid { partition grid(terms = 1..999); optimise hybrid(epochs = 1..999) }", "limit is 100,000"),
    ],
)
def test_limits_are_located_refusals(stages, message):
    with pytest.raises(fuzzydsl.SpecError, match=rf"(?s)<spec>:6:\d+: error: .*{message}"):
        fit(stages, data=CHECKED)


def test_a_vast_grid_is_refused_before_it_is_made():
    names = [f"x{n}" for n in range(60)]
    table = dict.fromkeys([*names, "y"], np.arange(10.0))
    with pytest.raises(fuzzydsl.SpecError, match=r"about 10\^18 rules"):
        fit("partition grid", table, head=f"input {', '.join(names)}\noutput y")


def test_a_partition_will_not_discard_what_is_fixed():
    with pytest.raises(fuzzydsl.SpecError, match="discard what is `fixed` in the term `a is low`"):
        fit("partition fcm(rules = 2)", head="input a { low = gaussian(fixed 1, 1) }\ninput b\noutput y")
