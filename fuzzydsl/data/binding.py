"""Which of a table's columns a model's variables are made from."""

from collections.abc import Iterable

from fuzzydsl.data.headings import Wanted, split_unit, tidy
from fuzzydsl.data.table import Table
from fuzzydsl.data.units import contradict
from fuzzydsl.errors import DataError, suggestion
from fuzzydsl.ir.expressions import Expression, Name, names_in
from fuzzydsl.ir.model import Model
from fuzzydsl.ir.variables import Variable


class Binding:
    def __init__(self, table: Table, model: Model) -> None:
        self.table, self.model = table, model
        self.marks: dict[str, list[float]] = {}  # by column, whichever variable declares them
        for variable in model.variables.values():
            for name in names_in(variable.source):
                self.marks.setdefault(name, []).extend(variable.missing)
        readings = [variable for variable in model.variables.values() if variable.is_reading]
        self.categories = {
            name: v.categories for v in readings if v.categories for name in (v.name, *names_in(v.source))
        }
        self.units = {name: v.unit for v in readings if v.unit for name in names_in(v.source)}
        self.units = {v.name: v.unit for v in model.variables.values() if v.name not in self.marks} | self.units
        self.group = model.data.group if model.data else None
        self.wanted, self.headings = Wanted.by(model), [tidy(heading) for heading in table.names]
        self.found = self.wanted.match(self.headings)

    def has(self, name: str) -> bool:
        if name not in self.found and name not in (*self.marks, *self.model.variables):  # a filter may name any column
            self.wanted = self.wanted._replace(others=(*self.wanted.others, name))
            self.found = self.wanted.match(self.headings) | self.found
        return name in self.found

    def heading(self, name: str) -> str:
        """The one column that a name means."""
        table = self.table
        if not self.has(name) and name == self.group:
            fix = "lags and splits never cross a group; if all rows are one group, add a column with one value"
            raise DataError(f"{table.title}: error: there is no column `{name}`, which is the `group`\n = {fix}")
        if not self.has(name):
            hint = suggestion(name, filter(None, table.names), "headings")
            if not (name.isascii() or "".join(table.names).isascii()):
                hint += "\n = if letters look garbled, a code page was mistaken: save the table and the spec as UTF-8"
            if name in self.model.feeding:
                hint += f"\n = if `{name}` is only a step towards other outputs, declare it with `(hidden = true)`"
            raise DataError(f"{table.title}: error: there is no column `{name}`\n = {hint}")
        heading, *others = [table.names[place] for place in self.found[name]]
        if others:
            message = f"two columns could be `{name}`: `{heading}` and `{others[0]}`"
            raise DataError(
                f"{table.title}: error: {message}\n = rename one, or choose with `from` and its whole heading"
            )
        own, stated = split_unit(name)[1], table.unit(heading)  # brackets that the spec spells out need hold no unit
        expected = own if own and stated == split_unit(heading)[1] else self.units.get(name, own)
        if contradict(stated, expected):
            message = f"the column `{heading}` is in {stated}, but the spec has `{name}` in {expected}"
            fix = "nothing is converted: correct the column; or if the units are the same, spell them alike"
            raise DataError(f"{table.title}: error: {message}\n = {fix}")
        return heading

    def is_percent(self, name: str) -> bool:
        return "%" in self.units.get(name, "")

    def source(self, variable: Variable) -> Expression:
        """A table may also hold a variable ready-made, under its own name."""
        absent = not all(map(self.has, names_in(variable.source)))
        if absent and self.has(variable.name) and variable.name not in self.marks:
            return Name(variable.name)
        return variable.source

    def sources(self, variables: Iterable[Variable]) -> list[str]:
        return list(dict.fromkeys(name for variable in variables for name in names_in(self.source(variable))))

    def required(self, variables: Iterable[Variable]) -> tuple[dict[str, bool], list[str]]:
        """The headings of the numbers and of the labels that these variables need, as `Table.fetch` takes them."""
        numeric, textual, faults = {}, [], []
        for name in self.sources(variables):
            try:
                if name in self.categories and not self.categories[name].numeric:
                    textual.append(self.heading(name))
                else:
                    numeric[self.heading(name)] = self.is_percent(name)
            except DataError as fault:
                faults.append(str(fault))
        if faults:
            raise DataError("\n".join(faults))
        return numeric, textual + ([self.heading(self.group)] if self.group and self.has(self.group) else [])
