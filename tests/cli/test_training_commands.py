"""train, score and evaluate."""

from hashlib import sha256
from pathlib import Path

import numpy as np
import pytest
from cli_kit import MEASURES, SPEC, as_json, blend, cells, columns, fill, refusal, run, write
from pytest import approx
from threadpoolctl import threadpool_limits

import fuzzydsl

MODEL = Path("spec.trained.fuzzy")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    fill(tmp_path, monkeypatch)


def test_train_json():
    found = as_json("train spec.fuzzy")
    assert (found["model"], found["rules"], found["parameters"]) == (str(MODEL), 4, 20)
    assert (found["rows"], found["candidates"]) == ({"train": 60, "check": 0, "test": 20}, [])
    assert found["seconds"] > 0
    assert {part: set(scores["y"]) for part, scores in found["scores"].items()} == {"train": MEASURES, "test": MEASURES}
    squares = sum(found["rows"][part] * scores["y"]["rmse"] ** 2 for part, scores in found["scores"].items())
    assert as_json(f"score {MODEL} rows.csv")["scores"]["y"]["rmse"] == approx((squares / 80) ** 0.5)
    assert fuzzydsl.load(MODEL).definition.trained.data_sha256 == sha256(Path("rows.csv").read_bytes()).hexdigest()


def test_train_prints_tables_and_keeps_notes_apart():
    table = columns()
    table["a"][0] = np.nan
    write("rows.csv", table)
    result, report = run("train spec.fuzzy"), as_json("train spec.fuzzy")
    assert "optimise hybrid" in result.stdout and f"wrote {MODEL}" in result.stdout
    lines = [set(line.split()) for line in result.stdout.splitlines()]
    for name, scores in {"fuzzy": report["scores"], "linear": report["baselines"]["linear"]}.items():
        assert any({name, f"{scores['test']['y']['rmse']:#.4g}"} <= line for line in lines)
    assert "note: left out 1 of" in result.stderr and "note:" not in result.stdout


def test_candidates_are_reported():
    fork = "candidates { flat { partition fcm(rules = 1) }; bent { partition fcm(rules = 3) } }"
    write("spec.fuzzy", SPEC.replace("partition grid(terms = 2, family = gaussian)", fork))
    found = as_json("train spec.fuzzy")
    errors = {entry["name"]: entry["check_rmse"] for entry in found["candidates"]}
    assert list(errors) == ["flat", "bent"] and found["scores"]["check"]["y"]["rmse"] == approx(errors["bent"])
    assert [line.split()[0] for line in run("train spec.fuzzy").stdout.splitlines() if "kept" in line] == ["bent"]


def test_the_seed_decides_the_bytes_and_the_jobs_do_not():
    texts = []
    for options in ("--jobs 1", "--seed 0 --jobs 2", "--seed 1"):
        run(f"train spec.fuzzy {options}")
        texts.append(MODEL.read_bytes())
    assert texts[0] == texts[1] != texts[2]


def test_data_replaces_the_specs_table_and_is_recorded():
    write("more/other.csv", columns(40, 1))
    assert as_json("train spec.fuzzy --data more/other.csv -o more/m.fuzzy")["rows"]["train"] == 30
    assert 'data "other.csv"' in Path("more/m.fuzzy").read_text() and not MODEL.exists()


def test_data_is_found_beside_the_spec_and_the_model_is_written_here():
    write("far/spec.fuzzy", SPEC)
    assert "there is no file" in refusal("train far/spec.fuzzy")
    write("far/rows.csv", columns(40))
    assert as_json("train far/spec.fuzzy")["rows"]["train"] == 30
    assert 'data "far/rows.csv"' in MODEL.read_text()


def test_a_spec_without_data_asks_for_it():
    assert "--data" in refusal("train blend.fuzzy")
    assert as_json("train blend.fuzzy --data rows.csv")["scores"]["test"]["y"]["rmse"] < 0.1


def test_history():
    found = as_json("train spec.fuzzy --history curve.csv")
    headings, *lines = cells(Path("curve.csv").read_text())
    assert headings == ["candidate", "stage", "iteration", "train_rmse", "check_rmse"]
    assert [line[1:3] for line in lines] == [["optimise hybrid", str(epoch)] for epoch in (1, 2, 3, 4)]
    assert min(float(line[3]) for line in lines) == approx(found["scores"]["train"]["y"]["rmse"])


def test_history_does_not_replace_an_unrelated_file():
    write("readings.csv", "a,b\n1,2\n")
    assert "exists" in refusal("train spec.fuzzy --history readings.csv")
    assert Path("readings.csv").read_text() == "a,b\n1,2\n"


def test_refit_and_final():
    run("train spec.fuzzy")
    assert [stage["stage"] for stage in as_json(f"train {MODEL} --refit -o a.fuzzy")["stages"]] == ["optimise hybrid"]
    assert as_json("train a.fuzzy --refit --final -o a.fuzzy")["rows"] == {"train": 80, "check": 0, "test": 0}
    assert "no test score" in run("train a.fuzzy --refit").stderr


@pytest.mark.parametrize(
    ("earlier", "edit", "cause"),
    [
        ("spec.fuzzy", lambda text: f"# my note\n{text}", "has been edited"),
        ("spec.fuzzy", lambda text: "a shopping list", "is not a model"),
        ("spec.fuzzy --data other.csv", str, "another data file"),
        (f"other.fuzzy -o {MODEL}", str, "another spec"),
    ],
)
def test_train_replaces_other_work_only_when_it_is_named(earlier, edit, cause):
    write("other.csv", columns(40))
    write("other.fuzzy", SPEC)
    run(f"train {earlier}")
    write(MODEL, text := edit(MODEL.read_text()))
    assert cause in refusal("train spec.fuzzy")
    assert MODEL.read_text() == text
    run(f"train spec.fuzzy -o {MODEL}")
    assert MODEL.read_text() != text


def test_a_wrong_thread_count_in_the_environment(monkeypatch):
    monkeypatch.setenv("FUZZYDSL_JOBS", "many")
    assert "FUZZYDSL_JOBS" in refusal("evaluate spec.fuzzy")


def test_score():
    table = columns()
    table["y"][:5] = np.nan
    write("rows.csv", table)
    errors = abs(blend(table["a"], table["b"]) - table["y"])[5:]
    found, printed = as_json("score blend.fuzzy rows.csv --jobs 1"), run("score blend.fuzzy rows.csv")
    assert found["rows"] == 75 and set(found["scores"]["y"]) == MEASURES
    assert (found["scores"]["y"]["mae"], found["scores"]["y"]["max_error"]) == approx((errors.mean(), errors.max()))
    assert f"{errors.mean():#.4g}" in printed.stdout and "left out 5 of 80" in printed.stderr


def test_an_undefined_score_is_null():
    write("one.csv", "a,b,y\n2,0,0\n")
    scores = as_json("score blend.fuzzy one.csv")["scores"]["y"]
    assert (scores["rmse"], scores["r"], scores["aad"]) == (approx(3), None, None)


def test_evaluate_json_is_an_object_for_one_spec_and_a_list_for_several():
    before, one = set(Path().iterdir()), as_json("evaluate spec.fuzzy --folds 3 --repeats 2 --seed 4 --jobs 1")
    assert (one["rows"], len(one["folds"]), set(one["scores"]["y"])) == (80, 6, MEASURES)
    assert one["scores"]["y"]["rmse"] == approx(np.mean([fold["scores"]["y"]["rmse"] for fold in one["folds"]]))
    both = as_json("evaluate spec.fuzzy blend.fuzzy --data rows.csv --folds 3 --repeats 2 --seed 4")
    assert both[0] == one and both[1]["spec"] == "blend" and both[1]["baselines"] == one["baselines"]
    assert set(Path().iterdir()) == before


def test_evaluate_sweeps():
    found = as_json("evaluate spec.fuzzy --folds 2 --sweep grid.terms=1,[2,1],2")
    assert [entry["folds"][0]["rules"] for entry in found] == [1, 2, 4]
    assert "no stage uses `pso`" in refusal("evaluate spec.fuzzy --sweep pso.population=5")


def test_evaluate_prints_a_line_for_each_model_and_baseline():
    pytest.importorskip("sklearn.ensemble")
    with threadpool_limits(1):  # OpenMP threads crawl on a busy machine
        lines = run("evaluate spec.fuzzy --folds 2 --baselines --sweep hybrid.epochs=1,2").stdout.splitlines()
    names = ["spec", "spec", "linear", "bpnn_50", "rbfnn_50", "random_forest", "gradient_boosting"]
    assert [line.split()[1] for line in lines[1:-2]] == names
    assert "hybrid.epochs=2" in lines[2] and lines[-1].startswith("means over 2 folds; sd is")
