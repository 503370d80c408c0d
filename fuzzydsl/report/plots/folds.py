"""Cross-validation: the models side by side, and the score along each option that was swept."""

from collections.abc import Iterator, Sequence

import numpy as np

from fuzzydsl.compiler.arrays import Floats
from fuzzydsl.report.plots import BLUE, GREY, INK, LARGE, Plot, canvas, colours, legend, short
from fuzzydsl.training.validation import Evaluation


def fold_plots(entries: Sequence[Evaluation]) -> Iterator[Plot]:
    for output in dict.fromkeys(name for entry in entries for name in entry.scores):
        own = [entry for entry in entries if output in entry.scores]
        measure = f"{'RMSE' if 'rmse' in own[0].scores[output] else 'accuracy'} of {short(output)}"
        yield _comparison(own, output, measure)
        for option in dict.fromkeys(name for entry in own for name in entry.sweep):
            yield _sweep([entry for entry in own if option in entry.sweep], option, output, measure)


def _scores(entry: Evaluation, output: str, baseline: str | None = None) -> Floats:
    """The first measure, in each fold."""
    found = [(fold.baselines[baseline] if baseline else fold.scores)[output] for fold in entry.folds]
    return np.array([next(iter(measures.values())) for measures in found], float)


def _title(entry: Evaluation, named: bool, without: str = "") -> str:
    settings = [f"{name.partition('.')[2]} = {value}" for name, value in entry.sweep.items() if name != without]
    return ", ".join([entry.spec] * (named or not settings) + settings)


def _comparison(entries: Sequence[Evaluation], output: str, measure: str) -> Plot:
    several, tables = (len({getattr(entry, key) for entry in entries}) > 1 for key in ("spec", "data"))
    lines = [(_title(entry, several), _scores(entry, output), BLUE) for entry in entries]
    theirs = {
        f"{entry.spec}, free run" if name == "free_run" else name + f" on {entry.data}" * tables: _scores(
            entry, output, name
        )
        for entry in entries
        for name in entry.baselines
        if not (name == "free_run" and entry.sweep)
    }
    lines += [(name, scores, GREY) for name, scores in theirs.items()]
    figure, axes = canvas((6.0, min(40, 1.0 + 0.3 * len(lines))), measure)
    for place, (_, scores, colour) in enumerate(lines):
        (dots,) = axes.plot(scores, np.full(len(scores), place), "o", color=colour, alpha=0.55, ms=5, mew=0)
        (mean,) = axes.plot(scores.mean(), place, "|", color=INK, ms=13, mew=1.8)
    axes.set_yticks(range(len(lines)), [short(line[0]) for line in lines])
    axes.set_ylim(len(lines) - 0.5, -0.5)
    legend(figure, [dots, mean], ["a fold", "the mean"])
    return Plot(f"folds-{output}", "", figure)


def _sweep(entries: Sequence[Evaluation], option: str, output: str, measure: str) -> Plot:
    figure, axes = canvas(LARGE, option, f"{measure}: mean and sd over folds")
    values, series = list(dict.fromkeys(entry.sweep[option] for entry in entries)), dict[str, list[Evaluation]]()
    for entry in entries:
        series.setdefault(_title(entry, len({e.spec for e in entries}) > 1, option), []).append(entry)
    lines = {}
    for number, ((title, group), colour) in enumerate(zip(series.items(), colours(len(series)), strict=True)):
        scores = np.array([_scores(entry, output) for entry in group])
        x = np.array([values.index(entry.sweep[option]) for entry in group]) + 0.2 * (
            (number + 0.5) / len(series) - 0.5
        )
        lines[title] = axes.errorbar(
            x, scores.mean(1), scores.std(1, ddof=1), color=colour, marker="o", ms=4, elinewidth=0.8, capsize=2
        )
    if np.isfinite(linear := _scores(entries[0], output, "linear").mean()):
        lines["linear"] = axes.axhline(linear, color=GREY, linewidth=1, linestyle=(0, (3, 2)))
    axes.set_xticks(range(len(values)), list(map(short, values)))
    legend(figure, list(lines.values()), list(lines))
    return Plot(f"sweep-{option}-{output}", "", figure)
