"""A traced program's working, copied out after its outputs, so that explanations need no inference of their own."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from math import nan

from fuzzydsl.compiler.graph import Array, Node, apply, where
from fuzzydsl.compiler.lowering.premises import Premises
from fuzzydsl.compiler.lowering.sugeno import Sugeno
from fuzzydsl.compiler.program import OUTPUTS, Builder, Program, Write
from fuzzydsl.ir.variables import Output


class Readouts:
    """These are the keys of `Program.readouts`.

    "readings": what the terms grade, for each input and then each output that is read.
    "strengths", and with type-2 terms "lower strengths": their logarithms, or nan for a rule that no result needs.
    (output, "result"): the result; 1 if a rule fired, 0 if none did, or nan if a reading lacks; and the channels.
    (output, "weights", channel) and (output, "values", channel): for each Sugeno party, which is a rule, or the rules
    that share a term. (output, "parties") has the party of each rule, or -1.
    """

    def __init__(self, premises: Premises, build: Builder) -> None:
        self.premises, self.build = premises, build
        self.noted: list[tuple[Output, object, Sequence[Node]]] = []
        self.places: dict[object, slice] = {}

    def note(self, output: Output, defuzzifier: object, results: Sequence[Node]) -> None:
        self.noted.append((output, defuzzifier, results))

    def finish(self, readings: Array, degrees: Array) -> Program:
        self._copy("readings", len(self.premises.readings), readings.__getitem__)
        self._strengths("strengths", degrees, lower=False)
        if self.premises.has_intervals:
            self._strengths("lower strengths", degrees, lower=True)
        for output, defuzzifier, results in self.noted:
            start = self._reserve((output.name, "result"), len(results))
            self.build.assign(*(Write(OUTPUTS[start + place], result) for place, result in enumerate(results)))
            if isinstance(defuzzifier, Sugeno):
                self._parties(output, defuzzifier, degrees)
        return replace(self.build.finish(), readouts=self.places)

    def _strengths(self, key: str, degrees: Array, lower: bool) -> None:
        known = self.premises.by_rule
        gates = [known.get((index, lower)) or known.get((index, False)) for index in range(len(self.premises.rules))]
        lines: list[int] = []
        for gate, log in (found or (None, False) for found in gates):
            lines += (gate.place, 2 if log else 1) if gate and gate.place >= 0 else (0, 0)
        table = self.build.indices(key.upper(), lines, "each rule's degree; 1 if it is plain, 2 if a logarithm", 2)

        def logarithm(k: Node) -> Node:
            degree, kind = degrees[table[2 * k]], table[2 * k + 1]
            return where(kind > 1, degree, where(kind > 0, apply("log", degree), nan))

        self._copy(key, len(gates), logarithm)

    def _parties(self, output: Output, sugeno: Sugeno, degrees: Array) -> None:
        party = {index: float(place) for place, rules in enumerate(sugeno.parties) for index in rules}
        parties = [party.get(index, -1.0) for index in range(len(self.premises.rules))]
        self._copy((output.name, "parties"), len(parties), self.build.constants("PARTIES", parties).__getitem__)
        for channel, (weights, values) in enumerate(sugeno.itemised(self.build, degrees)):
            self._copy((output.name, "weights", channel), len(sugeno.parties), weights.__getitem__)
            self._copy((output.name, "values", channel), len(sugeno.parties), values.__getitem__)

    def _copy(self, key: object, count: int, item: Callable[[Node], Node]) -> None:
        start = self._reserve(key, count)
        with self.build.loop(self.build.size("READOUT_COUNT", count)) as k:
            self.build.set(OUTPUTS[start + k], item(k))

    def _reserve(self, key: object, count: int) -> Node:
        sizes = self.build.sizes
        self.places[key] = slice(start := sizes["OUTPUTS"], start + count)
        sizes["OUTPUTS"] += count
        return self.build.size("READOUT_START", start)
