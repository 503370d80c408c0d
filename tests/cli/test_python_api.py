"""The Python API, as the interface's documentation shows it."""

import pickle
from importlib import import_module

import numpy as np
import pytest
from cli_kit import BLEND, blend, columns, fill
from pytest import approx

import fuzzydsl

TABLE = columns()
ARRAY, EXPECTED = np.c_[TABLE["a"], TABLE["b"]], blend(TABLE["a"], TABLE["b"])
pytestmark = pytest.mark.filterwarnings("error::fuzzydsl.PredictionWarning")


@pytest.fixture
def model(tmp_path, monkeypatch):
    fill(tmp_path, monkeypatch)
    return fuzzydsl.load("blend.fuzzy")


@pytest.fixture(params=["pandas", "polars"])
def frame(request):
    pytest.importorskip(request.param)
    return import_module(request.param).DataFrame


@pytest.mark.parametrize(
    "data",
    [ARRAY, np.asfortranarray(ARRAY), ARRAY.tolist(), dict(reversed(TABLE.items())), "rows.csv"],
    ids=["array", "fortran", "lists", "mapping", "path"],
)
def test_predict(model, data):
    assert model.predict(data) == approx(EXPECTED, abs=1e-12)


def test_a_large_strided_array_on_any_number_of_threads(model):
    array = np.tile(ARRAY, (5000, 1))[::-1]
    array.flags.writeable = False
    one, two = (model.predict(array, jobs=jobs) for jobs in (1, 2))
    np.testing.assert_allclose(one, np.tile(EXPECTED, 5000)[::-1], rtol=0, atol=1e-12)
    assert np.array_equal(one, two)


def test_frames_are_read_by_name_with_their_missing_values(model, frame):
    data = frame({"remark": list("xyz"), "b": [0, None, 1], "a": [2, 2, 2]})
    assert model.predict(data) == approx([3, np.nan, 3.5], nan_ok=True)


def test_a_frame_a_mapping_and_a_file_train_alike(model, frame):
    results = [fuzzydsl.train("spec.fuzzy", data) for data in (None, TABLE, frame(TABLE))]
    assert results[0].scores == results[1].scores == results[2].scores


def test_one_row(model):
    assert model(1.5, 0.5) == model(b=0.5, a=1.5) == model(1.5, b=0.5) == approx(blend(1.5, 0.5))
    assert type(model(np.float32(2), 0)) is float and np.isnan(model(None, 0))


def test_several_outputs():
    model = fuzzydsl.parse(BLEND.replace("output y", "output y, z").replace("+ 5", "+ 5 and z = 3 * a"))
    assert model(2, 0)._asdict() == {"y": 3, "z": 6}
    assert model.predict(ARRAY) == approx(np.c_[EXPECTED, 3 * TABLE["a"]])
    assert model.predict(ARRAY[:0]).shape == (0, 2)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda model: model(1), "no value is given for `b`"),
        (lambda model: model(1, 2, 3), "3 values"),
        (lambda model: model(1, a=1), "given twice"),
        (lambda model: model([1, 2], 0), "use `predict`"),
        (lambda model: model.predict(np.zeros((4, 3))), r"shape \(4, 3\)"),
        (lambda model: model.predict([["1", "x"]]), "not a table of numbers"),
        (lambda model: model.predict({"a": [1]}), "no column `b`"),
        (lambda model: model.predict({"a": [1], "b": [0, 0]}), "`a` has 1 value"),
        (lambda model: model.predict({"a": 1, "b": 0}), "call the model itself"),
        (lambda model: model.predict({"a": [1, "x"], "b": [0, 0]}), "row 2"),
    ],
)
def test_wrong_data_is_explained(model, call, message):
    with pytest.raises(fuzzydsl.DataError, match=message):
        call(model)


def test_a_warning_counts_rows_outside_the_range_and_points_at_the_caller(model):
    with pytest.warns(fuzzydsl.PredictionWarning, match="outside its range in 1 of 2 rows") as caught:
        assert model.predict([[2, 0], [9, 0]]) == approx([3, blend(4, 0)])
    assert [warning.filename for warning in caught] == [__file__]


def test_a_row_that_fires_no_rule_gets_the_default_and_a_warning():
    text = "input a { t = triangle(0, 1, 2) }\noutput y (default = -1)\nrules { if a is t then y = 7 }"
    with pytest.warns(fuzzydsl.PredictionWarning, match="no rule fires"):
        assert fuzzydsl.parse(text)(5) == -1


def test_outside_error():
    model = fuzzydsl.parse(BLEND.replace("4]", "4] (outside = error)"))
    assert model.predict([[4, 0], [np.nan, 0]]) == approx([blend(4, 0), np.nan], nan_ok=True)
    with pytest.raises(fuzzydsl.DataError, match=r"row 2: error: `a` is 4\.5"):
        model.predict([[4, 0], [4.5, 0]])
    with pytest.raises(fuzzydsl.DataError, match="`a` is -1"):
        model(-1, 0)


def test_a_trained_model_survives_saving_and_pickling(model):
    trained = fuzzydsl.train(model, "rows.csv").model
    trained.save("saved.fuzzy")
    for copy in (fuzzydsl.load("saved.fuzzy"), pickle.loads(pickle.dumps(trained))):
        assert copy == trained != model
        assert copy.predict(ARRAY) == approx(trained.predict(ARRAY), abs=1e-12)


def test_a_spec_error_survives_pickling():
    """So that it can come back from a worker process."""
    with pytest.raises(fuzzydsl.SpecError) as caught:
        fuzzydsl.parse("input a\noutput")
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


def test_training_reports_progress_and_leaves_its_arguments_alone(model):
    table, steps = columns(), []
    result = fuzzydsl.train(spec := fuzzydsl.load("spec.fuzzy"), table, progress=lambda *step: steps.append(step))
    assert steps[-4:] == [("optimise hybrid", epoch, 4) for epoch in (1, 2, 3, 4)] and len(result.history) == 4
    assert spec.rule_count == 0 and all(np.array_equal(table[name], TABLE[name]) for name in TABLE)
