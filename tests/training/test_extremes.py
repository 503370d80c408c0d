"""Numbers near the ends of floating point, and sizes past the limits."""

import numpy as np
import pytest

import fuzzydsl

SPEC = "input a\noutput y\ntrain { partition kmeans(rules = 2) }"


@pytest.mark.parametrize(("factor", "cause"), [(1e200, "is as large as"), (1e-200, "varies by only")])
@pytest.mark.parametrize("name", ["a", "y"])
def test_a_column_whose_squares_would_not_fit_is_refused(name, factor, cause):
    table = {"a": np.linspace(1, 2, 30), "y": np.linspace(3, 5, 30)}
    table[name] *= factor
    with pytest.raises(fuzzydsl.DataError, match=f"`{name}` {cause}"):
        fuzzydsl.train(fuzzydsl.parse(SPEC), table)


@pytest.mark.parametrize("factor", [1e149, 1e-149])
def test_within_those_limits_the_scale_does_not_matter(factor):
    a = np.linspace(1, 2, 30)
    plain, scaled = (fuzzydsl.train(fuzzydsl.parse(SPEC), {"a": a * f, "y": a**3}).scores for f in (1, factor))
    assert scaled["test"]["y"]["rmse"] == pytest.approx(plain["test"]["y"]["rmse"], 1e-4)


def test_an_oversized_grid_in_a_late_candidate_is_told_before_training():
    text = "input a, b\noutput y\ntrain { candidates { one { partition grid }; two { partition grid(terms = 60) } } }"
    (warning,) = fuzzydsl.parse(text).warnings
    assert "10,800 unknowns" in str(warning)
