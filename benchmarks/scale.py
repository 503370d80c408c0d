"""How time and memory grow with simulated rows, what a second core gives, and what an empty cache costs."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
import tracemalloc
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv

import fuzzydsl
from benchmarks.resources import ROOT, SHARED
from fuzzydsl.data.rows import Dataset, open_table

INPUTS = [f"x{number}" for number in range(8)]
HEAD = f"input {', '.join(INPUTS)}\noutput y\n"
# A child's peak memory starts at its parent's, so a small process stands between.
WATCHER = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss)"""
START = "partition kmeans(rules = 4, restarts = 1, iterations = 3)"
# Where a stage could stop early it is given no tolerance, so that both tables take the same number of passes.
STAGES = {
    "grid": "partition grid(terms = [2, 2, 2, 1, 1, 1, 1, 1], family = gaussian)",
    "wang_mendel": "partition wang_mendel(terms = 2, family = gaussian, consequent = constant)",
    "subtractive": "partition subtractive(radius = 1.2)",
    "som": "partition som",
    "lolimot": "partition lolimot",
    **{
        name: f"partition {name}(rules = 8, restarts = 1, iterations = 10, tolerance = 0)"
        for name in ("kmeans", "fcm", "robust_fcm", "gustafson_kessel")
    },
    "least_squares": f"{START}; optimise least_squares",
    "lm": f"{START}; optimise lm(iterations = 3)",
    **{name: f"{START}; optimise {name}(epochs = 4)" for name in ("hybrid", "backprop", "adam")},
    **{name: f"{START}; optimise {name}(population = 16, generations = 16)" for name in ("ga", "de", "cmaes")},
    **{
        name: f"{START}; optimise {name}(population = 16, iterations = 16)"
        for name in ("pso", "bee_colony", "ant_colony")
    },
}


def table(rows):
    """Every input matters and the noise is slight, so `auto` goes on to its largest size."""
    rng = np.random.default_rng(0)
    x = rng.random((8, rows))
    y = 10 * np.sin(np.pi * x[0] * x[1]) + 20 * (x[2] - 0.5) ** 2 + 10 * x[3] * x[4] + 4 * np.sin(4 * x[5] + 3 * x[6])
    return dict(zip(INPUTS, x, strict=True)) | {"y": y + 5 * x[7] ** 2 + rng.normal(0, 0.3, rows)}


def timed(work, clock=time.perf_counter):
    started = clock()
    work()
    return clock() - started


def stages(options):
    """Processor time of each partitioner and optimiser on one thread, and the most memory in arrays."""
    tiny, small, large = map(table, (30_000, 100_000, 1_000_000))
    print(f"{'':18}{'100,000':>9}{'1,000,000':>11}{'ratio':>7}{'memory':>9}")
    for name in options.only or STAGES:
        spec = fuzzydsl.parse(f"{HEAD}train {{ {STAGES[name]} }}")

        def train(columns, spec=spec):
            """From the start of the last stage to the end, scoring included."""
            starts = []
            fuzzydsl.train(
                spec, columns, jobs=1, progress=lambda _, done, __: done or starts.append(time.process_time())
            )
            return time.process_time() - starts[-1]

        train(tiny)  # compiles
        short = min(train(small) for _ in range(2))
        long = train(large)
        tracemalloc.start()
        train(large)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        print(f"{name:18}{short:7.2f} s{long:9.2f} s{long / short:7.1f}{peak / 1e6:6.0f} MB", flush=True)


def command(*arguments, folder, **variables):
    """The seconds, processor seconds and peak megabytes of a fresh process."""
    started = time.perf_counter()
    process = subprocess.run(
        [sys.executable, "-c", WATCHER, sys.executable, "-m", "fuzzydsl", *map(str, arguments)],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": str(ROOT)} | variables,
        stdout=subprocess.PIPE,
    )
    if process.returncode:
        sys.exit(f"`fuzzydsl {arguments[0]}` failed")
    busy, peak = map(float, process.stdout.split())
    return time.perf_counter() - started, busy, peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024)


def auto(options):
    """`fuzzydsl train` with `auto`, on a CSV of 1,000,000 rows by 8 inputs."""
    with tempfile.TemporaryDirectory() as folder:
        csv.write_csv(pa.table(table(1_000_000)), Path(folder, "rows.csv"))
        Path(folder, "spec.fuzzy").write_text(f'{HEAD}data "rows.csv"\ntrain {{ auto }}\n')
        seconds, busy, megabytes = command("train", "spec.fuzzy", "--jobs", 2, folder=folder)
        model = fuzzydsl.load(Path(folder, "spec.trained.fuzzy"))
    print(f"{seconds:.0f} s on two cores ({busy:.0f} s of processor time), {megabytes:.0f} MB")
    print(f"{model.rule_count} rules, test RMSE {model.definition.trained.test_rmse[0]:.4f}; the noise is 0.3")


def gain(title, work, repeats):
    """In turns, after a first run of each."""
    rounds = [[timed(lambda jobs=jobs: work(jobs)) for jobs in (1, 2)] for _ in range(repeats + 1)]
    one, two = np.min(rounds[1:], axis=0)
    print(f"{title}: {one:.3f} s on one core, {two:.3f} s on two, {one / two:.2f}x", flush=True)


def predict(options):
    """Batch prediction of 2,000,000 rows from an array."""
    model = fuzzydsl.train(fuzzydsl.parse(f"{HEAD}train {{ partition kmeans(rules = 16) }}"), table(5_000)).model
    rows = np.random.default_rng(1).uniform(0.05, 0.95, (2_000_000, 8))
    gain("16 Gaussian rules, 8 inputs", lambda jobs: model.predict(rows, jobs), 3 * options.repeats)


def cascade(options):
    """The GA cascade: on the FTC's table if that is at hand, and else on the simulated one."""
    real = SHARED / "examples" / "tar_cascade.fuzzy"
    path = real if real.exists() else ROOT / "specs" / "tar_ga_ga_fuzzy.fuzzy"
    gain(f"{path.stem}, from Python", lambda jobs: fuzzydsl.train(path, jobs=jobs), options.repeats)
    with tempfile.TemporaryDirectory() as folder:
        gain("as a fresh command", lambda jobs: command("train", path, "--jobs", jobs, folder=folder), options.repeats)


def files(options):
    """A clean CSV of 1,000,000 rows is read, and one of 10,000,000 predicted, each beside pyarrow on its own."""
    model = fuzzydsl.train(fuzzydsl.parse(f"{HEAD}train {{ partition kmeans(rules = 8) }}"), table(5_000)).model
    rows = pa.table({name: column.round(5) for name, column in table(1_000_000).items()})
    with tempfile.TemporaryDirectory() as folder:
        csv.write_csv(rows, small := Path(folder, "small.csv"))
        readers = (
            lambda: Dataset(open_table(small, model.definition), model.definition).rows(),
            lambda: csv.read_csv(small),
        )
        ours, theirs = np.min([list(map(timed, readers)) for _ in range(3 * options.repeats)], axis=0)
        print(f"reading: {ours:.3f} s, and pyarrow {theirs:.3f} s: {ours / theirs:.2f}x", flush=True)
        csv.write_csv(pa.concat_tables([rows.drop_columns("y")] * 10), large := Path(folder, "large.csv"))
        model.save(Path(folder, "model.fuzzy"))
        command("predict", "model.fuzzy", small, folder=folder)  # compiles
        ours, _, megabytes = command("predict", "model.fuzzy", large, "-o", "out.csv", folder=folder)
        theirs = timed(lambda: csv.write_csv(csv.read_csv(large), Path(folder, "copy.csv")))
        print(f"predicting: {ours:.1f} s in {megabytes:.0f} MB; pyarrow reads and writes it in {theirs:.1f} s")


def compiling(options):
    """Each shipped spec's first run with an empty cache, less its second. One with no data is only compiled."""
    for path in sorted((ROOT / "specs").glob("*.fuzzy")):
        job = ("train", path, "--jobs", 1) if fuzzydsl.load(path).definition.data else ("compile", path)
        with tempfile.TemporaryDirectory() as folder:
            first, second = (command(*job, folder=folder, FUZZYDSL_CACHE=folder)[0] for _ in range(2))
        print(f"{path.stem:20}{first - second:5.1f} s", flush=True)


def main():
    figures = {figure.__name__: figure for figure in (stages, auto, predict, cascade, files, compiling)}
    parser = argparse.ArgumentParser(prog="run.py scale", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="FIGURE", help=f"{', '.join(figures)} (default: all)")
    parser.add_argument("--only", nargs="+", choices=STAGES, metavar="METHOD", help="of `stages`")
    parser.add_argument("--repeats", type=int, default=2, metavar="N", help="runs to take the best of (default 2)")
    options = parser.parse_args()
    if unknown := [name for name in options.names if name not in figures]:
        parser.error(f"there is no figure `{unknown[0]}`; choose from {', '.join(figures)}")
    for name in options.names or figures:
        print(f"\n{name}: {figures[name].__doc__}", flush=True)
        figures[name](options)


if __name__ == "__main__":
    main()
