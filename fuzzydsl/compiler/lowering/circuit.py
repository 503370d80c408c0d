"""All degrees of a row as one circuit of gates: terms, hedges, norms and weights.

A gate is made once however many rules need it, so a grid shares its partial products. Gates of one template are
computed by one loop, in which a gate may read an earlier one.
"""

from collections.abc import Callable, Sequence, Set
from dataclasses import dataclass
from functools import reduce

from fuzzydsl.compiler.graph import Array, Node, replaced, variable, whole
from fuzzydsl.compiler.lowering.templates import Template, Use, combination, fill, operand
from fuzzydsl.compiler.program import Builder
from fuzzydsl.ir.formulas import Formula

Writer = Callable[[Builder, Array, Node], None]  # of some degrees, from a place on


@dataclass(eq=False, slots=True)
class Gate:
    template: Template
    operands: tuple["Gate", ...]
    use: Use
    level: int
    place: int = -1  # in the array of degrees, once the circuit is written


class Circuit:
    def __init__(self) -> None:
        self.gates: dict[object, Gate] = {}
        self.degrees: Array | None = None
        self.writers: dict[Template, Writer] = {}

    def gate(self, template: Template, operands: tuple[Gate, ...] = (), use: Use = Use()) -> Gate:  # noqa: B008
        key = (template.formula, operands, *use[:2])
        if (gate := self.gates.get(key)) is None:
            level = 1 + max([earlier.level for earlier in operands], default=0)
            gate = self.gates[key] = Gate(template, operands, use, level)
        return gate

    def join(self, norm: Formula, gates: list[Gate]) -> Gate:
        template = combination(norm)
        return reduce(lambda a, b: self.gate(template, (a, b)), gates)

    def made_by(self, write: Writer, operands: Sequence[Gate], count: int) -> list[Gate]:
        """Gates that are computed all together, in a way of their own."""
        self.writers[template := Template(variable(f"writer_{len(self.writers)}"), "FIRED")] = write
        return [self.gate(template, tuple(operands), Use((), (place,))) for place in range(count)]

    def write(self, build: Builder, readings: Array, unknown: Set[int] = frozenset()) -> Array:
        """The gates that are not written yet, less those that need one of the `unknown` readings."""
        degrees = self.degrees = self.degrees or build.array("degree", build.size("DEGREES", len(self.gates)))
        waiting = sorted((gate for gate in self.gates.values() if gate.place < 0), key=lambda gate: gate.level)
        placed, blocked = len(self.gates) - len(waiting), set[Gate]()
        for gate in waiting if unknown else ():
            if not (unknown.isdisjoint(gate.use.readings) and blocked.isdisjoint(gate.operands)):
                blocked.add(gate)
        waiting = [gate for gate in waiting if gate not in blocked]
        while waiting:
            template, first, batch, later = waiting[0].template, placed, [], []
            for gate in waiting:
                if gate.template == template and all(earlier.place >= 0 for earlier in gate.operands):
                    gate.place, placed = placed, placed + 1
                    batch.append(gate)
                else:
                    later.append(gate)
            waiting = later
            start = build.size(f"{template.name}_START", first) if first else whole(0)
            if template in self.writers:
                self.writers[template](build, degrees, start)
                continue
            title = "Combine degrees." if batch[0].operands else "Grade the inputs."
            with build.loop(build.size(f"{template.name}_COUNT", len(batch)), title) as k:
                build.set(degrees[start + k], _formula(batch, k, degrees, readings, build))
        return degrees


def _formula(batch: list[Gate], k: Node, degrees: Array, readings: Array, build: Builder) -> Node:
    template, arity = batch[0].template, len(batch[0].operands)
    formula = fill(template, [gate.use for gate in batch], k, readings, build)
    if not arity:
        return formula
    places = [earlier.place for gate in batch for earlier in gate.operands]
    table = build.indices(template.name, places, "the degrees that each one combines", arity)
    return replaced(formula, {operand(index): degrees[table[arity * k + index]] for index in range(arity)})
