"""`auto` at its defaults, beside other learners on the same rows."""

import argparse
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.linear_model import LinearRegression, RidgeCV
from sklearn.model_selection import KFold, ShuffleSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

import fuzzydsl
from benchmarks.report import processor, table
from benchmarks.resources import ROOT, SHARED, peer
from benchmarks.timing import Unavailable
from fuzzydsl.sklearn import FuzzyRegressor

# Each table's outputs are its last columns.
TABLES = {"concrete": 1, "auto_mpg": 1, "yacht": 1, "energy": 2, "power_plant": 1, "wine_red": 1}
MOST_GRID_INPUTS = 6  # a full grid, and its least squares, double with each input


def rmse(predicted, actual):
    return np.sqrt(np.mean((np.reshape(predicted, np.shape(actual)) - np.asarray(actual)) ** 2, axis=0))


def anfis_toolbox(X, y, new):
    """Its estimator on standardised columns: a grid of 2 terms an input, or on a wide table 16 of that grid's rules."""
    scaler, rules = StandardScaler().fit(X), None
    if X.shape[1] > MOST_GRID_INPUTS:  # the cells that hold the most rows
        cells, counts = np.unique((X.min(axis=0) + X.max(axis=0)) / 2 < X, axis=0, return_counts=True)
        rules = cells[np.argsort(-counts, kind="stable")[:16]].astype(int).tolist()
    model = peer("anfis_toolbox").ANFISRegressor(n_mfs=2, rules=rules, random_state=0, verbose=False)
    return model.fit(scaler.transform(X), (y - y.mean()) / y.std()).predict(scaler.transform(new)) * y.std() + y.mean()


def tables(data):
    """Mean RMSE over 5 shuffled folds."""
    rivals = {
        "linear": lambda X, y, new: LinearRegression().fit(X, y).predict(new),
        "anfis-toolbox": anfis_toolbox,
        "boosting": lambda X, y, new: HistGradientBoostingRegressor().fit(X, y).predict(new),
    }
    lines, ratios = [["table", "output", "rules", "seconds", "auto", *rivals, "auto / boosting"]], {}
    for name, count in TABLES.items():
        frame = pd.read_csv(data / f"{name}.csv").dropna()
        X, Y, folds = (
            frame.iloc[:, :-count],
            frame.iloc[:, -count:],
            list(KFold(5, shuffle=True, random_state=0).split(frame)),
        )
        fits = [FuzzyRegressor().fit(X.iloc[fitted], Y.iloc[fitted]) for fitted, _ in folds]
        ours = np.mean(
            [rmse(fit.predict(X.iloc[held]), Y.iloc[held]) for fit, (_, held) in zip(fits, folds, strict=True)], axis=0
        )
        rules, seconds = (
            sorted({fit.model_.rule_count for fit in fits}),
            np.median([fit.result_.seconds for fit in fits]),
        )
        numbers = pd.get_dummies(X, dtype=float).to_numpy(float)
        for output, error in zip(Y, ours, strict=True):
            y, theirs = Y[output].to_numpy(float), {}
            for rival, learn in rivals.items():
                try:
                    theirs[rival] = np.mean([rmse(learn(numbers[a], y[a], numbers[b]), y[b]) for a, b in folds])
                except Unavailable:
                    theirs[rival] = np.nan
            ratios[name, output] = error / theirs["boosting"]
            figures = [
                f"{value:.3f}".replace("nan", "not run") for value in (error, *theirs.values(), ratios[name, output])
            ]
            lines.append([name, output, "/".join(map(str, rules)), f"{seconds:.1f}", *figures])
    logs = np.log(list(ratios.values()))
    others = [log for log, (name, _) in zip(logs, ratios, strict=True) if name != "yacht"]
    return f"{table(lines)}\ngeometric mean {np.exp(logs.mean()):.3f}; without yacht {np.exp(np.mean(others)):.3f}"


def harm(data):
    """Median RMSE over 30 seeds, on 2,000 fresh simulated rows, over that of cross-validated ridge regression."""
    cases = {"pure noise": (100, 5), "20 rows": (20, 5), "50 columns, 30 rows": (30, 50), "collinear": (80, 5)}
    cases |= {"Student-t noise": (100, 5), "log-normal target": (100, 5)}
    lines = [["case", "auto / ridge", "seeds with one rule"]]
    for case, (rows, columns) in cases.items():
        errors, single = [], 0
        for seed in range(30):
            rng = np.random.default_rng(seed)
            X, noise = rng.normal(size=(rows + 2000, columns)), rng.normal(size=rows + 2000)
            if case == "collinear":
                X[:, 1], X[:, 4] = X[:, 0], X[:, 2] + X[:, 3]
            signal = X @ rng.normal(size=columns)
            y = {
                "pure noise": noise,
                "Student-t noise": signal + rng.standard_t(2, len(X)),
                "log-normal target": np.exp(0.4 * signal + 0.7 * noise),
            }.get(case, signal + 0.5 * noise)
            models = FuzzyRegressor(random_state=seed), make_pipeline(StandardScaler(), RidgeCV(np.logspace(-4, 4, 33)))
            errors.append([rmse(model.fit(X[:rows], y[:rows]).predict(X[rows:]), y[rows:]) for model in models])
            single += models[0].model_.rule_count == 1
        lines.append([case, f"{np.divide(*np.median(errors, axis=0)):.3f}", str(single)])
    return table(lines)


def talc(data):
    """Median test RMSE over 200 shared 70/30 splits."""
    frame = pd.read_csv(ROOT / "specs" / "talc.csv")
    X, y = frame.drop(columns="moisture"), frame["moisture"]
    learners = {
        "auto": (FuzzyRegressor(), None),
        "talc.fuzzy": (FuzzyRegressor(spec=ROOT / "specs" / "talc.fuzzy"), None),
        "talc_compact.fuzzy": (FuzzyRegressor(spec=ROOT / "specs" / "talc_compact.fuzzy"), None),
        "linear": (LinearRegression(), None),
        "linear, clamped at 0": (LinearRegression(), 0),
        "random forest": (RandomForestRegressor(random_state=0), None),
    }
    splits, lines = list(ShuffleSplit(200, test_size=0.3, random_state=0).split(X)), []
    for name, (model, least) in learners.items():
        errors = [
            rmse(np.clip(model.fit(X.iloc[a], y.iloc[a]).predict(X.iloc[b]), least, np.inf), y.iloc[b])
            for a, b in splits
        ]
        lines.append([name, f"{np.median(errors):.3f}"])
    return table(lines)


def others(data):
    """Mackey-Glass and the debutanizer over 5 seeds, iris over 10 repeats of 5 folds."""
    series, lines = pd.read_csv(data / "mackey_glass_jang.csv"), []
    head = "input x_m18, x_m12, x_m6, x_0\noutput x_p6\ndata (test = 50%, split = ordered)\n"
    for stages in ("partition kmeans(rules = 16); optimise lm", "auto"):
        runs = [fuzzydsl.train(fuzzydsl.parse(f"{head}train {{ {stages} }}"), series, seed) for seed in range(5)]
        ndei = [run.scores["test"]["x_p6"]["rmse"] / series["x_p6"][500:].std(ddof=0) for run in runs]
        lines.append([f"Mackey-Glass NDEI, {stages}", spread(ndei)])
    sensor = (
        "input u1, u2, u3, u4, u5, u6, u7, lags(u5, 1..3), lags(butane, 1..4)\noutput butane in [0, 1] (clamp = true)"
    )
    runs = [
        fuzzydsl.train(fuzzydsl.parse(f"{sensor}\ndata (test = 50%)"), data / "debutanizer.csv", seed)
        for seed in range(5)
    ]
    for name in ("one step", "persistence", "free_run"):
        errors = [run.baselines.get(name, run.scores)["test"]["butane"]["rmse"] for run in runs]
        lines.append([f"debutanizer RMSE, {name}", spread(errors)])
    flowers = (
        "input sepal_length, sepal_width, petal_length, petal_width\noutput species in {setosa, versicolor, virginica}"
    )
    (iris,) = fuzzydsl.evaluate(fuzzydsl.parse(flowers), data / "iris.csv", repeats=10)
    return table([*lines, ["iris accuracy", f"{iris.scores['species']['accuracy']:.3f}"]])


def seconds(data):
    """Warm, on all cores, for a simulated surface of 8 inputs."""
    lines = []
    for rows in (200, 1_000, 10_000):
        rng = np.random.default_rng(0)
        X = rng.random((rows, 8))
        y = np.sin(6 * X[:, 0] * X[:, 1]) + np.cos(5 * X[:, 2]) * X[:, 3] + X[:, 4] * X[:, 5] + abs(X[:, 6] - X[:, 7])
        started, fit = time.perf_counter(), FuzzyRegressor().fit(X, y + rng.normal(0, 0.02, rows))
        lines.append([f"{rows:,} rows", f"{time.perf_counter() - started:.1f} s", f"{fit.model_.rule_count} rules"])
    return table(lines[1:])  # the first run only warms the kernels


def spread(values):
    return f"{np.median(values):.3g} ({min(values):.3g} to {max(values):.3g})"


def main():
    studies = {study.__name__: study for study in (tables, harm, talc, others, seconds)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="STUDY", help=f"{', '.join(studies)} (default: all)")
    parser.add_argument("--data", type=Path, default=SHARED / "data", metavar="DIR", help="holds the public tables")
    options = parser.parse_args()
    if unknown := set(options.names) - set(studies):
        parser.error(f"there is no study `{unknown.pop()}`")
    print(processor())
    warnings.simplefilter("ignore", fuzzydsl.PredictionWarning)
    with threadpool_limits(1, "openmp"):
        for name in options.names or studies:
            print(f"\n{name}: {studies[name].__doc__}", flush=True)
            print(studies[name](options.data), flush=True)


if __name__ == "__main__":
    main()
