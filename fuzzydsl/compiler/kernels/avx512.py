"""Two instructions of AVX-512 that shorten `exp`: a lookup in a table of 16, and scaling by a power of 2."""

from functools import partial
from typing import Any

from llvmlite import ir
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import intrinsic

from fuzzydsl.compiler.kernels.lanes import LANES, elementwise

HAS_AVX512 = "+avx512f" in cpu_target.target_context.codegen().magic_tuple()[2].split(",")
_REGISTER, _LANE = ir.VectorType(ir.DoubleType(), 8), ir.IntType(32)


def _shuffled(builder: Any, a: Any, b: Any, places: range) -> Any:
    return builder.shuffle_vector(a, b, ir.VectorType(_LANE, len(places))(list(places)))


def _by_register(emit: Any, builder: Any, *args: Any) -> Any:
    """Lanes fill two registers, and a float takes the first place of one."""
    if not isinstance(args[0].type, ir.VectorType):
        registers = [builder.insert_element(_REGISTER(None), a, _LANE(0)) for a in args]
        return builder.extract_element(emit(builder, *registers), _LANE(0))
    halves = (emit(builder, *(_shuffled(builder, a, a, half) for a in args)) for half in (range(8), range(8, LANES)))
    return _shuffled(builder, next(halves), next(halves), range(LANES))


def _instruction(builder: Any, name: str, *args: Any) -> Any:
    kind = ir.FunctionType(_REGISTER, [a.type for a in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"llvm.x86.avx512.{name}.pd.512"), args)


@intrinsic
def fractional_power(context: Any, a: Any) -> Any:
    """2^(n/16), where n is in the lowest four bits."""
    low, high = (_REGISTER([2 ** (n / 16) for n in half]) for half in (range(8), range(8, 16)))

    def emit(builder: Any, a: Any) -> Any:
        return _instruction(builder, "vpermi2var", low, builder.bitcast(a, ir.VectorType(ir.IntType(64), 8)), high)

    return elementwise(partial(_by_register, emit), a)


@intrinsic
def scaled(context: Any, a: Any, k: Any) -> Any:
    """a 2^floor(k), which overflows and underflows as IEEE has it."""

    def emit(builder: Any, a: Any, k: Any) -> Any:
        return _instruction(builder, "mask.scalef", a, k, a, ir.IntType(8)(-1), _LANE(4))  # all lanes, usual rounding

    return elementwise(partial(_by_register, emit), a, k)
