"""How training went: self-organising maps, convergence and candidates."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from fuzzydsl.ir.model import Model
from fuzzydsl.report.plots import BLUE, GREEN, INK, LARGE, PALE, Plot, canvas, label, legend, short
from fuzzydsl.report.study import Study
from fuzzydsl.training.filter.som import chance_limits
from fuzzydsl.training.pipeline import StageResult

MOST_POINTS = 500
MOST_CANDIDATES = 25


def headline_name(model: Model) -> str:
    """Of the figure by which stages and candidates are compared."""
    return "error" if len(model.outputs) > 1 else "log loss" if model.outputs[0].categories else "RMSE"


def training_plots(study: Study) -> Iterator[Plot]:
    model = study.model
    path, measure = f"{'/'.join(model.trained.chosen if model.trained else ())}/", headline_name(model)
    measure = label(model.outputs[0], "RMSE of") if measure == "RMSE" else measure
    for stage in study.stages:
        if not stage.candidate or path.startswith(f"{stage.candidate}/"):
            yield from [_nodes(stage)] if stage.nodes else []
            yield from [_convergence(stage, measure)] if len(stage.curve) > 1 else []
    if study.candidates:
        shown = sorted(study.candidates, key=lambda standing: standing.check_rmse)[:MOST_CANDIDATES]
        errors = np.nan_to_num([standing.check_rmse for standing in shown], posinf=np.nan)
        figure, axes = canvas(LARGE, f"{measure}, on the check rows")
        bars = axes.barh(range(len(shown)), errors, 0.65, color=[GREEN if c.kept else PALE for c in shown])
        axes.bar_label(bars, [f"{error:#.3g}" for error in errors], padding=4)
        axes.set_yticks(range(len(shown)), [short(standing.name) for standing in shown])
        axes.invert_yaxis()
        axes.margins(x=0.15)
        axes.grid(False)
        yield Plot("candidates", "The candidates. The one with the least check error was kept.", figure)


def _convergence(stage: StageResult, measure: str) -> Plot:
    figure, axes = canvas(LARGE, "step", measure)
    lines = {"training rows": _draw(axes, stage, 0, BLUE), "check rows": _draw(axes, stage, 1, GREEN)}
    drawn = {name: line for name, line in lines.items() if line}
    legend(figure, list(drawn.values()), list(drawn))
    low, high = axes.dataLim.intervaly
    if high - low < 0.05 * high:  # so that no gain looks larger than it is
        axes.set_ylim(0.97 * low, 1.03 * high)
    elif 0 < 30 * low < high < np.inf:
        axes.set_yscale("log")
        axes.yaxis.set_major_formatter("{x:g}")
        axes.yaxis.set_minor_formatter("")
    axes.xaxis.get_major_locator().set_params(integer=True)
    if len(stage.curve) > MOST_POINTS:
        axes.set_xscale("log")
        axes.xaxis.set_major_formatter("{x:,.0f}")
    title = ": ".join(filter(None, (stage.candidate, stage.stage)))
    rises = " It gives up some fit for a smoother model, so its error may rise." * (stage.stage == "optimise lm")
    return Plot(f"convergence-{title}", f"Convergence of `{title}`.{rises}", figure)


def _draw(axes: Any, stage: StageResult, column: int, colour: str) -> Any:
    errors = np.array([epoch[column] for epoch in stage.curve], float)
    if not np.isfinite(errors).any():
        return None
    steps = np.unique(np.geomspace(1, len(errors), MOST_POINTS).round().astype(int))  # early ones change most
    return axes.plot(steps, errors[steps - 1], color=colour)[0]


def _nodes(stage: StageResult) -> Plot:
    counts = np.array(stage.nodes)
    limit, filters = counts.sum() * chance_limits(counts.size, int(counts.sum()))[1], stage.stage.startswith("filter")
    figure, axes = canvas(LARGE, "the map's column", "the map's row")
    down, across = (np.arange(size + 1) + 0.5 for size in counts.shape)
    mesh = axes.pcolormesh(
        across, down, counts, cmap="Blues", vmin=0, vmax=1.2 * counts.max(), rasterized=counts.size > 144
    )
    for (row, column), count in np.ndenumerate(counts) if counts.size <= 144 else ():
        text = f"{count:,}" + "\nkept" * bool(
            filters and counts.size <= 36 and (count > limit or counts.max() <= limit)
        )
        axes.text(
            column + 1, row + 1, text, ha="center", va="center", color="white" if count > 0.7 * counts.max() else INK
        )
    if counts.size > 144:
        figure.colorbar(mesh, label="rows")
    axes.locator_params(integer=True, min_n_ticks=1)
    axes.invert_yaxis()
    axes.grid(False)
    chance = f" Chance explains up to {limit:.1f}." * filters
    return Plot(f"nodes-{stage.stage}", f"The rows in each node of `{stage.stage}`.{chance}", figure)
