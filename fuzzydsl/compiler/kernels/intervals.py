"""Outward-rounded interval arithmetic on lanes: one kernel that runs any tape, for `LANES` boxes at a time.

A register holds three vectors: the low and the high end of all the numbers that it may be, and 1 if it may also be
nan. A condition is [0, 0], [1, 1] or, where the box does not decide it, [0, 1]. Each result is widened by more than its
rounding error, so it holds both the exact value and what any of the kernels computes.
"""

from math import inf
from typing import Any

from fuzzydsl.compiler.kernels.elementary import cos, exp, log, sin, sqrt, tan, tanh
from fuzzydsl.compiler.kernels.lanes import LANES, lanes, maximum, minimum, where
from fuzzydsl.compiler.kernels.memory import load_rows, scalars, store_rows, vectors
from fuzzydsl.compiler.kernels.pipeline import called, inlined

EPSILON = 2.0**-52
ADD, SUBTRACT, MULTIPLY, DIVIDE, SQUARE, NEGATE, ABS, MIN, MAX, WHERE, LESS, AT_MOST, EQUAL = range(13)
HULL, WITHIN, MIDDLE, EXP, LOG, SQRT, SIN, COS, TAN, TANH, MEAN, LOG_MEAN = range(13, 25)
CODES = {
    "+": ADD, "-": SUBTRACT, "*": MULTIPLY, "/": DIVIDE, "square": SQUARE, "neg": NEGATE, "abs": ABS, "min": MIN,
    "max": MAX, "where": WHERE, "<": LESS, "<=": AT_MOST, "==": EQUAL, "hull": HULL, "within": WITHIN,
    "middle": MIDDLE, "exp": EXP, "log": LOG, "sqrt": SQRT, "sin": SIN, "cos": COS, "tan": TAN, "tanh": TANH,
    "mean": MEAN, "log_mean": LOG_MEAN,
}  # fmt: skip


@inlined
def _down(x: Any, slack: float) -> Any:
    """A number that may have underflowed goes to 0, and 0 itself is exact."""
    return where(x > 1e-300, x * (1 - slack), where(x >= 0.0, 0.0, where(x < 0.0, x * (1 + slack), -inf)))


@inlined
def _times(a: Any, b: Any) -> Any:
    product = a * b
    return where(product == product, product, 0.0)  # an unbounded end times 0


@inlined
def _flag(condition: Any) -> Any:
    return where(condition, 1.0, 0.0)


@called
def run(code: Any, members: Any, constants: Any, boxes: Any, roots: Any, work: Any, spare: int, results: Any) -> None:
    """`boxes` has each input's two ends. `results` gets the three parts of each root."""
    r, words, inputs = vectors(work, 0), scalars(code, 0), boxes.shape[1] // 2
    for place in range(len(constants)):
        value, at = constants[place], 3 * (inputs + place)
        r[at], r[at + 1] = where(value == value, value, inf), where(value == value, value, -inf)
        r[at + 2] = _flag(value != value)
    for row in range(0, len(boxes), LANES):
        for place in range(inputs):
            r[3 * place], r[3 * place + 1] = load_rows(boxes, row, 2 * place), load_rows(boxes, row, 2 * place + 1)
            r[3 * place + 2] = 0.0
        for step in range(0, len(code), 5):
            op, target, first, second = words[step], words[step + 1], words[step + 2], words[step + 3]
            if op >= MEAN:
                for lane in range(LANES):
                    _mean(
                        scalars(work, lane),
                        scalars(members, first),
                        second,
                        op == LOG_MEAN,
                        scalars(work, spare),
                        target,
                    )
            else:
                r[target], r[target + 1], r[target + 2] = _operation(op, r, first, second, words[step + 4])
        for place in range(3 * len(roots)):
            store_rows(results, row, place, r[roots[place // 3] + place % 3])


@inlined
def _operation(op: int, r: Any, first: int, second: int, third: int) -> tuple[Any, Any, Any]:
    a, b, a_odd = r[first], r[first + 1], r[first + 2]
    c, d, c_odd = r[second], r[second + 1], r[second + 2]
    odd, slack = maximum(a_odd, c_odd), EPSILON
    if op <= SUBTRACT:
        if op == SUBTRACT:
            c, d = -d, -c
        low, high = a + c, b + d
        odd = where(((a == -inf) & (d == inf)) | ((b == inf) & (c == -inf)), 1.0, odd)
    elif op == MULTIPLY:
        p, q, s, t = _times(a, c), _times(a, d), _times(b, c), _times(b, d)
        low, high = minimum(minimum(p, q), minimum(s, t)), maximum(maximum(p, q), maximum(s, t))
        zero_by_infinity = (a <= 0.0) & (b >= 0.0) & (maximum(-c, d) == inf)
        odd = where(zero_by_infinity | ((c <= 0.0) & (d >= 0.0) & (maximum(-a, b) == inf)), 1.0, odd)
    elif op == DIVIDE:
        p, q, s, t = a / c, a / d, b / c, b / d
        wild = ((c <= 0.0) & (d >= 0.0)) | ((maximum(-a, b) == inf) & (maximum(-c, d) == inf))
        low = where(wild, -inf, minimum(minimum(p, q), minimum(s, t)))
        high = where(wild, inf, maximum(maximum(p, q), maximum(s, t)))
        odd = where(wild, 1.0, odd)
    elif op == SQUARE:
        nearest, farthest = maximum(maximum(a, -b), 0.0), maximum(-a, b)
        low, high = nearest * nearest, farthest * farthest
    elif op < EXP:
        return _exact(op, a, b, a_odd, c, d, c_odd, r, third)
    else:
        low, high, odd = _function(op, a, b, odd)
        slack = 4 * EPSILON
    return _down(low, slack), -_down(-high, slack), odd


@inlined
def _exact(op: int, a: Any, b: Any, a_odd: Any, c: Any, d: Any, c_odd: Any, r: Any, third: int) -> tuple[Any, Any, Any]:
    """The operations that do not round."""
    numbers, none = maximum(a_odd, c_odd) == 0.0, lanes(0.0)
    if op == NEGATE:
        return -b, -a, a_odd
    if op == ABS:
        return maximum(maximum(a, -b), 0.0), maximum(-a, b), a_odd
    if op == MIN:  # a nan on the right gives the left side, and one on the left comes through
        return minimum(a, c), where(c_odd > 0.0, b, minimum(b, d)), a_odd
    if op == MAX:
        return where(c_odd > 0.0, a, maximum(a, c)), maximum(b, d), a_odd
    if op == WHERE:
        may, may_not = b > 0.5, a < 0.5
        low = minimum(where(may, c, inf), where(may_not, r[third], inf))
        high = maximum(where(may, d, -inf), where(may_not, r[third + 1], -inf))
        return low, high, maximum(where(may, c_odd, 0.0), where(may_not, r[third + 2], 0.0))
    if op == LESS:
        return _flag(numbers & (b < c)), _flag(a < d), none
    if op == AT_MOST:
        return _flag(numbers & (b <= c)), _flag(a <= d), none
    if op == EQUAL:
        return _flag(numbers & (b <= c) & (d <= a)), _flag((a <= d) & (c <= b)), none
    if op == HULL:
        return minimum(a, c), maximum(b, d), maximum(a_odd, c_odd)
    if op == WITHIN:
        useless = (c_odd > 0.0) | (c > b) | (d < a)
        return where(useless, a, maximum(a, c)), where(useless, b, minimum(b, d)), a_odd
    middle = where(abs(0.5 * a + 0.5 * b) < inf, 0.5 * a + 0.5 * b, 0.0)
    return middle, middle, none


@called
def _function(op: int, a: Any, b: Any, odd: Any) -> tuple[Any, Any, Any]:
    if op == EXP:
        return exp(a), where(b > -inf, maximum(exp(b), 1e-300), 0.0), odd
    if op in (LOG, SQRT):
        odd, a, b = where(a < 0.0, 1.0, odd), maximum(a, 0.0), maximum(b, 0.0)
        return (log(a), log(b), odd) if op == LOG else (sqrt(a), sqrt(b), odd)
    if op == TANH:
        return tanh(a), tanh(b), odd
    odd = where(maximum(-a, b) < inf, odd, 1.0)
    if op == TAN:
        low, high = tan(a), tan(b)
        branch = (b - a < 3.0) & (low <= high)
        return where(branch, low, -inf), where(branch, high, inf), where(branch, odd, 1.0)
    # Neither bends by more than 1, which limits how far it can bulge beyond its values at the ends.
    first, last = (sin(a), sin(b)) if op == SIN else (cos(a), cos(b))
    bulge = (b - a) * (b - a) * 0.126
    return maximum(-1.0, minimum(first, last) - bulge), minimum(1.0, maximum(first, last) + bulge), odd


@called
def _mean(r: Any, members: Any, count: int, logarithms: bool, spare: Any, target: int) -> None:
    """One lane's weighted mean, wherever the weights do not all vanish. `members` are the weights, then the values."""
    top = -inf
    for k in range(count):
        top = max(top, r[LANES * (members[k] + 1)])
    odd, active, negative, sure, lowest, highest = 0.0, 0, 0.0, 0.0, inf, -inf
    for k in range(count):
        weight, value = LANES * members[k], LANES * members[count + k]
        low, high, odd = r[weight], r[weight + LANES], max(odd, r[weight + 2 * LANES])
        if high == -inf or (not logarithms and low == 0.0 and high == 0.0):
            continue
        slack = EPSILON * (8.0 + (min(top - low, 400.0) if logarithms else 0.0))
        low, high = (exp(low - top), exp(high - top)) if logarithms else (low / top, high / top)
        negative += max(0.0, -low)
        low, high = where(low > 1e-150, low * (1 - slack), 0.0), max(high * (1 + slack), 1e-150)
        spare[4 * active], spare[4 * active + 1] = low, high
        spare[4 * active + 2], spare[4 * active + 3] = r[value], -r[value + LANES]
        lowest, highest = min(lowest, r[value]), max(highest, r[value + LANES])
        odd, sure, active = max(odd, r[value + 2 * LANES]), sure + low, active + 1
    least, most, size = -inf, inf, max(abs(lowest), abs(highest))
    if not active:
        least, most, odd = inf, -inf, 1.0
    elif abs(top) == inf or (not logarithms and top <= 0.0) or 2 * negative > sure:
        odd = 1.0
    elif size < inf:
        error = size * (2 * EPSILON * (active + 2) + (4 * negative / (sure - negative) if negative else 0.0))
        least, most = _least(spare, active, 2) - error, error - _least(spare, active, 3)
        if not negative:  # whatever the rounding, the exact mean lies among the values
            least, most = max(least, lowest), min(most, highest)
    r[LANES * target], r[LANES * (target + 1)], r[LANES * (target + 2)] = least, most, odd


@called
def _least(items: Any, count: int, column: int) -> float:
    """Karnik and Mendel's least mean of one column, for weights between columns 0 and 1."""
    gap = 1
    while 3 * gap + 1 < count:
        gap = 3 * gap + 1
    while gap:  # Shell's sort, as there is no heap here
        for k in range(gap, count):
            while k >= gap and items[4 * (k - gap) + column] > items[4 * k + column]:
                for at in range(4 * k, 4 * k + 4):
                    items[at], items[at - 4 * gap] = items[at - 4 * gap], items[at]
                k -= gap
        gap //= 3
    weight, moment, least = 0.0, 0.0, inf
    for k in range(count):
        weight, moment = weight + items[4 * k], moment + items[4 * k] * items[4 * k + column]
    for k in range(count):
        rise = items[4 * k + 1] - items[4 * k]
        weight, moment = weight + rise, moment + rise * items[4 * k + column]
        least = min(least, moment / weight)
    return least
