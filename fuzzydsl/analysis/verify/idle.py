"""Rules that can never fire."""

from dataclasses import replace
from math import inf

import numpy as np

from fuzzydsl.analysis.verify.boxes import Axis, Space
from fuzzydsl.analysis.verify.never import Never
from fuzzydsl.analysis.verify.search import search
from fuzzydsl.analysis.verify.subject import STRIPS, bare_inputs
from fuzzydsl.compiler.graph import Node, ordered
from fuzzydsl.compiler.lowering import lower
from fuzzydsl.compiler.reverse import only
from fuzzydsl.compiler.tape import Tape
from fuzzydsl.compiler.unroll import unroll
from fuzzydsl.ir.model import Model
from fuzzydsl.ir.rules import tests_in

PROBES, MOST_SEARCHES = 2_048, 200


def idle_rules(model: Model, steps: float) -> list[int]:
    """Counted from 1. Each is proved; one that might be idle is left out."""
    inputs = bare_inputs(model)
    outputs = tuple(replace(output, default=output.fallback) for output in model.outputs)
    program = lower(replace(model, inputs=inputs, outputs=outputs), standalone=True, bounding=STRIPS)
    flat = unroll(only(program, "degree"))
    axes = list(map(Axis, inputs))
    fires = {number: _fires(strength) for number, strength in enumerate(flat.strengths, 1) if not _is_unused(strength)}
    held = {output.name for output in model.holding}  # could be anything, as could what is worked out from those
    for output in model.evaluation_order:
        held |= {output.name} if held.intersection(model.reads[output.name]) else set()
    chains = any(block.chaining == "degree" for block in model.blocks)
    unknown = set(model.all_outputs) if held and chains else held
    fires = {
        n: node
        for n, node in fires.items()
        if not any(t.variable in unknown for t in tests_in(model.rules[n - 1].premise))
    }
    if not fires:
        return []
    space, tape = Space(axes, flat.inputs, list(fires.values())), Tape(flat.inputs, list(fires.values()))
    rows = space.points(*space.whole(PROBES), np.random.default_rng(0))
    seen = np.any([(tape(part, part).low > 0.5).any(axis=0) for part in np.array_split(rows, 16)], axis=0)
    possible = tape(*space.whole()).high[0] > 0.5
    numbers = np.array(list(fires))
    doubtful = numbers[possible & ~seen].tolist()
    doubtful = sorted(doubtful, key=lambda number: not _reads_twice(fires[number]))[:MOST_SEARCHES]
    proved = [n for n in doubtful if search(Never(axes, flat.inputs, fires[n]), steps / MOST_SEARCHES, 0).proved]
    return sorted([*numbers[~possible].tolist(), *proved])


def _is_unused(strength: Node) -> bool:
    return strength.is_constant and strength.value != strength.value


def _fires(strength: Node) -> Node:
    return strength.args[0] > -inf if strength.op == "exp" else strength > 0


def _reads_twice(fires: Node) -> bool:
    """Only then can a rule be idle though each of its tests can hold."""
    readings = [node.args[1] for node in ordered([fires]) if node.op == "term"]
    return len(set(readings)) < len(readings)
