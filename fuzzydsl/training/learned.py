"""What training, and not the user, put into a model. Training again learns it anew, unless it has been edited since."""

from __future__ import annotations

from dataclasses import replace
from hashlib import sha256
from typing import Any, NamedTuple

from fuzzydsl.ir.model import Model, Trained
from fuzzydsl.ir.printer import spell_term
from fuzzydsl.ir.variables import Variable

DIGITS = 4  # of each item's mark


class Learned(NamedTuple):
    """Variables, by name."""

    ranges: tuple[str, ...]
    terms: tuple[str, ...]
    transforms: tuple[str, ...]
    clamps: tuple[str, ...]

    @classmethod
    def still_in(cls, model: Model) -> Learned:
        """A range that is absent is to be learned too."""
        record = model.trained or Trained()
        marks = {record.learned_id[start : start + DIGITS] for start in range(0, len(record.learned_id), DIGITS)}
        listed = record.learned_ranges, record.learned_terms, record.learned_transforms, record.learned_clamps
        ranges, *others = (
            tuple(name for name, v in model.variables.items() if name in names and _mark(v, kind) in marks)
            for kind, names in zip(cls._fields, listed, strict=True)
        )
        open_ranges = [name for name, v in model.variables.items() if name in ranges or not (v.range or v.categories)]
        return cls(tuple(open_ranges), *others)

    def forgotten(self, model: Model) -> Model:
        """So that a trained model trains again just as its spec did."""
        inputs = (v.with_terms(()) if v.name in self.terms else v for v in model.inputs)
        outputs = (v.with_terms(()) if v.name in self.terms else v for v in model.outputs)
        plain = (replace(v, transform="none") if v.name in self.transforms else v for v in outputs)
        free = (replace(v, clamp=False) if v.name in self.clamps else v for v in plain)
        open_ended = (replace(v, range=None) if v.name in self.ranges else v for v in free)
        return replace(model, inputs=tuple(inputs), outputs=tuple(open_ended))

    def after(self, before: Model, model: Model) -> Learned:
        """With what one run of training has added."""
        old, new = (
            {name: {(t.name, t.family) for t in v.terms} for name, v in m.variables.items()} for m in (before, model)
        )
        terms = [name for name in new if new[name] and (name in self.terms or new[name] - old[name])]
        transforms = [
            now.name
            for was, now in zip(before.outputs, model.outputs, strict=True)
            if now.transform != "none" and (now.name in self.transforms or was.transform == "none")
        ]
        pairs = zip(before.outputs, model.outputs, strict=True)
        clamps = [now.name for was, now in pairs if now.clamp and (now.name in self.clamps or not was.clamp)]
        return Learned(self.ranges, tuple(terms), tuple(transforms), tuple(clamps))

    def recorded(self, model: Model) -> dict[str, Any]:
        """As options of `trained`."""
        marks = [_mark(model.variables[name], kind) for kind, names in self._asdict().items() for name in names]
        return {f"learned_{kind}": names for kind, names in self._asdict().items()} | {"learned_id": "".join(marks)}


def _mark(variable: Variable, kind: str) -> str:
    terms = [(term.name, term.fixed, spell_term(term)) for term in variable.terms]
    ends = [end + 0.0 for end in variable.range or ()]
    content = {"ranges": ends, "terms": terms, "clamps": ends}.get(kind)
    return sha256(repr((variable.name, kind, content)).encode()).hexdigest()[:DIGITS]
