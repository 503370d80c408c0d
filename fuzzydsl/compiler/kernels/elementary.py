"""exp, log and power on lanes. numba would call the C library once for each lane, which is several times slower.

The polynomials are Chebyshev fits. `exp` and `log` are right to about an ulp, and keep IEEE's special values.
"""

from collections.abc import Callable
from math import inf, nan
from typing import Any

from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

from fuzzydsl.compiler.kernels.avx512 import HAS_AVX512, fractional_power, scaled
from fuzzydsl.compiler.kernels.lanes import LANES, elementwise, llvm_call, maximum, minimum, where
from fuzzydsl.compiler.kernels.pipeline import inlined

_LOG2_E = 1.4426950408889634
_LN2_HIGH, _LN2_LOW = 0.6931471803691238, 1.9082149292705877e-10  # the first has zeros to spare, so k times it is exact
_ROUNDER = 1.5 * 2.0**52 + 1023  # adding it leaves a biased exponent in the low bits
_FINE_ROUNDER = 1.5 * 2.0**48  # adding it rounds to sixteenths, and leaves their count there
_ROOT_HALF = 0x3FE6A09E667F3BCD  # as bits


def _bitwise(builder: Any, value: Any, *steps: tuple[str, int]) -> Any:
    word = ir.IntType(64)
    kind = ir.VectorType(word, LANES) if isinstance(value.type, ir.VectorType) else word
    bits = builder.bitcast(value, kind)
    for instruction, operand in steps:
        bits = getattr(builder, instruction)(bits, kind(operand if kind is word else [operand] * LANES))
    return builder.bitcast(bits, value.type)


def _unary(emit: Callable[[Any, Any], Any]) -> Any:
    return intrinsic(lambda context, a: elementwise(emit, a))


def _from_c_library(name: str) -> Any:
    def emit(builder: Any, value: Any) -> Any:
        kind = ir.FunctionType(ir.DoubleType(), [ir.DoubleType()])
        function = cgutils.get_or_insert_function(builder.module, kind, name)
        if not isinstance(value.type, ir.VectorType):
            return builder.call(function, [value])
        for lane in map(ir.IntType(32), range(LANES)):
            value = builder.insert_element(value, builder.call(function, [builder.extract_element(value, lane)]), lane)
        return value

    return _unary(emit)


sin, cos, tan, tanh = map(_from_c_library, ("sin", "cos", "tan", "tanh"))
sqrt = _unary(lambda builder, a: llvm_call(builder, "sqrt", a))
floor = _unary(lambda builder, a: llvm_call(builder, "floor", a))
copysign = intrinsic(
    lambda context, a, b: elementwise(lambda builder, *args: llvm_call(builder, "copysign", *args), a, b)
)
_low_bits_as_exponent = _unary(lambda builder, a: _bitwise(builder, a, ("shl", 52)))
# x = m 2^k, with m from the root of a half to the root of 2. The first gives 2^52 + 1023 + k, and the second m.
_CARRY = "add", (0x3FF << 52) - _ROOT_HALF
_exponent_as_low_bits = _unary(lambda builder, a: _bitwise(builder, a, _CARRY, ("lshr", 52), ("or_", 0x4330 << 48)))
_mantissa = _unary(lambda builder, a: _bitwise(builder, a, _CARRY, ("and_", 2**52 - 1), ("add", _ROOT_HALF)))


@inlined
def _exp_of_remainder(x: Any, k: Any) -> Any:
    """exp(x - k ln 2), by two interleaved chains so that neither waits for the other."""
    r = x - k * _LN2_HIGH - k * _LN2_LOW
    s = r * r
    even = 0.5000000000000001 + s * (
        0.041666666666623824 + s * (0.0013888888917367081 + s * (2.4801521057868204e-05 + s * 2.7620201591031547e-07))
    )
    odd = 0.16666666666666669 + s * (
        0.008333333333330039 + s * (0.00019841269863171557 + s * (2.7557268276905696e-06 + s * 2.5100472505694996e-08))
    )
    return 1.0 + (r + s * (even + r * odd))


@inlined
def _plain_decay(x: Any) -> Any:
    x = maximum(x, -709.0)
    rounded = x * _LOG2_E + _ROUNDER
    return _exp_of_remainder(x, rounded - _ROUNDER) * _low_bits_as_exponent(rounded)


@inlined
def _plain_exp(x: Any) -> Any:
    x = minimum(maximum(x, -746.0), 710.0)
    k = (x * _LOG2_E + _ROUNDER) - _ROUNDER
    half = k * 0.5 + _ROUNDER  # 2^k is applied in two steps, to reach both overflow and the subnormal numbers
    return (
        _exp_of_remainder(x, k) * _low_bits_as_exponent(half) * _low_bits_as_exponent(k - (half - _ROUNDER) + _ROUNDER)
    )


@inlined
def _from_table(x: Any) -> Any:
    """With k a multiple of 1/16, the remainder is so small that half the terms will do."""
    rounded = x * _LOG2_E + _FINE_ROUNDER
    k, root = rounded - _FINE_ROUNDER, fractional_power(rounded)
    r = x - k * _LN2_HIGH - k * _LN2_LOW
    s = r * r
    tail = 0.1666666666420973 + r * 0.041666666666666664 + s * (0.008333472973927501 + r * 0.001388888888888889)
    return scaled(root + (root * r) * (1.0000000000000007 + r * 0.5 + s * tail), k)


@inlined
def _table_decay(x: Any) -> Any:
    return where(x < -708.39, 0.0, _from_table(x))


@inlined
def _table_exp(x: Any) -> Any:
    return _from_table(minimum(maximum(x, -746.0), 710.0))


# `decay` is exp(x) for x <= 0, with results below about 1e-308 flushed to 0.
exp, decay = (_table_exp, _table_decay) if HAS_AVX512 else (_plain_exp, _plain_decay)


@inlined
def log(x: Any) -> Any:
    subnormal = x < 2.0**-1022
    normal = where(subnormal, x * 2.0**54, x)
    k = _exponent_as_low_bits(normal) - where(subnormal, 2.0**52 + 1077, 2.0**52 + 1023)
    f = _mantissa(normal) - 1.0
    s = f / (2.0 + f)  # log(1 + f) = 2 atanh(s) = f - s f + s^3 (2/3 + ...)
    z = s * s
    z2 = z * z
    low = 0.666666666666667 + z * 0.3999999999989889 + z2 * (0.28571428626253836 + z * 0.22222211089379496)
    high = 0.1818289243253687 + z * 0.15331611722055008 + z2 * 0.14617807153417325
    whole = where(x < inf, where(x > 0.0, k * _LN2_HIGH, where(x == 0.0, -inf, nan)), x)
    return whole + (f - (s * f - k * _LN2_LOW - (s * z) * (low + (z2 * z2) * high)))


@inlined
def power(a: Any, b: Any) -> Any:
    exponent = b * log(abs(a))
    size = exp(where(b == 0.0, 0.0, where(abs(a) == 1.0, 0.0, exponent)))  # quicker than joining the two masks
    signed = where(floor(0.5 * b) == 0.5 * b, 1.0, copysign(1.0, a))
    return size * where(floor(b) == b, signed, where((a < 0.0) & (a > -inf), nan, 1.0))
