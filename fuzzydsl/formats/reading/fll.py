"""fuzzylite's own language: `key: value` lines, each under a heading that has the same form."""

from math import isfinite

from fuzzydsl.formats import dialects, vocabulary
from fuzzydsl.formats.dialects import Dialect
from fuzzydsl.formats.reading.rules import RuleReader
from fuzzydsl.formats.reading.terms import TermReader
from fuzzydsl.formats.reading.text import File, Piece
from fuzzydsl.formats.reading.variables import add_block, add_variable, settle_variables
from fuzzydsl.formats.system import Activation, Block, System, Variable
from fuzzydsl.ir.defuzzifiers import EQUATION_METHODS, Defuzzifier
from fuzzydsl.ir.expressions import COMPARISONS
from fuzzydsl.syntax.diagnostics import Reporter

_HEADINGS = ("engine", "inputvariable", "outputvariable", "ruleblock")
_INPUT_KEYS = ("description", "enabled", "range", "lock-range", "term")
_OUTPUT_KEYS = (*_INPUT_KEYS, "aggregation", "accumulation", "defuzzifier", "default", "lock-previous", "lock-valid")
_BLOCK_KEYS = ("description", "enabled", "conjunction", "disjunction", "implication", "activation", "rule")
# The numbers that follow each activation method's name.
_ACTIVATIONS = {
    "general": (), "none": (), "proportional": (), "first": ("rules", "threshold"), "last": ("rules", "threshold"),
    "highest": ("rules",), "lowest": ("rules",), "threshold": ("comparison", "threshold"),
}  # fmt: skip


def read(report: Reporter, dialect: Dialect | None) -> System:
    return _Reader(File(report, "#(.*)"), dialect).read()


def _shown_dialect(file: File, entries: list[tuple[Piece, Piece]]) -> Dialect:
    """Earlier versions show themselves by their keys, their signature, or a word that version 8 leaves out."""
    old = file.mentions(r"(?i)fuzzylite v?[4-7]\b") or any(
        key.key in ("accumulation", "lock-valid")
        or (key.key == "activation" and value.key in vocabulary.NORMS)
        or (key.key == "defuzzifier" and value.key.endswith("automatic"))
        for key, value in entries
    )
    return dialects.FUZZYLITE if old else dialects.FUZZYLITE_8


class _Reader:
    def __init__(self, file: File, dialect: Dialect | None) -> None:
        self.file, self.report = file, file.report
        self.entries = [line.partition(":") for line in file.lines()]
        self.system = System("", dialect or _shown_dialect(file, self.entries), notes=file.opening)
        self.terms: list[tuple[Variable, Piece]] = []
        self.rules: list[tuple[Block, Piece]] = []

    def read(self) -> System:
        system, file = self.system, self.file
        owner: Variable | Block | None = None
        for key, value in self.entries:
            with self.report.recovering():
                if key.key in _HEADINGS:
                    owner = self.heading(key, value)
                elif isinstance(owner, Variable):
                    self.variable_entry(owner, key, value)
                elif isinstance(owner, Block):
                    self.block_entry(owner, key, value)
                else:
                    file.choice(key, dict.fromkeys([*_HEADINGS, "description"]), "key")
                    system.notes += filter(None, [value.name])
        self.report.finish()
        rules = RuleReader(file, system, system.variables)
        written = settle_variables(file, system)
        terms = TermReader(file, system, {written[variable]: variable for variable in reversed(system.variables)})
        found = []
        for variable, text in self.terms:
            with self.report.recovering():
                name, rest = text.partition(r"\s")
                term = terms.fuzzylite(*rest.partition(r"\s"))
                term.name, term.at, term.notes = name.name, text, file.notes(text)
                found.append((variable, term))
        rules.declare(found)
        self.report.finish()
        for block, text in self.rules:
            with self.report.recovering():
                if block.enabled:
                    block.rules += rules.read(text)
                else:
                    block.notes += [*file.notes(text), f"  {text.name}"]
        return system

    def heading(self, key: Piece, name: Piece) -> Variable | Block | None:
        notes = self.file.notes(key)
        if key.key == "engine":
            self.system.name = name.name
            return None
        if key.key == "ruleblock":
            return add_block(self.file, self.system, Block(name.name, by_degree=True, at=key, notes=notes))
        variable = Variable(name.name, key.key == "outputvariable", at=name, notes=notes)
        return add_variable(self.file, self.system, variable)

    def variable_entry(self, variable: Variable, key: Piece, value: Piece) -> None:
        file = self.file
        file.choice(key, dict.fromkeys(_OUTPUT_KEYS if variable.is_output else _INPUT_KEYS), "key")
        match key.key:
            case "description":
                variable.notes += filter(None, [value.name])
            case "enabled":
                variable.enabled = file.flag(value)
            case "range":
                variable.range = file.span(value.all(), value)
            case "lock-range":
                variable.clamp = file.flag(value)
            case "term":
                self.terms.append((variable, value))
            case "aggregation" | "accumulation":
                variable.aggregate = file.norm(value)
            case "defuzzifier":
                variable.method = self.defuzzifier(*value.partition(r"\s"))
            case "default":
                variable.default = file.default(value)
            case _:
                variable.holds = file.flag(value)

    def defuzzifier(self, name: Piece, detail: Piece) -> Defuzzifier | None:
        if not (method := self.file.method(name)):
            return None
        if method in EQUATION_METHODS:
            self.file.choice(detail, dict.fromkeys(["", "automatic", "takagisugeno", "tsukamoto"]), "weighting")
            return Defuzzifier(method)
        dialect = self.system.dialect
        return Defuzzifier(method, self.whole(detail) if detail.text else dialect.samples, dialect.grid)

    def whole(self, word: Piece) -> int:
        if not (isfinite(value := self.file.number(word)) and value.is_integer() and value > 0):
            self.report.fail(word, f"expected a whole number above 0, found {word.shown}")
        return int(value)

    def block_entry(self, block: Block, key: Piece, value: Piece) -> None:
        file = self.file
        file.choice(key, dict.fromkeys(_BLOCK_KEYS), "key")
        match key.key:
            case "description":
                block.notes += filter(None, [value.name])
            case "enabled":
                block.enabled = file.flag(value)
            case "conjunction":
                block.and_ = file.norm(value)
            case "disjunction":
                block.or_ = file.norm(value)
            case "rule":
                self.rules.append((block, value))
            case "activation" if value.key not in vocabulary.NORMS:  # version 5 called the implication this
                block.activation = self.activation(value)
            case _:
                block.implication = file.norm(value)

    def activation(self, text: Piece) -> Activation | None:
        name, *words = text.all(r"[<>=!]+|[^\s<>=!]+") or [Piece("none", text.start)]
        fields = self.file.choice(name, _ACTIVATIONS, "activation method")
        if words and len(words) != len(fields):
            self.report.fail(text, f"{name.shown} is followed by {' and '.join(fields) or 'nothing'}")
        given = dict(zip(fields, words, strict=False))
        if "comparison" in given:
            self.file.choice(given["comparison"], COMPARISONS, "comparison")
        activation = Activation(
            name.key,
            self.whole(given["rules"]) if "rules" in given else 1,
            given["comparison"].text if "comparison" in given else ">=",
            self.file.number(given["threshold"]) if "threshold" in given else 0.0,
            text,
        )
        return None if name.key in ("general", "none") else activation
