"""Predictions against the data."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from fuzzydsl.compiler.arrays import Floats, Indices
from fuzzydsl.data.split import is_ordered
from fuzzydsl.ir.variables import Output
from fuzzydsl.report.plots import BLUE, GREEN, GREY, INK, LARGE, ORANGE, WIDE, Plot, canvas, label, legend, short
from fuzzydsl.report.study import PARTS, Study

MOST_POINTS = 3_000  # of a part
WORST = 50  # rows that are drawn however many others are left out
STRETCHES = 700  # into which a long series is cut
_COLOURS = {"train": BLUE, "check": GREEN, "test": ORANGE, "all": BLUE}


class _Series(NamedTuple):
    part: str
    rows: Indices
    actual: Floats
    predicted: Floats

    @property
    def errors(self) -> Floats:
        return self.actual - self.predicted


def fit_plots(study: Study) -> Iterator[Plot]:
    for place, output in enumerate(study.model.outputs):
        series = []
        for part, rows in study.parts.items():
            known = np.isfinite(predicted := study.predicted[part][:, place])
            series += [_Series(part, rows.index[known], rows.targets[known, place], predicted[known])] * int(
                known.any()
            )
        if series and output.categories:
            yield from (_confusion(output, each) for each in series[::-1] if each.part != "check")
        elif series:
            yield from _scatters(output, series)
            if is_ordered(study.model):
                yield from _over_time(output, series)


def _scatters(output: Output, series: list[_Series]) -> Iterator[Plot]:
    sampled = any(len(each.rows) > MOST_POINTS for each in series)
    remark = (
        f" Up to {MOST_POINTS:,} rows of each kind are drawn at random, and crosses mark the {WORST} worst." * sampled
    )
    figure, axes = canvas(LARGE, label(output, "actual"), label(output, "predicted"))
    ends = [end(end(each.actual) for each in series) for end in (min, max)]
    axes.plot(ends, ends, color=GREY, linewidth=0.9, zorder=1)
    _scatter(figure, axes, series, "actual", "predicted")
    yield Plot(
        f"predicted-{output.name}", f"Predicted against actual. A perfect model lies on the line.{remark}", figure
    )
    figure, axes = canvas(LARGE, label(output, "predicted"), "actual less predicted")
    axes.axhline(0, color=GREY, linewidth=0.9, zorder=1)
    _scatter(figure, axes, series, "predicted", "errors")
    yield Plot(f"residuals-{output.name}", "Residuals. A pattern here is something that the rules have missed.", figure)


def _scatter(figure: Any, axes: Any, series: list[_Series], x: str, y: str) -> None:
    total, marks = sum(min(len(each.rows), MOST_POINTS) for each in series), []
    for each in series:
        drawn = np.random.default_rng(0).permutation(len(each.rows))[:MOST_POINTS]
        if len(each.rows) > MOST_POINTS:
            worst = np.argpartition(-abs(each.errors), WORST)[:WORST]
            axes.plot(getattr(each, x)[worst], getattr(each, y)[worst], "x", color=_COLOURS[each.part], ms=4, mew=0.7)
        size, alpha = np.clip(500 / total**0.6, 4, 26), 0.85 if total < 300 else 0.55
        points = getattr(each, x)[drawn], getattr(each, y)[drawn]
        marks.append(axes.scatter(*points, size, _COLOURS[each.part], alpha=alpha, lw=0, rasterized=total > 400))
    legend(figure, marks, [f"{PARTS[each.part]} rows" for each in series])


def _over_time(output: Output, series: list[_Series]) -> Iterator[Plot]:
    """A file of test rows counts from 0 again, and is drawn after the others."""
    times: list[Indices] = []
    for each in series:
        times.append(each.rows + 1 + (times[-1][-1] if times and each.rows[0] < times[-1][0] + 1 else 0))
    for kind, name in (("predicted", label(output)), ("errors", "actual less predicted")):
        (figure, axes), lines = canvas(WIDE, "row", name), []
        for each, time in zip(series, times, strict=True):
            lines += axes.plot(*_envelope(time, getattr(each, kind)), color=_COLOURS[each.part], linewidth=1)
            behind = each.actual if kind == "predicted" else 0 * each.actual
            actual = axes.plot(*_envelope(time, behind), color=INK, linewidth=0.7, alpha=0.6, zorder=1.9)
        axes.xaxis.set_major_formatter("{x:,.0f}")
        names = [f"{'predicted, ' * (kind == 'predicted')}{PARTS[each.part]} rows" for each in series]
        if kind == "predicted":
            legend(figure, actual + lines, ["actual", *names])
            yield Plot(f"over-time-{output.name}", "Row by row, each predicted from measured inputs.", figure)
        else:
            legend(figure, lines, names)
            yield Plot(
                f"residuals-over-time-{output.name}",
                "Residuals over time. A drift suggests that the process has changed.",
                figure,
            )


def _envelope(time: Indices, values: Floats) -> tuple[Indices, Floats]:
    """Of a long series, the least and the greatest value in each stretch, so that no spike is lost."""
    if len(time) <= 2 * STRETCHES:
        return time, values
    stretches = np.array_split(np.arange(len(time)), STRETCHES)
    kept = np.unique([part[[values[part].argmin(), values[part].argmax()]] for part in stretches])
    return time[kept], values[kept]


def _confusion(output: Output, series: _Series) -> Plot:
    assert output.categories
    codes, names = list(output.categories.values), list(map(short, output.categories.labels))
    counts = np.array([[np.sum(series.predicted[series.actual == a] == b) for b in codes] for a in codes])
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    figure, axes = canvas(LARGE, label(output, "predicted"), label(output, "actual"))
    axes.pcolormesh(
        range(len(codes)), range(len(codes)), shares, cmap="Blues", vmin=0, vmax=1.15, rasterized=len(codes) > 12
    )
    axes.set_xticks(range(len(codes)), names, rotation=0 if sum(map(len, names)) < 45 else 90)
    axes.set_yticks(range(len(codes)), names)
    axes.invert_yaxis()
    axes.grid(False)
    for (row, column), count in np.ndenumerate(counts) if len(codes) <= 12 else ():
        axes.text(
            column, row, f"{count:,}", ha="center", va="center", color="white" if shares[row, column] > 0.6 else INK
        )
    caption = f"The {PARTS[series.part]} rows by actual and predicted class. Those on the diagonal are right."
    return Plot(f"confusion-{series.part}-{output.name}", caption, figure)
