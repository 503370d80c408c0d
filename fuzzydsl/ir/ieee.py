"""Arithmetic that gives inf or nan, as IEEE 754 does, where Python's raises.

Emitted Python carries a copy of each function that it uses, so each stands on `math` alone.
"""

import math


def divide(a: float, b: float) -> float:
    return a / b if b else a * math.copysign(math.inf, b)


def exp(a: float) -> float:
    return math.inf if a > 709.782712893384 else math.exp(a)


def log(a: float) -> float:
    return math.log(a) if a > 0 else -math.inf if a == 0 else math.nan


def sqrt(a: float) -> float:
    return math.sqrt(a) if a >= 0 else math.nan


def power(a: float, b: float) -> float:
    try:
        return math.pow(a, b)
    except (OverflowError, ValueError):
        if a < 0 and b % 1:
            return math.nan
        return math.copysign(math.inf, a) if b % 2 == 1 else math.inf


def sin(a: float) -> float:
    return math.sin(a) if math.isfinite(a) else math.nan


def cos(a: float) -> float:
    return math.cos(a) if math.isfinite(a) else math.nan


def tan(a: float) -> float:
    return math.tan(a) if math.isfinite(a) else math.nan
