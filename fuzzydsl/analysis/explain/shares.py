"""Each rule's part in one output's result. The rules' contributions and the adjustments add up to that result."""

from dataclasses import dataclass, field, replace
from math import fsum, isfinite, isnan, nan
from typing import NamedTuple

import numpy as np

from fuzzydsl.analysis.terms import applied, degrees, landmarks
from fuzzydsl.compiler.arrays import Floats
from fuzzydsl.compiler.lowering.nodes import samples
from fuzzydsl.compiler.lowering.templates import operation
from fuzzydsl.ir.defuzzifiers import MAXIMA
from fuzzydsl.ir.formulas import Formula
from fuzzydsl.ir.model import Model
from fuzzydsl.ir.rules import Is
from fuzzydsl.ir.variables import Output

STRIPS = 1000  # into which a Mamdani output's range is cut, besides those around its terms' corners
TIE, FAINT = 1e-9, 1e-16


@dataclass(frozen=True)
class Share:
    rule: int  # counted from 1
    share: float  # of the say in this result. An output's add up to 1
    value: float  # what this rule proposes
    contribution: float


@dataclass(frozen=True)
class Account:
    value: float | str | None
    unit: str
    total: float  # the value, or for a classifier that class's probability
    shares: list[Share] = field(default_factory=list)  # the greatest first. A rule with no say is left out
    adjustments: dict[str, float] = field(default_factory=dict)  # what the rules do not account for, by its cause
    probabilities: dict[str, float] = field(default_factory=dict)


class Working(NamedTuple):
    model: Model
    readouts: dict[object, Floats]

    def logs(self, lower: bool = False) -> Floats:
        """Of the rules' strengths."""
        return self.readouts["lower strengths" if lower and self.model.has_intervals else "strengths"]


Parts = tuple[Floats, Floats, Floats]  # for each rule: its weight, its value and its contribution


def account(output: Output, working: Working) -> Account:
    result, fired, *channels = working.readouts[output.name, "result"].tolist()
    found = Account(output.shown(result) if isfinite(result) or not output.categories else None, output.unit, result)
    if fired != 1:
        return replace(found, adjustments={} if isnan(result) else {"default": result})
    winner = 0
    if output.categories:
        winner = list(output.categories.values).index(result) if isfinite(result) else 0
        probabilities = dict(zip(output.categories.labels, channels, strict=True))
        found = replace(found, total=channels[winner], probabilities=probabilities)
    with np.errstate(all="ignore"):
        raw = float(np.exp(channels[0])) if output.transform == "log" else channels[winner]
        if (output.name, "parties") in working.readouts:
            weights, values, contributions = _by_weight(output, working, winner, raw)
        elif output.categories:
            weights, values, contributions = _by_vote(output, working, winner, channels)
        else:
            weights, values, contributions = _by_area(output, working, raw)
    shares = [
        Share(index + 1, float(weights[index] / weights.sum()), float(values[index]), float(contributions[index]))
        for index in np.argsort(-weights, kind="stable").tolist()
        if weights[index] > 0
    ]
    adjustments = {}
    rest = raw - fsum(share.contribution for share in shares if isfinite(share.contribution))
    if abs(rest) > TIE * sum(abs(share.contribution) for share in shares):
        reduces = working.model.has_intervals and output.method in (None, "centroid")
        adjustments["type reduction" if reduces else output.method or "centroid"] = rest
    if output.clamp and not output.categories and isfinite(result - raw) and abs(result - raw) > TIE * abs(raw):
        adjustments["clamp"] = result - raw
    return replace(found, shares=shares, adjustments=adjustments)


def _split(logs: Floats, aggregation: Formula) -> Floats:
    """How rules that conclude one term divide its say: by strength, and under `max` the strongest takes it all."""
    parts = np.nan_to_num(np.exp(logs - logs.max()), nan=1.0)
    parts = 1.0 * (parts >= 1 - TIE) if operation(aggregation) == "max" else parts
    return parts / parts.sum()


def _by_weight(output: Output, working: Working, channel: int, result: float) -> Parts:
    """Weighted values. Logarithms and scores multiply, so there each rule gets its share of the result."""
    readouts, name, aggregation = working.readouts, output.name, working.model.aggregation(output)
    parties = readouts[name, "parties"].astype(int)
    weights = np.where(parties >= 0, readouts[name, "weights", channel][parties], 0.0)
    for party in np.flatnonzero(np.bincount(parties[parties >= 0]) > 1):
        weights[parties == party] *= _split(working.logs()[parties == party], aggregation)
    values = np.array([readouts[name, "values", place][parties] for place in range(len(output.labels))])
    if output.categories:
        return weights, 1 / np.exp(values - values[channel]).sum(axis=0), weights / weights.sum() * result
    if output.transform == "log":
        return weights, np.exp(values[0]), weights / weights.sum() * result
    return weights, values[0], weights * values[0]


def _by_vote(output: Output, working: Working, winner: int, probabilities: list[float]) -> Parts:
    weights, values = np.zeros((2, len(working.model.rules)))
    votes = working.model.propositions(output)
    for place, (label, probability) in enumerate(zip(output.labels, probabilities, strict=True)):
        if rules := [index for index, part, _ in votes if part.term == label]:
            weights[rules] = probability * _split(working.logs()[rules], working.model.aggregation(output))
            values[rules] = place == winner
    return weights, values, weights * values


def _by_area(output: Output, working: Working, result: float) -> Parts:
    """Mamdani: the union of the rules' sets is divided among them. Each gets its part's area and centroid.

    Those make the union's centroid. For a maximum only the union's top counts.
    """
    weights, moments = np.zeros((2, len(working.model.rules)))
    ends, aggregation = (False, True)[: 1 + working.model.has_intervals], working.model.aggregation(output)
    (positions, widths), peak = _strips(output, working, result), 0.0
    for lower in ends:
        rules, sets = _implied_sets(output, working, positions, lower)
        union = np.zeros(len(positions))
        for implied in sets:
            union = applied(aggregation, union, implied)
        if operation(aggregation) == "max":
            sets = (sets >= union * (1 - TIE)).astype(float)
        if output.method in MAXIMA:
            union = (union >= union.max() * (1 - TIE)).astype(float)
        peak = peak or union.max()  # against underflow
        parts = np.nan_to_num(sets / sets.sum(axis=0)) * (union / peak * widths)
        weights[rules] += parts.sum(axis=1)
        moments[rules] += parts @ positions
    values = moments / weights
    weights /= weights.sum()
    if abs(error := result - np.nansum(weights * values)) <= np.ptp(positions) / STRIPS + TIE * abs(result):
        values += error  # no more than the strips can miss by
    return np.nan_to_num(weights), values, weights * values


def _strips(output: Output, working: Working, result: float) -> tuple[Floats, Floats]:
    """Their middles and widths: the output's own samples, where it has them."""
    method, span = output.defuzzify, output.range or (nan, nan)
    concluded = {part.term for _, part, _ in working.model.propositions(output)}
    terms = [term for term in output.terms if term.name in concluded]
    if output.method in MAXIMA[1:]:
        return np.array([result]), np.ones(1)
    if method and method.samples:
        positions, widths = np.array(samples(span, method.samples, method.grid)).T
        return positions, np.ones(len(widths)) if output.method in MAXIMA else widths
    if all(term.family.is_point for term in terms):
        return (positions := np.unique([term.values[0] for term in terms])), np.ones(len(positions))
    edges = landmarks(terms, span, STRIPS)
    middles, widths = (edges[1:] + edges[:-1]) / 2, np.diff(edges)
    if output.method in MAXIMA:  # a peak has no width, and counts only where there is no plateau
        return np.append(middles, edges), np.append(widths, np.full(len(edges), TIE * widths.min()))
    return middles, widths


def _implied_sets(output: Output, working: Working, positions: Floats, lower: bool) -> tuple[list[int], Floats]:
    """Less those that are too faint to count, or that `max` hides beneath a stronger rule's of the same term."""
    terms, strengths = {term.name: term for term in output.terms}, np.exp(working.logs(lower))
    curves, rules, sets, concluding = dict[Is, Floats](), [], [], working.model.propositions(output)
    floors = dict.fromkeys((key[1:] for key in concluding), FAINT * max(strengths[key[0]] for key in concluding))
    for index, part, implication in concluding if operation(working.model.aggregation(output)) == "max" else ():
        floors[part, implication] = max(floors[part, implication], strengths[index] * (1 - TIE))
    for index, part, implication in concluding:
        if implication and strengths[index] >= floors[part, implication] and strengths[index] > 0:
            if part not in curves:
                ends = [degrees(terms[part.term], positions, side) for side in (False, True)]
                for hedge in reversed(part.hedges):
                    ends = [applied(hedge, end) for end in ends]
                curves[part] = (np.minimum if lower else np.maximum)(*ends)
            rules.append(index)
            sets.append(applied(implication, strengths[index], curves[part]))
    return rules, np.reshape(sets, (len(rules), len(positions)))
