"""Reports and figures of models, of training runs and of cross-validation."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from fuzzydsl import files

if TYPE_CHECKING:
    from fuzzydsl.api.training import Result
    from fuzzydsl.report.study import Study
    from fuzzydsl.training.validation import Evaluation


def save_figures(evaluations: Sequence[Evaluation], folder: files.StrPath) -> list[Path]:
    """Plots of what `evaluate` returned, as SVG, PDF and PNG: the folds' scores, and each sweep."""
    from fuzzydsl.report.page import figures
    from fuzzydsl.report.plots.folds import fold_plots

    return figures(fold_plots(evaluations), folder)


def write_report(study: Study, path: files.StrPath | None, folder: files.StrPath | None) -> str:
    from fuzzydsl.report.page import figures, page, plots_of

    text = page(study)
    if path is not None:
        files.write_text(path, text)
    if folder is not None:
        figures(chain(*plots_of(study).values()), folder)
    return text


def study_of(result: Result) -> Study:
    from fuzzydsl.report.study import Study

    evidence, fits = result.evidence, {"fuzzy": result.scores, **result.baselines}
    rows = evidence.split["train"] if evidence else None
    return Study(
        result.model.definition,
        evidence.split if evidence else {},
        {part: {name: fit[part] for name, fit in fits.items()} for part in result.scores},
        rows.inputs if rows else None,
        Path(rows.dataset.table.title).name if rows else "",
        result.notes,
        result.stages,
        result.candidates,
        evidence.untuned if evidence else None,
        result.claims,
    )
