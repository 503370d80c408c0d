"""Measure what docs/trust.md states: the verifier's soundness and speed, the proved talc model, and intervals."""

import argparse
import ctypes
import subprocess
import sys
import tempfile
import time
import warnings
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

import fuzzydsl
from benchmarks.resources import SHARED
from fuzzydsl.analysis.verify import Prover

ROOT = Path(__file__).resolve().parents[1]
LOOP = "void many(int n, double *x, double *y) { for (int k = 0; k < n; k++) m_predict(x + k * M_INPUTS, y + k); }"
TABLES = [("auto_mpg", "mpg", 15), ("concrete", "strength", 8), ("power_plant", "power", 3)]  # with how many splits


def emitted_c(model):
    """It compiles sooner than a kernel, and so allows dense samples of many models."""
    source = fuzzydsl.Model(replace(model, name="m")).emit("c") + LOOP
    with tempfile.TemporaryDirectory() as folder:
        command = ["gcc", "-O1", "-shared", "-fPIC", "-x", "c", "-", "-lm", "-o", f"{folder}/m.so"]
        subprocess.run(command, input=source, text=True, check=True)
        library = ctypes.CDLL(f"{folder}/m.so")

    def run(rows):
        rows, values = np.ascontiguousarray(rows), np.empty(len(rows))
        library.many(len(rows), ctypes.c_void_p(rows.ctypes.data), ctypes.c_void_p(values.ctypes.data))
        return values

    return run


def soundness(seeds):
    sys.path += [str(ROOT / "tests"), str(ROOT / "tests" / "verify")]
    from soundness import contradictions

    verdicts, faults = Counter(), 0
    for seed in seeds or range(1000):
        found, counts = contradictions(seed, rows=20_000, work=10**8, runner=emitted_c)
        verdicts, faults = verdicts + counts, faults + len(found)
        if found or seed % 100 == 99:
            print(f"seed {seed}: {found or ''} {faults} contradicted so far, of {dict(verdicts)}", flush=True)
    print(f"{faults} contradicted, of {dict(verdicts)}")


def corpus(seeds):
    verdicts, slowest = Counter(), 0.0
    for path in sorted((SHARED / "corpus").glob("*/*.f??")):
        if len((model := fuzzydsl.load(path)).inputs) <= 4 and model.rule_count:
            started, claims = time.perf_counter(), list(Prover(model.definition).coverage())
            slowest = max(slowest, time.perf_counter() - started)
            claim = max(claims, key=lambda claim: ("proved", "broken", "undecided").index(claim.verdict))
            verdicts[claim.verdict] += 1
            if claim.verdict != "proved":
                print(f"{path.name}: {claim.verdict}: {claim.claim} {claim.witness}")
    print(f"{dict(verdicts)}; the slowest took {slowest:.1f} s")


def talc(seeds):
    results = [fuzzydsl.train(ROOT / "specs" / "talc_proved.fuzzy", seed=seed) for seed in seeds or range(100)]
    fits = {"proved": [r.scores for r in results], "linear": [r.baselines["linear"] for r in results]}
    fits["without the requirements"] = [r.baselines.get("unconstrained", r.scores) for r in results]
    for name, scores in fits.items():
        print(f"median test RMSE, {name}: {np.median([each['test']['moisture']['rmse'] for each in scores]):.3f}")
    print(Counter(claim.verdict for result in results for claim in result.claims))
    models = [result.model.definition for result in results]
    distinct = sum(len({rule.conclusions for rule in model.rules}) > 1 for model in models)
    print(f"{distinct} have two distinct rules, and {sum(model.outputs[0].clamp for model in models)} a clamp")
    print(f"the slowest training, with its proofs, took {max(result.seconds for result in results):.1f} s")


def intervals(seeds):
    for name, target, splits in TABLES:
        table, covered = pd.read_csv(SHARED / "data" / f"{name}.csv"), []
        spec = fuzzydsl.parse(f"input {', '.join(table.select_dtypes('number').drop(columns=target))}; output {target}")
        for seed in seeds or range(splits):
            result = fuzzydsl.train(spec, table, seed, calibrate=True)
            test = table.iloc[result.evidence.split["test"].index]
            _, low, high = result.model.predict(test, interval=0.9).T
            covered.append(np.mean((low <= test[target]) & (test[target] <= high)))
        spread = f"{min(covered):.1%} to {max(covered):.1%}"
        print(f"{name}: 90% intervals cover {np.mean(covered):.1%} over {len(covered)} splits ({spread})", flush=True)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (soundness, corpus, talc, intervals)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--seeds", type=int, nargs=2, metavar=("FIRST", "STOP"))
    options = parser.parse_args()
    warnings.simplefilter("ignore", fuzzydsl.PredictionWarning)
    parts[options.part](options.seeds and range(*options.seeds))
