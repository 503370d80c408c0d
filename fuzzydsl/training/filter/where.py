from dataclasses import dataclass

from fuzzydsl.compiler.arrays import Flags
from fuzzydsl.errors import suggestion
from fuzzydsl.ir.expressions import Expression, names_in, substitute
from fuzzydsl.ir.options import REQUIRED, Kind, option
from fuzzydsl.ir.reader import ExpressionReader
from fuzzydsl.ir.spelling import spell
from fuzzydsl.training.filter import Filter
from fuzzydsl.training.stage import Context, Refusal

_CONDITION = Kind(
    "a condition",
    lambda node, scope: ExpressionReader(scope.report, None, categories=scope.categories).condition(node),
    spell,
)


@dataclass(frozen=True, kw_only=True)
class Where(Filter):
    """Keeps the rows that meet a condition. It sees the values as they were read, before any clamping."""

    condition: Expression = option(REQUIRED, _CONDITION, "on inputs, outputs or other columns: where(speed > 0)")

    def keeps(self, context: Context) -> Flags:
        dataset = context.rows.dataset
        sources = {name: dataset.source(variable) for name, variable in dataset.model.variables.items()}
        for name in names_in(self.condition):
            if name not in sources and not dataset.has(name):
                known = [*sources, *dataset.table.names]
                raise Refusal(f"`{name}` is neither a variable nor a column", suggestion(name, known, "names"))
        return dataset.evaluate(substitute(self.condition, sources))[context.rows.index] == 1
