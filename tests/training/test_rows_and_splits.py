"""From a table to a model's rows, and from those to training, check and test rows."""

import numpy as np
import pytest
from numpy import nan
from numpy.testing import assert_allclose, assert_array_equal
from pytest import approx
from training_kit import GRID, PLANE, fit, learned, rmse, spec, surface, write_csv

import fuzzydsl
from fuzzydsl.data.rows import Dataset, open_table
from fuzzydsl.data.split import folds, split
from fuzzydsl.training import run


def rows_of(table, head=PLANE, data="test = 20%"):
    return Dataset(open_table(table), fuzzydsl.parse(f"{head}\ndata ({data})").definition).rows()


def grouped():
    return surface() | {"batch": [f"b{n}" for n in np.random.default_rng(0).integers(15, size=120)]}


def test_lags_and_derived_inputs():
    head = "input lags(u, 1..2)\ninput rise (from = u - lag(u, 1))\ninput size (from = log(u))\noutput y"
    rows = rows_of({"u": [1, 3, 0, 7], "y": [5, 6, 7, 8]}, head)
    assert_allclose(rows.inputs.T, [[nan, 1, 3, 0], [nan, nan, 1, 3], [nan, 2, -3, 7], [0, np.log(3), nan, np.log(7)]])


def test_a_lag_never_crosses_a_group():
    table = {"y": [1, 2, 10, 3, 20, 30], "run": list("ppqpqq")}
    rows = rows_of(table, "input before (from = lag(y, 1))\noutput y", "group = run")
    assert_array_equal(rows.inputs[:, 0], [nan, 1, nan, 2, 10, 20])


def test_a_missing_mark_is_missing_in_the_next_rows_history_too():
    rows = rows_of({"y": [1, -999, 3, 4]}, "input before (from = lag(y, 1))\noutput y (missing = [-999])")
    assert_array_equal(rows.inputs[:, 0], [nan, 1, nan, 3])
    assert rows.complete()[0].index.tolist() == [3]


def test_a_lagged_model_learns_its_difference_equation_and_predicts_nothing_without_history():
    u, y = np.random.default_rng(0).normal(size=60), np.zeros(60)
    for k in range(1, 60):
        y[k] = 0.5 * y[k - 1] + 2 * u[k - 1]
    head = "input a (from = lag(y, 1))\ninput b (from = lag(u, 1))\noutput y"
    result = fit(GRID, {"u": u, "y": y}, head=head)
    assert result.rows["train"] == 59 and "left out 1 of 60" in result.notes[0]
    assert_allclose(result.model.predict({"u": u, "y": y}), [nan, *y[1:]], atol=1e-5)
    assert result.model(1, 1) == approx(2.5)


def test_incomplete_rows_are_dropped_with_the_reason():
    table = surface()
    table["a"][:3], table["y"][2:7] = nan, nan
    result = fit(GRID, table)
    assert "7 of 120" in result.notes[0] and "`a` in 3, `y` in 5" in result.notes[0]
    assert learned(result.model) == learned(fit(GRID, {name: column[7:] for name, column in table.items()}).model)


def test_a_random_split_shares_out_every_row_once():
    rows = rows_of(surface())
    parts = split(rows, 0.3, 0.15, np.random.default_rng(0))
    assert list(map(len, parts)) == [66, 18, 36]
    assert sorted(np.concatenate([part.index for part in parts])) == list(range(120))
    assert_array_equal(split(rows, 0.3, 0, np.random.default_rng(0)).test.index, parts.test.index)
    assert set(split(rows, 0.3, 0, np.random.default_rng(1)).test.index) != set(parts.test.index)


@pytest.mark.parametrize(
    ("head", "data"), [(PLANE, "split = ordered"), ("input a (from = lag(b, 1))\noutput y", "test = 20%")]
)
def test_an_ordered_split_keeps_file_order(head, data):
    parts = split(rows_of(surface(), head, data), 0.25, 0.25, np.random.default_rng(0))
    assert [part.index.tolist() for part in parts] == [list(range(*ends)) for ends in ((60,), (60, 90), (90, 120))]


@pytest.mark.parametrize("order", ["random", "ordered"])
def test_a_group_stays_on_one_side(order):
    table = grouped()
    rows = rows_of(table, data=f"group = batch, split = {order}")
    for parts in [split(rows, 0.2, 0.2, np.random.default_rng(0)), *folds(rows, 4, np.random.default_rng(0))]:
        names = [{table["batch"][row] for row in part.index} for part in parts]
        assert all(names) and sum(map(len, names)) == len(set().union(*names))


def test_folds_score_every_row_once():
    parts = list(folds(rows_of(surface(103)), 5, np.random.default_rng(0)))
    assert sorted(len(scored) for _, scored in parts) == [20, 20, 21, 21, 21]
    assert sorted(np.concatenate([scored.index for _, scored in parts])) == list(range(103))
    assert all(sorted([*fitted.index, *scored.index]) == list(range(103)) for fitted, scored in parts)


def test_one_group_cannot_be_split():
    with pytest.raises(fuzzydsl.DataError, match="too little data to split: 1 group"):
        fit(GRID, surface() | {"batch": ["only"] * 120}, "group = batch")


def test_files_of_test_and_check_rows(tmp_path):
    tables = {"main": surface(), "test": surface(30, 1), "check": surface(20, 2)}
    for name, table in tables.items():
        write_csv(tmp_path / f"{name}.csv", table)
    text = f'{PLANE}data "main.csv" (test = "test.csv", check = "check.csv")\ntrain {{ {GRID} }}'
    result = fuzzydsl.train(fuzzydsl.parse(text, tmp_path / "spec.fuzzy"))
    assert result.rows == {"train": 120, "check": 20, "test": 30}
    for name in ("test", "check"):
        predicted = result.model.runner.run(tables[name])[0][:, 0]
        assert result.scores[name]["y"]["rmse"] == approx(rmse(predicted, tables[name]["y"]))


def test_clamped_inputs_train_as_if_they_had_been_read_at_the_limit():
    head, table = "input a in [1, 3] (outside = clamp)\ninput b\noutput y", surface()
    raw, limited = (fit(GRID, given, head=head).model for given in (table, table | {"a": table["a"].clip(1, 3)}))
    assert learned(raw) == learned(limited)


def test_a_random_split_of_a_lagged_output_hides_the_test_rows_or_says_that_it_cannot(monkeypatch):
    """A test row's target is the next row's input."""
    splits, divide, table = [], run.divide, surface()
    monkeypatch.setattr(run, "divide", lambda *given: splits.append(divide(*given)) or splits[-1])
    lagged = spec(GRID, "split = random", "input a (from = lag(y, 1))\ninput b\noutput y")
    clean = fuzzydsl.train(lagged, table)
    table["y"][splits[0].test.index] = 1e9
    warned = any("lag" in str(message).splitlines()[0] for message in [*lagged.warnings, *clean.notes])
    assert warned or learned(fuzzydsl.train(lagged, table).model) == learned(clean.model)
