"""From a spec and its rows to a fitted model. Nothing here is ever given a test row."""

from dataclasses import replace
from functools import partial
from math import inf
from time import monotonic
from typing import cast

import numpy as np

from fuzzydsl import parallel
from fuzzydsl.data.ranges import with_learned_ranges
from fuzzydsl.data.rows import Rows
from fuzzydsl.ir.model import Model, Verbatim
from fuzzydsl.training import journal, registry, remote
from fuzzydsl.training.assessment import require_moderate, require_rows
from fuzzydsl.training.blas import single_threaded_blas
from fuzzydsl.training.drafts import Drafts
from fuzzydsl.training.learned import Learned
from fuzzydsl.training.naming import named
from fuzzydsl.training.pipeline import Candidate, Pipeline
from fuzzydsl.training.plan import Plan, Step, all_steps, candidate_names, chooses, for_refit, searches, starts_afresh
from fuzzydsl.training.plan_reader import read_plan
from fuzzydsl.training.stage import Context, Report

CUT_SHORT = "training reached its time limit, and kept the best model so far"


class Recipe:
    """A spec, made ready to be fitted to any rows."""

    def __init__(self, spec: Model, refit: bool = False) -> None:
        if refit and not spec.rules:
            raise spec.origin.error("train", "there are no rules to refit", "train without --refit")
        plan = read_plan(spec) or Plan()
        steps = for_refit(plan.steps, iter(spec.trained.chosen if spec.trained else ())) if refit else plan.steps
        if all(step.verb == "filter" for step in all_steps(steps)):
            steps = (*steps, implied := _implied_step(spec, refit))
            spec = replace(spec, train=spec.train or Verbatim(f"train {{ {implied.title} }}"))
        self.plan, self.afresh = replace(plan, steps=steps), starts_afresh(steps)
        self.learned = Learned.still_in(spec)
        self.renamed = () if refit else self.learned.terms
        self.spec = self.learned.forgotten(spec) if self.afresh else spec

    @property
    def chooses(self) -> bool:
        return chooses(self.plan.steps)

    @property
    def inherits(self) -> bool:
        """Whether numbers from earlier training live on, and with them whatever rows that training saw."""
        return bool(self.spec.trained) and self.builds_on_spec

    @property
    def builds_on_spec(self) -> bool:
        """Whether training starts from the spec's terms or rules, which the trained model then no longer shows."""
        return not self.afresh or any(variable.terms for variable in self.spec.inputs)

    def fit(
        self,
        rows: Rows,
        check: Rows,
        seed: np.random.SeedSequence,
        progress: Report | None = None,
        drafts: Drafts | None = None,
    ) -> Candidate:
        """The rows must be complete. A time limit takes effect once there is a model to keep."""
        require_rows(rows, 2)
        require_moderate(rows)
        if self.chooses and not len(check):
            fix = "set `check = 20%` in the `data` statement"
            raise self.spec.origin.error("train", "choosing between models needs check rows, and there are none", fix)
        ranged = partial(with_learned_ranges, self.spec, names=self.learned.ranges, widen=not self.afresh)
        context = Context(rows, check, seed, self.plan.scale != "none", progress=progress)
        made, deadline = drafts or Drafts(rows, check), monotonic() + (self.plan.time_limit or inf)
        pipeline = Pipeline(rows, ranged, made, is_timed=deadline < inf)
        if searches(self.plan.steps):
            remote.expect(len(rows))
        with single_threaded_blas():
            try:
                with parallel.until(lambda: monotonic() > deadline and bool(made.latest)):
                    result = pipeline.run(self.plan.steps, Candidate(ranged(rows), rows), context)
            except parallel.Stopped:
                parallel.check()  # in case it was not the time limit
                tried = made.candidates
                untried = tuple(name for name in candidate_names(self.plan.steps) if name not in tried)
                result = replace(cast(Candidate, made.best()), is_cut_short=True, untried=untried)
                journal.give_up()
        if not result.model.rules:
            raise self.spec.origin.error("train", "training made no rules", "add a `partition` stage")
        made.settle(result)
        if result.model.requirements:
            from fuzzydsl.training.require import Require

            step = Step("require", "require", Require)
            with single_threaded_blas():
                met = pipeline.step(step, result, context.child(len(self.plan.steps)))
            result = replace(met, unconstrained=None if met.model == result.model else result.model)
            made.settle(result)
        return replace(result, model=self.named(result))

    def named(self, candidate: Candidate) -> Model:
        return named(candidate.model, candidate.rows, self.renamed)


def _implied_step(spec: Model, refit: bool) -> Step:
    if not spec.rules:
        verb, method = "auto", "auto"
    elif spec.stepped:
        verb, method = "optimise", "de"
    elif spec.feeding or not all(map(spec.has_equations, spec.outputs)):
        verb, method = "optimise", "adam"
    else:
        verb, method = "optimise", "least_squares" if refit and spec.train else "hybrid"
    return Step(verb, method, registry.stage_class(verb, method))
