"""A network as rules on the user's own variables."""

from math import exp

import numpy as np

from fuzzydsl.data.features import Feature, features
from fuzzydsl.ir.expressions import Call, Expression, Number
from fuzzydsl.ir.model import Model
from fuzzydsl.ir.variables import Term
from fuzzydsl.training.auto.networks import Network
from fuzzydsl.training.rule_bases import cluster_partition, equations, everywhere, with_rules
from fuzzydsl.training.stage import Context


def as_model(network: Network, context: Context) -> Model:
    spec, floors = network.view.applied(network.spec), dict(network.view.floors)
    families, (centres, sigmas, coefficients) = spec.origin.scope.families, network.numbers()
    used = np.flatnonzero(coefficients[:, :, :-1].any(axis=(0, 1))).tolist() or [0]
    known = features(spec)
    columns = [known[network.columns[place]] for place in used]

    def basis(feature: Feature) -> Expression:
        floor = floors.get(feature.variable.name)
        return Call("log", (Call("max", (feature.expression, Number(floor))),)) if floor else feature.expression

    def term(feature: Feature, name: str, centre: float, sigma: float) -> Term:
        if feature.variable.name in floors:
            return Term(name, families["log_gaussian"], (Number(exp(centre)), Number(sigma)))
        return Term(name, families["gaussian"], (Number(centre), Number(sigma)))

    tested = network.tested
    order = np.argsort(centres[:, tested[0]], kind="stable") if network.size > 1 else [0]
    if network.size > 1:
        premises = [known[network.columns[place]] for place in tested]
        partition = cluster_partition(premises, centres[order][:, tested], sigmas[order][:, tested], term)
    else:
        partition = everywhere(columns[0].variable, spec)
    conclusions = [equations(spec, list(map(basis, columns)), rule[:, [*used, -1]]) for rule in coefficients[order]]
    return with_rules(spec, partition._replace(conclusions=conclusions), context.notes)
