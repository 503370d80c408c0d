"""A model whose answers are known in closed form, a spec to train, and a way to call the command line."""

import csv
import io
import json
from pathlib import Path

import numpy as np
from click.testing import CliRunner

from fuzzydsl.cli import main

BLEND = """
input a in [0, 4] { low = gaussian(1, 1); high = gaussian(3, 1) }
input b in [-1, 1]
output y
rules { if a is low then y = 2 * b + 1; if a is high then y = -1 * b + 5 }
"""
SPEC = """
input a, b
output y
data "rows.csv" (test = 25%)
train { partition grid(terms = 2, family = gaussian); optimise hybrid(epochs = 4) }
"""
MEASURES = {"rmse", "mae", "max_error", "mean_relative_error", "max_relative_error", "r", "r2", "aad"}


def blend(a, b):
    low, high = np.exp(-0.5 * (a - 1) ** 2), np.exp(-0.5 * (a - 3) ** 2)
    return (low * (2 * b + 1) + high * (5 - b)) / (low + high)


def columns(rows=80, seed=0):
    rng = np.random.default_rng(seed)
    a, b = rng.uniform(0, 4, rows), rng.uniform(-1, 1, rows)
    return {"a": a, "b": b, "y": blend(a, b) + rng.normal(0, 0.05, rows)}


def write(name, content):
    """Text, bytes or columns."""
    if isinstance(content, dict):
        lines = [content, *zip(*content.values(), strict=True)]
        content = "".join(",".join(map(str, line)) + "\n" for line in lines)
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())


def run(line, code=0, stdin=None):
    """An exception that would have been a traceback is raised here."""
    result = CliRunner().invoke(main, line.split(), input=stdin, catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result


def refusal(line, code=1):
    result = run(line, code)
    assert result.stdout == ""
    return result.stderr


def as_json(line):
    def refuse(constant):
        raise AssertionError(f"{constant} is not JSON")

    return json.loads(run(f"{line} --json").stdout, parse_constant=refuse)


def cells(text):
    return list(csv.reader(io.StringIO(text)))


def fill(folder, monkeypatch):
    monkeypatch.chdir(folder)
    for name, content in {"blend.fuzzy": BLEND, "spec.fuzzy": SPEC, "rows.csv": columns()}.items():
        write(name, content)
