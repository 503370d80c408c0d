"""What the model gives as one or two inputs move, and the others stay."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Any

import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.patches import Patch

from fuzzydsl.compiler.arrays import Floats
from fuzzydsl.ir.variables import Output
from fuzzydsl.report.plots import BLUE, INK, LARGE, SMALL, Plot, canvas, colours, label, legend, short
from fuzzydsl.report.study import Study
from fuzzydsl.training.scores import by_output

MOST_OUTPUTS, MOST_CURVES = 6, 12
STEPS, MESH = 81, 41
OTHERS = 12  # rows, besides the typical one, from which curves start


def response_plots(study: Study) -> Iterator[Plot]:
    """For each output: a curve for each input that moves it, the strongest first, and then surfaces."""
    starts, inputs = _starts(study), study.model.inputs
    values = [_along(study, place, STEPS) for place in range(len(inputs))]
    answers = []
    for place, along in enumerate(values):
        rows = np.repeat(starts, len(along), axis=0)
        rows[:, place] = np.tile(along, len(starts))
        answers.append(_channels(study, rows))
    for output in study.model.outputs[:MOST_OUTPUTS]:
        curves = [found[output.name].reshape(len(starts), len(x), -1) for found, x in zip(answers, values, strict=True)]
        sways = [np.nan_to_num(np.fmax.reduce(c, 1) - np.fmin.reduce(c, 1), posinf=0).mean() for c in curves]
        order = sorted(range(len(inputs)), key=lambda place: -sways[place])
        order = [place for place in order if sways[place] > 1e-9 * max(sways)][:MOST_CURVES] or order[:1]
        limits = _limits([curves[place] for place in order], study.columns.get(output.name))
        yield from (_curve(study, output, place, values[place], curves[place], limits) for place in order)
        numeric = [place for place in order if not inputs[place].categories]
        for number, pair in enumerate(list(combinations(numeric[:3], 2))[: 2 if output.categories else 1]):
            yield from _surfaces(study, output, pair, solid=not (number or output.categories))


def _starts(study: Study) -> Floats:
    """The typical row; then some of the data's, or with no data, some from anywhere in the ranges."""
    rng = np.random.default_rng(0)
    if study.inputs is not None:
        return np.vstack([study.typical, study.inputs[rng.permutation(len(study.inputs))[:OTHERS]]])
    columns = [rng.choice(_along(study, place, STEPS), OTHERS) for place in range(len(study.typical))]
    return np.vstack([study.typical, np.transpose(columns)])


def _along(study: Study, place: int, steps: int) -> Floats:
    categories = study.model.inputs[place].categories
    return np.array(list(categories.values)) if categories else np.linspace(*study.spans[place], steps)


def _channels(study: Study, rows: Floats) -> dict[str, Floats]:
    """By output: its values in one column, or a column for each class's probability."""
    predicted = study.predict(rows)
    found = by_output(study.model, np.where(abs(predicted) < 1e300, predicted, np.nan))
    return {output.name: odds if output.categories else values[:, None] for output, values, odds in found}


def _limits(curves: Sequence[Floats], seen: Floats | None) -> tuple[float, float]:
    """One scale for an output's curves, so that they can be compared. A stray faint one does not set it."""
    shown = np.concatenate([(c if seen is None else c[0]).ravel() for c in curves] + [[] if seen is None else seen])
    shown = shown[np.isfinite(shown)]
    low, high = (float(shown.min()), float(shown.max())) if len(shown) else (0.0, 1.0)
    margin = 0.05 * max(high - low, 1e-6 * abs(high)) or 1.0
    return low - margin, high + margin


def _curve(study: Study, output: Output, place: int, x: Floats, curves: Floats, limits: tuple[float, float]) -> Plot:
    variable, style = study.model.inputs[place], dict[str, Any]()
    figure, axes = canvas(SMALL, label(variable), "probability" if output.categories else label(output))
    if variable.categories:
        names, x = list(map(short, variable.categories.labels)), np.arange(len(x), dtype=float)
        style = {"marker": "o", "ms": 4}
        axes.set_xticks(x, names, rotation=0 if sum(map(len, names)) < 30 else 90)
    if output.categories:
        labels = output.categories.labels
        lines = [axes.plot(x, y, color=c, **style)[0] for y, c in zip(curves[0].T, colours(len(labels)), strict=True)]
        legend(figure, lines[:10], labels[:10])
    else:
        axes.plot(x, curves[1:, :, 0].T, color=BLUE, alpha=0.18, linewidth=0.7)
        axes.plot(x, curves[0, :, 0], color=BLUE, linewidth=2, **style)
    axes.set_ylim((-0.03, 1.03) if output.categories else limits)
    return Plot(f"response-{output.name}-{variable.name}", "", figure)


def _surfaces(study: Study, output: Output, pair: tuple[int, int], solid: bool) -> Iterator[Plot]:
    first, second = (study.model.inputs[place] for place in pair)
    x, y = np.meshgrid(*(_along(study, place, MESH * (2 if output.categories else 1)) for place in pair))
    rows = np.tile(study.typical, (x.size, 1))
    rows[:, pair] = np.column_stack([x.ravel(), y.ravel()])
    z = _channels(study, rows)[output.name].reshape(*x.shape, -1)
    if np.isnan(z).all():
        return
    name, gaps = (
        f"{output.name}-{first.name}-{second.name}",
        " No rule fires where it is blank." * bool(np.isnan(z).any()),
    )
    if solid:
        figure, axes = canvas(LARGE, label(first), label(second), projection="3d", zlabel=label(output))
        axes.plot_surface(x, y, z[..., 0], cmap="viridis", linewidth=0.15, edgecolor="#ffffff55", rasterized=True)
        axes.set_box_aspect((1.25, 1.25, 0.8), zoom=0.98)
        axes.tick_params(pad=0, labelsize=7.5)
        for axis in (axes.xaxis, axes.yaxis, axes.zaxis):
            axis.labelpad = 0
        yield Plot(f"surface-{name}", f"The response to the two inputs that matter most.{gaps}", figure)
    figure, axes = canvas(LARGE, label(first), label(second))
    if output.categories:
        shades = colours(z.shape[2])
        classes = np.where(np.isnan(z[..., 0]), np.nan, z.argmax(axis=2))
        axes.pcolormesh(
            x, y, classes, cmap=ListedColormap(shades), vmin=-0.5, vmax=len(shades) - 0.5, alpha=0.3, rasterized=True
        )
        legend(figure, [Patch(color=shade, alpha=0.5) for shade in shades[:10]], output.categories.labels[:10])
    else:
        figure.colorbar(axes.contourf(x, y, z[..., 0], 12, cmap="viridis"), label=label(output)).outline.set_visible(
            False
        )
    if study.inputs is not None:
        drawn = slice(None, None, -(-len(study.inputs) // 1000))
        faces: Any = "white"
        if output.categories and output.name in study.columns:
            by_code = dict(zip(output.categories.values, colours(z.shape[2]), strict=True))
            faces = [by_code[code] for code in study.columns[output.name][drawn]]
        points = np.clip(study.inputs[drawn][:, pair], *np.array(study.spans)[pair, :].T).T
        axes.scatter(
            *points,
            10 if points.shape[1] < 300 else 4,
            faces,
            edgecolors=INK,
            lw=0.3,
            clip_on=False,
            rasterized=points.shape[1] > 300,
        )
    axes.set(xlim=study.spans[pair[0]], ylim=study.spans[pair[1]])
    axes.grid(False)
    dots = " Dots are the data's rows: far from them, the model is guessing." * (study.inputs is not None)
    yield Plot(
        f"map-{name}",
        f"{'The likeliest class, with other inputs held' if output.categories else 'The same from above'}.{dots}{gaps}",
        figure,
    )
