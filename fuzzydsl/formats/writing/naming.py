"""Names that the target's tools accept, and records of what had to change."""

import re
import unicodedata

from fuzzydsl.formats import vocabulary
from fuzzydsl.formats.system import Names, System
from fuzzydsl.formats.writing import adapting
from fuzzydsl.formats.writing.shapes import kind_of, span
from fuzzydsl.formats.writing.target import Target

# fuzzylite takes these for keywords or functions wherever they stand in a rule.
_RESERVED = {
    "if", "is", "and", "or", "then", "with", "any", "nan", "inf", "pi", "exp", "log", "log10", "log1p", "sqrt", "abs",
    "fabs", "ceil", "floor", "round", "fmod", "sin", "cos", "tan", "sinh", "cosh", "tanh", "asin", "acos", "atan",
    "atan2", "asinh", "acosh", "atanh", *vocabulary.HEDGES.values(), *vocabulary.BINARY_FUNCTIONS,
}  # fmt: skip
_FCL_RESERVED = {
    "accu", "act", "default", "defuzzify", "fuzzify", "function", "method", "nc", "range", "real", "rule", "ruleblock",
    "singletons", "term", "var", "ln", "cogf", "nsum", "probor", *vocabulary.by_name(vocabulary.JFUZZYLOGIC_SHAPES),
    *vocabulary.backwards(vocabulary.JFUZZYLOGIC_NORMS, vocabulary.FCL_METHODS),
}  # fmt: skip


def identifier(name: str, target: Target) -> str:
    plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    word = "_".join(re.findall("[A-Za-z0-9_]+", plain))
    word = word if word[:1].isalpha() else f"n{word}"
    reserved = _RESERVED | _FCL_RESERVED if target.format == "fcl" and not target.is_fuzzylite else _RESERVED
    is_reserved = (word if target.is_fuzzylite else word.lower()) in reserved and not target.among("matlab", "octave")
    return f"{word}_" if is_reserved or (target.format == "fcl" and word.lower().startswith("end_")) else word


def name_all(system: System, target: Target) -> None:
    """Formulas keep the model's names, and `target.names` translates them."""
    names, renamed = Names(), []
    terms = [term for variable in system.variables for term in variable.terms]
    if target.is_fuzzylite and any(kind_of(system, term, target) == "function" for term in terms):
        names.new("x")  # in a formula, that is the value being graded
    for variable in system.variables:
        is_free = target.among("matlab", "octave") and not re.search(r"""['"%#]""", variable.name)
        name = target.names[variable.name] = names.new(variable.name if is_free else identifier(variable.name, target))
        record: dict[str, object] = {"name": variable.name} if name != variable.name else {}
        renamed += [f"`{variable.name}` is called `{name}`"] * bool(record and not variable.hidden)
        record |= {"hidden": True} if variable.hidden else {}
        record |= {"constants": variable.constants} if variable.constants else {}
        if variable.is_output and target.format == "fis" and not target.is_fuzzylite:
            usual = target.dialect.default(span(variable))
            record |= {"default": variable.default} if target.has_default_rule or variable.default != usual else {}
        if variable.method and (method := adapting.as_sampled(variable.method, target)) != variable.method:
            own = variable.method
            record["sampling"] = {"samples": own.samples, "grid": own.grid, "written": method.samples}
            variable.method = method
        target.records += [{"variable": name, **record}] * bool(record)
        variable.name, term_names = name, Names()
        for term in variable.terms:
            term.name = term_names.new(identifier(term.name, target))
    if renamed:
        target.note(f"in the file, {', '.join(renamed)}")
    blocks = Names()
    for block in system.blocks:
        block.name = blocks.new(identifier(block.name or "rules", target))
