"""The model: all that a spec says, checked. Training maps one to another, and the printer writes it back."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from graphlib import TopologicalSorter
from pathlib import Path

from fuzzydsl.ir.defuzzifiers import MAXIMA
from fuzzydsl.ir.formulas import Formula
from fuzzydsl.ir.hierarchy import results_read
from fuzzydsl.ir.options import NAME, NUMBER_OR_NAN, TEXT, Kind, Mismatch, choice, listed, option, real, whole
from fuzzydsl.ir.requirements import Requirement
from fuzzydsl.ir.rules import Block, Is, Rule
from fuzzydsl.ir.scope import Scope
from fuzzydsl.ir.spelling import spell_float
from fuzzydsl.ir.variables import Input, Output, Variable
from fuzzydsl.syntax.diagnostics import Located, Source, Span, SpecError, spec_error
from fuzzydsl.syntax.tree import Comments, Node, Statement, spell_string

FORMAT = 2
MAX_RULES = 10_000
MAX_INPUTS = 1_000


def _read_share(node: Node, scope: Scope) -> float | Path:
    if node.kind == "string":
        return Path(node.text)
    try:
        if (share := real(0, 1).read(node, scope)) < 1:
            return share
    except Mismatch:
        pass
    raise Mismatch("write a share such as 30%")


def _spell_share(share: float | Path) -> str:
    if isinstance(share, Path):
        return spell_string(share.as_posix())
    percent = float(f"{share * 100:.10g}")
    return f"{spell_float(percent)}%" if float(f"{percent:.12f}e-2") == share else spell_float(share)


_SHARE = Kind("a share below 100%, or a file's name", _read_share, _spell_share)
_PATH = Kind[Path]("a file's name", lambda node, scope: Path(TEXT.read(node, scope)), _spell_share)
_SCORES, _LISTS = listed(NUMBER_OR_NAN), listed(listed(real()))


@dataclass(frozen=True)
class Data:
    path: Path | None = None
    comments: Comments = field(default=Comments(), compare=False)
    test: float | Path | None = option(None, _SHARE, "rows that are only ever scored: 20%")
    check: float | Path | None = option(None, _SHARE, "rows that choose between models: 20% where a stage does, else 0")
    split: str | None = option(None, choice("random", "ordered"), "`ordered` where an input uses `lag`, else `random`")
    group: str | None = option(None, NAME, "a column whose equal values stay on one side of every split")
    sheet: str | None = option(None, TEXT, "of a workbook; else the one that has the spec's columns")


@dataclass(frozen=True)
class Trained:
    """What `train` records in the model that it writes."""

    comments: Comments = field(default=Comments(), compare=False)
    format: int = option(0, whole(), "the version of the language that the model is written in")
    unfinished: str | None = option(None, choice("interrupted", "time_limit"), "why training was cut short, if it was")
    seed: int | None = option(None, whole(0, 2**64), "training again uses it unless given another")
    rows: int = option(0, whole(0, 10**15), "the number of training rows")
    train_rmse: tuple[float | None, ...] = option((), _SCORES, "for each numeric output")
    check_rmse: tuple[float | None, ...] = option((), _SCORES, "for each numeric output")
    test_rmse: tuple[float | None, ...] = option((), _SCORES, "for each numeric output")
    train_accuracy: tuple[float | None, ...] = option((), _SCORES, "for each classifier")
    check_accuracy: tuple[float | None, ...] = option((), _SCORES, "for each classifier")
    test_accuracy: tuple[float | None, ...] = option((), _SCORES, "for each classifier")
    learned_ranges: tuple[str, ...] = option((), listed(NAME), "variables whose range came from the training rows")
    learned_terms: tuple[str, ...] = option((), listed(NAME), "variables whose terms a partitioner made")
    learned_transforms: tuple[str, ...] = option((), listed(NAME), "outputs whose `transform` training chose")
    learned_clamps: tuple[str, ...] = option((), listed(NAME), "outputs whose `clamp` training chose")
    learned_id: str = option("", TEXT, "tells which of those have been edited since, and so are the user's now")
    familiar_inputs: tuple[str, ...] = option((), listed(NAME), "the inputs by which a row is familiar or not")
    familiar_spans: tuple[tuple[float, ...], ...] = option((), _LISTS, "for each of those, where `a` and `z` lie")
    familiar_boxes: tuple[str, ...] = option((), listed(TEXT), "around the training rows: two letters for each input")
    calibration_rows: tuple[int, ...] = option((), listed(whole(0, 10**15)), "for each numeric output")
    rule_errors: tuple[tuple[float, ...], ...] = option((), _LISTS, "for each numeric output, its rules' mean errors")
    interval_factors: tuple[tuple[float, ...], ...] = option((), _LISTS, "times those, for each level of interval")
    beyond_range: tuple[str, ...] = option((), listed(NAME), "clamped outputs whose measured values pass their range")
    calibration_id: str = option("", TEXT, "of the model that those hold for")
    chosen: tuple[str, ...] = option((), listed(NAME), "the candidate that was kept at each fork")
    spec: Path | None = option(None, _PATH, "what was trained")
    spec_id: str = option("", TEXT, "of the terms and rules that training started from")
    data_sha256: str = option("", TEXT, "of the data file")
    split_id: str = option("", TEXT, "identifies the test rows, as long as no training has seen them")
    checksum: str = option("", TEXT, "of the rest of the file, to tell whether it has been edited", compare=False)


@dataclass(frozen=True, eq=False)
class Verbatim:
    """A statement that training never changes, and so is written back as it was typed, but for its spacing."""

    text: str
    statement: Statement | None = field(default=None, repr=False)

    @cached_property
    def tidied(self) -> str:
        from fuzzydsl.syntax.formatter import formatted

        return formatted(self.text).rstrip("\n")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Verbatim) and self.tidied == other.tidied

    def __hash__(self) -> int:
        return hash(self.tidied)


@dataclass(frozen=True)
class Origin:
    """Where a model came from, for faults that show only once it is used."""

    source: Source
    scope: Scope
    path: Path | None
    places: dict[str, Node]  # of the `data` and `train` statements
    statements: tuple[Statement, ...]
    variables: dict[str, Span]  # where each is declared
    locate: Callable[[Located], Located] | None = None  # from the spec that was made of another format, to `source`

    def error(self, place: str, message: str, fix: str = "") -> SpecError:
        return spec_error(self.source, self.places.get(place, Span(0, 1)), message, fix)


@dataclass(frozen=True)
class Model:
    name: str
    inputs: tuple[Input, ...]
    outputs: tuple[Output, ...]
    blocks: tuple[Block, ...]
    formulas: tuple[Verbatim, ...]
    data: Data | None
    train: Verbatim | None
    trained: Trained | None
    origin: Origin = field(compare=False, repr=False)
    comments: Comments = field(default=Comments(), compare=False)
    hidden: tuple[Output, ...] = ()  # outputs that only other rules read
    requirements: tuple[Requirement, ...] = ()

    @cached_property
    def variables(self) -> dict[str, Variable]:
        """Those that a table has columns for."""
        return {variable.name: variable for variable in (*self.inputs, *self.outputs)}

    @cached_property
    def all_outputs(self) -> dict[str, Output]:
        return {output.name: output for output in (*self.outputs, *self.hidden)}

    @cached_property
    def all_variables(self) -> dict[str, Variable]:
        return {**self.variables, **self.all_outputs}

    @cached_property
    def reads(self) -> dict[str, list[str]]:
        """For each output, the outputs whose results it needs."""
        if len(self.all_outputs) == 1:
            return {name: [] for name in self.all_outputs}
        return results_read(self.blocks, self.all_outputs)

    @cached_property
    def evaluation_order(self) -> list[Output]:
        """The outputs whose results are needed, each after those that it reads."""
        order: list[Output] = []
        needed = {output.name for output in self.outputs}
        for name in reversed(list(TopologicalSorter(self.reads).static_order())):
            if name in needed:
                order.append(self.all_outputs[name])
                needed.update(self.reads[name])
        return order[::-1]

    @cached_property
    def feeding(self) -> list[str]:
        """The outputs whose results others read."""
        return list(dict.fromkeys(name for output in self.evaluation_order for name in self.reads[output.name]))

    @cached_property
    def holding(self) -> list[Output]:
        """The outputs with `default = previous`, each after those that it reads."""
        return [output for output in self.evaluation_order if output.holds]

    @cached_property
    def has_intervals(self) -> bool:
        """Whether it has type-2 terms."""
        return any(term.lower for variable in self.all_variables.values() for term in variable.terms)

    @cached_property
    def rules(self) -> tuple[Rule, ...]:
        return tuple(rule for block in self.blocks for rule in block.rules)

    @cached_property
    def channels(self) -> list[tuple[Output, str | None]]:
        """What training fits: each numeric output, and a classifier's probability for each category."""
        return [(o, label) for o in self.outputs for label in o.labels]

    @property
    def stepped(self) -> Output | None:
        """An output whose defuzzifier has no gradient."""
        return next((output for output in self.evaluation_order if output.method in MAXIMA), None)

    def has_equations(self, output: Output) -> bool:
        """Whether its rules are Takagi-Sugeno, and not Mamdani."""
        conclusions = (part for rule in self.rules for part in rule.conclusions if part.variable == output.name)
        first = next(conclusions, None)
        return any(term.name == first.term for term in output.equations) if isinstance(first, Is) else bool(first)

    def propositions(self, output: Output) -> list[tuple[int, Is, Formula | None]]:
        """The rules that conclude one of its terms: each one's place, that conclusion, and its implication."""
        rules = enumerate((rule, block) for block in self.blocks for rule in block.rules)
        return [
            (index, part, block.implication)
            for index, (rule, block) in rules
            for part in rule.conclusions
            if part.variable == output.name and isinstance(part, Is)
        ]

    def aggregation(self, output: Output) -> Formula:
        return output.aggregate or self.origin.scope.norms["sum" if self.has_equations(output) else "max"]
