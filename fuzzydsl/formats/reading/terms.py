"""Terms as fuzzylite writes them in all three formats, and what the other tools' terms share with them."""

from collections.abc import Mapping, Sequence

from fuzzydsl.errors import counted
from fuzzydsl.formats import vocabulary
from fuzzydsl.formats.reading.formulas import FormulaReader
from fuzzydsl.formats.reading.text import File, Piece
from fuzzydsl.formats.system import ARGUMENT, System, Term, Variable
from fuzzydsl.formats.vocabulary import Shape
from fuzzydsl.ir.expressions import Call, Expression, Name, Number

FUZZYLITE_SHAPES = vocabulary.by_name(vocabulary.FUZZYLITE_SHAPES + vocabulary.FUZZYLITE_8_SHAPES)
FUZZYLITE_KINDS = dict.fromkeys([*FUZZYLITE_SHAPES, "constant", "linear", "discrete", "function"])


class TermReader:
    """The variables must have their final names, since formulas hold them."""

    def __init__(self, file: File, system: System, named: Mapping[str, Variable]) -> None:
        self.file, self.report, self.system = file, file.report, system
        names: dict[str, Expression] = {name: Name(variable.name) for name, variable in named.items()}
        self.names = {vocabulary.key(name): value for name, value in names.items()} | names
        if system.dialect.is_fuzzylite:
            self.names["x"] = ARGUMENT

    def formula(self, text: Piece) -> Expression:
        return FormulaReader(text, self.names, self.system.dialect, self.report).read()

    def fuzzylite(self, kind: Piece, rest: Piece) -> Term:
        self.file.choice(kind, FUZZYLITE_KINDS, "kind of term")
        if kind.key == "function":
            return Term("", "function", formula=self.formula(rest))
        numbers = [self.file.number(word) for word in rest.all(r"[^\s(),]++(?:,[^\s(),]++)*+")]  # `0,5` is one word
        return self.term(kind, FUZZYLITE_SHAPES.get(kind.key), numbers)

    def term(self, kind: Piece, shape: Shape | None, numbers: Sequence[float]) -> Term:
        """One more number is a height in fuzzylite. MATLAB ignores any more, and used to pad its lists."""
        dialect = self.system.dialect
        if kind.key == "linear":
            return self.linear(kind, numbers)
        if kind.key in ("discrete", "discretemf"):
            pairs = len(numbers) // 2 * 2
            return Term("", "points", tuple(numbers[:pairs]), numbers[-1] if len(numbers) > pairs else 1.0)
        shape = shape or Shape("constant", "", (0,))
        wanted, pads = len(shape.order), dialect.name in ("matlab", "octave")
        most = len(numbers) if pads else wanted + (dialect.is_fuzzylite and shape.family != "constant")
        if not wanted <= len(numbers) <= most:
            self.report.fail(kind, f"{kind.shown} takes {counted(wanted, 'number')}, not {len(numbers)}")
        return Term("", shape.family, shape.read(numbers), numbers[-1] if len(numbers) > wanted and not pads else 1.0)

    def linear(self, kind: Piece, numbers: Sequence[float]) -> Term:
        inputs, lenient = self.system.inputs, self.system.dialect.is_fuzzylite
        if lenient and len(numbers) == len(inputs):
            numbers = [*numbers, 0.0]
        if len(numbers) <= len(inputs) or any(numbers[len(inputs) + 1 :]):
            message = f"{kind.shown} takes {len(inputs) + 1} numbers, not {len(numbers)}"
            self.report.fail(kind, message, "it has one for each input, and then a constant")
        parts = [Call("*", (Number(n), Name(variable.name))) for n, variable in zip(numbers, inputs, strict=False)]
        return Term("", "function", formula=Call("+", (*parts, Number(numbers[len(inputs)]))))
