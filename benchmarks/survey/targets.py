"""Running each emitted predictor, beside NumPy called the same way: row by row, or for numba and ONNX on an array."""

import ctypes
import json
import runpy
import subprocess
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import fuzzydsl
from benchmarks.agreement import within
from benchmarks.resources import peer
from benchmarks.survey import Case, Jobs
from benchmarks.survey._specs import Clusters, TriangleGrid
from benchmarks.timing import Run, Unavailable

# Each model, with its rows for the targets that take one at a time, and for those that take an array.
MODELS = {
    "9 Mamdani rules": (partial(TriangleGrid, 2, 3), 500, 10_000),
    "1,000 Mamdani rules": (partial(TriangleGrid, 3, 10), 100, 2_000),
    "3 x 4 linear rules": (partial(Clusters, 3, 4), 500, 10_000),
    "30 x 100 linear rules": (partial(Clusters, 30, 100), 100, 2_000),
}
_C_LOOP = """
void predict_each(const double *rows, int count, int inputs, double *outputs) {
    for (int row = 0; row < count; row++) model_predict(rows + row * inputs, outputs + row);
}
"""
_JS_LOOP = """
const pass = () => rows.map((row) => predict(...row));
function pace() {
    const start = process.cpuUsage().user;
    let passes = 0, spent = 0;
    for (; spent < 0.1; passes++, spent = (process.cpuUsage().user - start) / 1e6) pass();
    return spent / passes;
}
pace();  // for the compiler to warm up
console.log(JSON.stringify([pace(), pass()]));
"""


def _output(*command):
    try:
        return subprocess.check_output(command)
    except OSError:
        raise Unavailable(f"it needs {command[0]}") from None


def _module(model, target):
    with TemporaryDirectory() as folder:
        model.emit(target, path := Path(folder, "predictor.py"))
        return runpy.run_path(str(path))


def _row_by_row(target, model, rows):
    predict, lists = _module(model, target)["predict"], rows.tolist()
    return lambda: [predict(*row) for row in lists]


def _numba(model, rows):
    return partial(_module(model, "numba")["predict_many"], rows, jobs=1)


def _c(model, rows):
    with TemporaryDirectory() as folder:
        (source := Path(folder, "model.c")).write_text(model.emit("c") + _C_LOOP)
        _output("gcc", "-std=c99", "-O2", "-shared", "-fPIC", source, "-lm", "-o", built := source.with_suffix(".so"))
        predict_each, outputs = ctypes.CDLL(str(built)).predict_each, np.empty(len(rows))

    def job():
        predict_each(rows.ctypes, *rows.shape, outputs.ctypes)
        return outputs

    return job


def _js(model, rows):
    script = f"{model.emit('js')}\n{{ const rows = {rows.tolist()};{_JS_LOOP}}}"

    def job():
        with TemporaryDirectory() as folder:
            (path := Path(folder, "main.mjs")).write_text(script)
            return Run(*json.loads(_output("node", path)))

    return job


def _onnx(model, rows):
    runtime = peer("onnxruntime")
    settings = runtime.SessionOptions()
    settings.intra_op_num_threads = 1
    session = runtime.InferenceSession(model.emit("onnx"), settings)
    return lambda: session.run(None, {"inputs": rows})[0][:, 0]


def _jobs(runner, build, count, in_batch):
    model = build()
    rows, numpy = np.random.default_rng(1).random((count, len(model.inputs))), model.numpy()
    theirs = partial(numpy, rows) if in_batch else lambda: [numpy(row) for row in rows]
    return Jobs(runner(fuzzydsl.parse(model.spec()), rows), theirs, within(1e-9))


def cases():
    for name, runner, in_batch in (
        ("python", partial(_row_by_row, "python"), False),
        ("numba, by row", partial(_row_by_row, "numba"), False),
        ("numba", _numba, True),
        ("c", _c, False),
        ("js", _js, False),
        ("onnx", _onnx, True),
    ):
        for title, (build, *counts) in MODELS.items():
            count = counts[in_batch]
            yield Case(name, f"{title}, {count:,} rows", partial(_jobs, runner, build, count, in_batch))
