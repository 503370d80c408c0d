"""Emitted C against fuzzylite's C++, row by row. Both are built with -O2 and no flags for this processor."""

import subprocess
from pathlib import Path
from tempfile import mkdtemp

import numpy as np

import fuzzydsl
from benchmarks.agreement import within
from benchmarks.models import BellGrid, GaussianRules, Mamdani
from benchmarks.resources import ROOT
from benchmarks.timing import OURS, Contestant, Run, Unavailable, Workload

LOOP = ROOT / "benchmarks" / "native" / "loop.cpp"


def c_mamdani(resources):
    return _row_by_row("Mamdani", Mamdani())


def c_gaussian(resources):
    return _row_by_row("Gaussian", GaussianRules())


def c_bell(resources):
    return _row_by_row("bell", BellGrid())


def _row_by_row(title, model):
    folder, inputs = Path(mkdtemp(dir=".")).resolve(), f"-DINPUTS={len(model.inputs)}"

    def ours():
        fuzzydsl.parse(model.spec()).emit("c", folder / "model.c")
        return _built(folder, "ours", ["gcc", "-std=c99", "-O2", "-c", "model.c"], [inputs, "-I.", "model.o"])

    def fuzzylite():
        (folder / "model.fll").write_text(model.fll())
        return _built(folder, "theirs", None, [inputs, "-DFUZZYLITE", "-lfuzzylite"])

    # Version 6 takes degrees under 1e-6 for 0.
    contestants = [Contestant(OURS, ours, (200_000,)), Contestant("fuzzylite", fuzzylite, (10_000,), within(1e-3))]
    return Workload(f"the {title} model as emitted C, one row a call", "row", contestants, (10, "fuzzylite"))


def _built(folder, name, first, options):
    try:
        for command in filter(None, [first, ["g++", "-O2", "-w", LOOP, *options, "-o", name]]):
            subprocess.run(command, cwd=folder, check=True, capture_output=True)
    except (OSError, subprocess.CalledProcessError):
        raise Unavailable("it needs gcc, g++ and, for fuzzylite, Debian's libfuzzylite-dev") from None

    def job(rows):
        seconds, *answers = map(float, subprocess.check_output([folder / name, str(rows)], cwd=folder).split())
        return Run(seconds, np.array(answers))

    return job
