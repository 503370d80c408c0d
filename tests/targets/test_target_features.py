"""What targets do beyond the plain answer: state, categories, lookup tables, self-tests, names and refusals."""

import copy
import io
import pickle
import re
import subprocess
import sys
from itertools import product

import numpy as np
import pytest
import runners
from click.testing import CliRunner
from scipy.interpolate import RegularGridInterpolator

import fuzzydsl
from fuzzydsl import files
from fuzzydsl.cli import main
from fuzzydsl.targets import TARGETS

TIPPER = files.shipped("specs") / "tipper.fuzzy"
SENSOR = """
input lags(y, 1..2) { any = gaussian(0, 9) }
input change (from = u - lag(u, 3), missing = [-999])
input size (from = log(lag(v, 1)))
output y
rules { if y_lag1 is any then y = 0.5 * y_lag1 - 0.2 * y_lag2 + 2 * change + size }
"""
SORTER = """
input kind in {a, `b "c`, x} { mix = grades(0.2, 1, 0.5) }
input size in [0, 4] (outside = error) { small = ramp(4, 0); large = ramp(0, 4) }
output grade in {low, `=high`}
rules {
  if kind is a and size is small then grade.low = 2
  if kind is mix then grade.`=high` = size + 0.5 * (kind == x) - 1
}
"""
HOSTILE = r"""
model `9 lives*/`
input `class` in [0, 1] (unit = "*/ \" ??/") { `*/` = ramp(0, 1) }
input `a b`, a_b, `=1+1`, größe, x, predict, Math, `_run`, self in [0, 1] (unit = "\\")
output `int` (unit = "=cmd|' /C calc'!A0")
rules {
  if `class` is `*/` then `int` = `class` + 2 * `a b` + 3 * a_b + 4 * `=1+1` + 5 * größe + 6 * x + 7 * predict +
    8 * Math + 9 * `_run` + 10 * self
}
"""


def controller():
    terms = "; ".join(f"t{k} = triangle({k - 4}, {k - 3}, {k - 2})" for k in range(7))
    rules = [
        f"if e is t{i} and d is t{j} then u is t{min(6, max(0, i + j - 3))}" for i, j in product(range(7), repeat=2)
    ]
    return fuzzydsl.parse(
        f"input e, d in [-3, 3] {{{terms}}}\noutput u in [-3, 3] {{{terms}}}\nrules {{{';'.join(rules)}}}"
    )


def test_steps_on_raw_readings_match_a_table(tmp_path):
    model, rng = fuzzydsl.parse(SENSOR), np.random.default_rng(0)
    table = rng.uniform(0.5, 2, (30, 3))
    table[8, 0], table[14, 1], table[22, 2] = np.nan, -999, -1
    expected = model.predict(dict(zip("yuv", table.T, strict=True)))
    assert 15 < np.isfinite(expected).sum() < 25
    state = runners.imported(model, "python", tmp_path).State()
    for _ in range(2):
        np.testing.assert_allclose([state.step(*row) for row in table.tolist()], expected, 1e-12)
        state.reset()
    script = "(state => rows.map(row => state.step(...row)))(new model.State())"
    np.testing.assert_allclose(np.array(runners.node(model, tmp_path, script, table), float), expected, 1e-12)
    np.testing.assert_allclose(runners.run_c(model, table, tmp_path, steps=True)[0][:, 0], expected, 1e-12)


def test_observing_the_prediction_runs_free(tmp_path):
    model, table = fuzzydsl.parse(SENSOR), np.random.default_rng(1).uniform(0.5, 2, (20, 3))
    state, found = runners.imported(model, "python", tmp_path).State(), []
    for row in table.tolist():
        found.append(state.step(*row))
        if np.isfinite(found[-1]):
            state.observe(found[-1])
    np.testing.assert_allclose(found, model.predict(dict(zip("yuv", table.T, strict=True)), simulate=True), 1e-12)


@pytest.mark.parametrize("twin_of", [copy.copy, lambda value: pickle.loads(pickle.dumps(value))])
def test_a_state_and_a_row_of_outputs_can_be_copied(twin_of):
    head = "input before in [0, 9] (from = lag(u, 1)) { any = rectangle(0, 9) }\noutput p, q\n"
    model = fuzzydsl.parse(head + "rules { if before is any then p = before and q = 2 * before }")
    (state := model.state()).step(3)
    assert (twin_of(state).step(5), state.step(7), twin_of(model(4)).q) == ((3, 6), (3, 6), 8)


def test_categories_and_refused_rows(tmp_path):
    model = fuzzydsl.parse(SORTER)
    named = [[kind, size] for kind in ("a", 'b "c', "x") for size in (0.2, 3.5)]
    coded = np.array([[code, size] for code in range(3) for size in (0.2, 3.5)] + [[7, 1], [0, 5]])
    labels, results = model.predict(np.array(named, object)).tolist(), model.runner.run(coded[:6])[0]
    assert set(labels) == {"low", "=high"}
    for run in (runners.run_c, runners.run_onnx):
        values, status = run(model, coded, tmp_path)
        np.testing.assert_array_equal(values[:, 0], [*results[:, 0], np.nan, np.nan])
        assert status.tolist() == [0] * 6 + [2, 2]
    assert runners.node(model, tmp_path, "rows.map(row => model.predict(...row))", named) == labels
    script = "rows.map(row => { try { model.predict(...row) } catch (error) { return error.name } })"
    assert runners.node(model, tmp_path, script, [["z", 1], ["a", 5]]) == ["RangeError"] * 2
    ((_, *lines),) = runners.recalculated([(model, named)], tmp_path)
    assert [line[2] for line in lines] == labels
    np.testing.assert_allclose(runners.numbers(line[4:6] for line in lines), results[:, 1:], 1e-9)


def test_a_workbook_shows_each_rules_strength(tmp_path):
    (head, line), *_ = runners.recalculated([(fuzzydsl.load(TIPPER), [[3.0, 8.0]])], tmp_path)
    assert head[:7] == ("service", "food", "tip (%)", "status", "rule 1", "rule 2", "rule 3")
    np.testing.assert_allclose(line[4:7], [np.exp(-2), np.exp(-8 / 9), 0.5], 1e-12)


def test_any_name_stays_text(tmp_path):
    model, row = fuzzydsl.parse(HOSTILE), np.linspace(0.1, 1, 10)
    expected = row @ np.arange(1, 11)
    assert runners.imported(model, "python", tmp_path).predict(*row) == pytest.approx(expected)
    assert runners.run_js(model, row[None], tmp_path)[0] == pytest.approx(expected)
    assert runners.run_onnx(model, row[None], tmp_path)[0] == pytest.approx(expected)
    model.emit("c", tmp_path / "hostile.c", self_test=True)
    runners.call("gcc", *runners.SANITIZED, "hostile.c", "-lm", cwd=tmp_path)
    assert subprocess.check_output([tmp_path / "a.out"], text=True) == "self-test passed\n"
    sheet = pytest.importorskip("openpyxl").load_workbook(io.BytesIO(model.emit("xlsx")))["Predict"]
    assert {cell.data_type for cell in sheet[1] if cell.value} == {"s"}


@pytest.mark.parametrize("options", [{}, {"precision": "float32"}, {"lookup": 9}])
def test_the_self_test_passes_and_can_fail(options, tmp_path):
    text = fuzzydsl.load(TIPPER).emit("c", self_test=True, **options)
    for source, status in [(text, 0), (text.replace("RANGES[4] = {0.0", "RANGES[4] = {4.0"), 1)]:
        (tmp_path / "one.c").write_text(source)
        runners.call("gcc", *runners.SANITIZED, "one.c", "-lm", cwd=tmp_path)
        assert subprocess.run([tmp_path / "a.out"], capture_output=True).returncode == status


def test_a_lookup_table_interpolates_and_states_its_error(tmp_path):
    model, axis = controller(), np.linspace(-3, 3, 17)
    rows = np.vstack([np.random.default_rng(0).uniform(-3, 3, (3000, 2)), [[3, 3], [-9, 9], [np.nan, 0]]])
    values, status = runners.run_c(model, rows, tmp_path, lookup=17)
    grid = model.predict(np.array(list(product(axis, axis)))).reshape(17, 17)
    expected = RegularGridInterpolator((axis, axis), grid)(np.clip(rows[:-1], -3, 3))
    np.testing.assert_allclose(values[:, 0], [*expected, np.nan], 0, 1e-12)
    assert status[-3:].tolist() == [0, 2, 1]
    stated = float(re.search(r"random inputs: (\S+)", (tmp_path / "model.h").read_text())[1])
    assert stated == pytest.approx(np.max(abs(values[:3000, 0] - model.predict(rows[:3000]))), rel=0.2)


def test_c_is_usable_from_cpp(tmp_path):
    fuzzydsl.load(TIPPER).emit("c", tmp_path / "tipper.c")
    (tmp_path / "use.cpp").write_text(
        '#include "tipper.h"\nint main() { double x[] = {3, 8}, y; return tipper_predict(x, &y); }\n'
    )
    runners.call("gcc", "-std=c99", *runners.STRICT, "-c", "tipper.c", cwd=tmp_path)
    runners.call("g++", *runners.STRICT, "use.cpp", "tipper.o", cwd=tmp_path)
    assert subprocess.run([tmp_path / "a.out"]).returncode == 0


def test_a_49_rule_controller_fits_in_4_kb_of_a_cortex_m4(tmp_path):
    controller().emit("c", tmp_path / "model.c", precision="float32")
    chip = ["-mcpu=cortex-m4", "-mthumb", "-mfloat-abi=hard", "-mfpu=fpv4-sp-d16", "-Os", "-Wdouble-promotion"]
    linked = ["-nostartfiles", "-Wl,--gc-sections,-e,model_predict", "-lm"]  # with all that it needs of the C library
    runners.call(
        "arm-none-eabi-gcc", "-std=c99", *chip, *runners.STRICT, "-fstack-usage", "model.c", *linked, cwd=tmp_path
    )
    text, data, zeroed = map(int, runners.call("arm-none-eabi-size", "a.out", cwd=tmp_path).splitlines()[1].split()[:3])
    stack = sum(int(line.split()[-2]) for path in tmp_path.glob("*.su") for line in path.read_text().splitlines())
    print(f"flash {text + data} bytes, stack {stack} bytes")
    assert 1_000 < text < 4_096
    assert data == zeroed == 0


@pytest.mark.parametrize("target", TARGETS)
def test_the_same_bytes_from_another_process(target, tmp_path):
    subprocess.run(
        [sys.executable, "-m", "fuzzydsl", "emit", TIPPER, "--target", target, "-o", tmp_path / "a.x"], check=True
    )
    first = (tmp_path / "a.x").read_bytes()
    fuzzydsl.load(TIPPER).emit(target, tmp_path / "a.x")
    assert (tmp_path / "a.x").read_bytes() == first


@pytest.mark.parametrize(
    ("spec", "target", "options", "words"),
    [
        (SORTER, "js", {"precision": "float32"}, "`js` does not support `--precision float32`"),
        (SORTER, "python", {"self_test": True}, "`python` does not support `--self-test`"),
        (SORTER, "c", {"lookup": 5}, "between categories"),
        (SENSOR, "c", {"lookup": 5}, "at most 3 inputs"),
        (
            "input a in [0, 9] { t = ramp(5, 9) }; output y; rules { if a is t then y = 1 }",
            "c",
            {"lookup": 5},
            "no rule",
        ),
    ],
)
def test_refusals_name_the_feature(spec, target, options, words):
    with pytest.raises(fuzzydsl.FuzzyError, match=words):
        fuzzydsl.parse(spec).emit(target, **options)


def test_a_header_of_the_users_own_is_never_replaced(tmp_path):
    (tmp_path / "tip.h").write_text("/* mine */")
    result = CliRunner().invoke(main, ["emit", str(TIPPER), "--target", "c", "-o", str(tmp_path / "tip.c")])
    assert (result.exit_code, (tmp_path / "tip.h").read_text()) == (1, "/* mine */")
    assert not (tmp_path / "tip.c").exists()


@pytest.mark.parametrize("default", ["", "(default = -1)"])
def test_a_lookup_table_never_covers_a_gap_between_its_points(default):
    terms = "input a in [0, 10] { lo = ramp(4.2, 0); hi = ramp(4.8, 10) }"
    model = fuzzydsl.parse(f"{terms}; output y {default}; rules {{ if a is lo then y = a; if a is hi then y = a }}")
    with pytest.raises(fuzzydsl.FuzzyError, match=r"no rule fires at \(4\.[2-8]"):
        model.emit("c", lookup=5)


def test_the_files_ending_chooses_the_target_and_the_data_is_safe(tmp_path):
    (tmp_path / "log.csv").write_text("service,food,tip\n")
    (spec := tmp_path / "tip.fuzzy").write_text(TIPPER.read_text() + 'data "log.csv"')
    assert CliRunner().invoke(main, ["emit", str(spec), "-o", str(tmp_path / "tip.c")]).exit_code == 0
    assert "int tip_predict(" in (tmp_path / "tip.h").read_text()
    assert CliRunner().invoke(main, ["emit", str(spec), "-o", str(tmp_path / "log.csv")]).exit_code == 1
    assert (tmp_path / "log.csv").read_text() == "service,food,tip\n"
