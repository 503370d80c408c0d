"""Runs the real fuzzylite and Octave on a file, and compares results."""

import re
import shutil
import subprocess
import warnings

import numpy as np
import pytest

import fuzzydsl
from fuzzydsl.targets.samples import sample_rows


def load(folder, name, text, dialect=None):
    (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return fuzzydsl.load(folder / name, dialect)


def predict(model, rows):
    """Always a table, and in plain Python, which for so few rows is quicker than compiling."""
    model.predictor.budget = float("inf")
    with warnings.catch_warnings(action="ignore", category=fuzzydsl.PredictionWarning):
        return model.predict(np.array(rows, float)).reshape(len(rows), -1)


def rows_for(model, count=25):
    return np.array(sample_rows(model.definition, count))


def emitted(model, path, **options):
    """Write the file. The result is the greatest error that is stated for it, as a share of the range."""
    notes = []
    model.emit(path.suffix[1:], path, note=notes.append, **options)
    return max(map(float, re.findall(r"\(([\d.e-]+)% of its range", " ".join(notes))), default=0) / 100


def gap(model, found, wanted):
    """The greatest difference, as a share of each output's range. A nan matches only another."""
    widths = [
        np.ptp(output.range) if output.range and np.isfinite(output.range).all() else np.ptp(column[column == column])
        for output, column in zip(model.definition.outputs, np.transpose(wanted), strict=True)
    ]
    gaps = np.abs(found - wanted) / np.where(np.array(widths) > 0, widths, 1)
    return np.where(np.isnan(found) & np.isnan(wanted), 0, np.nan_to_num(gaps, nan=np.inf)).max()


def _run(*command):
    if not shutil.which(command[0]):
        pytest.skip(f"{command[0]} is not installed")
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=300, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def fuzzylite(path, rows):
    """Its results by the outputs' names."""
    np.savetxt(data := path.with_name("rows.fld"), rows, "%.17g")
    options = "-of", "fld", "-d", data, "-decimals", 15, "-dheader", "true", "-dinputs", "false"
    text = _run("fuzzylite", "-i", path, *options)
    header, *lines = [line for line in text.splitlines() if "):[" not in line]  # which are its warnings
    assert len(lines) == len(rows), "\n".join([header, *lines])
    return dict(zip(header.split(), np.array([line.split() for line in lines], float).T, strict=True))


def octave(jobs):
    """For each file and its rows, the results or else the error. One process does all, as it is slow to start."""
    script = ["pkg load fuzzy-logic-toolkit; warning off;"]
    for path, rows in jobs:
        np.savetxt(f"{path}.in", rows, "%.17g")
        results = f"evalfis(load('{path}.in'), readfis('{path}'))"
        script.append(f"try dlmwrite('{path}.out', {results}, 'precision', 17);")
        script.append(f"catch fault; fputs(fopen('{path}.fault', 'w'), fault.message); end; fclose('all');")
    (source := jobs[0][0].with_name("run.m")).write_text("\n".join(script))
    _run("octave-cli", "--no-init-file", source)
    faults = [path.with_name(f"{path.name}.fault") for path, _ in jobs]
    return [
        fault.read_text() if fault.exists() else np.loadtxt(f"{path}.out", delimiter=",", ndmin=2)
        for fault, (path, _) in zip(faults, jobs, strict=True)
    ]
