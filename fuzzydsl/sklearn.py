"""scikit-learn estimators. They need the `sklearn` extra."""

import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from fuzzydsl import parallel
from fuzzydsl.api.model import Model, load, parse
from fuzzydsl.api.training import train
from fuzzydsl.data.numerals import NO_READING
from fuzzydsl.data.table import Columns
from fuzzydsl.errors import PredictionWarning
from fuzzydsl.ir.categories import MAX_CATEGORIES, Categories
from fuzzydsl.ir.expressions import names_in
from fuzzydsl.ir.model import Data
from fuzzydsl.ir.spelling import spell_float
from fuzzydsl.syntax.tree import spell_name

__all__ = ["FuzzyClassifier", "FuzzyRegressor"]


class _FuzzyEstimator(BaseEstimator):
    """Rules chosen by `auto`, or by the pipeline of a spec.

    `spec` is a spec's text or path, or a Model. Frames are matched to it by column name, and arrays are its inputs in
    order. All rows are trained on, whatever its `data` statement says. After `fit`, `model_` is the model.
    """

    def __init__(self, max_rules: int = 16, spec: Any = None, random_state: Any = 0, n_jobs: int | None = None) -> None:
        self.max_rules, self.spec, self.random_state, self.n_jobs = max_rules, spec, random_state, n_jobs

    def _checked(self, X: Any, y: Any, **rules: Any) -> tuple[dict[str, Any], Any]:
        """The columns of X by name, and y as an array."""
        if not _is_named(X):
            table, y = validate_data(self, X, y, dtype=np.float64, ensure_min_samples=2, **rules)
            return {f"x{place}": column for place, column in enumerate(table.T)}, y
        y = validate_data(self, "no_validation", y, **rules)
        validate_data(self, X, skip_check_array=True)
        check_consistent_length(X, y)
        return {name: np.asarray(X[name]) for name in X.columns}, y

    def _given_spec(self) -> Model | None:
        if isinstance(self.spec, str) and not self.spec.endswith(".fuzzy"):
            return parse(self.spec)
        return load(self.spec) if isinstance(self.spec, str | Path) else self.spec

    def _train(self, columns: dict[str, Any], targets: list[Any], categories: Categories | None = None) -> Self:
        spec = self._given_spec() or self._auto_spec(columns, len(targets), categories)
        definition = spec.definition
        if len(targets) != len(spec.outputs) or bool(categories) != bool(spec.probabilities):
            raise ValueError(f"the spec's outputs ({', '.join(spec.outputs)}) do not suit y and this kind of estimator")
        if not hasattr(self, "feature_names_in_"):
            if len(columns) != len(spec.inputs):
                raise ValueError(f"X has {len(columns)} columns, and the spec has {len(spec.inputs)} inputs")
            columns = dict(zip(spec.inputs, columns.values(), strict=True))
        columns |= {names_in(o.source)[0]: target for o, target in zip(definition.outputs, targets, strict=True)}
        everything = replace(definition, data=replace(definition.data or Data(), path=None, test=0.0))
        seed = (
            self.random_state
            if isinstance(self.random_state, int)
            else check_random_state(self.random_state).randint(2**31)
        )
        self.result_ = train(Model(everything), columns, seed, jobs=self._jobs)._replace(evidence=None)
        self.model_ = self.result_.model
        return self

    def _auto_spec(self, columns: dict[str, Any], outputs: int, categories: Categories | None) -> Model:
        if not isinstance(self.max_rules, int | np.integer) or not 1 <= self.max_rules <= 256:
            raise ValueError(f"max_rules must be a whole number from 1 to 256, not {self.max_rules!r}")
        lines, table, stem = [], Columns(columns), "y"
        for name in columns:
            try:
                table.numbers(name)
                lines.append(f"input {spell_name(name)}")
            except ValueError:
                labels = sorted({text.strip() for text in table.texts(name)} - set(NO_READING))
                if len(labels) > min(MAX_CATEGORIES, max(2, table.rows // 2)):
                    message = f"the column `{name}` holds neither numbers nor a few categories: leave it out"
                    raise ValueError(message) from None
                lines += [f"input {spell_name(name)} in {Categories(tuple(labels), False)}"] * (len(labels) > 1)
        while any(name.startswith(stem) for name in columns):
            stem += "_y"
        lines += [f"output {stem}{place or ''}" + f" in {categories}" * bool(categories) for place in range(outputs)]
        return parse("\n".join([*lines, f"train {{ auto(max_rules = {self.max_rules}) }}"]))

    def _run(self, X: Any) -> Any:
        """The model's raw results. Rows beyond the training rows' span are everyday here, and bring no warning."""
        if not self._is_plain(X):
            check_is_fitted(self)
            if not (_is_named(X) and hasattr(self, "feature_names_in_")):
                X = validate_data(self, X, dtype=np.float64, reset=False)
        with parallel.threads(self._jobs):
            results, counts = self.model_.runner.run(X)
        if counts.unfired:
            warnings.warn(counts.notes(len(results))[-1], PredictionWarning, stacklevel=3)
        return results

    def _is_plain(self, X: Any) -> bool:
        """Whether scikit-learn's checks would pass it as it is. They take longer than predicting thousands of rows."""
        if not (type(X) is np.ndarray and hasattr(self, "model_")) or hasattr(self, "feature_names_in_"):
            return False
        return bool(X.dtype == float and X.shape[1:] == (self.n_features_in_,) and len(X) and np.isfinite(X).all())

    @property
    def _jobs(self) -> int | None:
        return self.n_jobs if self.n_jobs and self.n_jobs > 0 else None


class FuzzyRegressor(RegressorMixin, _FuzzyEstimator):
    __doc__ = _FuzzyEstimator.__doc__

    def fit(self, X: Any, y: Any) -> Self:
        columns, y = self._checked(X, y, y_numeric=True, multi_output=True)
        self.one_dimensional_ = y.ndim == 1
        return self._train(columns, list(np.asarray(y, float).reshape(len(y), -1).T))

    def predict(self, X: Any) -> Any:
        results = self._run(X)
        return results[:, 0] if self.one_dimensional_ else results

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags


class FuzzyClassifier(ClassifierMixin, _FuzzyEstimator):
    __doc__ = _FuzzyEstimator.__doc__

    def fit(self, X: Any, y: Any) -> Self:
        columns, y = self._checked(X, y)
        check_classification_targets(y)
        self.classes_ = np.unique(y)
        if len(self.classes_) < 2:
            raise ValueError("y has only one class, and a classifier needs two")
        numeric = self.classes_.dtype.kind in "iuf"
        labels = tuple(spell_float(label) if numeric else str(label).strip() for label in self.classes_.tolist())
        return self._train(columns, [y], Categories(labels, numeric))

    def predict_proba(self, X: Any) -> Any:
        """A column for each of `classes_`."""
        probabilities = self._run(X)[:, 1:]
        declared = self.model_.definition.outputs[0].categories
        assert declared
        return probabilities[:, [declared.labels.index(declared.label(str(c)) or "") for c in self.classes_.tolist()]]

    def predict(self, X: Any) -> Any:
        probabilities = self.predict_proba(X)
        if np.isnan(probabilities).any():
            raise ValueError("some rows have no class: an input is missing or NaN, or no rule fires")
        return self.classes_[probabilities.argmax(axis=1)]


def _is_named(X: Any) -> bool:
    return hasattr(X, "columns") and all(isinstance(name, str) for name in X.columns)
