"""A checked `train` block: steps, forks and searches, whose options may still be open for a search to fill."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from fuzzydsl.ir.options import Option, choice, option, options_of, real
from fuzzydsl.syntax.diagnostics import Span
from fuzzydsl.training.registry import stage_class


@dataclass(frozen=True)
class Interval:
    """`a..b` in a search. `read` turns a number into the option's value."""

    low: float
    high: float
    whole: bool
    read: Callable[[float], Any] = field(compare=False)

    def at(self, share: float) -> Any:
        if self.whole:
            return self.read(min(self.high, int(self.low + share * (self.high - self.low + 1))))
        return self.read(min(self.high, max(self.low, float(f"{self.low + share * (self.high - self.low):.4g}"))))

    @property
    def count(self) -> int | None:
        return int(self.high - self.low) + 1 if self.whole else None


@dataclass(frozen=True)
class OneOf:
    """`one_of(...)` in a search: values, or steps."""

    choices: tuple[Any, ...]

    def at(self, share: float) -> Any:
        return self.choices[min(int(share * len(self.choices)), len(self.choices) - 1)]

    @property
    def count(self) -> int:
        return len(self.choices)


@dataclass(frozen=True)
class Step:
    verb: str
    method: str
    stage: type[Any]
    options: tuple[tuple[str, Any], ...] = ()  # by field
    span: Span = field(default=Span(0, 1), compare=False)

    @property
    def title(self) -> str:
        return self.verb if self.verb == self.method else f"{self.verb} {self.method}"

    def build(self) -> Any:
        stage = self.stage(**dict(self.options))
        stage.validate()
        return stage

    def spelled(self) -> str:
        known = {option.field: option for option in options_of(self.stage).values()}
        options = ", ".join(f"{known[name].name} = {_spelled(v, known[name])}" for name, v in self.options)
        return f"{self.title}({options})" if options else self.title


def _spelled(value: Any, option: Option) -> str:
    """An inner search leaves its options open."""
    if isinstance(value, OneOf):
        return f"one_of({', '.join(_spelled(choice, option) for choice in value.choices)})"
    return f"{value.low:g}..{value.high:g}" if isinstance(value, Interval) else option.kind.spell(value)


@dataclass(frozen=True)
class Candidates:
    branches: tuple[tuple[str, Steps], ...]


@dataclass(frozen=True)
class Search:
    method: Step
    body: Steps


@dataclass(frozen=True)
class KeepBest:
    pass


Steps = tuple[Step | OneOf | Candidates | Search | KeepBest, ...]
Gene = Interval | OneOf


@dataclass(frozen=True)
class Plan:
    steps: Steps = ()
    scale: str = option(
        "standard", choice("standard", "none"), "`none`: optimise in the user's own units, as MATLAB does"
    )
    time_limit: float | None = option(None, real(0, above=True), "seconds, after which the best model so far is kept")


def all_steps(steps: Steps) -> Iterator[Step]:
    for item in steps:
        match item:
            case Step():
                yield item
            case OneOf(choices):
                yield from all_steps(choices)
            case Search(method, body):
                yield from all_steps((method, *body))
            case Candidates(branches):
                yield from all_steps(tuple(step for _, branch in branches for step in branch))


def map_steps(item: Any, change: Callable[[Step], Step]) -> Any:
    match item:
        case Step():
            return change(item)
        case OneOf() | Candidates() | Search():
            return type(item)(*(map_steps(part, change) for part in vars(item).values()))
    return tuple(map_steps(part, change) for part in item) if isinstance(item, tuple) else item


def width(steps: Steps) -> int:
    """How many candidates these steps make of one."""
    count = 1
    for item in steps:
        if isinstance(item, Candidates):
            count *= sum(width(branch) for _, branch in item.branches)
        elif isinstance(item, KeepBest):
            count = 1
    return count


def candidate_names(steps: Steps) -> Iterator[str]:
    """Outside any search."""
    for item in steps:
        for name, branch in item.branches if isinstance(item, Candidates) else ():
            yield from [name, *candidate_names(branch)] if branch else ()


def chooses(steps: Steps) -> bool:
    """Whether anything chooses between models, and so needs check rows."""
    return any(isinstance(item, Candidates | Search) or getattr(item, "verb", "") == "simplify" for item in steps)


def searches(steps: Steps) -> bool:
    return any(step.verb == "search" for step in all_steps(steps))


def starts_afresh(steps: Steps) -> bool:
    """Whether the rules are replaced before anything uses them."""
    for item in steps:
        match item:
            case Step() | OneOf() if (verb := next(all_steps((item,))).verb) != "filter":
                return verb in ("partition", "auto")
            case Search(_, body) if any(step.verb != "filter" for step in all_steps(body)):
                return starts_afresh(body)
            case Candidates(branches):
                rest = steps[steps.index(item) + 1 :]
                return all(starts_afresh((*branch, *rest)) for _, branch in branches)
    return False


def genes(steps: Steps) -> list[Gene]:
    """What a search around these steps decides, in the order in which `decided` takes it."""
    found: list[Gene] = []
    _decide(steps, lambda gene: found.append(gene) or 0.0)  # type: ignore[func-returns-value]
    return found


def decided(steps: Steps, point: list[float]) -> Steps:
    """The steps at one point of the unit cube."""
    shares = iter(point)
    return _decide(steps, lambda _: next(shares))


def _decide(item: Any, share: Callable[[Gene], float]) -> Any:
    match item:
        case Interval():
            return item.at(share(item))
        case OneOf(choices):
            return OneOf(_decide(choices, share)).at(share(item))
        case Step():
            return replace(item, options=_decide(item.options, share))
        case Candidates(branches):
            return Candidates(_decide(branches, share))
        case tuple() if type(item) is tuple:
            return tuple(_decide(part, share) for part in item)
    return item


def for_refit(steps: Steps, chosen: Iterator[str]) -> Steps:
    """Only the way that the model took, less the stages that make or drop rules."""
    kept: list[Any] = []
    for item in steps:
        match item:
            case Step("auto"):
                kept.append(
                    replace(item, verb="optimise", method="lm", stage=stage_class("optimise", "lm"), options=())
                )
            case Step() | OneOf() if next(all_steps((item,))).verb not in ("partition", "simplify"):
                kept.append(item)
            case Search(method, body):
                body = for_refit(body, chosen)
                kept += [Search(method, body)] if genes(body) else body
            case Candidates(branches):
                kept += for_refit(dict(branches).get(next(chosen, ""), branches[0][1]), chosen)
    return tuple(kept)
