"""Other kinds of model from scikit-learn, fitted to the same rows for comparison."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from fuzzydsl.compiler.arrays import Floats
from fuzzydsl.data.rows import Rows
from fuzzydsl.errors import FuzzyError
from fuzzydsl.training.clustering import Scaling
from fuzzydsl.training.plain_fits import Function, fit_outputs

UNITS = 50


def require_scikit_learn() -> None:
    try:
        import sklearn  # noqa: F401
    except ImportError:
        raise FuzzyError("error: the baselines need scikit-learn\n = pip install 'fuzzydsl[sklearn]'") from None


def _bpnn(rows: int, seed: int, classifies: bool) -> Any:
    from sklearn.neural_network import MLPClassifier, MLPRegressor

    settings = {"activation": "tanh", "solver": "lbfgs" if rows < 5000 else "adam", "max_iter": 500}
    return (MLPClassifier if classifies else MLPRegressor)(hidden_layer_sizes=(UNITS,), random_state=seed, **settings)


def _rbfnn(rows: int, seed: int, classifies: bool) -> Any:
    """Gaussians on k-means centres, each as wide as the inputs' own scatter, under a ridge."""
    from sklearn.cluster import KMeans
    from sklearn.linear_model import LogisticRegression, RidgeCV
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import FunctionTransformer

    centres = KMeans(min(UNITS, rows), n_init=1, random_state=seed)
    gaussians = FunctionTransformer(lambda distances: np.exp(-0.5 * distances**2 / centres.n_features_in_))
    return make_pipeline(
        centres, gaussians, LogisticRegression(C=10) if classifies else RidgeCV(np.logspace(-8, 2, 21))
    )


def _random_forest(rows: int, seed: int, classifies: bool) -> Any:
    from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

    return (RandomForestClassifier if classifies else RandomForestRegressor)(random_state=seed)


def _gradient_boosting(rows: int, seed: int, classifies: bool) -> Any:
    from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

    return (HistGradientBoostingClassifier if classifies else HistGradientBoostingRegressor)(random_state=seed)


BASELINES: dict[str, Callable[[int, int, bool], Any]] = {
    "bpnn_50": _bpnn,
    "rbfnn_50": _rbfnn,
    "random_forest": _random_forest,
    "gradient_boosting": _gradient_boosting,
}


def baseline_fit(name: str, fitted: Rows, scored: Rows, seed: int) -> Floats:
    from sklearn.exceptions import ConvergenceWarning

    def regress(inputs: Floats, standard: Scaling, target: Floats) -> Function:
        return BASELINES[name](len(inputs), seed, False).fit(standard.apply(inputs), target).predict

    def classify(inputs: Floats, standard: Scaling, indicators: Floats) -> Function:
        seen = np.eye(indicators.shape[1])[indicators.any(axis=0)]
        if len(seen) == 1:
            return lambda new: seen.repeat(len(new), axis=0)
        model = BASELINES[name](len(inputs), seed, True).fit(standard.apply(inputs), indicators.argmax(axis=1))
        return lambda new: model.predict_proba(new) @ seen

    with threadpool_limits(1, "openmp"), warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return fit_outputs(fitted, regress, classify)(scored)
