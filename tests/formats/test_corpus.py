"""Real files, and the answers that their own tools give."""

import csv
import json
import re
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from formats_kit import emitted, fuzzylite, gap, load, octave, predict, rows_for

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


FUZZYLITES_OWN = [e for e in ENTRIES if e["tolerance"] and e["file"].startswith(("fll/", "fcl/fuzzylite"))]


@pytest.mark.parametrize("entry", FUZZYLITES_OWN, ids=lambda entry: entry["file"])
def test_fuzzylite_gives_the_same_answers_from_the_exported_file(entry, tmp_path):
    model, path = imported(entry["file"]), tmp_path / Path(entry["file"]).name
    written, (rows, wanted, _) = export(model.definition, path.suffix[1:]), expected(entry["file"])
    path.write_text(written.text)
    results = fuzzylite(path, rows)
    assert gap(model, np.transpose([results[name] for name in model.outputs]), wanted) <= float(entry["tolerance"])


def exported(entry, path, monkeypatch, count):
    """The rows on which the file's error was measured, and that error. Or nothing, if the model was refused."""
    monkeypatch.setattr("fuzzydsl.targets.exchange.ROWS", count)
    model = imported(entry["file"])
    try:
        return (rows_for(model, count), emitted(model, path)) if model.rule_count else None
    except fuzzydsl.FuzzyError as refusal:
        assert "cannot hold" in str(refusal) and not entry["file"].endswith(path.suffix)
        return None


def is_for(path, tool):
    return re.search(rf"for (MATLAB and )?{tool}\.$", path.read_text("utf-8").partition("\n")[0])


@pytest.mark.parametrize("format", ["fll", "fcl", "fis"])
def test_fuzzylite_runs_every_model_that_is_written_for_it(format, tmp_path, monkeypatch, shared):
    path, count = tmp_path / f"a.{format}", 0
    for entry in ENTRIES:
        if (job := exported(entry, path, monkeypatch, 12)) and is_for(path, "fuzzylite( 6)?"):
            model, (rows, stated), count = imported(entry["file"]), job, count + 1
            found = fuzzylite(path, rows)
            names = {r["name"]: r["variable"] for r in records(path) if "name" in r}
            results = np.transpose([found[names.get(name, name)] for name in model.outputs])
            assert gap(model, results, predict(model, rows)) <= stated + 2e-6, entry["file"]
    assert count >= (5 if format == "fis" else 90)


def records(path):
    return map(json.loads, re.findall("fuzzydsl: (.*)", path.read_text("utf-8")))


def test_octave_runs_every_model_that_is_written_for_it(tmp_path, monkeypatch, shared):
    paths = [tmp_path / f"{place}.fis" for place in range(len(ENTRIES))]
    jobs = [
        (path, *job, entry["file"])
        for entry, path in zip(ENTRIES, paths, strict=True)
        if (job := exported(entry, path, monkeypatch, 2)) and is_for(path, "Octave")
    ]
    assert len(jobs) > 55
    for (_, rows, stated, name), found in zip(jobs, octave([job[:2] for job in jobs]), strict=True):
        assert not isinstance(found, str), (name, found)
        assert gap(imported(name), found, predict(imported(name), rows)) <= stated + 2e-6, name
