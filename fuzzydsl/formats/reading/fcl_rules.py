"""FCL's rule blocks."""

from fuzzydsl.formats import vocabulary
from fuzzydsl.formats.dialects import Dialect
from fuzzydsl.formats.reading.fcl_statements import Statement
from fuzzydsl.formats.reading.rules import RuleReader
from fuzzydsl.formats.reading.text import File, Piece
from fuzzydsl.formats.reading.variables import add_block
from fuzzydsl.formats.system import Block, System, Variable, connects, tests_in

_ANDS = {or_: and_ for and_, or_ in vocabulary.DUALS.items()}


class BlockReader:
    def __init__(self, file: File, system: System) -> None:
        self.file, self.report, self.system, self.dialect = file, file.report, system, system.dialect
        self.count, self.warned, self.chains = 0, False, False
        self.accumulated: set[Variable] = set()  # outputs whose aggregation came from a rule block

    @staticmethod
    def accumulation(file: File, dialect: Dialect, word: Piece) -> str | None:
        """The standard's NSUM only scales the sum, which changes no result. The tools bound it instead."""
        return "sum" if word.key == "nsum" and not dialect.samples else file.norm(word)

    def read(self, sections: list[tuple[Statement, list[Statement]]], rules: RuleReader) -> None:
        """The rule blocks of one function block."""
        rules.count = self.count
        last = {head.rest.key: head for head, _ in sections}
        for head, entries in sections:
            block = Block(head.rest.name.rstrip(";"), by_degree=self.dialect.is_fuzzylite, at=head.keyword)
            block.notes = self.file.notes(head.keyword)
            if self.dialect.equal_rank and block.name and last[head.rest.key].rest.text == head.rest.text:
                block.enabled = last[head.rest.key] is head
                if not block.enabled:
                    message = f"jFuzzyLogic forgets this block, as a later one is also called `{block.name}`"
                    self.report.warning(head.rest, message, "to use its rules, rename it")
            with self.report.recovering():
                self.fill(block, entries, rules)
            add_block(self.file, self.system, block)
        self.count = rules.count
        if rules.ambiguous and not self.warned and self.dialect.name == "jfuzzylogic":
            self.warned, equal = True, self.dialect.equal_rank
            message = "AND and OR are read from left to right here, as in jFuzzyLogic" if equal else "AND binds first"
            other = "iec` binds AND first" if equal else "jfuzzylogic` reads from left to right, as that tool does"
            self.report.warning(rules.ambiguous, message, f"add parentheses; or `--dialect {other}")

    def fill(self, block: Block, entries: list[Statement], rules: RuleReader) -> None:
        settings = {entry.keyword.key.removesuffix("m"): entry.value for entry in entries}
        block.enabled &= "enabled" not in settings or self.file.flag(settings["enabled"])
        for entry in (entry for entry in entries if entry.keyword.key == "rule"):
            with self.report.recovering():
                notes = self.file.notes(entry.whole)
                if block.enabled:
                    first, *others = rules.read(entry.value)
                    first.notes = notes
                    block.rules += first, *others
                else:
                    block.notes += [*notes, f"  {entry.value.name}"]
        block.and_, block.or_, block.implication = (
            self.file.norm(settings[key]) if key in settings else None for key in ("and", "or", "act")
        )
        if not self.dialect.is_fuzzylite:
            self.imply_norms(block, settings)
        if "accu" in settings or not self.dialect.is_fuzzylite:
            self.accumulate(block, settings.get("accu"))
        chained = (rule for rule in block.rules if any(test.variable.is_output for test in tests_in(rule.premise)))
        if self.dialect.name == "jfuzzylogic" and not self.chains and (rule := next(chained, None)):
            self.chains = True
            self.report.warning(rule.at, "this tests an output's result, which jFuzzyLogic does not work out first")

    def imply_norms(self, block: Block, settings: dict[str, Piece]) -> None:
        stated = {"and": block.and_, "or": block.or_}
        if self.dialect.equal_rank and block.and_ and block.or_:  # the later of the two sets both
            is_and_later = settings["and"].start > settings["or"].start
            block.and_, block.or_ = (block.and_, None) if is_and_later else (None, block.or_)
        block.and_ = block.and_ or _ANDS.get(block.or_ or "", "min")
        block.or_ = block.or_ or vocabulary.DUALS.get(block.and_, "max")
        block.implication = block.implication or "min"
        for word, norm in (("and", block.and_), ("or", block.or_)):
            if stated[word] not in (None, norm) and connects(block, word):
                message = f"jFuzzyLogic uses `{norm}` instead, as the later of AND and OR sets both"
                self.report.warning(settings[word], message, "`--dialect iec` takes both as they are written")

    def accumulate(self, block: Block, word: Piece | None) -> None:
        norm = self.accumulation(self.file, self.dialect, word) if word else "sum"
        for output in dict.fromkeys(part.variable for rule in block.rules for part in rule.conclusions):
            if not output.aggregate:
                output.aggregate = norm
                self.accumulated.add(output)
            elif output.aggregate != norm and (word or output in self.accumulated):
                message = f"`{output.name}` is accumulated by `{norm}` here, and by `{output.aggregate}` elsewhere"
                self.report.fail(word or block.at, message, "give all of its blocks the same `ACCU`")
