"""Hidden outputs, through which a rule can have a degree that is any formula of the variables."""

from dataclasses import replace

from fuzzydsl.formats.system import ARGUMENT, Block, Conclusion, Premise, Rule, System, Term, Test, Variable
from fuzzydsl.ir.defuzzifiers import Defuzzifier
from fuzzydsl.ir.expressions import Expression, Name, Number, substitute
from fuzzydsl.syntax.diagnostics import Located, Reporter


class Intermediates:
    def __init__(self, system: System, report: Reporter) -> None:
        self.system, self.report, self.names = system, report, system.names()
        self.formulas = Block("formulas", and_="product", or_="max")

    def strength(self, name: str, rule: Rule, block: Block) -> Name:
        """A rule's weighted strength as a variable, worked out in `block`."""
        return Name(self._output(name, Number(1.0), rule.premise, rule.weight, rule.at, block).name)

    def value(self, name: str, formula: Expression, at: Located) -> Variable:
        return self._output(name, formula, self.system.always(), 1.0, at, self.formulas)

    def degree(self, name: str, formula: Expression, user: Block, at: Located) -> Test:
        """A test whose degree is the formula's value."""
        self.require_values(user, at)
        self.system.declarations["itself"] = "family itself() { membership x }"
        output = self.value(name, formula, at)
        return Test(output, output.added(Term("degree", "itself", at=at)))

    def supply_strengths(self) -> None:
        """Each rule whose equation reads its strength gets an output for that, and an equation of its own."""
        rules = self.system.rules
        reading = {t: v for v in self.system.outputs for t in v.terms if t.reads_strength}
        for number, rule in enumerate(rules if reading else (), 1):
            if places := [place for place, part in enumerate(rule.conclusions) if part.term in reading]:
                strength = self._variable(f"strength{number}", Number(1.0), rule.at)
                rule.conclusions.append(Conclusion(strength, strength.terms[0]))
            for place in places:
                output, term = rule.conclusions[place][:2]
                formula = term.formula and substitute(term.formula, {ARGUMENT.name: Name(strength.name)})
                rule.conclusions[place] = Conclusion(output, output.added(replace(term, formula=formula, fixed=True)))
        for term, output in reading.items():
            output.terms.remove(term)

    def require_values(self, block: Block, at: Located) -> None:
        if block.by_degree:
            self.report.fail(at, "this cannot be imported in a block that also tests outputs", "split the block in two")

    def _output(
        self, name: str, formula: Expression, premise: Premise, weight: float, at: Located, block: Block
    ) -> Variable:
        output = self._variable(name, formula, at)
        block.rules.append(Rule(premise, [Conclusion(output, output.terms[0])], weight, at))
        return output

    def _variable(self, name: str, formula: Expression, at: Located) -> Variable:
        output = Variable(self.names.new(name), True, method=Defuzzifier("weighted_sum"), default=0.0, hidden=True)
        output.at, output.terms = at, [Term("value", "function", formula=formula, fixed=True, at=at)]
        self.system.outputs.append(output)
        return output

    def finish(self) -> None:
        self.system.blocks.insert(0, self.formulas)
