import tracemalloc

import numpy as np
import pytest
from scale_kit import GRID, outcome, spec, table

import fuzzydsl
from fuzzydsl.training import plain_fits, sampling
from fuzzydsl.training.objective import Objective
from fuzzydsl.training.optimise import _population

LARGE = table(50_000)
ALL = "data (test = 0%)"


@pytest.mark.parametrize("method", ["pso(population = 16, iterations = 64)", "de(population = 16, generations = 64)"])
def test_a_population_on_growing_samples_does_as_well_for_a_third_of_the_work(method, monkeypatch):
    sizes, losses = [], Objective._losses
    monkeypatch.setattr(Objective, "_losses", lambda *given: sizes.append(len(given[2])) or losses(*given))
    sampled = fuzzydsl.train(spec(f"{GRID}; optimise {method}", data=ALL), LARGE, jobs=2)
    assert sizes[1:] == sorted(sizes[1:]) and sizes[1] == 4096 and sizes[-1] == 50_000
    assert sum(sizes) < 64 * 50_000 / 3
    start, tuned = (stage.train_rmse for stage in sampled.stages)
    assert sampled.history[-1]["train_rmse"] == pytest.approx(tuned)  # the curve is of all the rows
    assert outcome(sampled) == outcome(fuzzydsl.train(spec(f"{GRID}; optimise {method}", data=ALL), LARGE, jobs=1))

    monkeypatch.setattr(_population, "LARGE", 10**9)
    whole = fuzzydsl.train(spec(f"{GRID}; optimise {method}", data=ALL), LARGE).stages[-1].train_rmse
    assert start - tuned > 0.7 * (start - whole) > 0


def test_a_sample_that_misleads_is_left_early(monkeypatch):
    sizes, losses = [], Objective._losses
    monkeypatch.setattr(Objective, "_losses", lambda *given: sizes.append(len(given[2])) or losses(*given))
    monkeypatch.setattr(_population, "FIRST_SAMPLE", 20)
    monkeypatch.setattr(_population, "ROWS_PER_NUMBER", 1)

    def progress(title, done, total):
        if done == 60:
            raise KeyboardInterrupt

    with pytest.raises(fuzzydsl.Interrupted):
        fuzzydsl.train(spec(f"{GRID}; optimise pso(iterations = 1000000)"), LARGE, progress=progress, jobs=1)
    assert sizes[1] == 20 and sizes[-1] > 20


def test_auto_finishes_on_all_the_rows(monkeypatch):
    sizes, made = [], Objective.__init__
    monkeypatch.setattr(Objective, "__init__", lambda *given: sizes.append(len(given[2].rows)) or made(*given))
    result = fuzzydsl.train(spec("auto(max_rules = 4)"), table(60_000))
    assert sizes[-1] == 48_000 and max(sizes[:-1]) == 20_000
    assert result.scores["test"]["y"]["rmse"] < 1.1 * 0.05


@pytest.mark.filterwarnings("ignore::fuzzydsl.PredictionWarning")
@pytest.mark.parametrize("stage", ["lolimot(rules = 4)", "wang_mendel(terms = 3, family = gaussian)"])
def test_work_in_blocks_gives_what_work_on_the_whole_does(stage, monkeypatch):
    whole = fuzzydsl.train(spec(f"partition {stage}"), table(1000))
    monkeypatch.setattr(sampling, "BLOCK", 97)
    monkeypatch.setattr(plain_fits, "QR_ROWS", 97)
    pieces = fuzzydsl.train(spec(f"partition {stage}"), table(1000))
    assert pieces.model.predict(table()) == pytest.approx(whole.model.predict(table()), abs=1e-6)
    assert pieces.baselines["linear"]["test"]["y"] == pytest.approx(whole.baselines["linear"]["test"]["y"])


def test_memory_does_not_grow_with_the_rows_times_the_rules():
    def peak(terms):
        stages = f"partition grid(terms = {terms}, family = gaussian); optimise lm(iterations = 1)"
        tracemalloc.start()
        try:
            fuzzydsl.train(spec(stages, data=ALL), LARGE, jobs=1)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    fuzzydsl.train(spec(f"{GRID}; optimise lm(iterations = 1)"), table())  # so that no compiling is traced
    jacobian = 50_000 * (3 * 36 + 24) * np.dtype(float).itemsize
    assert peak(6) - peak(2) < jacobian / 10
