"""The kernels' own exp, log and power against NumPy's, on vectors and on floats."""

from itertools import product
from math import inf, nan

import numpy as np
import pytest
from numba import njit

from fuzzydsl.compiler.kernels.elementary import _plain_decay, _plain_exp, decay, exp, log, power
from fuzzydsl.compiler.kernels.lanes import LANES
from fuzzydsl.compiler.kernels.memory import load_rows, store_rows

SPECIAL = [nan, inf, -inf, 0.0, 1.0, -1.0, 5e-324, 1e-310, 2.0**-1022, 1.7976931348623157e308, -2.5]
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


@njit
def on_vectors(table, results):
    for row in range(0, len(table), LANES):
        a, b = load_rows(table, row, 0), load_rows(table, row, 1)
        store_rows(results, row, 0, exp(a))
        store_rows(results, row, 1, log(a))
        store_rows(results, row, 2, decay(a))
        store_rows(results, row, 3, power(a, b))
        store_rows(results, row, 4, _plain_exp(a))
        store_rows(results, row, 5, _plain_decay(a))


@njit
def on_floats(table, results):
    for row in range(len(table)):
        a, b = table[row, 0], table[row, 1]
        results[row, 0], results[row, 1], results[row, 2], results[row, 3] = exp(a), log(a), decay(a), power(a, b)
        results[row, 4], results[row, 5] = _plain_exp(a), _plain_decay(a)


@pytest.fixture(params=[on_vectors, on_floats], ids=["vectors", "floats"])
def ours(request):
    def run(name, a, b=0.0):
        results = np.empty((len(a), 6))
        request.param(np.column_stack(np.broadcast_arrays(a, b)), results)
        return results[:, ["exp", "log", "decay", "power", "plain exp", "plain decay"].index(name)]

    return run


def assert_within(ulps, actual, expected):
    finite = np.isfinite(expected)
    np.testing.assert_equal(actual[~finite], expected[~finite])
    assert np.max((np.abs(actual - expected) / np.spacing(np.abs(expected)) / ulps)[finite]) <= 1


# The plain forms are the ones in use without AVX-512.
@pytest.mark.parametrize("name", ["exp", "plain exp"])
def test_exp(ours, name):
    rng = np.random.default_rng(0)
    x = np.concatenate([rng.uniform(-750, 712, 50_000), rng.normal(size=50_000), SPECIAL, [709.78, 709.79, -745.1]])
    assert_within(2, ours(name, x), np.exp(x))


def test_log(ours):
    rng = np.random.default_rng(0)
    x = np.concatenate([np.exp(rng.uniform(-745, 709, 50_000)), 1 + rng.normal(size=50_000) ** 9, SPECIAL, [-0.0]])
    assert_within(2, ours("log", x), np.log(x))


@pytest.mark.parametrize("name", ["decay", "plain decay"])
def test_decay_is_exp_until_it_flushes_to_zero(ours, name):
    x = np.append(-np.geomspace(1e-20, 708, 50_000), [0.0, nan])
    assert_within(2, ours(name, x), np.exp(x))
    assert ours(name, np.array([-709.5, -745, -1e308, -inf])).tolist() == [0] * 4


def test_power(ours):
    rng = np.random.default_rng(0)
    a = np.exp(rng.normal(0, 3, 50_000)) * rng.choice([1, -1], 50_000)
    b = np.where(rng.random(50_000) < 0.5, rng.integers(-6, 7, 50_000), rng.normal(0, 2, 50_000))
    # It is exp(b log a), which magnifies the rounding of that product.
    assert_within(3 + 3 * np.abs(b * np.log(np.abs(a))), ours("power", a, b), np.power(a, b))


def test_power_of_special_values(ours):
    pairs = list(product([*SPECIAL, -0.0], [nan, inf, -inf, 0, 1, -1, 2, -2, 3, -3, 0.5, -0.5]))
    pairs.remove((1.7976931348623157e308, 1))  # rounding may carry it to inf
    a, b = np.array(pairs).T
    expected = np.array([np.float64(x) ** np.float64(y) for x, y in pairs])
    agrees = np.isclose(ours("power", a, b), expected, rtol=1e-12, atol=1e-323, equal_nan=True)
    assert [pair for pair, same in zip(pairs, agrees, strict=True) if not same] == []
