"""One model structure, so that these tests share their kernels, and a command line whose clocks run fast."""

import subprocess
import sys
import time
from pathlib import Path

import numpy as np

import fuzzydsl

GRID = "partition grid(terms = 2, family = gaussian)"
CASCADE = f"""
filter where(shift > 0)
candidates {{
  plain {{ {GRID}; optimise hybrid(epochs = 5) }}
  searched {{
    search ga(population = 6, generations = 3) {{ {GRID}; optimise hybrid(epochs = 2..30, step = 0.01..0.3) }}
  }}
}}
optimise pso(population = 16, iterations = 20)
"""
HASTY = """
import sys
from fuzzydsl.cli import _runs, main
from fuzzydsl.training import checkpoint
checkpoint.INTERVAL = _runs.QUIET = 0.1
main(sys.argv[1:])
"""


def table(rows=200, seed=0):
    rng = np.random.default_rng(seed)
    a, b, shift = rng.uniform(0, 4, rows), rng.uniform(-1, 1, rows), rng.integers(5, size=rows)
    return {"a": a, "b": b, "shift": shift, "y": 3 + np.sin(1.5 * a) + a * b / 2 + rng.normal(0, 0.05, rows)}


def text(stages, data="data", options=""):
    return f"input a, b\noutput y\n{data}\ntrain {options} {{\n{stages}\n}}\n"


def spec(stages, **parts):
    return fuzzydsl.parse(text(stages, **parts))


def outcome(result):
    return str(result.model), result.stages, result.candidates


def write_files(stages, rows=200, **parts):
    columns = table(rows)
    np.savetxt("rows.csv", np.column_stack(list(columns.values())), "%.17g", ",", header=",".join(columns), comments="")
    Path("spec.fuzzy").write_text(text(stages, 'data "rows.csv"', **parts))


def start(line, prelude=""):
    command = [sys.executable, "-c", prelude + HASTY, *line.split()]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)
