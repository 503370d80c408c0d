"""Other kinds of model, fitted to the same rows for comparison. All but the linear fit come from scikit-learn."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from fuzzydsl.compiler.arrays import Floats
from fuzzydsl.data.rows import Rows
from fuzzydsl.errors import FuzzyError
from fuzzydsl.training.clustering import Scaling

UNITS = 50


def require_scikit_learn() -> None:
    try:
        import sklearn  # noqa: F401
    except ImportError:
        raise FuzzyError("error: the baselines need scikit-learn\n = pip install 'fuzzydsl[sklearn]'") from None


def _bpnn(rows: int, seed: int) -> Any:
    from sklearn.neural_network import MLPRegressor

    solver = "lbfgs" if rows < 5000 else "adam"
    return MLPRegressor(hidden_layer_sizes=(UNITS,), activation="tanh", solver=solver, max_iter=500, random_state=seed)


def _rbfnn(rows: int, seed: int) -> Any:
    """Gaussians on k-means centres, each as wide as the inputs' own scatter, under a cross-validated ridge."""
    from sklearn.cluster import KMeans
    from sklearn.linear_model import RidgeCV
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import FunctionTransformer

    centres = KMeans(min(UNITS, rows), n_init=1, random_state=seed)
    gaussians = FunctionTransformer(lambda distances: np.exp(-0.5 * distances**2 / centres.n_features_in_))
    return make_pipeline(centres, gaussians, RidgeCV(np.logspace(-8, 2, 21)))


def _random_forest(rows: int, seed: int) -> Any:
    from sklearn.ensemble import RandomForestRegressor

    return RandomForestRegressor(random_state=seed)


def _gradient_boosting(rows: int, seed: int) -> Any:
    from sklearn.ensemble import HistGradientBoostingRegressor

    return HistGradientBoostingRegressor(random_state=seed)


BASELINES: dict[str, Callable[[int, int], Any]] = {
    "bpnn_50": _bpnn,
    "rbfnn_50": _rbfnn,
    "random_forest": _random_forest,
    "gradient_boosting": _gradient_boosting,
}


def baseline_fit(name: str, fitted: Rows, inputs: Floats, seed: int) -> Floats:
    """One model for each output, on standardised columns."""
    from sklearn.exceptions import ConvergenceWarning

    across, down = Scaling.standard(fitted.inputs), Scaling.standard(fitted.targets)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        models = [
            BASELINES[name](len(fitted), seed).fit(across.apply(fitted.inputs), y) for y in down.apply(fitted.targets).T
        ]
    return down.undo(np.array([model.predict(across.apply(inputs)) for model in models]).T)
