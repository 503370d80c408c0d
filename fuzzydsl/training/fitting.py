"""From a spec and its rows to a fitted model. Nothing here is ever given a test row."""

from dataclasses import replace
from functools import partial

import numpy as np

from fuzzydsl.data.ranges import with_learned_ranges
from fuzzydsl.data.rows import Rows
from fuzzydsl.errors import DataError, counted
from fuzzydsl.ir.model import Model, Verbatim
from fuzzydsl.ir.numbers import has_fixed
from fuzzydsl.training import registry
from fuzzydsl.training.blas import single_threaded_blas
from fuzzydsl.training.pipeline import Candidate, Pipeline
from fuzzydsl.training.plan import Plan, Step, all_steps, chooses, for_refit, starts_afresh
from fuzzydsl.training.plan_reader import read_plan
from fuzzydsl.training.stage import Context, Progress


class Recipe:
    """A spec, made ready to be fitted to any rows."""

    def __init__(self, spec: Model, refit: bool = False) -> None:
        if not spec.rules and (refit or not spec.train):
            fix = (
                "train without --refit"
                if spec.train
                else "write some, or add: train { partition grid; optimise hybrid }"
            )
            raise spec.origin.error("train ", f"there are no rules to {'refit' if refit else 'train'}", fix)
        plan, self.refit, record = read_plan(spec) or Plan(), refit, spec.trained
        steps = for_refit(plan.steps, record.chosen if record else ()) if refit else plan.steps
        if not spec.train or (refit and all(step.verb == "filter" for step in all_steps(steps))):
            method = (
                "adam"
                if not all(map(spec.has_equations, spec.outputs))
                else "least_squares"
                if spec.train
                else "hybrid"
            )
            steps = (*steps, Step("optimise", method, registry.stage_class("optimise", method)))
            spec = replace(spec, train=spec.train or Verbatim(f"train {{ optimise {method} }}"))
        self.plan, self.afresh = replace(plan, steps=steps), starts_afresh(steps)
        relearned = record.learned_ranges if record else ()
        self.learned_ranges = [name for name, v in spec.variables.items() if name in relearned or not v.range]
        self.inherited_terms = record.learned_terms if record else ()
        self.spec = self._without_learned_terms(spec) if self.afresh else spec

    @property
    def chooses(self) -> bool:
        return chooses(self.plan.steps)

    @property
    def inherits(self) -> bool:
        """Whether numbers from earlier training live on, and with them whatever rows that training saw."""
        return bool(self.spec.trained) and not (
            self.afresh and not any(variable.terms for variable in self.spec.inputs)
        )

    def _without_learned_terms(self, spec: Model) -> Model:
        """So that a trained model trains again just as its spec did."""
        inputs = [
            v if v.name not in self.inherited_terms or has_fixed(v.terms) else v.with_terms(()) for v in spec.inputs
        ]
        return replace(spec, inputs=tuple(inputs))

    def fit(self, rows: Rows, check: Rows, seed: np.random.SeedSequence, progress: Progress | None = None) -> Candidate:
        """The rows must be complete."""
        if len(rows) < 2:
            raise DataError(
                f"{rows.dataset.table.title}: error: {counted(len(rows), 'complete row')} cannot train a model"
            )
        if self.chooses and not len(check):
            fix = "set `check = 20%` in the `data` statement"
            raise self.spec.origin.error("train ", "choosing between models needs check rows, and there are none", fix)
        ranged = partial(with_learned_ranges, self.spec, names=self.learned_ranges, widen=not self.afresh)
        context = Context(rows, check, seed, self.plan.scale != "none", progress=progress)
        with single_threaded_blas():
            result = Pipeline(rows, ranged).run(self.plan.steps, Candidate(ranged(rows), rows), context)
        if not result.model.rules:
            raise self.spec.origin.error("train ", "training made no rules", "add a `partition` stage")
        return result

    def learned_terms(self, model: Model) -> tuple[str, ...]:
        def made(name: str) -> bool:
            before, after = (m.variables[name].terms for m in (self.spec, model))
            return name in self.inherited_terms or [(t.name, t.family) for t in before] != [
                (t.name, t.family) for t in after
            ]

        return tuple(name for name, variable in model.variables.items() if variable.terms and made(name))
