"""MATLAB's .fis, with what Octave and fuzzylite add: sections of `Key=value` lines, and then rules as numbers."""

import re
from dataclasses import dataclass, field
from math import isnan

from fuzzydsl.errors import counted, suggestion
from fuzzydsl.formats import DIALECTS, dialects, vocabulary
from fuzzydsl.formats.dialects import Dialect
from fuzzydsl.formats.reading.fis_rules import IndexRuleReader
from fuzzydsl.formats.reading.formulas import FormulaReader
from fuzzydsl.formats.reading.terms import TermReader
from fuzzydsl.formats.reading.text import File, Piece
from fuzzydsl.formats.reading.variables import add_variable, recorded_dialect, settle_variables
from fuzzydsl.formats.system import DEFAULT_WEIGHT, NEAR_SAMPLES, Block, Rule, System, Term, Variable, tests_in
from fuzzydsl.ir.defuzzifiers import EQUATION_METHODS, MAXIMA, Defuzzifier
from fuzzydsl.ir.expressions import evaluate
from fuzzydsl.syntax.diagnostics import Reporter

_COMMENT = r"(?m)'[^'\n]*'|(?:[%#]|^[ \t]*//)(.*)"
_HEADING = re.compile(r"(?i)\[\s*(system|input|output|rules)\s*[0-9]*\s*\]")
_TERM = re.compile(r"""(?>['"](.*?)['"]\s*+:\s*+['"])\s*+(\w*+)\s*+['"]?\s*+,?\s*+(?:\[([^\]]*+)\]|([^\s\[]++))(.*)""")
_NORM_KEYS = ("andmethod", "ormethod", "impmethod", "aggmethod")
_FUZZYLITE_KEYS = ("enabled", "default", "lockprevious", "lockvalid", "lockrange")
_SYSTEM_KEYS = ("name", "type", "version", "numinputs", "numoutputs", "numrules", *_NORM_KEYS, "defuzzmethod")
_KEYS = {
    "system": (*_SYSTEM_KEYS, "disablestructuralchecks"),
    "variable": ("name", "range", "nummfs", *_FUZZYLITE_KEYS),
}
_SHAPES = vocabulary.by_name(
    vocabulary.MATLAB_SHAPES + vocabulary.RECENT_MATLAB_SHAPES + vocabulary.FUZZYLITE_FIS_SHAPES
)
_FUZZYLITE_KINDS = (*vocabulary.by_name(vocabulary.FUZZYLITE_FIS_SHAPES), "discretemf", "function")
_KINDS = (*_SHAPES, "discretemf", "function", "constant", "linear")
_TYPES = dict.fromkeys(("mamdani", "sugeno", "takagi-sugeno", "tsukamoto", "inverse tsukamoto", "hybrid", "unknown"))
_TYPE_2 = "type-2 .fis files cannot be imported", "write its terms in a spec, as `interval(upper = ..., lower = ...)`"


@dataclass
class _Section:
    kind: str
    heading: Piece
    values: dict[str, Piece] = field(default_factory=dict)
    lines: list[Piece] = field(default_factory=list)  # its terms, or its rules

    def get(self, key: str, default: str = "") -> Piece:
        value = self.values.get(key, Piece(default, self.heading.start))
        quoted = len(value.text) > 1 and value.text[0] == value.text[-1] and value.text[0] in "'\""
        return value.cut(1, -1) if quoted else value


def read(report: Reporter, dialect: Dialect | None) -> System:
    file = File(report, _COMMENT)
    sections = _sections(file)
    file.require(sections and sections[0].kind == "system", "a .fis file begins with `[System]`")
    return _Reader(file, sections, dialect or _shown_dialect(file, sections)).read()


def _sections(file: File) -> list[_Section]:
    sections: list[_Section] = []
    for line in file.lines():
        key, value = line.partition("=")
        if heading := _HEADING.fullmatch(line.text):
            if sections and heading[1].lower() == "system":
                file.report.error(line, "a .fis file has one `[System]`", "put each model in a file of its own")
            sections.append(_Section(vocabulary.key(heading[1]), line))
        elif not sections:
            break
        elif sections[-1].kind == "rules":
            sections[-1].lines.append(line)
        elif key.key.startswith("typered") or re.fullmatch("mf[0-9]+[ul]", key.key):
            file.report.error(line, *_TYPE_2)
            break
        elif key.text == line.text:
            file.report.error(line, "expected `Key=value`, or a heading such as `[Input1]`")
        elif re.fullmatch("mf[0-9]*", key.key) and sections[-1].kind != "system":
            sections[-1].lines.append(value)
        elif key.key in (keys := _KEYS.get(sections[-1].kind, _KEYS["variable"])):
            sections[-1].values[key.key] = value
        else:
            file.report.error(key, f"there is no key {key.shown} here", suggestion(key.name[:60], keys, "keys"))
    return sections


def _shown_dialect(file: File, sections: list[_Section]) -> Dialect:
    """It is MATLAB's unless it names another tool, or has something that MATLAB would not take."""
    if recorded := recorded_dialect(file, DIALECTS["fis"]):
        return recorded
    head, variables = sections[0], [section for section in sections if section.kind in ("input", "output")]
    kinds = {term[2].lower() for section in variables for line in section.lines if (term := _TERM.match(line.text))}
    if (
        (head.get("version").is_number and float(head.get("version").text) >= 4)
        or kinds.intersection(_FUZZYLITE_KINDS)
        or any(key in section.values for section in variables for key in _FUZZYLITE_KEYS)
    ):
        return dialects.FUZZYLITE
    rules = (line.text.partition("(")[0] for section in sections if section.kind == "rules" for line in section.lines)
    if (
        file.mentions("(?i)fuzzy-logic-toolkit")
        or any("_" in head.get(key).text for key in _NORM_KEYS)
        or any(re.search(r"\.0*+[1-9]", indices) for indices in rules)
    ):
        return dialects.OCTAVE
    return dialects.MATLAB


def _restore_constants(output: Variable) -> None:
    """If the spikes that stood in for them have been edited since, the edit stands."""
    if not (output.range and output.method and output.method.samples and len(output.constants) == len(output.terms)):
        return
    reach = (NEAR_SAMPLES + 1) * (output.range[1] - output.range[0]) / output.method.samples
    pairs = list(zip(output.terms, output.constants, strict=True))
    if pairs and all(t.family == "rectangle" and max(abs(end - n) for end in t.numbers) < reach for t, n in pairs):
        output.method = Defuzzifier("weighted_average")
        for term, value in pairs:
            term.family, term.numbers = "constant", (value,)


def _remove_default_rule(rules: list[Rule]) -> None:
    """And its terms. The records have the defaults that it stood in for."""
    last = rules.pop()
    used = {test.term for rule in rules for test in tests_in(rule.premise)}
    used |= {part.term for rule in rules for part in rule.conclusions}
    for variable, term in [(t.variable, t.term) for t in tests_in(last.premise)] + [p[:2] for p in last.conclusions]:
        variable.terms = [other for other in variable.terms if other in used or other is not term]


class _Reader:
    def __init__(self, file: File, sections: list[_Section], dialect: Dialect) -> None:
        self.file, self.report, self.sections, self.head = file, file.report, sections, sections[0]
        self.system = System(self.head.get("name").name, dialect, notes=file.opening)

    def read(self) -> System:
        file, system, head = self.file, self.system, self.head
        if re.search("type.?2|t2", head.get("type").key):
            self.report.fail(head.get("type"), *_TYPE_2)
        file.choice(head.get("type", "mamdani"), _TYPES, "type")
        defaults = zip(_NORM_KEYS, ("min", "max", "min", "max"), strict=True)
        and_, or_, implication, aggregate = (file.norm(head.get(*pair)) for pair in defaults)
        variables = {self.variable(s, aggregate): s for s in self.sections if s.kind in ("input", "output")}
        self.check_count(head, "numinputs", len(system.inputs), "input", strictly=True)
        self.check_count(head, "numoutputs", len(system.outputs), "output", strictly=True)
        written = settle_variables(file, system)
        terms = TermReader(file, system, {written[variable]: variable for variable in reversed(system.variables)})
        for variable, section in variables.items():
            self.check_count(section, "nummfs", len(section.lines), "term")
            for line in section.lines:
                with self.report.recovering():
                    variable.terms.append(self.term(line, terms))
            if variable.is_output:
                _restore_constants(variable)
                self.suit_method(variable)
        self.report.finish()
        lines = [line for section in self.sections if section.kind == "rules" for line in section.lines]
        self.check_count(head, "numrules", len(lines), "rule", strictly=not lines)
        at = lines[0] if lines else head.heading
        rules = IndexRuleReader(file, system).read(lines)
        if file.records and rules and rules[-1].weight == DEFAULT_WEIGHT:
            _remove_default_rule(rules)
        system.blocks.append(Block("", rules, and_, or_, implication, at=at))
        return system

    def check_count(self, section: _Section, key: str, found: int, noun: str, strictly: bool = False) -> None:
        """Files that were edited by hand miscount their terms and rules, and MATLAB takes what is there."""
        if key in section.values and (stated := self.file.number(section.get(key))) != found:
            message = f"this says {stated:g}, but the file has {counted(found, noun)}"
            complain = self.report.error if strictly else self.report.warning
            complain(section.get(key), message, "has a part of it been lost?" * (stated > found))

    def variable(self, section: _Section, aggregate: str | None) -> Variable:
        file, dialect, name = self.file, self.system.dialect, section.get("name")
        variable = Variable(name.name.replace("''", "'"), section.kind == "output", at=section.heading)
        variable.notes = file.notes(section.heading) + file.notes(name)
        if "range" in section.values:
            ends = self.numbers(section.get("range").cut(0))
            if len(ends) != 2:
                self.report.fail(section.get("range"), f"a range has two ends, not {len(ends)}")
            variable.range = ends[0], ends[1]
        variable.enabled = file.flag(section.get("enabled", "1"))
        variable.clamp = file.flag(section.get("lockrange", "0"))
        if variable.is_output:
            variable.aggregate, variable.method = aggregate, self.defuzzifier()
            variable.holds = any(file.flag(section.get(key, "0")) for key in ("lockprevious", "lockvalid"))
            stated = file.default(section.get("default", "nan"))
            variable.default = dialect.default(variable.range) if stated is None else stated
        return add_variable(file, self.system, variable)

    def defuzzifier(self) -> Defuzzifier | None:
        dialect, is_mamdani = self.system.dialect, self.head.get("type", "mamdani").key == "mamdani"
        method = self.file.method(self.head.get("defuzzmethod", "centroid" if is_mamdani else "wtaver"))
        if not method or method in EQUATION_METHODS:
            return Defuzzifier(method) if method else None
        grid = "ends" if dialect.grid == "trapezoid" and method in MAXIMA else dialect.grid
        by_magnitude = dialect.name == "matlab" and method in ("smallest_of_max", "largest_of_max")
        return Defuzzifier(method, dialect.samples, grid, "magnitude" if by_magnitude else "value")

    def suit_method(self, output: Variable) -> None:
        """fuzzylite writes only its first output's method, which need not suit the others in a hybrid."""
        dialect, equations = self.system.dialect, all(term.is_equation for term in output.terms)
        if not output.terms or not output.method or equations == (output.method.method in EQUATION_METHODS):
            return
        if self.head.get("type").key == "hybrid":
            method = "weighted_average" if equations else "centroid"
            output.method = Defuzzifier(method) if equations else Defuzzifier(method, dialect.samples, dialect.grid)
            self.report.warning(output.at, f"the file's one method does not suit `{output.name}`, so it has `{method}`")
        elif not dialect.is_fuzzylite:
            message = f"{self.head.get('defuzzmethod').shown} does not suit the terms of `{output.name}`"
            self.report.error(output.at, message, "`constant` and `linear` terms go with `wtaver` and `wtsum` alone")

    def numbers(self, text: Piece) -> list[float]:
        text = text.cut(1, -1) if text.text[:1] + text.text[-1:] == "[]" else text
        if re.search("[0-9],[0-9]", text.text) and re.search(r"[0-9]\s++[-0-9]", text.text):
            self.report.fail(text, "these numbers seem to have commas for decimals", "write a point for decimals")
        values = []
        for word in text.all(r"[^\s,;]+"):
            formula = None if word.is_number else FormulaReader(word, {}, dialects.MATLAB, self.report).read()
            values.append(float(evaluate(formula, {}) if formula else word.text))
            if isnan(values[-1]):
                self.report.fail(word, f"expected a number, found {word.shown}")
        return values

    def term(self, line: Piece, terms: TermReader) -> Term:
        if not (match := _TERM.match(line.text)):
            self.report.fail(line, "expected a term", "for example: MF1='low':'trimf',[0 1 2]")
        name, kind, details, extra = (line.group(match, group) for group in (1, 2, 4 if match[4] else 3, 5))
        if extra.text.strip(";"):
            self.report.fail(extra, f"this term has more than one list of numbers; {_TYPE_2[0]}", _TYPE_2[1])
        if kind.key not in _KINDS:
            message = f"{kind.shown} is not a built-in kind of term, and a MATLAB function cannot be imported"
            self.report.fail(kind, message, "change it to a built-in one, and declare your own `family` in the spec")
        if kind.key == "function":
            term = Term("", "function", formula=terms.formula(details))
        else:
            term = terms.term(kind, _SHAPES.get(kind.key), self.numbers(details))
        if kind.key == "dsigmf" and self.system.dialect.name == "octave":
            term.family = "clipped_sigmoid_difference"
        term.name, term.at, term.notes = name.name.replace("''", "'"), line, self.file.notes(line)
        return term
