"""A trained model as text, and training it again."""

import numpy as np
import pytest
from pytest import approx
from training_kit import GRID, fit, learned, rmse, spec, surface, terms, write_csv

import fuzzydsl
from fuzzydsl.api.model import Model
from fuzzydsl.training import run
from fuzzydsl.training.session import Session

HYBRID = f"{GRID}; optimise hybrid(epochs = 10)"
FORK = f"candidates {{ one {{ partition fcm(rules = 1) }}; two {{ {HYBRID} }} }}"


@pytest.fixture(scope="module")
def first():
    return fit(HYBRID, data="test = 25%", seed=7)


@pytest.mark.parametrize("offset", [0, 1e4])
@pytest.mark.parametrize("stages", [HYBRID, "partition fcm(rules = 6); optimise pso(iterations = 20)"])
def test_written_numbers_are_short_and_move_no_prediction(stages, offset):
    table = surface()
    table["a"] += offset
    outcome = run.train(spec(stages).definition, table, 0, False, False, Session(None, None, None, False))
    exact, written = Model(outcome.winner.model), fuzzydsl.parse(str(Model(outcome.model)))
    low, high = np.array([variable.range for variable in written.definition.inputs]).T
    points = np.random.default_rng(1).uniform(low, high, (50_000, 2))
    assert abs(written.predict(points) - exact.predict(points)).max() < 1e-7 * table["y"].std()
    assert all(value == float(f"{value:.12g}") for value in terms(written, "b").ravel())


def test_the_scores_are_those_of_the_model_as_written():
    result = fit(HYBRID)
    error = rmse(fuzzydsl.parse(str(result.model)).predict(surface()), surface()["y"])
    assert result.scores["train"]["y"]["rmse"] == approx(error, rel=1e-12)
    assert result.model.definition.trained.train_rmse == approx((error,), rel=1e-6)


@pytest.mark.parametrize("stages", [HYBRID, FORK, "filter outliers; partition fcm(rules = 3); optimise adam"])
def test_training_a_written_model_reproduces_it(stages):
    earlier = fit(stages, data="test = 25%", seed=7)
    again = fuzzydsl.train(fuzzydsl.parse(str(earlier.model)), surface())
    assert learned(again.model) == learned(earlier.model)
    assert again.scores == earlier.scores


def test_comments_survive_and_the_data_path_follows_the_model(tmp_path):
    write_csv(tmp_path / "rows.csv", surface())
    text = f'# above\ninput a # beside\ninput b\noutput y\ndata "rows.csv"\ntrain {{\n  # within\n  {GRID}\n}}\n'
    model = fuzzydsl.train(fuzzydsl.parse(text, tmp_path / "spec.fuzzy")).model
    (tmp_path / "out").mkdir()
    model.save(saved := tmp_path / "out" / "model.fuzzy")
    assert all(part in saved.read_text() for part in ("# above", "# beside", "# within", 'data "../rows.csv"'))
    assert learned(fuzzydsl.train(saved).model) == learned(model)


def test_only_undeclared_ranges_are_learned():
    a, b = fit(GRID, head="input a in [-5, 5]\ninput b\noutput y").model.definition.inputs
    assert (a.range, b.range) == ((-5, 5), (surface()["b"].min(), surface()["b"].max()))


def test_a_refit_starts_from_the_trained_rules_and_keeps_its_test_rows(first):
    again = fuzzydsl.train(first.model, surface(), refit=True)
    assert [stage.stage for stage in again.stages] == ["optimise hybrid"]
    assert again.scores["train"]["y"]["rmse"] < first.scores["train"]["y"]["rmse"]
    assert again.baselines["linear"]["test"] == first.baselines["linear"]["test"]


def test_a_refit_follows_the_candidate_that_was_kept():
    again = fuzzydsl.train(fit(FORK, data="test = 25%").model, surface(), refit=True)
    assert [(stage.stage, stage.rules) for stage in again.stages] == [("optimise hybrid", 4)]


@pytest.mark.parametrize("change", [{"data": surface(121)}, {"data": surface(), "seed": 8}], ids=["data", "seed"])
def test_the_test_score_is_withheld_if_earlier_training_may_have_seen_its_rows(first, change):
    refitted = fuzzydsl.train(first.model, refit=True, **change)
    assert "test" not in refitted.scores and any("no test score" in note for note in refitted.notes)
    assert "test" not in fuzzydsl.train(refitted.model, refit=True, **change).scores
    assert "test" in fuzzydsl.train(first.model, **change).scores, "training afresh inherits nothing"


def test_final_uses_every_row_and_leaves_no_test_score_to_a_later_refit(first):
    final = fuzzydsl.train(first.model, surface(), refit=True, final=True)
    assert final.rows == {"train": 120, "check": 0, "test": 0} and list(final.scores) == ["train"]
    later = fuzzydsl.train(final.model, surface(), refit=True)
    assert "test" not in later.scores and any("held no rows back" in note for note in later.notes)


def test_a_refit_needs_rules():
    with pytest.raises(fuzzydsl.SpecError, match="no rules to refit"):
        fit(GRID, refit=True)
