"""IEC 61131-7's Fuzzy Control Language, in its dialects. A file's function blocks become one model."""

import re
from dataclasses import dataclass, field

from fuzzydsl.formats.dialects import Dialect
from fuzzydsl.formats.reading import fcl_statements
from fuzzydsl.formats.reading.fcl_rules import BlockReader
from fuzzydsl.formats.reading.fcl_statements import SECTIONS, Statement
from fuzzydsl.formats.reading.fcl_terms import read_term, span_of
from fuzzydsl.formats.reading.rules import Index, RuleReader
from fuzzydsl.formats.reading.terms import TermReader
from fuzzydsl.formats.reading.text import NUMBER, File, Piece
from fuzzydsl.formats.reading.variables import add_variable, settle_variables
from fuzzydsl.formats.system import System, Variable
from fuzzydsl.ir.defuzzifiers import EQUATION_METHODS, Defuzzifier
from fuzzydsl.syntax.diagnostics import Reporter

_ENTRIES = {
    "fuzzify": ("term", "range", "enabled", "lock"),
    "defuzzify": ("term", "range", "enabled", "lock", "method", "default", "accu", "accum"),
    "ruleblock": ("rule", "and", "or", "act", "accu", "accum", "enabled"),
}
_DECLARATION = re.compile(r"(?i)(?>(.*?[^\s:])[\s:]++(?:l?real|[sdl]?int|bool)\b)\s*+(?::=.*)?")
_RANGE_COMMENT = re.compile(rf"(?i)range\s*+(?::=\s*+)?\(\s*+([-+]?{NUMBER})\s*+\.\.\s*+([-+]?{NUMBER})\s*+\)")

Section = tuple[Statement, list[Statement]]


@dataclass
class _FunctionBlock:
    name: str
    sections: list[Section] = field(default_factory=list)
    variables: Index[Variable] = field(default_factory=lambda: Index([]))
    terms: list[tuple[Variable, Statement]] = field(default_factory=list)

    def of_kind(self, *kinds: str) -> list[Section]:
        return [section for section in self.sections if section[0].keyword.key in kinds]


def read(report: Reporter, dialect: Dialect | None) -> System:
    file = File(report, fcl_statements.COMMENT)
    found = list(fcl_statements.statements(file))
    blocks = _function_blocks(file, found)
    system = System(blocks[0].name, dialect or fcl_statements.shown_dialect(file, found), notes=file.opening)
    return _Reader(file, system).read(blocks)


def _function_blocks(file: File, found: list[Statement]) -> list[_FunctionBlock]:
    blocks, report = list[_FunctionBlock](), file.report
    section: Section | None = None
    for statement in found:
        word, kind = statement.keyword.key, section[0].keyword.key if section else ""
        closer = f"end_{kind.partition('_')[0]}"
        if word in ("function_block", *SECTIONS[3:]) and re.search("[:;(]", statement.rest.text.rstrip(";")):
            report.error(statement.rest.partition("\n")[1], f"expected a statement of `{word.upper()}`")
        if section and word == closer:
            section = None
        elif section and word in _ENTRIES.get(kind, ()):
            section[1].append(statement)
        elif section:
            words = ", ".join(f"`{entry.upper()}`" for entry in (*_ENTRIES.get(kind, ())[:6], closer))
            report.error(statement.whole, f"expected one of {words}, found {statement.whole.all()[0].shown}")
            if word.startswith("end_") or word in SECTIONS:
                break
        elif word == "function_block":
            blocks.append(_FunctionBlock(statement.rest.name.rstrip(";")))
        elif word in SECTIONS:
            blocks = blocks or [_FunctionBlock("")]
            blocks[-1].sections.append(section := (statement, []))
        elif word != "end_function_block":
            report.error(statement.whole, f"expected a block such as `FUZZIFY`, found {statement.whole.all()[0].shown}")
    if section and not report.errors:
        report.error(section[0].keyword, "this block is not closed", "has the end of the file been lost?")
    file.require(blocks, "this file has no `FUNCTION_BLOCK`")
    return blocks


class _Reader:
    def __init__(self, file: File, system: System) -> None:
        self.file, self.report, self.system, self.dialect = file, file.report, system, system.dialect
        self.inputs: dict[str, Variable] = {}  # function blocks share those of one name

    def read(self, blocks: list[_FunctionBlock]) -> System:
        file, system = self.file, self.system
        for block in blocks:
            for head, _ in block.of_kind(*SECTIONS[:3]):
                self.declarations(block, head)
            for head, entries in block.of_kind("defuzzify") + block.of_kind("fuzzify"):
                variable = self.subject(block, head)
                for entry in entries:
                    with self.report.recovering():
                        self.entry(block, variable, entry)
        self.report.finish()
        rule_readers = [RuleReader(file, system, list(block.variables.exact.values())) for block in blocks]
        settle_variables(file, system)
        rule_blocks = BlockReader(file, system)
        for block, rules in zip(blocks, rule_readers, strict=True):
            self.terms(block, rules)
            self.report.finish()
            rule_blocks.read(block.of_kind("ruleblock"), rules)
        for variable in system.variables if not self.dialect.is_fuzzylite else ():
            variable.range = variable.range or span_of(variable.terms)
        return system

    def variable(self, block: _FunctionBlock, name: Piece, is_output: bool) -> Variable:
        if variable := block.variables.exact.get(" ".join(name.name.split())):
            return variable
        if is_output or not (variable := self.inputs.get(name.name)):
            variable = add_variable(self.file, self.system, Variable(name.name, is_output, at=name))
        if is_output:
            variable.method = None if self.dialect.is_fuzzylite else self.defuzzifier("centroid")
            variable.holds = self.dialect.name == "jfuzzylogic"
        else:
            self.inputs[name.name] = variable
        block.variables.add(variable)
        return variable

    def declarations(self, block: _FunctionBlock, head: Statement) -> None:
        variables: list[Variable] = []
        for text in [piece.cut(0) for piece in head.rest.all(r"[^;\s][^;\n]*")]:
            with self.report.recovering():
                if variables and re.match(r"(?i)range\s*+(:=|\()", text.text):
                    for variable in variables:
                        variable.range = self.range(text.cut(5))
                    continue
                if not (match := _DECLARATION.fullmatch(text.text)):
                    self.report.fail(text, "expected a declaration", "for example: speed : REAL;")
                names = [name.cut(0) for name in text.group(match, 1).all(r"[^,:\s][^,:]*")]
                variables = [self.variable(block, name, head.keyword.key != "var_input") for name in names]
                notes = self.file.notes(text)
                for variable in variables:
                    variable.hidden = head.keyword.key == "var"
                    variable.notes += [note for note in notes if not self.take_range(variable, note)]

    def take_range(self, variable: Variable, note: str) -> bool:
        """FFLL reads a range from the comment beside a declaration. To jFuzzyLogic it is only a comment."""
        if (match := _RANGE_COMMENT.match(note)) and not (variable.is_output and self.dialect.samples):
            variable.range = float(match[1]), float(match[2])
            return True
        return False

    def subject(self, block: _FunctionBlock, head: Statement) -> Variable:
        name, is_output = head.rest.partition(";")[0], head.keyword.key == "defuzzify"
        variable = block.variables.get(name.name)
        outputs = [known for known in block.variables.exact.values() if known.is_output] if not variable else []
        if is_output and len(outputs) == 1 and self.dialect.name == "ffll":  # it ignores the name
            variable = outputs[0]
        if not variable and self.dialect.name != "jfuzzylogic":
            self.report.fail(name, f"{name.shown} is not declared", "add it to `VAR_INPUT` or `VAR_OUTPUT`")
        variable = variable or self.variable(block, name, is_output)
        if is_output and not variable.is_output:
            self.report.fail(name, f"{name.shown} is declared as an input", "move it to `VAR_OUTPUT`")
        variable.notes += self.file.notes(head.keyword)
        return variable

    def entry(self, block: _FunctionBlock, variable: Variable, entry: Statement) -> None:
        file, value = self.file, entry.value
        words = value.all(r"[^\s|]+")
        match entry.keyword.key:
            case "term":
                block.terms.append((variable, entry))
            case "range":
                variable.range = self.range(value)
            case "enabled":
                variable.enabled = file.flag(value)
            case "lock":
                locks = {file.choice(word, {"range": 0, "previous": 1, "valid": 1}, "lock") for word in words}
                variable.clamp, variable.holds = 0 in locks, 1 in locks and variable.is_output
            case "method":
                variable.method = self.defuzzifier(file.method(value))
            case "default":
                numbers = [word for word in words if word.key != "nc"]
                if len(numbers) > 1 or not words:
                    self.report.fail(value, "a default is a number, or `NC` for no change")
                variable.default = file.default(numbers[0]) if numbers else None
                variable.holds = len(numbers) < len(words) or (variable.holds and self.dialect.is_fuzzylite)
            case _:
                variable.aggregate = BlockReader.accumulation(file, self.dialect, value)

    def defuzzifier(self, method: str | None) -> Defuzzifier | None:
        if not method or method in EQUATION_METHODS or not self.dialect.samples:
            return Defuzzifier(method) if method else None
        return Defuzzifier(method, self.dialect.samples, self.dialect.grid)

    def range(self, text: Piece) -> tuple[float, float] | None:
        return self.file.span(text.all(r"(?:[^\s():=.]|(?<!\.)\.(?!\.))+"), text)

    def terms(self, block: _FunctionBlock, rules: RuleReader) -> None:
        reader = TermReader(self.file, self.system, block.variables.exact)
        found = []
        for variable, entry in block.terms:
            with self.report.recovering():
                term = read_term(entry.value, reader)
                term.name, term.at = entry.rest.partition(":")[0].name, entry.whole
                term.notes = self.file.notes(entry.whole)
                found.append((variable, term))
        rules.declare(found)
