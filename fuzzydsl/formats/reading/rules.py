"""`if ... then ...`, as .fll and .fcl write it."""

from collections.abc import Iterable
from itertools import chain
from typing import Generic, NoReturn, TypeVar

from fuzzydsl.errors import suggestion
from fuzzydsl.formats import vocabulary
from fuzzydsl.formats.reading.text import File, Piece
from fuzzydsl.formats.system import Conclusion, Group, Premise, Rule, System, Term, Test, Variable, joined
from fuzzydsl.ir.model import MAX_RULES
from fuzzydsl.syntax.diagnostics import Span

MAX_DEPTH = 40
MAX_HEDGES = 10
_HEDGES = vocabulary.backwards(vocabulary.HEDGES)
_STOPS = ("", "(", ")", ",", "is", "and", "or", "then", "with")
Named = TypeVar("Named", Term, Variable)


class Index(Generic[Named]):
    """Finds a name as it is written, or else in the one other letter case in which it is declared."""

    def __init__(self, items: Iterable[Named]) -> None:
        self.exact: dict[str, Named] = {}
        self.alike: dict[str, Named | None] = {}
        for item in items:
            self.add(item)

    def add(self, item: Named) -> Named:
        """The result is the item that has its name: this one, or an earlier."""
        if (name := " ".join(item.name.split())) not in self.exact:
            self.exact[name] = item
            self.alike[vocabulary.key(name)] = None if vocabulary.key(name) in self.alike else item
        return self.exact[name]

    def get(self, name: str) -> Named | None:
        name = " ".join(name.split())
        return self.exact.get(name) or self.alike.get(vocabulary.key(name))


class RuleReader:
    def __init__(self, file: File, system: System, variables: list[Variable]) -> None:
        """The variables still have the file's names."""
        self.file, self.report, self.system, self.count = file, file.report, system, 0
        self.variables = Index(variables)
        self.inputs = [variable for variable in variables if not variable.is_output]
        self.outputs = [variable for variable in variables if variable.is_output]
        self.terms = {variable: Index[Term]([]) for variable in variables}
        self.tokens: list[Piece] = []
        self.known: dict[tuple[bool, tuple[str, ...]], Test] = {}  # by its three words and the one after
        self.tests = 0  # in the rule in hand
        self.ambiguous: Piece | None = None  # the first AND that follows an OR with no parentheses

    def declare(self, terms: list[tuple[Variable, Term]]) -> None:
        """Give the variables their terms."""
        keeps_last, shadowed = self.system.dialect.keeps_last, dict[Variable, Term]()
        for variable, term in terms:
            variable.terms.append(term)
        for variable, term in reversed(terms) if keeps_last else terms:
            kept = self.terms[variable].add(term)
            if (kept.family, kept.numbers, kept.formula) != (term.family, term.numbers, term.formula):
                shadowed.setdefault(variable, term)
        for variable, term in shadowed.items():
            message = f"`{variable.name}` has several terms called `{term.name}`, and rules use the "
            self.report.warning(term.at, message + ("last" if keeps_last else "first"), "give each its own name")

    def read(self, text: Piece) -> list[Rule]:
        """One rule, or one for each weight where conclusions have their own."""
        self.count += 1
        if self.count > MAX_RULES:
            self.report.error(text, f"a model has at most {MAX_RULES:,} rules")
            self.report.finish()
        self.tokens, self.tests = [Piece("", text.end), *reversed(text.all(r"[(),]|[^\s(),]+"))], 0
        self.expect("if")
        premise = self.premise(0)
        self.expect("then")
        rules = [Rule(premise, [self.conclusion()], at=text, notes=self.file.notes(text))]
        while True:
            if weighted := self.take("with"):
                rules[-1].weight = self.weight()
            if not self.take("and", ","):
                self.expect("")
                return rules
            rules += [Rule(premise, [], at=text)] if weighted else []
            rules[-1].conclusions.append(self.conclusion())

    def weight(self) -> float:
        word = self.pop()
        if self.tokens[-1].text == "," and self.tokens[-2].is_number:
            self.report.fail(word, "this weight seems to have a comma for decimals", "write a point for decimals")
        return self.file.number(word)

    def pop(self) -> Piece:
        return self.tokens.pop() if len(self.tokens) > 1 else self.tokens[0]

    def take(self, *words: str) -> Piece | None:
        return self.pop() if self.tokens[-1].key in words else None

    def expect(self, word: str) -> None:
        if self.take(word) is None:
            self.unexpected(f"`{word}`" if word else "the end of the rule")

    def unexpected(self, wanted: str) -> NoReturn:
        self.report.fail(self.tokens[-1], f"expected {wanted}, found {self.tokens[-1].shown}")

    def premise(self, depth: int) -> Premise:
        alternatives, parts, word = list[Premise](), [self.operand(depth)], "and"
        while sign := self.take("and", "or"):
            if sign.key == "and" and (alternatives or word == "or"):
                self.ambiguous = self.ambiguous or sign
            if self.system.dialect.equal_rank and sign.key != word:
                parts, word, depth = [joined(word, parts)], sign.key, depth + 1
            elif sign.key != word:
                alternatives, parts = [*alternatives, joined(word, parts)], []
            parts.append(self.operand(depth))
        return joined("or", [*alternatives, joined(word, parts)])

    def operand(self, depth: int) -> Premise:
        if depth > MAX_DEPTH:
            self.report.fail(self.tokens[-1], f"this rule is nested more than {MAX_DEPTH} deep")
        if self.take("not"):
            return Group("not", (self.operand(depth + 1),))
        if self.take("("):
            premise = self.premise(depth + 1)
            self.expect(")")
            return premise
        self.tests += 1
        test = self.proposition(chain(self.inputs[self.tests - 1 : self.tests], self.inputs), is_conclusion=False)
        return test if test.variable.enabled else self.system.never(test.variable)

    def conclusion(self) -> Conclusion:
        bracketed = self.take("(")
        variable, term, hedges = self.proposition(self.outputs, is_conclusion=True)
        if bracketed:
            self.expect(")")
        return Conclusion(variable, term, hedges)

    def proposition(self, candidates: Iterable[Variable], is_conclusion: bool) -> Test:
        """Most rules repeat some, so the usual three words are looked up once."""
        texts = tuple([token.text for token in self.tokens[-4:]])
        if test := self.known.get((is_conclusion, texts)):
            del self.tokens[-3:]
            return test
        left, test = len(self.tokens), self._proposition(candidates, is_conclusion)
        if len(self.tokens) == left - 3 and vocabulary.key(texts[-2]) == "is":
            self.known[is_conclusion, texts] = test
        return test

    def _proposition(self, candidates: Iterable[Variable], is_conclusion: bool) -> Test:
        subject = self.words("a variable")
        if not self.take("is"):  # FFLL names only terms: one for each input in turn
            for variable in candidates if self.system.dialect.name == "ffll" else ():
                if term := self.terms[variable].get(_phrase(subject).name):
                    return Test(variable, term)
            self.tokens += subject[:0:-1]
            self.unexpected("`is`")
        name = _phrase(subject)
        if not (found := self.variables.get(name.name)):
            hint = suggestion(name.name[:60], self.variables.exact, "variables")
            self.report.fail(name, f"there is no variable {name.shown}", hint)
        if is_conclusion and not found.is_output:
            self.report.fail(name, f"{name.shown} is an input, and a rule concludes outputs")
        return self.term(found, self.words("a term"), is_conclusion)

    def term(self, variable: Variable, words: list[Piece], is_conclusion: bool) -> Test:
        """A name may hold spaces, so only words that are not part of one are hedges."""
        hedges: tuple[str, ...] = ()
        while not (term := self.terms[variable].get((name := _phrase(words)).name)):
            if name.key == "any" and not is_conclusion:
                always = self.system.always(variable)
                return Test(always.variable, always.term, hedges)
            if len(words) == 1 or words[0].key not in _HEDGES or len(hedges) == MAX_HEDGES:
                hint = suggestion(name.name[:60], self.terms[variable].exact, "terms")
                at = Span(words[0].start, words[-1].end)
                self.report.fail(at, f"`{variable.name}` has no term {name.shown}", hint)
            hedges, words = (*hedges, _HEDGES[words[0].key]), words[1:]
        return Test(variable, term, hedges)

    def words(self, wanted: str) -> list[Piece]:
        words = []
        while self.tokens[-1].key not in _STOPS:
            words.append(self.pop())
        return words or self.unexpected(wanted)


def _phrase(words: list[Piece]) -> Piece:
    return Piece(" ".join(word.text for word in words), words[0].start)
