"""`simplify`: a smaller model that does as well."""

from dataclasses import dataclass, replace

from fuzzydsl.compiler.predictor import Predictor
from fuzzydsl.data.rows import Rows
from fuzzydsl.ir.model import Model
from fuzzydsl.ir.numbers import Numbering
from fuzzydsl.ir.options import option, real
from fuzzydsl.ir.rules import tests_in
from fuzzydsl.training.consequents import MAX_COLUMNS
from fuzzydsl.training.objective import Objective
from fuzzydsl.training.optimise import Optimiser, Trials
from fuzzydsl.training.optimise.adam import Adam
from fuzzydsl.training.optimise.least_squares import LeastSquares
from fuzzydsl.training.optimise.lm import LEARN_EVERY, Lm
from fuzzydsl.training.rewriting import inputs_used, without_zeros
from fuzzydsl.training.rounding import probe_rows
from fuzzydsl.training.scores import deviations, errors
from fuzzydsl.training.simplify import cuts
from fuzzydsl.training.stage import Context, Refusal, Stage
from fuzzydsl.training.teaching import between, taught

KINDS = cuts.idle_inputs, cuts.idle_tests, cuts.idle_rules, cuts.like_terms
ROUNDS = 3
PATIENCE = 3  # single cuts of a kind that may fail before the next kind has its turn
MOST_ROWS = 20_000  # on which trials are retuned
LM_NUMBERS = 1_500  # beyond which a step of `lm` takes too long to repeat for each trial
LEAST_GAIN = 0.002  # of the squared error, from one update of `lm`'s prior to the next
FAR = 1.01  # times the limit on the error: more than such gains would make up
EXACT = 1e-7  # of the output's deviation: an error this small is rounding


@dataclass(frozen=True, kw_only=True)
class Simplify(Stage):
    """Drops idle inputs, rules and tests, merges like terms, and retunes. It never changes what is `fixed`, and never
    leaves a gap where a rule fired before."""

    tolerance: float = option(0.02, real(0, 10), "the share by which the check error may grow")

    def run(self, model: Model, context: Context) -> tuple[Model, Rows]:
        if not model.rules:
            raise Refusal("there are no rules to simplify", "write some, or put `partition` or `auto` before this")
        judge, simple = _Judge(model, context, self.tolerance), model
        for turn in range(ROUNDS):
            before = simple
            for place, kind in enumerate(KINDS[2:] + KINDS[:2] if _has_own_terms(simple) else KINDS, 1):
                simple = _cut_down(simple, kind, judge)
                context.advance(turn * len(KINDS) + place, ROUNDS * len(KINDS))
            if simple is before:
                break
        if simple is not model:
            simple = without_zeros(judge.retuned(simple) or simple)
        context.notes.append(_summary(model, simple))
        return simple, context.rows


class _Judge:
    """Cuts are ranked and retuned on the training rows. The check rows only say yes or no."""

    def __init__(self, model: Model, context: Context, tolerance: float) -> None:
        self.rows, self.check = context.rows.thinned(MOST_ROWS), context.check
        lessons = self.rows
        if not any(output.categories for output in model.outputs):  # or retuning would fit the few rows too closely
            probes = between(self.rows, context.rng())
            lessons = taught(self.rows, probes, Predictor(model).compiled(probes.inputs)[0])
        self.context = replace(context.child(0).quiet(), rows=lessons, check=self.check[:0], scaled=True)
        self.reference, self.probes = context.rows, probe_rows(model, self.rows)
        fitted, checked = errors(model, self.reference, self.rows, self.check)
        noise = EXACT * float(deviations(self.rows.targets)[0]) if len(model.outputs) == 1 else EXACT
        self.limit, self.optimism = max(noise, (1 + tolerance) * checked), max(0.0, checked**2 - fitted**2)
        self.training_limit, self.numbers = max(self.limit, (1 + tolerance) * fitted), _size(model)
        self.given, self.gaps, self.refused = model, self.unfired(model), list[Model]()

    def unfired(self, model: Model) -> int:
        return Predictor(model).compiled(self.probes)[1].unfired

    def passes(self, model: Model) -> bool:
        if cuts.has_strayed(model, self.given, self.rows):
            return False
        fitted, checked = errors(model, self.reference, self.rows, self.check)
        suits = checked <= self.limit and self.expected(model, fitted) <= self.training_limit
        return suits and self.unfired(model) <= self.gaps

    def expected(self, model: Model, fitted: float) -> float:
        """Among many trials, some suit the check rows by luck. So the training error must pass too, once it is raised
        by the given model's own gap between the two. That gap shrinks with the numbers, though more slowly."""
        return float((fitted**2 + self.optimism * (_size(model) / self.numbers) ** 0.25) ** 0.5)

    def is_far(self, model: Model) -> bool:
        return self.expected(model, errors(model, self.reference, self.rows)[0]) > FAR * self.training_limit

    def accepted(self, model: Model) -> Model | None:
        """The model if it is good enough, or else the same retuned if that is."""
        if _concluded(model) != _concluded(self.given) or model in self.refused:  # a later round offers the same cuts
            return None
        plain = (len(model.rules) == 1 and cuts.unconditional(model, self.rows)) or model
        if not (found := plain if self.passes(plain) else self.retuned(plain)):
            self.refused.append(model)
        return found

    def retuned(self, model: Model) -> Model | None:
        try:
            tuned = tuner.run(model, self.context.child(0))[0] if (tuner := _tuner(model, self)) else None
        except Refusal:
            return None
        return tuned if tuned and self.passes(tuned) else None


@dataclass(frozen=True, kw_only=True)
class _Retuning(Lm):
    """It gives up on a model that has all but settled while far from passing."""

    judge: _Judge

    def trials(self, objective: Objective) -> Trials:
        trials, losses = super().trials(objective), []
        for point, loss in trials:
            yield point, loss
            losses.append(loss)
            if len(losses) > LEARN_EVERY and loss > (1 - LEAST_GAIN) * losses[-1 - LEARN_EVERY]:
                if not self.judge.is_far(objective.space.model_at(point)):
                    yield from trials
                return


def _cut_down(model: Model, kind: cuts.Kind, judge: _Judge) -> Model:
    """Make many of the cheapest cuts at once: half as many after each failure, and twice as many after a success."""
    failed: set[object] = set()
    offer, size = kind(model, judge.rows), 0
    while len(failed) < PATIENCE and (open_cuts := [cut for cut in offer.cuts if cut not in failed]):
        size = min(size or len(open_cuts), (len(open_cuts) + 1) // 2)
        if smaller := judge.accepted(offer.apply(open_cuts[:size])):
            model, offer, size = smaller, kind(smaller, judge.rows), 2 * size
        elif size > 1:
            size //= 2
        else:
            failed.add(open_cuts[0])
    return model


def _has_own_terms(model: Model) -> bool:
    """If so, each set of tested inputs would need kernels of its own, and so inputs wait until terms have merged."""
    tests = [test for rule in model.rules for test in tests_in(rule.premise)]
    return len(set(tests)) == len(tests)


def _tuner(model: Model, judge: _Judge) -> Optimiser | None:
    numbers = _size(model)
    if model.stepped:
        return None
    if model.feeding or not all(map(model.has_equations, model.outputs)) or numbers > MAX_COLUMNS:
        return Adam(epochs=40)
    return _Retuning(iterations=20, judge=judge) if numbers <= LM_NUMBERS else LeastSquares()


def _size(model: Model) -> int:
    return max(1, sum(Numbering(model).free))


def _concluded(model: Model) -> set[str]:
    return {part.variable for rule in model.rules for part in rule.conclusions}


def _summary(old: Model, new: Model) -> str:
    sizes = [
        (len(model.rules), sum(len(v.terms) for v in model.all_variables.values()), sum(Numbering(model).free))
        for model in (old, new)
    ]
    if sizes[0] == sizes[1]:
        return "nothing can go within the tolerance"
    changes = [f"{noun} from {a:,} to {b:,}" for a, b, noun in zip(*sizes, ("rules", "terms", "numbers"), strict=True)]
    dropped = [f"`{name}`" for name in inputs_used(old) if name not in inputs_used(new)]
    return f"cut {', '.join(changes)}" + f"; no rule needs {', '.join(dropped)} now" * bool(dropped)
