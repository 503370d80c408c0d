"""Which column a name means. Headings may differ from names in case, spaces, accents' encoding and a unit."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple, Self

from fuzzydsl.ir.expressions import Name, names_in
from fuzzydsl.ir.model import Model
from fuzzydsl.ir.variables import Variable

_WITH_UNIT = re.compile(r"(.*[^\s,])[\s,]*(?:\(((?:[^()]|\([^()]*\))+)\)|\[([^\[\]]+)\]|(%|°\w))", re.DOTALL)
_GAP = re.compile(r"^[#%] ?(?=[^\W\d])|[\s_]+|(?<=\w)[-.](?=[^\W\d])|(?<=[^\W\d])\.|(?<=[^\W\d]{2})-(?=\d)")
LONGEST = 300  # a longer cell is prose


class Wanted(NamedTuple):
    """What is known of a table before it is read. It tells which row is the header, and which sheet is meant."""

    needs: tuple[tuple[str, tuple[str, ...]], ...] = ()  # each variable, and the columns from which it is made
    others: tuple[str, ...] = ()  # further names that a heading may stand for
    orders: tuple[tuple[str, ...], ...] = ()  # what the columns are, if there are so many and they have no headings
    labels: frozenset[str] = frozenset()  # the keys of the categories

    @classmethod
    def by(cls, *models: Model, outputs: bool = True) -> Self:
        variables = [variable for model in models for variable in model.variables.values()]
        needed = variables if outputs else [variable for model in models for variable in model.inputs]
        groups = [model.data.group for model in models if model.data and model.data.group]
        plain = not groups and all(isinstance(variable.source, Name) for variable in variables)
        return cls(
            (*((v.name, tuple(names_in(v.source))) for v in needed), *((name, (name,)) for name in groups)),
            _columns(variables),
            tuple(dict.fromkeys(map(_columns, (needed, variables)))) * plain,
            frozenset(key(label) for v in variables if v.categories for label in v.categories.labels),
        )

    @classmethod
    def named(cls, names: Iterable[str]) -> Self:
        return cls(tuple((name, (name,)) for name in names))

    def match(self, headings: Sequence[str]) -> dict[str, list[int]]:
        """The places of the headings that each name fits best. No heading is given to two names."""
        columns = list(dict.fromkeys([*(name for _, sources in self.needs for name in sources), *self.others]))
        ready_made = [name for name, sources in self.needs if name not in sources]
        rounds = [([*columns, *ready_made], _SPELLINGS[0])]
        rounds += [(names, spelling) for names in (columns, ready_made) for spelling in _SPELLINGS[1:]]
        found: dict[str, list[int]] = {}
        free = {place: heading for place, heading in enumerate(headings) if heading}
        for names, (of_name, of_heading) in rounds:
            rivals: dict[str, set[str]] = {}
            for name in names:
                if name not in found:
                    rivals.setdefault(of_name(name), set()).add(name)
            for place, heading in list(free.items()) if rivals else ():
                if len(fitting := rivals.get(of_heading(heading), ())) == 1:
                    found.setdefault(min(fitting), []).append(place)
                    del free[place]
        return found

    def met(self, found: dict[str, list[int]]) -> int:
        """How many of the variables these columns supply."""
        return sum(name in found or all(source in found for source in sources) for name, sources in self.needs)


def _columns(variables: Iterable[Variable]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for variable in variables for name in names_in(variable.source)))


def tidy(text: str) -> str:
    return unicodedata.normalize("NFC", text.strip())


@lru_cache(4096)
def key(text: str) -> str:
    """What is left without case and spacing. Symbols stay, as `x'` is not `x`, and `x1_2` is not `x12`."""
    text = unicodedata.normalize("NFKC", text.strip()).casefold()
    return re.sub(r"(?<!\d) | (?!\d)", "", _GAP.sub(" ", text)) or text


@lru_cache(4096)
def split_unit(heading: str) -> tuple[str, str]:
    match = _WITH_UNIT.fullmatch(heading) if len(heading) <= LONGEST else None
    return (match[1], (match[2] or match[3] or match[4]).strip()) if match else (heading, "")


def _symbol(text: str) -> str:
    """In a short name case counts, if it can: `T (K)` is `T` and `t (s)` is `t`."""
    return stem if len(stem := split_unit(text)[0]) <= 2 else text


def _stem_key(text: str) -> str:
    return key(split_unit(text)[0])


def _whole_key(text: str) -> str:
    """Only a name that states a unit can tell `T (K)` from `T (°C)`."""
    return "\n".join(map(key, split_unit(text))) if split_unit(text)[1] else text


# How a name and a heading are compared, from strictly to loosely.
_SPELLINGS: tuple[tuple[Callable[[str], str], ...], ...] = (
    (str, str),
    (_whole_key, _whole_key),
    (_symbol, _symbol),
    (_stem_key, _stem_key),
)
