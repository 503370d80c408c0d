"""A model's rules with only the hedges and tests that the target's tools have."""

from functools import cache
from itertools import islice, product

from fuzzydsl.formats import vocabulary
from fuzzydsl.formats.system import Block, Conclusion, Group, Premise, Rule, System, Term, Test, Variable, joined
from fuzzydsl.formats.writing import hedges
from fuzzydsl.formats.writing.formulas import MAX_TEXT, equation
from fuzzydsl.formats.writing.shapes import leaning, points
from fuzzydsl.formats.writing.target import FUZZYLITES, Target
from fuzzydsl.ir import rules as ir
from fuzzydsl.ir.check import prelude
from fuzzydsl.ir.expressions import substitute, walk
from fuzzydsl.ir.formulas import Formula
from fuzzydsl.ir.model import Model

Chain = tuple[Formula, ...]
# The pairs of norms that De Morgan's laws hold for.
_DUALS = vocabulary.DUALS | {"hamacher_product": "hamacher_sum", "einstein_product": "einstein_sum"}


def norm_name(norm: Formula, target: Target) -> str:
    """Of the built-in norm that it is, by whatever name."""
    pairs = list(product([step / 11 for step in range(12)], repeat=2))
    known = prelude().norms.values()
    same = (
        [norm] if norm in known else [other for other in known if all(abs(norm(*p) - other(*p)) < 1e-12 for p in pairs)]
    )
    return same[0].name if same else target.refuse(f"the spec's own norm `{norm.name}`")


def _chain(premise: ir.Premise) -> tuple[Chain, ir.Premise]:
    """The hedges on the whole of a premise, and what they stand before."""
    if isinstance(premise, ir.Is):
        return premise.hedges, ir.Is(premise.variable, premise.term)
    if premise.word in ("and", "or"):
        return (), premise
    inner, bare = _chain(premise.parts[0])
    return (premise.hedge or prelude().hedges["not"], *inner), bare


def _named(chain: Chain) -> str:
    return " ".join(hedge.name for hedge in chain)


class RuleWriter:
    def __init__(self, model: Model, system: System, target: Target) -> None:
        self.model, self.system, self.target = model, system, target
        self.variables = {variable.name: variable for variable in system.variables}
        self.terms = {(v.name, term.name): term for v in system.variables for term in v.terms}
        self.places = {output.name: place for place, output in enumerate(system.outputs)}  # a .fis rule goes by them
        self.native = cache(lambda chain, of_strength=False: hedges.native(chain, target, of_strength))
        self.factor = cache(hedges.factor)

    def write(self) -> None:
        for source in self.model.blocks:
            block = Block(source.name or "", by_degree=source.chaining == "degree")
            block.and_, block.or_ = norm_name(source.and_, self.target), norm_name(source.or_, self.target)
            block.implication = norm_name(source.implication, self.target) if source.implication else None
            for earlier, rule in zip((None, *source.rules), source.rules, strict=False):
                if not (earlier and self.continues(earlier, rule, block.rules[-1])):
                    block.rules.append(self.rule(rule, block))
            self.system.blocks.append(block)

    def rule(self, source: ir.Rule, block: Block) -> Rule:
        conclusions = sorted(map(self.conclusion, source.conclusions), key=lambda part: self.places[part.variable.name])
        chain, bare = _chain(source.premise)
        weight, chain = self.weighed(source.weight.value if source.weight else 1.0, chain)
        if chain and isinstance(bare, ir.Connective) and self.native(chain) not in ((), ("not",)):
            conclusions, weight, chain = self.on_strength(conclusions, weight, chain)
        if weight > 1:
            self.target.need("a weight above 1", *FUZZYLITES, "octave", "jfuzzylogic")
        return Rule(self.premise(bare, chain, block), conclusions, weight)

    def continues(self, earlier: ir.Rule, source: ir.Rule, rule: Rule) -> bool:
        """Add a rule's conclusions to the one before, if it only adds hedges to that one's premise."""
        (before, premise), (chain, bare) = _chain(earlier.premise), _chain(source.premise)
        added = chain[: len(chain) - len(before)]
        if not (self.target.is_fuzzylite and bare == premise and added and added + before == chain):
            return False
        parts = sorted(source.conclusions, key=lambda part: self.places[part.variable])
        is_later = self.places[parts[0].variable] > self.places[rule.conclusions[-1].variable.name]
        is_plain = not (earlier.weight or source.weight or any(hedge.trend < 1 for hedge in chain))
        if not (is_later and is_plain and (names := self.native(added, True))):
            return False
        first, *others = map(self.conclusion, parts)
        rule.conclusions += first._replace(degree_hedges=names), *others
        return True

    def weighed(self, weight: float, chain: Chain) -> tuple[float, Chain]:
        while chain and (factor := self.factor(chain[0])) is not None:
            weight, chain = weight * factor, chain[1:]
        return weight, chain

    def on_strength(
        self, parts: list[Conclusion], weight: float, chain: Chain
    ) -> tuple[list[Conclusion], float, Chain]:
        """Some tools hedge a rule's weighted strength, which is written on its conclusions."""
        inner, rest = self.weighed(1.0, chain[::-1])
        names = self.native(rest[::-1], True) if weight == 1 else None
        by_octave = self.target.among("octave") and all(part.term.is_equation for part in parts)
        if names is None or not (self.target.is_fuzzylite or by_octave):
            self.target.refuse(f"the hedge `{_named(chain)}` on a whole premise" + " with a weight" * (weight != 1))
        hedged = parts if by_octave else parts[:1]  # in fuzzylite, it carries on to the others
        return [part._replace(degree_hedges=names) for part in hedged] + parts[len(hedged) :], inner, ()

    def premise(self, source: ir.Premise, outer: Chain, block: Block) -> Premise:
        own, bare = _chain(source)
        chain = outer + own
        if isinstance(bare, ir.Is):
            return self.test(bare, chain, block)
        if (names := self.native(chain)) not in ((), ("not",)):
            self.target.refuse(f"the hedge `{_named(chain)}` on a part of a premise")
        if names and self.target.among("jfuzzylogic", "iec"):
            return Group("not", (self.premise(bare, (), block),))
        if names and _DUALS.get(block.and_ or "") != block.or_:
            self.target.refuse(f"`not (...)` where `{block.and_}` and `{block.or_}` are not each other's duals")
        word = {"and": "or", "or": "and"}[bare.word] if names else bare.word
        parts = [self.premise(part, chain if names else (), block) for part in bare.parts]
        return joined(word, parts)

    def test(self, source: ir.Is, chain: Chain, block: Block) -> Test:
        variable, term = self.variables[source.variable], self.terms[source.variable, source.term]
        if variable.is_output and block.by_degree:
            if not self.target.is_fuzzylite or self.target.format == "fis":
                self.target.refuse(f"a rule that tests the output `{variable.name}` by `chaining = degree`")
        elif variable.is_output:
            origin = " (activation methods are imported as such rules)" * variable.hidden
            self.target.need(f"a rule that tests the result of `{variable.name}`{origin}", "iec")
        if (names := self.native(chain)) is not None:
            return Test(variable, term, names)
        if variable.is_output:
            self.target.refuse(f"the hedge `{_named(chain)}` on a test of an output")
        return Test(variable, self.with_hedges(variable, term, chain))

    def conclusion(self, source: ir.Conclusion) -> Conclusion:
        output = self.variables[source.variable]
        if isinstance(source, ir.Equation):
            term = equation("", source.expression)
            term.name = f"rule{len(output.terms) + 1}"
            output.terms.append(term)
            return Conclusion(output, term)
        term, names = self.terms[source.variable, source.term], self.native(source.hedges)
        if names == () or (names is not None and self.target.among("matlab", "octave")):
            return Conclusion(output, term, names)
        return Conclusion(output, self.with_hedges(output, term, source.hedges))

    def with_hedges(self, variable: Variable, term: Term, chain: Chain) -> Term:
        """A new term, whose shape has the hedges in it."""
        self.target.need(f"the hedge `{_named(chain)}` on `{term.name}` of `{variable.name}`", *FUZZYLITES)
        name, outline, formula = f"{_named(chain)} {term.name}", leaning(points(term)), term.formula
        if self.native(chain) == ("not",) and outline:
            return variable.added(Term(name, "points", tuple(n for x, degree in outline for n in (x, 1 - degree))))
        for hedge in reversed(chain):
            formula = formula and substitute(hedge.body, {hedge.parameters[0]: formula})
            if formula and next(islice(walk(formula), MAX_TEXT, None), None):
                self.target.refuse(f"so many hedges on `{term.name}` of `{variable.name}`")
        return variable.added(Term(name, f"`{_named(chain)}`", formula=formula))
