import re
import signal
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from scale_kit import GRID, outcome, spec, start, table, write_files

import fuzzydsl
from fuzzydsl.cli import main

ENDLESS = "optimise pso(population = 16, iterations = 1000000000)"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.skipif(sys.platform == "win32", reason="SIGINT cannot be sent to one process")
def test_ctrl_c_writes_the_best_model_beside_a_finished_one():
    write_files(GRID, rows=30_000)
    plain = CliRunner().invoke(main, ["train", "spec.fuzzy"])
    finished = Path("spec.trained.fuzzy").read_text()
    assert plain.exit_code == 0 and "best error" not in plain.stderr
    Path("spec.unfinished.fuzzy").write_text("the user's own")
    write_files(f"{GRID}; {ENDLESS}", rows=30_000)
    with start("train spec.fuzzy") as process:
        lines = [process.stderr.readline() for _ in range(4)]
        process.send_signal(signal.SIGINT)
        sent, (_, messages) = time.monotonic(), process.communicate()
        assert time.monotonic() - sent < 3  # a second, on a machine that is not running other tests
    assert re.fullmatch(
        r"\[0:0\d:\d\d\] optimise pso: [\d,]+ of 1,000,000,000, best error 0\.\d+, .* left\n", lines[-1]
    )
    assert process.returncode == 130 and "spec.unfinished-2.fuzzy" in messages and "--resume" in messages
    assert Path("spec.trained.fuzzy").read_text() == finished
    assert Path("spec.unfinished.fuzzy").read_text() == "the user's own"
    assert "unfinished = interrupted" in Path("spec.unfinished-2.fuzzy").read_text()
    assert "is unfinished" in CliRunner().invoke(main, ["predict", "spec.unfinished-2.fuzzy", "a=1", "b=0"]).stderr


def stopped_at(stages, title, step, **parts):
    shown = []

    def progress(now, done, total, error):
        if now == title and done == step:
            shown.append(error)
            raise KeyboardInterrupt

    with pytest.raises(fuzzydsl.Interrupted) as caught:
        fuzzydsl.train(spec(stages, **parts), table(), progress=progress, jobs=1)
    return caught.value.model, shown[0]


@pytest.mark.filterwarnings("ignore::fuzzydsl.PredictionWarning")
def test_the_unfinished_model_is_the_best_step_so_far():
    data = "data (test = 0%)"
    model, error = stopped_at(f"{GRID}; optimise hybrid(epochs = 50)", "optimise hybrid", 10, data=data)
    short = fuzzydsl.train(spec(f"{GRID}; optimise hybrid(epochs = 10)", data=data), table())
    assert model.predict(table()) == pytest.approx(short.model.predict(table()), abs=1e-6)
    assert error == pytest.approx(short.scores["train"]["y"]["rmse"])


def test_of_several_candidates_the_best_on_the_check_rows_is_kept():
    good, poor = f"{GRID}; optimise lm(iterations = 8)", f"{GRID[:-1]}, ridge = 1000); {ENDLESS}"
    stages = f"candidates {{ good {{ {good} }}; poor {{ {poor} }} }}"
    model, _ = stopped_at(stages, "poor: optimise pso", 2)
    assert model.definition.trained.chosen == ("good",)


@pytest.mark.filterwarnings("ignore::fuzzydsl.PredictionWarning")
def test_auto_has_a_model_to_give_and_a_run_that_has_made_none_gives_none():
    model, _ = stopped_at("auto(max_rules = 4)", "auto", 2)
    assert model.rule_count == 4 and np.std(model.predict(table()) - table()["y"]) < 0.2
    assert stopped_at(GRID, "partition grid", 0)[0] is None


@pytest.mark.parametrize(
    "stages",
    [
        f"{GRID}; {ENDLESS}",
        f"candidates {{ one {{ {GRID}; {ENDLESS} }}; two {{ {GRID}; {ENDLESS} }} }}",
        f"search random {{ {GRID}; optimise pso(population = 16..32, iterations = 1000000000) }}",
        f"search ga(generations = 1000000000) {{ {GRID}; optimise hybrid(epochs = 5, step = 0.001..0.5) }}",
    ],
)
def test_a_time_limit_ends_an_endless_run_with_a_scored_model(stages):
    start = fuzzydsl.train(spec(f"{GRID}; optimise pso(iterations = 1)"), table())  # which loads the kernels
    result = fuzzydsl.train(spec(stages, options="(time_limit = 0.3)"), table())
    assert 0.3 < result.seconds < 3 and "time limit" in result.notes[0]
    assert result.model.definition.trained.unfinished == "time_limit"
    assert result.scores["test"]["y"]["rmse"] < 1.2 * start.scores["test"]["y"]["rmse"]


def test_a_time_limit_names_the_candidates_that_it_left_out():
    stages = f"candidates {{ first {{ {GRID}; {ENDLESS} }}; second {{ {GRID} }} }}"
    result = fuzzydsl.train(spec(stages, options="(time_limit = 1e-9)"), table(), jobs=1)
    assert result.notes[1] == "these candidates had no model by then: second"


def test_a_time_limit_waits_for_a_first_model_and_applies_to_each_fold():
    (found,) = fuzzydsl.evaluate(spec(f"{GRID}; {ENDLESS}", options="(time_limit = 1e-9)"), table(), folds=3)
    assert found.scores == fuzzydsl.evaluate(spec(GRID), table(), folds=3)[0].scores
    assert found.notes[-1].startswith("in 3 of 3 folds")


def test_a_time_limit_that_is_not_reached_changes_nothing():
    stages = f"{GRID}; optimise hybrid(epochs = 5)"
    limited, free = (fuzzydsl.train(spec(stages, options=given), table()) for given in ("(time_limit = 600)", ""))
    assert outcome(limited)[1:] == outcome(free)[1:] and "unfinished" not in str(limited.model)
