"""Limits that a plan is seen to break before any stage has run."""

from itertools import cycle
from math import prod

from fuzzydsl.ir.model import MAX_RULES, Model
from fuzzydsl.training.plan import Candidates, KeepBest, Step, Steps, genes
from fuzzydsl.training.stage import Refusal

MAX_CANDIDATES = 1_000


def candidate_count(steps: Steps) -> int:
    """The most that there are at a time: each fork multiplies them, until `keep best`."""
    most = alive = 1
    for item in steps:
        if isinstance(item, Candidates):
            alive *= sum(candidate_count(branch) for _, branch in item.branches)
        most, alive = max(most, alive), 1 if isinstance(item, KeepBest) else alive
    return most


def check_populations(model: Model, steps: Steps) -> None:
    """A partition that states its size tells a later population's. Any other is checked when its turn comes."""
    numbers: dict[str, int] = {}
    for item in steps:
        for _, branch in item.branches if isinstance(item, Candidates) else ():
            check_populations(model, branch)
        if not isinstance(item, Step) or genes((item,)) or item.verb not in ("partition", "optimise", "filter"):
            numbers = {}
        elif item.verb == "partition":
            numbers = _numbers(model, item)
            if item.method == "grid":
                _check_grid(model, item)
        elif numbers and "population" in dict(item.options) and hasattr(item.stage, "evolve"):
            try:
                (stage := item.build()).check_size(numbers.get(stage.tune) or sum(numbers.values()))
            except Refusal as refusal:
                model.origin.scope.report.error(item.span, *refusal.args)


def _check_grid(model: Model, step: Step) -> None:
    """Only a warning, as an input that turns out constant gets just one term."""
    stage = step.build()
    if len(stage.terms) in (1, len(model.inputs)) and model.outputs and not model.trained:
        counts = (len(v.terms) or len(v.all_terms) or count for v, count in zip(model.inputs, cycle(stage.terms)))
        try:
            stage.check_size(model, prod(counts), stage.smaller)
        except Refusal as refusal:
            model.origin.scope.report.warning(step.span, *refusal.args)


def _numbers(model: Model, step: Step) -> dict[str, int]:
    """How many it makes at least, by the name that `tune` has for them."""
    stage, inputs = step.build(), sum(not variable.categories for variable in model.inputs)
    if step.method == "grid" and not any(variable.terms for variable in model.inputs):
        rules, terms = min(stage.terms) ** inputs, min(stage.terms)
    elif isinstance(getattr(stage, "rules", None), range):
        rules = terms = stage.rules[0]
    else:
        return {}
    width = 1 + inputs * (stage.consequent == "linear")
    return {"premises": 2 * terms * inputs, "consequents": rules * width} if rules <= MAX_RULES else {}
