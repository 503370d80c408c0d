"""Every partitioner, optimiser and filter, `auto`, `simplify`, `evaluate` and the estimators, on simulated tables.

Each stage is timed in two ways, from a parsed spec and from arrays in memory:

- `train`: one whole `fuzzydsl.train` call. NumPy's script splits the rows, runs the stage, and scores the result and a
  plane on each part. Only our call also names the terms, rounds the numbers, records where the rows lie and how the
  model was made, writes it as text and reads that back. A filter is followed by a one-rule fit, and
  `simplify` follows `kmeans` and `lm`.
- `alone`: the stage's own `run` on the training rows, which gives a model, beside NumPy's function, which gives arrays.
  This is not a public call. It shows how much of the first figure is the stage's, where that is least: on the
  small table, and for filters.

Both sides get the same rows, options, ridge and start. The small table takes the stages' default numbers of steps,
or a fifth of the generations, and the large one few. On that one, our population methods work on growing samples and
NumPy's on all the rows. Our `auto` and `simplify` try more kinds of change than NumPy's, and are judged by their
errors on the test rows.
"""

from functools import cache, partial
from typing import NamedTuple

import numpy as np

import fuzzydsl
from benchmarks.agreement import comparable, within
from benchmarks.survey import Case, Jobs
from benchmarks.survey import _textbook_stages as textbook
from fuzzydsl.data.ranges import with_learned_ranges
from fuzzydsl.sklearn import FuzzyClassifier, FuzzyRegressor
from fuzzydsl.training.fitting import Recipe
from fuzzydsl.training.sources import divide, read_rows
from fuzzydsl.training.stage import Context

SEED = np.random.SeedSequence(0, spawn_key=(0,))  # from which `train` draws its split
TRAINED = "partition kmeans(rules = {}, restarts = 1, iterations = 10); optimise lm(iterations = 10); "
AS_GOOD = comparable(1.25, "RMSE")


class Size(NamedTuple):
    rows: int
    inputs: int
    rules: int

    def __str__(self):
        return f"{self.rows:,} x {self.inputs}"

    def either(self, small, large):
        return small if self is SMALL else large


SMALL, LARGE = Size(150, 3, 4), Size(30_000, 6, 10)


def clustering(size):
    return {"rules": size.rules} | size.either({}, {"iterations": 10, "restarts": 2})


def stages(size):
    """Each stage's options."""
    either = size.either

    def population(members, steps, count):
        return {"population": either(members, 12), steps: either(count // 5, 3)}

    return {
        "partition grid": {"terms": 2},
        "partition wang_mendel": {"terms": 3},
        **{f"partition {name}": clustering(size) for name in ("kmeans", "fcm", "robust_fcm", "gustafson_kessel")},
        "partition subtractive": {"radius": either(0.8, 0.7)},
        "partition som": {"grid": either([2, 2], [3, 4])},
        "partition lolimot": {"rules": size.rules},
        "optimise least_squares": {},
        **{f"optimise {name}": either({}, {"epochs": 8}) for name in ("hybrid", "backprop", "adam")},
        "optimise lm": either({}, {"iterations": 4}),
        "optimise ga": population(100, "generations", 200),
        "optimise pso": population(100, "iterations", 300),
        "optimise de": population(50, "generations", 400),
        "optimise cmaes": population(16, "generations", 300),
        "optimise bee_colony": population(32, "iterations", 1000),
        "optimise ant_colony": population(50, "iterations", 500) | {"ants": either(32, 12)},
        "filter where": {},
        "filter som": {"grid": either([2, 2], [3, 4])},
        "filter outliers": {},
        "auto": {"max_rules": either(8, 2)},
        "simplify": {},
    }


@cache
def table(size):
    """Standardised inputs and a target, in which every input matters."""
    rng = np.random.default_rng(0)
    x = rng.random((size.rows, size.inputs))
    y = np.sin(3 * x[:, 0] * x[:, 1]) + np.sum((x[:, 2:] - 0.3) ** 2, axis=1) + rng.normal(0, 0.1, size.rows)
    return tuple((values - values.mean(axis=0)) / values.std(axis=0) for values in (x, y))


def columns(size):
    x, y = table(size)
    return {f"x{place}": column for place, column in enumerate(x.T)} | {"y": y}


def split(x, y, checks):
    """The training, check and test rows that `train` draws."""
    places = np.random.default_rng(SEED).permutation(len(x)) / len(x)
    parts = np.digitize(places, [0.6 if checks else 0.8, 0.8])
    return [(x[parts == part], y[parts == part]) for part in range(3)]


def spec(size, pipeline, start=None, output="y"):
    """With a `start`, its terms and rules are written out."""
    names, rules = [f"x{place}" for place in range(size.inputs)], []
    lines = [f"input {name}" for name in names]
    for place, (centres, sigmas) in enumerate(zip(start.centres.T, start.sigmas.T, strict=True) if start else ()):
        terms = [f"t{n} = gaussian({c}, {s})" for n, (c, s) in enumerate(zip(centres, sigmas, strict=True))]
        lines[place] += f" {{ {'; '.join(terms)} }}"
    for number, equation in enumerate(start.equations if start else ()):
        products = [f"{slope} * {name}" for slope, name in zip(equation, names, strict=False)]
        premise = " and ".join(f"{name} is t{number}" for name in names)
        rules.append(f"if {premise} then y = {' + '.join(products)} + {equation[-1]}")
    rules = ["rules {", *rules, "}"] if rules else []
    return fuzzydsl.parse("\n".join([*lines, f"output {output}", *rules, f"train {{ {pipeline} }}"]))


def spelled(title, options):
    verb, _, method = title.partition(" ")
    given = [f"{name} = {value}" for name, value in options.items()] + ["x0 > -1 and y < 1.5"] * (method == "where")
    if verb == "partition" or method in ("least_squares", "hybrid", "lm"):
        given.append(f"ridge = {textbook.RIDGE}")
    given += ["ridge = 0"] * (method in ("backprop", "adam")) + ["reach = 1"] * ("population" in options)
    return f"{title}({', '.join(given)})"


class Study:
    """One stage at one size."""

    def __init__(self, title, options, size):
        verb, self.size, self.checks = title.split()[0], size, title == "simplify"
        self.filters, (fitted, check, test) = verb == "filter", split(*table(size), self.checks)
        self.fitted, self.judged = fitted, test if verb in ("auto", "simplify") else fitted
        start = textbook.kmeans(*fitted, size.rules, 10, 1) if verb == "optimise" else None
        pipeline = TRAINED.format(size.rules) * self.checks + spelled(title, options)
        pipeline += "; partition grid(terms = 1)" * self.filters
        self.spec = spec(size, pipeline, start)
        options = (
            options
            | ({"start": start} if start else {})
            | ({"check": check, "rules": size.rules} if self.checks else {})
        )
        name = title.replace(" ", "_") if self.filters else title.split()[-1]
        self.textbook = partial(getattr(textbook, name), **options)
        self.is_exact = name in ("grid", "least_squares", "filter_where")

    def judge(self, theirs, model, kept):
        if self.filters:
            return within(0 if self.is_exact else 0.2, "shares kept")([theirs.mean()], np.array([kept / len(theirs)]))
        x, y = self.judged
        if self.is_exact:
            return within(0.02)(theirs(x), model.predict(x))
        return AS_GOOD(*(np.sqrt(np.nanmean((predict(x) - y) ** 2)) for predict in (theirs, model.predict)))

    def whole(self):
        def script():
            fitted, *others = split(*table(self.size), self.checks)
            predict = found = self.textbook(*fitted)
            if self.filters:
                fitted = fitted[0][found], fitted[1][found]
                predict = textbook.Sugeno.fitted(*fitted, *np.ones((2, 1, self.size.inputs)))
            textbook.assessed(predict, fitted, fitted, *(part for part in others if len(part[0])))
            return found

        ours = partial(fuzzydsl.train, self.spec, columns(self.size), jobs=1)
        return Jobs(ours, script, lambda theirs, result: self.judge(theirs, result.model, result.rows["train"]))

    def alone(self):
        recipe = Recipe(self.spec.definition)
        rows, check, _ = divide(read_rows(recipe.spec, columns(self.size)), 0.2, 0.2 * self.checks, SEED)
        model = with_learned_ranges(recipe.spec, rows, recipe.learned.ranges, widen=False)
        return Jobs(
            lambda: recipe.plan.steps[0].build().run(model, Context(rows, check, SEED)),
            partial(self.textbook, *self.fitted),
            lambda theirs, ours: self.judge(theirs, fuzzydsl.Model(ours[0]), len(ours[1])),
        )


def evaluate(size):
    options, epochs = clustering(size), {"epochs": size.either(100, 3)}
    given = spec(size, f"{spelled('partition fcm', options)}; {spelled('optimise hybrid', epochs)}")

    def script():
        found = []
        for fitted, held in textbook.folds(*table(size), 5):
            predict = textbook.hybrid(*fitted, textbook.fcm(*fitted, **options), **epochs)
            found.append(textbook.assessed(predict, fitted, held)[0][0][0])
        return np.mean(found)

    return Jobs(lambda: fuzzydsl.evaluate(given, columns(size), jobs=1)[0].scores["y"]["rmse"], script, AS_GOOD)


def estimator(size, classifies, fits):
    (x, y), options = table(size), clustering(size)
    y, kind = ((y > 0).astype(int), FuzzyClassifier) if classifies else (y, FuzzyRegressor)
    method, theirs = ("kmeans", textbook.classifier) if classifies else ("fcm", textbook.fcm)
    given = spec(size, spelled(f"partition {method}", options), output="y in {0, 1}" if classifies else "y")
    jobs = lambda: kind(spec=given, n_jobs=1).fit(x, y).predict, lambda: theirs(x, y, **options)
    if fits:
        return Jobs(*jobs, lambda *found: AS_GOOD(*(textbook.rmse(predict, x, y) for predict in found)))
    return Jobs(
        *(partial(job(), x) for job in jobs), lambda *found: AS_GOOD(*(np.sqrt(np.mean((p - y) ** 2)) for p in found))
    )


def cases():
    for size in (SMALL, LARGE):
        for title, options in stages(size).items():
            study = partial(Study, title, options, size)
            yield Case(f"{title}: train", str(size), lambda study=study: study().whole())
            if (size is SMALL and title != "simplify") or title.startswith("filter"):
                yield Case(f"{title}: alone", str(size), lambda study=study: study().alone())
        yield Case("evaluate", str(size), partial(evaluate, size))
        for classifies, name in enumerate(("FuzzyRegressor", "FuzzyClassifier")):
            for fits, method in enumerate(("predict", "fit")):
                yield Case(f"{name}.{method}", str(size), partial(estimator, size, classifies, fits))
