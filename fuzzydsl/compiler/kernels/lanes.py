"""A SIMD vector type for numba. A program printed for one row runs on `LANES` rows when its values have this type.

LLVM splits each vector over as many registers as the processor needs, so the code is vectorised on every target
without asking the loop vectoriser, and accumulators stay in registers across the loop over rules.
"""

import operator
from collections.abc import Callable
from typing import Any, ClassVar

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.imputils import lower_builtin, lower_cast
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import intrinsic, models, register_model

from fuzzydsl.compiler.kernels import LANES as LANES

_INDEX, _DOUBLE = ir.IntType(32), ir.DoubleType()
_VECTOR = ir.VectorType(_DOUBLE, LANES)


class Lanes(types.Type):
    def __init__(self, name: str, scalar: Any, llvm: Any) -> None:
        super().__init__(name)
        self.scalar, self.llvm = scalar, llvm

    def can_convert_from(self, context: Any, other: Any) -> Any:
        from numba.core.typeconv import Conversion

        return Conversion.safe if other == self.scalar else None


vector = Lanes("vector", types.float64, _VECTOR)
mask = Lanes("mask", types.boolean, ir.VectorType(ir.IntType(1), LANES))


@register_model(Lanes)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Lanes) -> None:
        super().__init__(manager, kind, kind.llvm)


@lower_cast(types.Float, Lanes)
@lower_cast(types.Boolean, Lanes)
def _broadcast(context: Any, builder: Any, source: Any, target: Lanes, value: Any) -> Any:
    first = builder.insert_element(target.llvm(ir.Undefined), value, _INDEX(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INDEX, LANES)(None))


class FirstTemplate(AbstractTemplate):
    """numba tries the typing rules for a named target before its many generic ones, so kernels compile sooner."""

    metadata: ClassVar[dict[str, str]] = {"target": "cpu"}


def _define(functions: list[Any], takes: Lanes, gives: Lanes, emit: Callable[..., Any], arity: int = 2) -> None:
    """Give operators a meaning on lanes. A scalar beside a vector is broadcast."""

    class Typing(FirstTemplate):
        def generic(self, args: tuple[Any, ...], keywords: Any) -> Any:
            return gives(*[takes] * arity) if takes in args else None

    for function in functions:
        infer_global(function)(type("Typing", (Typing,), {}))
        lower_builtin(function, *[Lanes] * arity)(lambda context, builder, signature, args: emit(builder, *args))


@infer_global(operator.add)
@infer_global(operator.mul)
class _Scalars(FirstTemplate):
    """As numba itself would have it, after far longer. Every address is such a sum."""

    def generic(self, args: tuple[Any, ...], keywords: Any) -> Any:
        return args[0](*args) if args in ((types.int64,) * 2, (types.float64,) * 2) else None


def llvm_call(builder: Any, name: str, *args: Any) -> Any:
    kind = args[0].type
    suffix = f"v{LANES}f64" if kind == _VECTOR else "f64"
    function = ir.FunctionType(kind, [kind] * len(args))
    return builder.call(cgutils.get_or_insert_function(builder.module, function, f"llvm.{name}.{suffix}"), args)


def _arithmetic(instruction: str) -> Callable[..., Any]:
    # `contract` allows fused multiply-adds. The other fast-math flags would swallow nan and infinities.
    return lambda builder, *args: getattr(builder, instruction)(*args, flags=["contract"])


def _comparison(sign: str) -> Callable[..., Any]:
    return lambda builder, a, b: (builder.fcmp_unordered if sign == "!=" else builder.fcmp_ordered)(sign, a, b)


_define([operator.add, operator.iadd], vector, vector, _arithmetic("fadd"))
_define([operator.sub], vector, vector, _arithmetic("fsub"))
_define([operator.mul], vector, vector, _arithmetic("fmul"))
_define([operator.truediv], vector, vector, _arithmetic("fdiv"))
_define([operator.neg], vector, vector, _arithmetic("fneg"), arity=1)
_define([abs], vector, vector, lambda builder, a: llvm_call(builder, "fabs", a), arity=1)
_define([operator.and_], mask, mask, lambda builder, a, b: builder.and_(a, b))
_define([operator.or_], mask, mask, lambda builder, a, b: builder.or_(a, b))
for _name, _sign in {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "==", "ne": "!="}.items():
    _define([getattr(operator, _name)], vector, mask, _comparison(_sign))


def elementwise(emit: Callable[..., Any], *kinds: Any) -> tuple[Any, Callable[..., Any]]:
    """An intrinsic's signature and code: on vectors if any argument is one, and else on floats."""
    kind = vector if vector in kinds else types.float64
    return kind(*[kind] * len(kinds)), lambda context, builder, signature, args: emit(builder, *args)


@intrinsic
def lanes(context: Any, a: Any) -> Any:
    return elementwise(lambda builder, a: a, vector)


@intrinsic
def minimum(context: Any, a: Any, b: Any) -> Any:
    return elementwise(lambda builder, a, b: builder.select(builder.fcmp_ordered("<", b, a), b, a), a, b)


@intrinsic
def maximum(context: Any, a: Any, b: Any) -> Any:
    return elementwise(lambda builder, a, b: builder.select(builder.fcmp_ordered(">", b, a), b, a), a, b)


@intrinsic
def where(context: Any, condition: Any, a: Any, b: Any) -> Any:
    kind = vector if condition == mask or vector in (a, b) else types.float64
    return kind(condition, kind, kind), lambda context, builder, signature, args: builder.select(*args)


@intrinsic
def lane_sum(context: Any, a: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        parts = [builder.extract_element(args[0], _INDEX(lane)) for lane in range(LANES)]
        while len(parts) > 1:
            parts = [
                builder.fadd(a, b) for a, b in zip(parts[: len(parts) // 2], parts[len(parts) // 2 :], strict=True)
            ]
        return parts[0]

    return types.float64(vector), emit


@intrinsic
def greatest(context: Any, a: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        if a != vector:
            return args[0]
        function = ir.FunctionType(_DOUBLE, [_VECTOR])
        name = f"llvm.vector.reduce.fmax.v{LANES}f64"
        return builder.call(cgutils.get_or_insert_function(builder.module, function, name), args)

    return types.float64(a), emit


@intrinsic
def lane_numbers(context: Any) -> Any:
    return vector(), lambda *_: _VECTOR([float(lane) for lane in range(LANES)])
