"""What a stage is given, and what it must do."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from fuzzydsl import parallel
from fuzzydsl.data.rows import Rows
from fuzzydsl.ir.model import Model

Progress = Callable[[str, int, int], None]  # a stage's title, the steps that it has done, and those that it plans
Report = Callable[[str, int, int, float | None], None]  # the same, and its least error so far


class Refusal(Exception):
    """A stage cannot work with this model or these rows. The pipeline adds where the stage stands in the spec."""

    def __init__(self, message: str, fix: str = "") -> None:
        super().__init__(message, fix)


class Epoch(NamedTuple):
    """A point on a convergence curve."""

    train_rmse: float | None
    check_rmse: float | None


def child_seed(seed: np.random.SeedSequence, position: int) -> np.random.SeedSequence:
    """As `spawn` gives it, but by the position alone, and not by what has been spawned before."""
    return np.random.SeedSequence(seed.entropy, spawn_key=(*seed.spawn_key, position))


@dataclass(frozen=True)
class Context:
    """One stage's surroundings. The test rows are not among them."""

    rows: Rows
    check: Rows
    seed: np.random.SeedSequence
    scaled: bool = True
    title: str = ""
    progress: Report | None = None
    keep: Callable[[Callable[[], Model]], None] | None = None
    notes: list[str] = field(default_factory=list)
    curve: list[Epoch] = field(default_factory=list)
    nodes: list[list[int]] = field(default_factory=list)  # the rows in each node of a self-organising map

    def rng(self) -> np.random.Generator:
        return np.random.default_rng(self.seed)

    def child(self, position: int) -> "Context":
        return replace(self, seed=child_seed(self.seed, position), notes=[], curve=[], nodes=[])

    def quiet(self) -> "Context":
        """For inner work, whose steps and models are not the stage's own."""
        return replace(self, progress=None, keep=None, notes=[], curve=[], nodes=[])

    def __getstate__(self) -> dict[str, object]:
        """A worker has nobody to tell."""
        return vars(self) | {"progress": None, "keep": None}

    def advance(self, done: int, total: int, error: float | None = None) -> None:
        parallel.check()
        if self.progress:
            self.progress(self.title, done, total, error)

    def offer(self, make: Callable[[], Model]) -> None:
        """The stage's best model so far. It is made only if the run is cut short."""
        if self.keep:
            self.keep(make)


class Stage(ABC):
    """A frozen dataclass whose fields are its options. Its docstring is its entry in the reference."""

    def validate(self) -> None:  # noqa: B027
        """Raise Refusal if the options contradict each other."""

    @abstractmethod
    def run(self, model: Model, context: Context) -> tuple[Model, Rows]:
        """The new model, and the training rows for the stages that follow."""
