"""Predicting one row: from a running Python, and from a fresh process."""

import subprocess
import sysconfig
from pathlib import Path

import numpy as np

import fuzzydsl
from benchmarks.agreement import within
from benchmarks.models import BellGrid, GaussianRules, Mamdani
from benchmarks.timing import OURS, Contestant, Workload

CALLS = 5000
ROW = {"x0": 0.3, "x1": 0.62}


def row_mamdani(resources):
    return _one_row("Mamdani", Mamdani(), tolerance=1e-2)  # ferrifuzz samples 101 points with the ends


def row_gaussian(resources):
    return _one_row("Gaussian", GaussianRules())


def row_bell(resources):
    return _one_row("bell", BellGrid())


def start_predict(resources):
    return _fresh_process(resources, "predict", [f"{name}={value}" for name, value in ROW.items()], _same_number)


def start_check(resources):
    return _fresh_process(resources, "check", [], None)


def _one_row(title, model, tolerance=1e-9):
    rows = np.random.default_rng(1).random((CALLS, len(model.inputs))).tolist()
    tuples = list(map(tuple, rows))  # `*row` would first copy a list

    def ours():
        predict = fuzzydsl.parse(model.spec())
        return lambda calls: [predict(*row) for row in tuples[:calls]]

    def ferrifuzz():
        evaluate = model.ferrifuzz().evaluate
        return lambda calls: [evaluate(row)[0] for row in rows[:calls]]

    contestants = [Contestant(OURS, ours, (CALLS,)), Contestant("ferrifuzz", ferrifuzz, (CALLS,), within(tolerance))]
    return Workload(f"the {title} model, one row a call from Python", "row", contestants, (2, "ferrifuzz"))


def _fresh_process(resources, command, arguments, judge):
    model = Mamdani()

    def ours():
        Path("mamdani.fuzzy").write_text(model.spec())
        return _launcher([Path(sysconfig.get_path("scripts"), "fuzzydsl"), command, "mamdani.fuzzy", *arguments])

    def pyfuzzylite():
        Path("mamdani.fll").write_text(model.fll())
        return _launcher([*resources.numpy1_command("fuzzylite_row.py"), "mamdani.fll", *map(str, ROW.values())])

    contestants = [Contestant(OURS, ours, (1,)), Contestant("pyfuzzylite", pyfuzzylite, (1,), judge)]
    title = f"`fuzzydsl {command}` on the Mamdani model, against a script that predicts one row"
    return Workload(title, "process", contestants, (0.5, "pyfuzzylite"))


def _launcher(command):
    return lambda launches: [subprocess.check_output(command, text=True) for _ in range(launches)]


def _same_number(theirs, ours):
    return within(1e-9)(*([float(printed.split()[-1]) for printed in side] for side in (theirs, ours)))
