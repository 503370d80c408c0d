"""The rows that the training workloads learn from. The last column is the output."""

import numpy as np

from benchmarks.resources import SHARED


def mackey_glass():
    """Jang's 500 training rows, and where they came from."""
    if (path := SHARED / "data" / "mackey_glass_jang.csv").is_file():
        return np.loadtxt(path, delimiter=",", skiprows=1)[:500], "Jang's series"
    per_unit, delay = 10, 170
    series = [0.0] * delay + [1.2]
    for _ in range(630 * per_unit):
        now, then = series[-1], series[-1 - delay]
        series.append(now + (0.2 * then / (1 + then**10) - 0.1 * now) / per_unit)
    return np.array(series[delay::per_unit])[np.arange(118, 618)[:, None] + [-18, -12, -6, 0, 6]], "a simulated series"


def smooth_surface(rows):
    """Five inputs in [0, 1], and a noisy function of them."""
    rng = np.random.default_rng(0)
    x = rng.random((rows, 5))
    y = 0.5 * np.sin(np.pi * x[:, 0] * x[:, 1]) + (x[:, 2] - 0.5) ** 2 + 0.3 * x[:, 3] - 0.2 * x[:, 4]
    return np.c_[x, y + rng.normal(0, 0.02, rows)]


def blobs(centers, labels, spread):
    """A row near each label's centre. Standardised, so that a contestant that scales its data sees the same rows."""
    rows = np.random.default_rng(0).normal(centers[labels], spread)
    return (rows - rows.mean(axis=0)) / rows.std(axis=0)
