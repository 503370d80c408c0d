"""The rules of a .fis file: `1 -2 0, 3 (0.5) : 1` has a term's index for each variable, a weight, and 1 or 2."""

import re
from math import isfinite

from fuzzydsl.errors import counted
from fuzzydsl.formats import vocabulary
from fuzzydsl.formats.reading.text import File, Piece
from fuzzydsl.formats.system import Conclusion, Premise, Rule, System, Term, Test, Variable, joined
from fuzzydsl.ir.defuzzifiers import EQUATION_METHODS
from fuzzydsl.ir.model import MAX_RULES
from fuzzydsl.ir.spelling import spell_float

_RULE = re.compile(r"([^():]*+)(?:\(([^()]*+)\))?\s*+(?::([^;]*+))?;?")
_POWERS = {1.0: (), 0.5: ("somewhat",), 2.0: ("very",), 3.0: ("extremely",), 4.0: ("very", "very")}
_Index = tuple[Term | None, int, tuple[str, ...]]


class IndexRuleReader:
    def __init__(self, file: File, system: System) -> None:
        self.file, self.report, self.system, self.dialect = file, file.report, system, system.dialect
        self.terms = {variable: list(variable.terms) for variable in system.variables}  # before any is added
        self.indices: dict[tuple[Variable, str], _Index] = {}  # which most rules repeat

    def read(self, lines: list[Piece]) -> list[Rule]:
        if len(lines) > MAX_RULES:
            self.report.fail(lines[MAX_RULES], f"a model has at most {MAX_RULES:,} rules")
        rules = []
        for line in lines:
            with self.report.recovering():
                rules.append(self.rule(line))
        return rules

    def rule(self, line: Piece) -> Rule:
        system, match = self.system, _RULE.fullmatch(line.text)
        indices = line.group(match, 1).all(r"[^\s,]+") if match else []
        if not match or len(indices) != len(self.terms):
            counts = f"{counted(len(system.inputs), 'input')} and {counted(len(system.outputs), 'output')}"
            self.report.fail(line, f"expected a rule with an index for each of {counts}", "for example: 1 2, 3 (1) : 1")
        weight, connective = line.group(match, 2), line.group(match, 3)
        word = {1.0: "and", 2.0: "or"}.get(self.file.number(connective) if connective.text else 1.0)
        if not word:
            self.report.fail(connective, "a rule ends with 1 for `and`, or 2 for `or`")
        tests: list[Premise] = [
            test for pair in zip(system.inputs, indices, strict=False) if (test := self.test(*pair))
        ]
        if not tests and self.dialect.is_fuzzylite:
            message = "this rule tests nothing, so it never fires; fuzzylite leaves a test of an output out of .fis"
            self.report.warning(line, message, "import the .fll file, if there is one")
        is_met = word == "and" and not self.dialect.is_fuzzylite
        premise = joined(word, tests) if tests else system.always() if is_met else system.never()
        parts = map(self.conclusion, system.outputs, indices[len(system.inputs) :])
        rule = Rule(premise, list(filter(None, parts)), at=line, notes=self.file.notes(line))
        rule.weight = self.file.number(weight) if weight.text else 1.0
        return rule

    def index(self, variable: Variable, word: Piece) -> _Index:
        """The term, the hundredths that stand for a hedge, and `not` if it is negative."""
        if (key := (variable, word.text)) not in self.indices:
            self.indices[key] = self._index(variable, word)
        return self.indices[key]

    def _index(self, variable: Variable, word: Piece) -> _Index:
        value, terms = self.file.number(word), self.terms[variable]
        if not isfinite(value) or abs(value) >= len(terms) + 1:
            self.report.fail(word, f"`{variable.name}` has {counted(len(terms), 'term')}, and this is {word.shown}")
        place, fraction = int(abs(value)), round(abs(value) % 1 * 100)
        if fraction and self.dialect.name == "matlab":
            self.report.fail(word, "MATLAB's indices are whole", "`--dialect octave` or `fuzzylite` reads a hedge here")
        return terms[place - 1] if place else None, fraction, ("not",) * (value < 0)

    def test(self, variable: Variable, word: Piece) -> Test | None:
        term, fraction, sign = self.index(variable, word)
        is_any = fraction == vocabulary.ANY_FRACTION and self.dialect.is_fuzzylite
        if (term or is_any) and not variable.enabled:
            return self.system.never(variable)
        if is_any:
            return self.system.always(variable, sign)
        return Test(variable, term, sign + self.hedges(word, fraction)) if term else None

    def conclusion(self, output: Variable, word: Piece) -> Conclusion | None:
        term, fraction, sign = self.index(output, word)
        if self.dialect.is_fuzzylite or not (output.method and output.method.method in EQUATION_METHODS):
            return Conclusion(output, term, sign + self.hedges(word, fraction)) if term else None
        if self.dialect.name == "octave":  # it hedges the height of a Sugeno rule's value, by the inverse power
            return Conclusion(output, term, (), sign + self.hedges(word, fraction, inverse=True)) if term else None
        if sign:
            self.report.fail(word, "a Sugeno rule cannot negate its conclusion")
        zero = Term("unused", "constant", (0.0,), fixed=True, at=word, notes=["MATLAB counts such a rule as giving 0"])
        return Conclusion(output, term or output.added(zero))

    def hedges(self, word: Piece, fraction: int, inverse: bool = False) -> tuple[str, ...]:
        if not fraction:
            return ()
        if self.dialect.is_fuzzylite:
            if fraction not in vocabulary.FUZZYLITE_FRACTIONS:
                self.report.fail(word, "fuzzylite has no such hedge", "it has .01, .05, .2, .3, .4 and .99")
            return vocabulary.FUZZYLITE_FRACTIONS[fraction]
        if (power := 10 / fraction if inverse else fraction / 10) in _POWERS:
            return _POWERS[power]
        name = f"{'root' if inverse else 'power'}_{spell_float(fraction / 10)}"
        return (self.system.declared_hedge(name, f"m^{spell_float(power)}"),)
