"""The format and the tools that a file is being written for."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NoReturn

from fuzzydsl.formats import dialects, vocabulary
from fuzzydsl.formats.dialects import Dialect

FUZZYLITES = ("fuzzylite", "fuzzylite8")


class Unsupported(Exception):
    """Its text names a feature of the model."""

    def __init__(self, feature: str, target: "Target", fix: str) -> None:
        super().__init__(feature)
        self.target, self.fix = target, fix


@dataclass
class Target:
    format: str
    tools: tuple[str, ...]
    mends: bool = False  # whether the plain file has been found to give other results
    is_last_resort: bool = False  # the model is going back to the tool that it came from, whatever that makes of it
    notes: list[str] = field(default_factory=list)  # for the user
    records: list[dict[str, Any]] = field(default_factory=list)  # for the importer: what the format has no place for
    is_lifted: bool = False  # whether the strengths are out of reach of fuzzylite 6's tolerance
    has_default_rule: bool = False  # which fires where no other does
    names: dict[str, str] = field(default_factory=dict)  # what the file calls each variable

    @property
    def dialect(self) -> Dialect:
        return dialects.NAMED[self.tools[0]]

    @property
    def title(self) -> str:
        if self.format == "fll" and self.tools == ("fuzzylite",):
            return "fuzzylite"  # such a file reads the same in later versions
        return " and ".join(dialects.NAMED[tool].title for tool in self.tools)

    @property
    def is_fuzzylite(self) -> bool:
        return self.dialect.is_fuzzylite

    def among(self, *tools: str) -> bool:
        return set(self.tools) <= set(tools)

    def refuse(self, feature: str, fix: str = "") -> NoReturn:
        raise Unsupported(feature, self, fix)

    def need(self, feature: str, *tools: str, fix: str = "") -> None:
        """Refuse the feature, unless all the tools are among those that have it."""
        if not self.among(*tools):
            self.refuse(feature, fix)

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def norm(self, norm: str) -> str:
        names = {self._norms(tool).get(norm) for tool in self.tools}
        if len(names) > 1 and None not in names:
            self.refuse(f"`{norm}`, which they name differently (see `--tool`)")
        return (names.pop() if len(names) == 1 else None) or self.refuse(f"the norm `{norm}`")

    def _norms(self, tool: str) -> Mapping[str, str]:
        if tool in FUZZYLITES:
            tables = vocabulary.FUZZYLITE_FIS_NORMS, vocabulary.FLL_NORMS, vocabulary.FUZZYLITE_FCL_NORMS
            return dict(zip(("fis", "fll", "fcl"), tables, strict=True))[self.format]
        return {
            "matlab": vocabulary.MATLAB_NORMS,
            "octave": vocabulary.OCTAVE_NORMS,
            "jfuzzylogic": vocabulary.JFUZZYLOGIC_NORMS,
            "iec": vocabulary.IEC_NORMS,
        }[tool]
