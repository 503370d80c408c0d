"""Real files, and the answers that their own tools give."""

import csv
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from formats_kit import fuzzylite, gap, load, octave, predict, rows_for

import fuzzydsl
from fuzzydsl.formats.writing import export

CORPUS = Path(__file__).resolve().parents[3] / "shared" / "corpus"
MANIFEST = CORPUS / "MANIFEST.tsv"
ENTRIES = list(csv.DictReader(MANIFEST.read_text("utf-8").splitlines(), delimiter="\t")) if MANIFEST.exists() else []
each_file = pytest.mark.parametrize("entry", ENTRIES, ids=lambda entry: entry["file"])


@cache
def imported(name):
    """By way of the spec that `import` writes."""
    model = fuzzydsl.load(CORPUS / name)
    written = fuzzydsl.parse(str(model))
    assert written == model
    return written


@cache
def expected(name):
    if not (path := (CORPUS / name).with_suffix(".expected.csv")).exists():
        return None
    header, *rows = csv.reader(path.read_text("utf-8").splitlines())
    model, table = imported(name), np.array(rows, float)
    assert tuple(header) == model.inputs + model.outputs
    inputs = table[:, : len(model.inputs)]
    return inputs, table[:, len(model.inputs) :], predict(model, inputs)


@each_file
def test_it_gives_its_own_tools_answers(entry):
    model = imported(entry["file"])
    assert entry["features"].count(f"{len(model.inputs)} in, {len(model.outputs)} out") == 1
    if entry["tolerance"]:
        _, wanted, found = expected(entry["file"])
        assert gap(model, found, wanted) <= float(entry["tolerance"])


@each_file
def test_its_own_format_keeps_its_answers(entry, tmp_path):
    model, path = imported(entry["file"]), Path(entry["file"])
    again = load(tmp_path, path.name, export(model.definition, path.suffix[1:]).text)
    assert (again.inputs, again.outputs) == (model.inputs, model.outputs)
    if model.rule_count:
        rows, _, before = expected(entry["file"]) or (rows := rows_for(model), None, predict(model, rows))
        assert gap(model, predict(again, rows), before) < 1e-9


def with_answers(*formats):
    return [entry for entry in ENTRIES if entry["tolerance"] and entry["file"].startswith(formats)]


@pytest.mark.parametrize("entry", with_answers("fll/", "fcl/fuzzylite"), ids=lambda entry: entry["file"])
def test_fuzzylite_gives_the_same_answers_from_the_exported_file(entry, tmp_path):
    model, path = imported(entry["file"]), tmp_path / Path(entry["file"]).name
    written, (rows, wanted, _) = export(model.definition, path.suffix[1:]), expected(entry["file"])
    if written.target.tools == ("fuzzylite8",):
        pytest.skip("it needs fuzzylite 8")
    path.write_text(written.text)
    results = fuzzylite(path, rows)
    assert gap(model, np.transpose([results[name] for name in model.outputs]), wanted) <= float(entry["tolerance"])


def test_octave_runs_the_exported_sugeno_files(tmp_path, shared):
    """Mamdani's are left to the seeded models, since Octave weighs its samples otherwise than MATLAB."""
    jobs = []
    for entry in with_answers("fis/"):
        model = imported(entry["file"])
        written = export(model.definition, "fis")
        if entry["features"].startswith("sugeno") and "octave" in written.target.tools:
            rows, wanted, _ = expected(entry["file"])
            low, high = np.transpose([variable.range for variable in model.definition.inputs])
            fired = wanted[:, 0] != model.definition.outputs[0].fallback
            places = np.flatnonzero(((low <= rows) & (rows <= high)).all(axis=1) & fired)[:3]
            (path := tmp_path / Path(entry["file"]).name).write_text(written.text, "utf-8")
            jobs.append((path, rows[places], model, wanted[places]))
    assert len(jobs) > 12
    for (path, _, model, wanted), found in zip(jobs, octave([job[:2] for job in jobs]), strict=True):
        assert not isinstance(found, str), (path.name, found)
        assert gap(model, found, wanted) < 1e-6, path.name
