"""`fuzzydsl init DATA`."""

from pathlib import Path

import numpy as np
import pytest
from cli_kit import as_json, columns, fill, refusal, run, write

import fuzzydsl


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    fill(tmp_path, monkeypatch)


def started(table, target="y"):
    write("table.csv", table)
    assert run(f"init table.csv --target {target}").stdout == "table.fuzzy\n"
    model = fuzzydsl.load("table.fuzzy")
    assert not model.warnings
    return model.definition.variables, Path("table.fuzzy").read_text("utf-8")


def test_a_spreadsheet_becomes_a_spec_that_trains():
    a, _, y = columns(60).values()
    shift = np.resize(["night", "day"], 60)
    useless = {
        "sample_id": range(500, 560),
        "Taken": np.datetime64("2020-01-01") + np.arange(60),
        "plant": [3] * 60,
        "remark": [f"note {n}" for n in range(60)],
        "spare": [""] * 60,
    }
    table = useless | {"Air flow (m/s)": a, "shift": shift, "Moisture [%]": y + 5 * (shift == "day")}
    variables, text = started(table, "moisture")
    assert {name: v.unit or "" for name, v in variables.items()} == {"air_flow": "m/s", "shift": "", "moisture": "%"}
    assert variables["shift"].categories.labels == ("day", "night")
    for heading, reason in zip(useless, ["identifier", "dates", "constant", "remark", "empty"], strict=True):
        assert any(line.startswith(f"# {heading} is left out") and reason in line for line in text.splitlines())
    assert as_json("train table.fuzzy")["scores"]["test"]["moisture"]["r2"] > 0.7


@pytest.mark.parametrize(
    "headings",
    [("if", "2nd"), ("a b", "a-b"), ("a b", "a_b"), ("T (°C)", "T (K)"), ("#", "%"), ("x`y", "a\\b"), ("pi", "温度")],
    ids=str,
)
def test_awkward_headings_still_reach_their_columns(headings):
    a, b, _ = columns(12).values()
    variables, _ = started(dict(zip([*headings, "y"], [a, b, 2 * a - b], strict=True)))
    assert len(variables) == 3
    assert as_json("train table.fuzzy")["scores"]["test"]["y"]["rmse"] < 0.01


def test_a_target_of_text_makes_a_classifier():
    table = columns(60)
    variables, _ = started(table | {"y": np.where(table["a"] > 2, "too wet", "in")})
    assert variables["y"].categories.labels == ("in", "too wet")
    assert as_json("train table.fuzzy")["scores"]["test"]["y"]["accuracy"] > 0.8


def test_a_stray_cell_among_numbers_is_named():
    variables, text = started(columns(20) | {"c": ["1.2.3", *np.arange(19) / 4]})
    assert "c" not in variables and "`1.2.3`" in text


def test_only_a_named_file_is_replaced_and_never_the_table():
    write("rows.fuzzy", "mine")
    assert "exists" in refusal("init rows.csv --target y")
    assert Path("rows.fuzzy").read_text() == "mine"
    run("init rows.csv --target y -o rows.fuzzy")
    assert fuzzydsl.load("rows.fuzzy").inputs == ("a", "b")
    before = Path("rows.csv").read_bytes()
    assert "read by the same command" in refusal("init rows.csv --target y -o rows.csv")
    assert Path("rows.csv").read_bytes() == before


def test_the_data_path_leads_from_the_spec():
    Path("specs").mkdir()
    run("init rows.csv --target y --target b -o specs/two.fuzzy")
    model = fuzzydsl.load("specs/two.fuzzy")
    assert model.outputs == ("b", "y") and model.definition.data.path.samefile("rows.csv")


@pytest.mark.parametrize(("target", "message"), [("height", "no column `height`"), ("level", "it is constant")])
def test_a_target_that_cannot_be_predicted_is_refused(target, message):
    write("table.csv", columns(20) | {"level": [1] * 20})
    assert message in refusal(f"init table.csv --target {target}")
    assert not Path("table.fuzzy").exists()


def test_a_category_may_be_called_none():
    variables, _ = started(columns(30) | {"damage": ["None", "Mild", "Severe"] * 10})
    assert variables["damage"].categories.labels == ("Mild", "None", "Severe")
