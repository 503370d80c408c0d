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
    notes: list[str] = field(default_factory=list)  # for the user
    records: list[dict[str, Any]] = field(default_factory=list)  # for the importer: what the format has no place for
    drops_weak_rules: bool = False  # whether fuzzylite 6's least strength can matter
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
        if norm.startswith("drastic") and "fuzzylite" in self.tools:
            self.note(f"fuzzylite 6 rounds a degree within 1e-6 of 0 or 1 in `{norm}`, which can change results widely")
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
