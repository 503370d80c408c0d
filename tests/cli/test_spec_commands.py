"""check, compile, emit and init, and what all commands share."""

import runpy
import subprocess
import sys
from pathlib import Path

import pytest
from cli_kit import BLEND, SPEC, blend, fill, refusal, run, write
from pytest import approx

import fuzzydsl
from fuzzydsl.cli import main
from fuzzydsl.ir.printer import _signed

SPECS = Path(__file__).resolve().parents[2] / "specs"
EXAMPLES = sorted(path.stem for path in SPECS.glob("*.fuzzy"))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    fill(tmp_path, monkeypatch)


def test_version():
    assert fuzzydsl.__version__ in run("--version").stdout


@pytest.mark.parametrize("command", main.list_commands(None))
def test_help_and_unknown_options(command):
    assert run(f"{command} -h").stdout.startswith("Usage:")
    assert "--nonsense" in refusal(f"{command} --nonsense", 2)


@pytest.mark.parametrize(
    "line",
    [
        "chek spec.fuzzy",
        "check",
        "compile spec.fuzzy --show all",
        "emit blend.fuzzy --target cobol",
        "init --example nothing",
        "predict blend.fuzzy",
        "predict blend.fuzzy a=1 rows.csv",
        "predict blend.fuzzy a=1 a=2",
        "score blend.fuzzy",
        "train spec.fuzzy --seed -1",
        "train spec.fuzzy --jobs 0",
        "train spec.fuzzy -o same --history same",
        "evaluate spec.fuzzy --folds 1",
        "evaluate spec.fuzzy --sweep epochs",
    ],
)
def test_a_wrong_call_exits_with_2(line):
    assert "Usage:" in refusal(line, 2)


@pytest.mark.parametrize("line", ["check", "compile", "train", "emit", "evaluate", "predict a=1", "score rows.csv"])
def test_a_faulty_or_absent_spec_exits_with_1(line):
    command, _, rest = line.partition(" ")
    write("bad.fuzzy", BLEND.replace("gaussian(3", "gausian(3"))
    write("binary.fuzzy", b"input a\n\xff\xfe")
    heading, source, carets, *fix = refusal(f"{command} bad.fuzzy {rest}").splitlines()
    assert heading.startswith("bad.fuzzy:2:50: error:") and "`gaussian`" in fix[0]
    assert source.index("gausian") == carets.index("^" * 7)
    assert refusal(f"{command} absent.fuzzy {rest}").startswith("absent.fuzzy: error: cannot read")
    assert refusal(f"{command} binary.fuzzy {rest}").startswith("binary.fuzzy:2:1: error:")


def test_check_counts_and_goes_on_after_a_bad_spec():
    write("bad.fuzzy", "input")
    result = run("check bad.fuzzy blend.fuzzy", 1)
    assert result.stdout == "blend.fuzzy: ok: 2 inputs, 1 output, 2 rules, 8 parameters\n"
    assert result.stderr.startswith("bad.fuzzy:1:")


@pytest.mark.parametrize(
    "line", ["check blend.fuzzy every_stage.fuzzy", "predict blend.fuzzy a=1 b=0", "emit pd_table.fuzzy --target fll"]
)
def test_quick_commands_never_import_numba(line):
    from fuzzydsl.training import registry

    stages = [f"{verb} {m}" for verb in registry.VERBS[:3] for m in registry.methods(verb) if m != "where"]
    stages += [f"search {m} {{ partition grid(terms = 2..3) }}" for m in registry.methods("search")]
    write("every_stage.fuzzy", f"input a\noutput y\ntrain {{ {'; '.join(stages)} }}")
    write("pd_table.fuzzy", (SPECS / "pd_table.fuzzy").read_text())
    command = [sys.executable, "-X", "importtime", "-m", "fuzzydsl", *line.split()]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {entry.rpartition("|")[2].strip() for entry in done.stderr.splitlines()}
    assert "click" in imported and not imported & {"numba", "llvmlite"}


def test_a_trained_model_predicts_one_row_without_numpy():
    run("train spec.fuzzy")
    code = "import sys, fuzzydsl; fuzzydsl.load('spec.trained.fuzzy')(1, 0); sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_a_trained_pipeline_with_an_unknown_stage_predicts_and_is_refused_only_when_it_would_run():
    run("train spec.fuzzy")
    edited = Path("spec.trained.fuzzy").read_text().replace("hybrid", "future")
    write("edited.fuzzy", edited)
    write("later.fuzzy", _signed(edited))  # as another release might write it
    assert "`future`" in refusal("predict edited.fuzzy a=1 b=0")
    assert run("predict later.fuzzy a=1 b=0").stdout == run("predict spec.trained.fuzzy a=1 b=0").stdout
    for line in ("train", "evaluate", "compile", "predict --interval 0.9"):
        assert "`future`" in refusal(f"{line} later.fuzzy" + " a=1 b=0" * line.startswith("predict"))


def test_compile_builds_the_kernels_that_training_needs():
    from fuzzydsl.compiler.kernels.kernel import recording

    assert "kernels ready" in run("compile spec.fuzzy").stdout
    shown = run("compile spec.fuzzy --show kernels").stdout
    with recording() as used:
        run("train spec.fuzzy")
    assert used and all(source in shown for source in used)


@pytest.mark.parametrize(
    "change",
    [("output y", "output y in [0, 10] (transform = log)"), ("grid(terms = 2", "fcm(rules = 70")],
    ids=["log output", "many rules"],
)
def test_compile_accepts_what_train_accepts(change):
    write("spec.fuzzy", SPEC.replace(*change))
    write("rows.csv", {"a": range(100), "b": [n % 7 for n in range(100)], "y": [1 + n % 5 for n in range(100)]})
    run("train spec.fuzzy")
    assert "ready" in run("compile spec.fuzzy").stdout


@pytest.mark.parametrize("name", ["blend", "spec"])
def test_compile_shows_the_program(name):
    lines = run(f"compile {name}.fuzzy --show ir").stdout.splitlines()
    assert [line for line in lines if not line.startswith(" ")] == ["tables:", "prepare:", "row(x):"]


def test_emit_writes_a_predictor_that_runs():
    printed, written = run("emit blend.fuzzy"), run("emit blend.fuzzy --target python -o out.py")
    assert (written.stdout, Path("out.py").read_text("utf-8")) == ("", printed.stdout)
    assert runpy.run_path("out.py")["predict"](1.5, 0.25) == approx(blend(1.5, 0.25), rel=1e-12)


@pytest.mark.parametrize("line", ["emit spec.fuzzy", "predict spec.fuzzy rows.csv", "score spec.fuzzy rows.csv"])
def test_a_spec_without_rules_must_be_trained_first(line):
    assert "no rules yet" in refusal(line)


@pytest.mark.parametrize(
    "line",
    [
        "emit blend.fuzzy -o blend.fuzzy",
        "predict blend.fuzzy rows.csv -o ./rows.csv",
        "train spec.fuzzy -o spec.fuzzy",
        "train spec.fuzzy -o rows.csv",
        "train spec.fuzzy --history rows.csv",
    ],
)
def test_no_command_replaces_what_it_reads(line):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert "read by the same command" in refusal(line)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.parametrize("line", ["emit blend.fuzzy", "predict blend.fuzzy rows.csv", "train spec.fuzzy"])
def test_an_output_in_no_folder(line):
    assert refusal(f"{line} -o nowhere/out").startswith("nowhere/out: error: cannot write")


def test_init_lists_the_examples():
    assert [line.split()[0] for line in run("init").stdout.splitlines()] == EXAMPLES


@pytest.mark.parametrize("name", EXAMPLES)
def test_every_example_copies_with_its_data_and_checks(name):
    before = set(Path().iterdir())
    result = run(f"init --example {name}")
    assert set(map(Path, result.stdout.split())) == set(Path().iterdir()) - before
    assert run(f"check {name}.fuzzy").stderr == ""
    if data := fuzzydsl.load(f"{name}.fuzzy").definition.data:
        assert data.path.samefile(data.path.name)
    else:
        run(result.stderr.removeprefix("next: fuzzydsl "))


def test_init_may_be_repeated_but_replaces_nothing():
    write("talc.csv", "mine")
    assert "exists" in refusal("init --example talc")
    assert Path("talc.csv").read_text() == "mine" and not Path("talc.fuzzy").exists()
    assert run("init --example tipper").stdout == run("init --example tipper").stdout
