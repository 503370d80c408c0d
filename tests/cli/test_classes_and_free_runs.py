"""`predict --probabilities` and `predict --simulate`."""

import numpy as np
import pytest
from cli_kit import as_json, cells, fill, refusal, run, write
from pytest import approx

VOTES = """
input a in [0, 4] { low = ramp(4, 0); high = ramp(0, 4) }
output y in {dry, `wet, very`}
rules { if a is low then y is dry; if a is high then y is `wet, very` }
"""
PLANT = """
input u in [-9, 9] { any = trapezoid(-inf, -inf, inf, inf) }
input lags(y, 1..2)
output y
data (group = batch)
rules { if u is any then y = 1 * u + 0.9 * y_lag1 - 0.2 * y_lag2 }
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    fill(tmp_path, monkeypatch)
    write("votes.fuzzy", VOTES)
    write("plant.fuzzy", PLANT)


def test_a_classifier_writes_names_and_on_request_probabilities():
    write("new.csv", "a,y\n1,dry\n3.5,dry\n,dry\n")
    assert cells(run("predict votes.fuzzy new.csv").stdout)[:3] == [["y"], ["dry"], ["wet, very"]]
    header, *rows, blank = cells(run("predict votes.fuzzy new.csv --probabilities").stdout)
    assert header == ["y", "y.dry", "y.wet, very"] and blank == ["nan"] * 3
    assert np.array(rows)[:, 1:].astype(float) == approx(np.array([[0.75, 0.25], [0.125, 0.875]]))
    assert cells(run("predict votes.fuzzy a=1 --probabilities").stdout) == [header, rows[0]]
    assert as_json("score votes.fuzzy new.csv")["scores"]["y"] == approx(
        {"accuracy": 0.5, "log_loss": -np.log([0.75, 0.125]).mean()}
    )


@pytest.mark.parametrize("measured", [True, False], ids=["measured", "blank after the start"])
@pytest.mark.parametrize("batches", ["a" * 20, "a" * 8 + "b" * 12, "ab" * 10], ids=["one", "two", "interleaved"])
def test_a_simulation_feeds_each_group_its_own_predictions(batches, measured):
    u, y = np.random.default_rng(0).normal(size=(2, 20))
    pasts, expected = {"a": [], "b": []}, np.full(20, np.nan)
    for row, batch in enumerate(batches):
        if len(past := pasts[batch]) >= 2:
            expected[row] = u[row] + 0.9 * past[-1] - 0.2 * past[-2]
        past.append(y[row] if len(past) < 2 else expected[row])
    write("new.csv", {"batch": batches, "u": u, "y": np.where(measured | np.isnan(expected), y.astype(str), "")})
    _, *rows = cells(run("predict plant.fuzzy new.csv --simulate").stdout)
    assert [float("".join(row) or "nan") for row in rows] == approx(expected, nan_ok=True)


def test_options_that_do_not_suit_the_model_are_refused():
    assert "nothing to simulate" in refusal("predict blend.fuzzy rows.csv --simulate")
    assert "needs a table" in refusal("predict plant.fuzzy u=1 y_lag1=0 y_lag2=0 --simulate", 2)
    assert "for classifiers" in refusal("predict blend.fuzzy rows.csv --probabilities", 2)


def test_an_unclosed_quote_does_not_swallow_the_rows_after_it():
    write("new.csv", 'a,b,note\n1,0,fine\n2,0,"open\n3,0,fine\n')
    assert refusal("predict blend.fuzzy new.csv").startswith("new.csv:3: error: a quote")
