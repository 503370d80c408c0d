"""`auto`: the recipe for a table, when the user has none."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import product
from math import inf

import numpy as np

from fuzzydsl.compiler.arrays import Floats
from fuzzydsl.compiler.predictor import Predictor
from fuzzydsl.data.features import features
from fuzzydsl.data.rows import Rows
from fuzzydsl.errors import counted
from fuzzydsl.ir.check import prelude
from fuzzydsl.ir.model import Model
from fuzzydsl.ir.options import option, whole
from fuzzydsl.ir.variables import Output
from fuzzydsl.training.auto.networks import FIRST_LOOK, MOST_COLUMNS, Network, View
from fuzzydsl.training.auto.refitting import refitted
from fuzzydsl.training.auto.trials import PLENTY, Bench, Trial
from fuzzydsl.training.auto.writing import as_model
from fuzzydsl.training.consequents import check_columns
from fuzzydsl.training.optimise.lm import Lm
from fuzzydsl.training.sampling import LARGE, Samples
from fuzzydsl.training.scores import deviations, headline
from fuzzydsl.training.stage import Context, Refusal, Stage

POLISHES = (30, 2.0), (60, 1.5), (120, 1.0), (240, 1.0)  # iterations and caution
ROWS_PER_RULE = 6  # at least
# Margins, in standard errors: to leave the one linear rule, to transform, and to take more rules.
FROM_LINEAR, TO_TRANSFORM, TO_GROW = 1.7, 1.2, 0.5
# Work is counted in multiplications, never in seconds, so that a seed gives the same model on a slow machine.
MOST_WORK = 2e10  # in one iteration
REFIT_WORK = 2e11  # for each network
POLISH_WORK = 8e7  # for each training row, on training the chosen size for longer


@dataclass(frozen=True, kw_only=True)
class Auto(Stage):
    """Gaussian rules with linear equations, trained by `lm`. Cross-validation on the training rows chooses how many,
    which skewed columns to take logarithms of, which inputs to leave out and how long to train."""

    max_rules: int = option(16, whole(1, 256), "the most rules to consider")

    def run(self, model: Model, context: Context) -> tuple[Model, Rows]:
        scope, built_in = model.origin.scope, prelude()
        own = [
            name
            for name in ("gaussian", "log_gaussian", "trapezoid")
            if scope.families[name] != built_in.families[name]
        ]
        if own := own + ["product"] * (scope.norms["product"] != built_in.norms["product"]):
            raise Refusal(
                f"`auto` writes its rules with the built-in `{own[0]}`, which this spec redefines", "rename yours"
            )
        check_columns(len(features(model)) + 1)
        floored = _floored(model, context.rows)
        chooser = _Chooser(floored, self.max_rules, context)
        network = chooser.choose() if chooser.bench.parts else Network.fitted(floored, View(), 1, context)
        return _without_idle_floors(as_model(network, context), model, context), context.rows


class _Chooser:
    def __init__(self, spec: Model, max_rules: int, context: Context) -> None:
        self.spec, self.context, self.bench = spec, context, Bench(context)
        self.rows = max([len(fitted) for fitted, _ in self.bench.parts], default=0)
        most = min(max_rules, self.rows // (2 * ROWS_PER_RULE) * 2)
        sizes = sorted({min(2**power, most) for power in range(1, 9)} - {0, 1})
        self.sizes = [size for size in sizes if self.work(size) <= MOST_WORK]
        self.least, self.unit = inf, float(deviations(context.rows.targets)[0])

    def choose(self) -> Network:
        views = _views(self.spec, self.context.rows)
        linear = _simplest([self.trial(view, 1) for view in views], TO_TRANSFORM + 0.5)
        best, tried = linear, [linear]
        if self.sizes:
            self.advance(1)
            probe = min(self.sizes, key=lambda size: abs(size - 4))
            first = _simplest([self.trial(view, probe) for view in views], TO_TRANSFORM)
            self.advance(2)
            tried += self.ladder(first, linear)
            self.advance(4)
            tamed = {trial.tamed(): trial for trial in tried[1:]}
            if (grown := tamed[_simplest(list(tamed), TO_GROW)]).tamed().loss < linear.tamed().loss:
                grown = self.polished(self.pruned(grown))
            best = grown if grown.beats(linear, FROM_LINEAR) else linear
        self.advance(5)
        self.report(best, tried)
        return self.finished(best, tried)

    def advance(self, done: int) -> None:
        self.context.advance(done, 6, headline(self.spec, self.least, self.unit))

    def offer(self, network: Network) -> None:
        self.context.offer(lambda: as_model(network, replace(self.context.quiet(), rows=self.bench.parts[-1][0])))

    def run(self, make: Callable[[int, Context], Network], lm: Lm) -> Trial:
        if (trial := self.bench.run(make, lm)).loss < self.least:
            self.least = trial.loss
            self.offer(trial.networks[-1])
        return trial

    def work(self, size: int) -> float:
        """Of one iteration on one fold."""
        columns = min(MOST_COLUMNS, len(features(self.spec)))
        classes = [len(output.categories.labels) if output.categories else 1 for output in self.spec.outputs]
        numbers = size * (2 * columns + (columns + 1) * sum(classes))
        return sum(self.rows * k * (size * (2 * columns + (columns + 1) * k)) ** 2 for k in classes) + numbers**3

    def trial(self, view: View, size: int) -> Trial:
        return self.run(lambda _, context: Network.fitted(self.spec, view, size, context), FIRST_LOOK)

    def pruned(self, trial: Trial) -> Trial:
        """Without the inputs that can be shuffled at no cost, if it then does as well but for noise."""
        rng, rises = self.context.rng(), np.zeros(len(self.spec.inputs))
        for network, (_, held) in zip(trial.networks, self.bench.parts, strict=True):
            copies = held[np.tile(np.arange(len(held)), len(rises))]
            copies = replace(copies, inputs=copies.inputs.copy("F"))
            for place, block in enumerate(np.split(copies.inputs, len(rises))):
                block[:, place] = rng.permutation(block[:, place])
            rises += self.bench.losses(network, copies).reshape(len(rises), -1).sum(axis=1)
        idle = rises / len(trial.losses) < 1.03 * trial.loss
        if idle.all() or not idle.any():
            return trial
        dropped = frozenset(variable.name for variable, flag in zip(self.spec.inputs, idle, strict=True) if flag)
        lean = self.trial(replace(trial.view, dropped=dropped), trial.size)
        return trial if trial.beats(lean, TO_GROW) or lean.loss > 1.03 * trial.loss else lean

    def ladder(self, first: Trial, linear: Trial) -> list[Trial]:
        """Each size in turn, until two in a row bring nothing."""
        trials: list[Trial] = []
        for size in self.sizes:
            trials.append(first if size == first.size else self.trial(first.view, size))
            losses = [trial.tamed().loss for trial in (linear, *trials)]
            if len(losses) > 2 and min(losses[-2:]) > min(losses[:-2]):
                break
        return trials

    def polished(self, trial: Trial) -> Trial:
        """Trained on, each time for longer and with less caution, while the held-out rows gain by it."""
        budget = POLISH_WORK * max(self.rows, 1_000) / self.work(trial.size) / len(self.bench.parts)
        for iterations, caution in POLISHES:
            if (steps := int(min(iterations, budget))) < 10:
                break
            budget -= steps
            longer = self.continued(trial, Lm(iterations=steps, caution=caution))
            if not (longer.beats(trial, TO_GROW) or longer.tamed().beats(trial.tamed(), TO_GROW + 1.5)):
                break
            trial = longer
        return trial

    def continued(self, trial: Trial, lm: Lm) -> Trial:
        return self.run(lambda number, context: trial.networks[number].trained(lm, context), lm)

    def finished(self, trial: Trial, tried: list[Trial]) -> Network:
        if trial.size == 1:
            return Network.fitted(self.spec, trial.view, 1, self.context)
        rows, peers = self.context.rows, [peer for peer in tried if peer.size > 1 and peer.loss < 1.2 * trial.loss]
        if len(rows) <= LARGE:
            return refitted(trial, peers, self.refit(trial, len(rows), 5), self.bench, self.context)
        samples = Samples(len(rows), self.context.rng())
        first, *others = samples.sizes(LARGE, 4)
        context = replace(self.context, rows=rows[samples.of(first)])
        network = refitted(trial, peers, self.refit(trial, first, 5), self.bench, context)
        for size in others:
            self.offer(network)
            sample = rows[samples.of(size)]
            context = replace(self.context, rows=sample, title=f"{self.context.title} on {size:,} rows")
            context.advance(0, 1)
            network = network.trained(self.refit(trial, size, 3), context, shown=True)
        return network

    def refit(self, trial: Trial, rows: int, least: int) -> Lm:
        affordable = REFIT_WORK / self.work(trial.size) * self.rows / rows
        if rows >= PLENTY:  # long training does no harm then
            return Lm(iterations=int(np.clip(affordable, least, 150)), caution=1.0)
        return replace(trial.lm, iterations=int(np.clip(affordable, least, 25)))

    def report(self, best: Trial, tried: list[Trial]) -> None:
        unit, view = self.unit, best.view
        choices = [counted(best.size, "rule") if best.size > 1 else "one linear rule"]
        logged = [f"`{name}`" for name in (*dict(view.floors), *view.logged) if name not in view.dropped]
        dropped = [f"`{variable.name}`" for variable in self.spec.inputs if variable.name in view.dropped]
        choices += [
            f"{words} {', '.join(names)}"
            for words, names in (("logarithms of", logged), ("leaving out", dropped))
            if names
        ]
        shown = [best if trial.size == best.size else trial for trial in tried]
        errors = ", ".join(f"{trial.size}: {headline(self.spec, trial.loss, unit):.4g}" for trial in shown)
        if any(trial.size > best.size and trial.loss < best.loss for trial in shown):
            errors += "; the gain from more rules is too small or too uneven to rely on"
        self.context.notes.extend([f"chose {'; '.join(choices)}", f"held-out error by number of rules: {errors}"])


def _floored(model: Model, rows: Rows) -> Model:
    """An output that is never negative, and whose limits the user has left open, is clamped at 0."""
    declared = rows.dataset.model.variables

    def floored(output: Output) -> Output:
        left_open = not (declared[output.name].range or output.clamp or output.categories)
        return (
            replace(output, range=(0.0, inf), clamp=True)
            if left_open and rows.columns[output.name].min() >= 0
            else output
        )

    return replace(model, outputs=tuple(map(floored, model.outputs)))


def _without_idle_floors(model: Model, plain: Model, context: Context) -> Model:
    """A floor stays only if some training row needs it."""
    outputs, predicted = [], Predictor(model).rows(context.rows.inputs)[0]
    for output, original, column in zip(model.outputs, plain.outputs, predicted.T, strict=False):
        needed = output.clamp != original.clamp and bool(column.min() == 0)
        context.notes.extend([f"`{output.name}` is never negative in the data, so it is clamped at 0"] * needed)
        outputs.append(output if needed else replace(output, range=original.range, clamp=original.clamp))
    return replace(model, outputs=tuple(outputs))


def _simplest(trials: list[Trial], margin: float) -> Trial:
    """The first that the best does not clearly beat."""
    best = min(trials, key=lambda trial: trial.loss)
    return next(trial for trial in trials if not best.beats(trial, margin))


def _views(spec: Model, rows: Rows) -> list[View]:
    """The plain one first; then with logarithms of the skewed inputs, of the skewed outputs, and of both."""
    floors = tuple(
        (v.name, float(f"{v.range[0] / 3:.1g}"))
        for v in spec.inputs
        if v.range and v.range[0] > 0 and v.outside != "extrapolate" and _is_skewed(rows.columns[v.name])
    )
    plain = [o for o in spec.outputs if not o.categories and o.transform == "none" and not (o.range and o.range[0] < 0)]
    logged = tuple(o.name for o in plain if _is_skewed(rows.columns[o.name]))
    return [
        View(inputs, outputs) for outputs, inputs in product(dict.fromkeys([(), logged]), dict.fromkeys([(), floors]))
    ]


def _is_skewed(column: Floats) -> bool:
    """Positive, over a wide span, and clearly more even on a logarithmic axis."""
    if column.min() <= 0 or column.max() < 4 * column.min():
        return False
    raw, logarithmic = (float(np.mean(((x - x.mean()) / x.std()) ** 3)) for x in (column, np.log(column)))
    return raw > 0.8 and abs(logarithmic) < 0.7 * raw
