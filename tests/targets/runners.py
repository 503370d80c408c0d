"""Really runs each target: from a model and rows, to its outputs and status bits. A missing program skips the test."""

import importlib.util
import json
import os
import shutil
import subprocess

import numpy as np
import pytest

STRICT = ["-Wall", "-Wextra", "-Werror", "-pedantic"]
SANITIZED = ["-std=c99", "-O1", *STRICT, "-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
STATUS = {"ok": 0, "missing input": 1, "outside the range": 2, "no rule fired": 4}
DRIVER = """#include <stdio.h>
#include "model.h"
int main(void) {{
    double read; {real} x[{inputs}], y[{outputs}]; int filled = 0; {setup}
    while (scanf("%lf", &read) == 1) {{
        x[filled++] = ({real})read;
        if (filled < {inputs}) continue;
        printf("%d", {call});
        for (filled = 0; filled < {outputs}; filled++) printf(" %.17g", (double)y[filled]);
        printf("\\n"); filled = 0;
    }}
    return 0;
}}
"""


def program(name):
    """CI installs them all, so there a missing one is a failure."""
    if not shutil.which(name):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
    return name


def call(*command, **options):
    done = subprocess.run([program(command[0]), *map(str, command[1:])], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def imported(model, target, folder):
    model.emit(target, path := folder / f"{target}_predictor.py")
    spec = importlib.util.spec_from_file_location(path.stem, path)
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    return module


def run_c(model, rows, folder, steps=False, entry_call=None, **options):
    model.emit("c", folder / "model.c", **options)
    real, name = "float" if options.get("precision") == "float32" else "double", model.name
    setup, entry = (f"{name}_state s; {name}_reset(&s);", "step(&s, ") if steps else ("", "predict(")
    sizes = {"inputs": rows.shape[1], "outputs": len(model.outputs)}
    (folder / "main.c").write_text(
        DRIVER.format(real=real, setup=setup, call=entry_call or f"{name}_{entry}x, y)", **sizes)
    )
    call("gcc", *SANITIZED, "model.c", "main.c", "-lm", "-o", "main", cwd=folder)
    text = subprocess.run([folder / "main"], input=" ".join(map(str, rows.ravel())), capture_output=True, text=True)
    assert text.returncode == 0, text.stderr
    table = np.array([line.split() for line in text.stdout.splitlines()], float)
    return table[:, 1:], table[:, 0]


def node(model, folder, script, rows):
    model.emit("js", folder / "model.mjs")
    rows = rows.tolist() if isinstance(rows, np.ndarray) else rows
    lines = ['import * as model from "./model.mjs";', f"const rows = {json.dumps(rows)};"]
    (folder / "main.mjs").write_text("\n".join([*lines, f"console.log(JSON.stringify({script}));"]))
    return json.loads(call("node", folder / "main.mjs"))


def run_js(model, rows, folder):
    values, status = zip(*node(model, folder, "rows.map(row => model.predictWithStatus(...row))", rows), strict=True)
    return np.array(values, float).reshape(len(rows), -1), np.array(status)


def run_onnx(model, rows, folder, precision="float64"):
    onnx, runtime = pytest.importorskip("onnx"), pytest.importorskip("onnxruntime")
    content = model.emit("onnx", precision=precision)
    onnx.checker.check_model(content, full_check=True)
    assert {each.domain for each in onnx.load_from_string(content).graph.node} == {""}
    settings = runtime.SessionOptions()
    settings.intra_op_num_threads, settings.graph_optimization_level = 1, runtime.GraphOptimizationLevel.ORT_DISABLE_ALL
    outputs, status, *_ = runtime.InferenceSession(content, settings).run(None, {"inputs": rows.astype(precision)})
    return outputs, status[:, 0]


def recalculated(jobs, folder):
    """For each (model, rows): the rows of its sheet, once LibreOffice has worked them out. One start serves all."""
    openpyxl = pytest.importorskip("openpyxl")
    paths = [folder / f"{number}.xlsx" for number in range(len(jobs))]
    for path, (model, rows) in zip(paths, jobs, strict=True):
        model.emit("xlsx", path)
        book = openpyxl.load_workbook(path)
        sheet = book["Predict"]
        assert sheet.max_row > len(rows)
        sheet.delete_rows(len(rows) + 2, sheet.max_row)
        for line, row in enumerate(rows, 2):
            for column, value in enumerate(row, 1):
                sheet.cell(line, column).value = value if isinstance(value, str) or np.isfinite(value) else None
        book.save(path)
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    call("soffice", profile, "--headless", "--convert-to", "xlsx", "--outdir", folder / "done", *paths)
    return [
        list(openpyxl.load_workbook(folder / "done" / path.name, data_only=True)["Predict"].values) for path in paths
    ]


def numbers(cells):
    return np.array([[np.nan if cell in (None, "", "#N/A") else cell for cell in row] for row in cells], float)
