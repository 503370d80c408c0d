"""`import`, and the other commands on other tools' files."""

import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from format_samples import FCL, FIS, FLL, SUGENO, TEXTS, changed
from formats_kit import predict

import fuzzydsl
from fuzzydsl.cli import main


def run(line, code=0):
    result = CliRunner().invoke(main, line.split(), catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for format, text in TEXTS.items():
        Path(f"fan.{format}").write_text(text)


def test_the_spec_spells_out_the_tools_ways():
    spec = run("import fan.fis").stdout
    assert spec.startswith("# Imported from fan.fis, a .fis file, with the semantics of MATLAB.")
    assert "(defuzzify = centroid(samples = 101), aggregate = max, default = 1)" in spec
    assert spec.count("outside = extrapolate") == 2
    assert "samples = 101, grid = trapezoid" in run("import fan.fis --dialect octave").stdout
    run("import fan.fis -o fan.fuzzy")
    assert Path("fan.fuzzy").read_text() == spec
    assert (
        fuzzydsl.load("fan.fuzzy") == fuzzydsl.load("fan.fis") == pickle.loads(pickle.dumps(fuzzydsl.load("fan.fis")))
    )


def test_the_manuals_example():
    page = (Path(__file__).parents[2] / "docs" / "formats.md").read_text("utf-8")
    file, spec = (page.split(f"```{kind}\n")[1].split("```")[0] for kind in ("fis", "fuzzy"))
    Path("fan.fis").write_text(file)
    assert run("import fan.fis").stdout == spec


def test_a_grid_of_rules_becomes_a_table():
    rules = "1 1, 1 (1) : 1\n1 2, 2 (1) : 1\n2 2, 2 (1) : 1\n2 1, 1 (1) : 1\n"
    Path("grid.fis").write_text(FIS[: FIS.index("1 1, 1")].replace("NumRules=3", "NumRules=4") + rules)
    table = (
        "table speed (rows = heat, columns = damp) {\n    _     dry   wet\n    low   slow  fast\n    high  slow  fast"
    )
    assert table in run("import grid.fis").stdout


def test_remarks_and_disabled_blocks_are_kept():
    spare = "RuleBlock: spare\n  enabled: false\n  rule: if heat is low then speed is fast\n"
    Path("a.fll").write_text(changed(FLL, "  enabled: true", "  description: at the inlet") + spare)
    spec = run("import a.fll").stdout
    assert "# at the inlet\ninput heat" in spec and "disabled:\n#   if heat is low then speed is fast" in spec
    Path("a.fcl").write_text(changed(FCL, "y IS off;", "y IS off; (* to save power *)"))
    assert "then y is off  # to save power" in run("import a.fcl").stdout


def test_no_file_is_lost_or_misnamed():
    assert "read by the same command" in run("import fan.fis -o fan.fis", 1).stderr
    assert "use `emit`" in run("import fan.fis -o fan.fll", 2).stderr
    assert "use `emit`" in run("train fan.fis -o fan.fll", 2).stderr
    assert "read by the same command" in run("emit fan.fis -o fan.fis", 1).stderr
    assert all(Path(f"fan.{format}").read_text() == text for format, text in TEXTS.items())
    Path("spec.fuzzy").write_text("input a\noutput y\n")
    assert "not a .fis, .fll or .fcl file" in run("import spec.fuzzy", 1).stderr


def test_commands_take_the_files_directly():
    assert "ok: 2 inputs, 2 outputs, 3 rules" in run("check fan.fll").stdout
    assert float(run("predict fan.fcl a=0.3 b=0.6").stdout.split()[1]) == pytest.approx(3)
    matlab, octave = (run(f"predict fan.fis heat=3 damp=0.4 --dialect {name}").stdout for name in ("matlab", "octave"))
    assert matlab == run("predict fan.fis heat=3 damp=0.4").stdout != octave
    assert "def predict(heat, damp)" in run("emit fan.fis").stdout
    assert run("emit fan.fcl -o out.fll").stderr.endswith("wrote out.fll\n")
    assert fuzzydsl.load("out.fll")(0.3, 0.6) == pytest.approx(3)


def test_an_imported_model_is_trained_further():
    Path("truth.fis").write_text(changed(SUGENO, "[0.3 -1 2]", "[0.5 2 -1]", "[-2]", "[1.5]"))
    Path("fan.fis").write_text(SUGENO)
    rows = np.random.default_rng(0).uniform([0, 0], [10, 1], (80, 2))
    table = np.column_stack([rows, predict(fuzzydsl.load("truth.fis"), rows)])
    np.savetxt("rows.csv", table, delimiter=",", header="heat,damp,speed", comments="")
    run("train fan.fis --data rows.csv")
    run("emit fan.trained.fuzzy -o tuned.fis")
    before, after = (abs(predict(fuzzydsl.load(name), rows) - table[:, 2:]).max() for name in ("fan.fis", "tuned.fis"))
    assert after < 0.01 * before


def test_importing_loads_nothing_heavy():
    code = "import sys, fuzzydsl; fuzzydsl.load('fan.fcl'); sys.exit(bool({'numpy', 'numba'} & set(sys.modules)))"
    root = Path(fuzzydsl.__file__).parents[1]
    assert (
        subprocess.run([sys.executable, "-c", f"import sys; sys.path.insert(0, {str(root)!r}); {code}"]).returncode == 0
    )
