"""The figures of the three reference systems, over 10 seeds."""

import argparse
from concurrent.futures import ThreadPoolExecutor

import numpy as np

import fuzzydsl
from benchmarks.accuracy import spread
from benchmarks.report import processor, table
from benchmarks.resources import ROOT, SHARED

SEEDS = range(10)


def runs(spec, data=None):
    """Each seed draws its own split."""
    path = ROOT / "specs" / f"{spec}.fuzzy" if isinstance(spec, str) else spec
    with ThreadPoolExecutor(2) as pool:
        return list(pool.map(lambda seed: fuzzydsl.train(path, data, seed, jobs=1), SEEDS))


def figure(results, part, measure, baseline=None):
    scores = [result.baselines[baseline] if baseline else result.scores for result in results]
    return spread([next(iter(each[part].values()))[measure] for each in scores])


def som_anfis():
    columns = [(part, measure) for part in ("train", "test") for measure in ("r", "rmse", "aad")]
    lines = [["spec", "rows", *(" ".join(column) for column in columns), "linear test rmse"]]
    for spec in ("talc_hm_ga", "talc_hm_pso", "talc_anfis_ga", "talc_anfis_pso"):
        results = runs(spec)
        figures = [figure(results, *column) for column in columns]
        lines.append(
            [spec, spread([r.rows["train"] for r in results]), *figures, figure(results, "test", "rmse", "linear")]
        )
    return table(lines)


def ned_fnn():
    lines = [["spec", "rules", "test rmse", "max error", "max relative error"]]
    for spec in ("ned_plant", "ned_plant_tuned"):
        results = runs(spec)
        figures = [figure(results, "test", measure) for measure in ("rmse", "max_error", "max_relative_error")]
        lines.append([spec, spread([result.model.rule_count for result in results]), *figures])
    return table(lines)


def slashing():
    """Each seed is a 10-fold cross-validation. The 243-rule grid gets 3 epochs, since each solves for 1,458 numbers."""
    found = {}
    for spec, epochs in {"ned_slashing": 150, "ned_slashing_grid2": 150, "ned_slashing_grid3": 3}.items():
        path, sweep = ROOT / "specs" / f"{spec}.fuzzy", {"hybrid.epochs": [epochs]}
        (result,) = fuzzydsl.evaluate(path, folds=10, repeats=len(SEEDS), baselines=spec == "ned_slashing", sweep=sweep)
        found[spec] = [fold.scores["add_on"] for fold in result.folds]
        found |= {name: [fold.baselines[name]["add_on"] for fold in result.folds] for name in result.baselines}
    measures = "rmse", "max_error", "max_relative_error"
    means = {
        name: [np.reshape([s[m] for s in folds], (len(SEEDS), -1)).mean(axis=1) for m in measures]
        for name, folds in found.items()
    }
    return table([["model", *measures], *([name, *map(spread, values)] for name, values in means.items())])


def cascade():
    """Also the best first-step candidate: the same spec without its last GA, on the same split."""
    specs = {
        name: fuzzydsl.load(ROOT / "specs" / f"{name}.fuzzy")
        for name in ("tar_ga_fuzzy", "tar_ga_anfis", "tar_ga_ga_fuzzy")
    }
    if (real := SHARED / "examples" / "tar_cascade.fuzzy").exists():
        specs["FTC 1998"] = fuzzydsl.load(real)
    for name in list(specs)[2:]:
        origin = specs[name].definition.origin
        text = "\n".join(line for line in origin.source.text.splitlines() if "optimise ga(" not in line)
        specs[f"{name}, first step"] = fuzzydsl.parse(text, origin.path)
    lines = [["spec", "rules", "check rmse", "test rmse", "linear test rmse"]]
    for name, spec in specs.items():
        results = runs(spec)
        figures = [
            figure(results, "check", "rmse"),
            figure(results, "test", "rmse"),
            figure(results, "test", "rmse", "linear"),
        ]
        lines.append([name, spread([result.model.rule_count for result in results]), *figures])
    return table(lines)


def main():
    systems = {system.__name__: system for system in (som_anfis, ned_fnn, slashing, cascade)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="SYSTEM", help=f"{', '.join(systems)} (default: all)")
    names = parser.parse_args().names or systems
    if unknown := set(names) - set(systems):
        parser.error(f"there is no system `{unknown.pop()}`")
    print(f"{processor()}. Median (least to greatest).")
    for name in names:
        print(f"\n{name}\n{systems[name]()}", flush=True)


if __name__ == "__main__":
    main()
