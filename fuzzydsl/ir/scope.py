"""The formulas that a spec can name, and where its faults are reported."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TypeVar

from fuzzydsl.ir.categories import Categories
from fuzzydsl.ir.formulas import Family, Formula
from fuzzydsl.syntax.diagnostics import Reporter
from fuzzydsl.syntax.tree import Node

Found = TypeVar("Found")


@dataclass(frozen=True)
class Scope:
    report: Reporter
    families: dict[str, Family] = field(default_factory=dict)
    hedges: dict[str, Formula] = field(default_factory=dict)
    norms: dict[str, Formula] = field(default_factory=dict)
    categories: dict[str, Categories] = field(default_factory=dict)  # by variable
    prelude: "Scope | None" = None  # as it is before the spec's own declarations

    def reporting_to(self, report: Reporter) -> "Scope":
        return Scope(
            report, {**self.families}, {**self.hedges}, {**self.norms}, {**self.categories}, self.prelude or self
        )

    def family(self, node: Node) -> Family:
        return self.find(node, self.families, "family", "families")

    def hedge(self, node: Node) -> Formula:
        return self.find(node, self.hedges, "hedge", "hedges")

    def norm(self, node: Node) -> Formula:
        return self.find(node, self.norms, "norm", "norms")

    def find(self, node: Node, among: Mapping[str, Found], noun: str, plural: str) -> Found:
        if node.kind == "keyword" or node.text not in among:
            text = node.text or self.report.source.text[node.start : node.end]
            self.report.unknown(node, text, f"there is no {noun} `{text}`", among, plural)
        return among[node.text]
