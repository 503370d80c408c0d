"""A file that comes in many batches gives what it gives in one. The batches here are a few rows each."""

import io

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from table_kit import LINEAR, run, write

import fuzzydsl
from fuzzydsl.data import parquet, source, stretches
from fuzzydsl.training import long_scores

LAGGED = """
input u in [-1, 1] { low = triangle(-2, -1, 0); high = triangle(0.3, 1, 2) }
input lags(y, 1..2)
input rise (from = lag(u - lag(u, 1), 11))
output y (missing = [-999], default = previous)
rules { if u is low then y = 0.5 * y_lag1 + 2 * rise; if u is high then y = 0.1 * y_lag2 + 1 }
"""
CLASSES = """
input u { low = gaussian(-1, 1); high = gaussian(1, 1) }
output run in {p, q, r}
rules { if u is low then run is p; if u is high then run is q }
"""


def log(seed, count=400):
    rng = np.random.default_rng(seed)
    u, y = rng.uniform(-1, 1, count).round(4), rng.normal(1000, 1, count).round(4)
    u[rng.random(count) < 0.03], y[rng.random(count) < 0.03] = np.nan, -999
    remarks = rng.choice(["", "ok", 'a, "b"', "two\nlines " * 40, "é"], count, p=[0.5, 0.4, 0.04, 0.02, 0.04])
    return pd.DataFrame({"u": u, "run": rng.choice(list("pqr"), count, p=[0.7, 0.25, 0.05]), "y": y, "remark": remarks})


@pytest.fixture(autouse=True)
def short_batches(monkeypatch):
    monkeypatch.setattr(source, "BLOCK", 300)
    monkeypatch.setattr(parquet, "CELLS", 30)
    monkeypatch.setattr(stretches, "CELLS", 20)


SAVERS = {
    "csv": lambda frame: frame.to_csv("log", index=False),
    "German": lambda frame: frame.to_csv("log", sep=";", decimal=",", encoding="cp1252", lineterminator="\r\n"),
    "UTF-16": lambda frame: frame.to_csv("log", sep="\t", encoding="utf-16", compression="gzip", na_rep="NA"),
    "Parquet": lambda frame: frame.to_parquet("log"),
}


@pytest.mark.parametrize("data", ["", "data (group = run)"])
@pytest.mark.parametrize(("seed", "kind"), list(enumerate(SAVERS)))
def test_lags_and_held_outputs_cross_batches(seed, kind, data):
    model, frame = fuzzydsl.parse(LAGGED + data), log(seed)
    SAVERS[kind](frame)
    assert len(list(model.runner.stream("log"))) > 20
    for simulate in (False, True):
        (found, counts), (expected, all_counts) = (model.runner.run(table, simulate) for table in ("log", frame))
        assert_array_equal(found, expected)
        assert counts == all_counts and counts.unfired and np.isfinite(found).sum() > 200


@pytest.mark.parametrize("options", [[], ["--simulate"]])
def test_kept_cells_stay_beside_their_predictions(options):
    frame = log(0)
    frame.to_csv("log", index=False)
    output = run("predict", write("m.fuzzy", LAGGED), "log", "--keep", *options).stdout
    kept = pd.read_csv(io.StringIO(output)).fillna({"remark": ""})
    assert kept[["u", "run", "y_actual", "remark"]].set_axis(frame.columns, axis=1).equals(frame)
    assert_array_equal(kept["y"], fuzzydsl.parse(LAGGED).runner.run(frame, bool(options))[0][:, 0])


@pytest.mark.parametrize("spec", [LAGGED, LAGGED + "data (group = run)", CLASSES], ids=["lags", "groups", "classes"])
def test_scores_are_pooled(spec):
    model, frame = fuzzydsl.parse(spec), log(1)
    frame.to_csv("log", index=False)
    found, expected = model.score("log"), model.score(frame)
    assert (found.rows, found.unanswered) == (expected.rows, expected.unanswered)
    assert found.baselines.keys() == expected.baselines.keys()
    assert sorted(found.notes[0].replace(",", "").split()) == sorted(expected.notes[0].replace(",", "").split())
    for name in {"fuzzy", *expected.baselines} - {"free_run"}:
        ours, theirs = (each.baselines.get(name, each.scores)[model.outputs[0]] for each in (found, expected))
        assert ours == pytest.approx(theirs, rel=1e-7)


def test_the_linear_fit_to_a_long_table_takes_a_sample(monkeypatch):
    monkeypatch.setattr(long_scores, "SAMPLE", 400)
    found = fuzzydsl.parse(LINEAR).score(write("t", "a,b,y\n" + "".join(f"{n % 7},{n},{2 * n}\n" for n in range(999))))
    assert found.rows == 999 and found.baselines["linear"]["y"]["rmse"] < 1e-9 and "one row in 8" in found.notes[-1]


@pytest.mark.parametrize(
    ("early", "late", "message"),
    [
        ("1.234\t1", "1,5\t1", "t:202: error: `1,5` in the column `a` does not have a decimal point"),
        ("1.234\t1", "1.234\t2,5", "t:2: error: `1.234` in the column `a` is ambiguous"),
        ("1,234\t0,5", "2.5\t1", "t:202: error: `2.5` in the column `a` does not have a decimal comma"),
        ("1.5\t1", "<0.5\t1", "t:202: error: `<0.5`"),
        ("1.5\t1", "1.5", "t:202: error: this line has 1 cell"),
        ("1.5\t1", "300\t200", "t:202: error: this looks like a row of totals"),
    ],
)
def test_a_later_batch_never_contradicts_silently(early, late, message):
    write("t", "a\tb\n" + f"{early}\n" * 200 + late + "\n")
    write("out.csv", "old")
    assert run("predict", write("m.fuzzy", LINEAR), "t", "-o", "out.csv", code=1).stderr.startswith(message)
    assert pd.read_csv("out.csv").columns.tolist() == ["old"]


def test_empty_rows_count_only_before_the_last_reading():
    write("t", "a,b\n1,1\n" + ",\n" * 500 + "2,2\n" + ",\n" * 500)
    assert_array_equal(fuzzydsl.parse(LINEAR).predict("t"), [11, *[np.nan] * 500, 22])


def test_training_reads_a_column_for_a_filter_when_it_is_needed():
    log(2).assign(Pump=np.arange(400) % 4).to_csv("log", index=False)
    spec = "input u\noutput y\ndata (test = 0%)\ntrain { filter where(pump > 0); partition grid(terms = 2) }"
    found = [fuzzydsl.train(fuzzydsl.parse(spec), data) for data in ("log", pd.read_csv("log"))]
    assert found[0].scores == found[1].scores and 280 < found[0].stages[0].rows <= 300
