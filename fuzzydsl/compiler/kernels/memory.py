"""How kernels reach memory: bare pointers, with no bounds checks or reference counts, and rows moved into lanes."""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.imputils import lower_builtin
from numba.core.typing.templates import infer_global
from numba.extending import intrinsic, models, register_model

from fuzzydsl.compiler.kernels.lanes import LANES, FirstTemplate, vector

_WORD, _INDEX, _DOUBLE = ir.IntType(64), ir.IntType(32), ir.DoubleType()

# The arguments of kernels. A table may have any strides, so none is ever copied or compiled for twice.
WHOLES, REALS, POINT, TABLE = (
    types.Array(kind, rank, order, readonly=True)
    for kind, rank, order in [
        (types.int64, 1, "C"),
        (types.float64, 1, "C"),
        (types.float64, 1, "A"),
        (types.float64, 2, "A"),
    ]
)
RESULTS, RESULT_TABLE = types.float64[::1], types.float64[:, :]


class Pointer(types.Type):
    def __init__(self, element: Any) -> None:
        super().__init__(f"pointer to {element}")
        self.element = element


@register_model(Pointer)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Pointer) -> None:
        super().__init__(manager, kind, manager.lookup(kind.element).get_value_type().as_pointer())


@infer_global(operator.getitem)
class _Get(FirstTemplate):
    def generic(self, args: Any, keywords: Any) -> Any:
        return args[0].element(args[0], types.int64) if isinstance(args[0], Pointer) else None


@infer_global(operator.setitem)
class _Set(FirstTemplate):
    def generic(self, args: Any, keywords: Any) -> Any:
        return types.none(args[0], types.int64, args[0].element) if isinstance(args[0], Pointer) else None


@lower_builtin(operator.getitem, Pointer, types.Integer)
def _get(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.load(builder.gep(args[0], [args[1]]), align=8)


@lower_builtin(operator.setitem, Pointer, types.Integer, types.Any)
def _set(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    builder.store(args[2], builder.gep(args[0], [args[1]]), align=8)
    return context.get_dummy_value()


def _pointer(array: Any, element: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        start = builder.gep(context.make_array(array)(context, builder, args[0]).data, [args[1]])
        return builder.bitcast(start, context.get_value_type(signature.return_type))

    return Pointer(element)(array, types.int64), emit


@intrinsic
def scalars(context: Any, array: Any, offset: Any) -> Any:
    return _pointer(array, array.dtype)


@intrinsic
def vectors(context: Any, array: Any, offset: Any) -> Any:
    return _pointer(array, vector)


def _prefetch(builder: Any, cell: Any) -> None:
    """A later block of the same column, as the processor does not keep ahead in several columns at once."""
    kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[_INDEX] * 3])
    prefetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    for ahead in range(4 * 8 * LANES, 5 * 8 * LANES, 64):  # bytes; past the table's end, nothing happens
        address = cgutils.pointer_add(builder, cell, ahead, cgutils.voidptr_t)
        builder.call(prefetch, [address, _INDEX(0), _INDEX(3), _INDEX(1)])  # to read, into every cache, as data


def _move(context: Any, builder: Any, kind: Any, table: Any, row: Any, column: Any, buffer: Any, loads: bool) -> None:
    """Copy between a column's rows and a vector. Past the table's end, lanes repeat its last row."""
    array = context.make_array(kind)(context, builder, table)
    (rows, _), (down, across) = (cgutils.unpack_tuple(builder, part) for part in (array.shape, array.strides))
    first = cgutils.pointer_add(builder, array.data, builder.add(builder.mul(row, down), builder.mul(column, across)))
    left = builder.sub(rows, row)

    def cell(lane: Any) -> Any:
        return cgutils.pointer_add(builder, first, builder.mul(lane, down))

    def move_lane(lane: Any, address: Any, values: Any) -> Any:
        if loads:
            return builder.insert_element(values, builder.load(address), lane)
        builder.store(builder.extract_element(values, lane), address)
        return values

    with builder.if_else(builder.icmp_signed(">=", left, _WORD(LANES)), likely=True) as (full, partial):
        with full, builder.if_else(builder.icmp_signed("==", down, _WORD(8))) as (adjacent, strided):
            with adjacent:
                run = builder.bitcast(first, buffer.type)
                if loads:
                    _prefetch(builder, first)
                builder.store(builder.load(run if loads else buffer, align=8), buffer if loads else run, align=8)
            with strided:
                values = builder.load(buffer)
                for lane in range(LANES):
                    values = move_lane(_INDEX(lane), cell(_WORD(lane)), values)
                builder.store(values, buffer)
        with partial:
            if loads:
                last = builder.load(cell(builder.sub(left, _WORD(1))))
                builder.store(context.cast(builder, last, types.float64, vector), buffer)
            with cgutils.for_range(builder, left) as loop:
                builder.store(move_lane(loop.index, cell(loop.index), builder.load(buffer)), buffer)


@intrinsic
def load_rows(context: Any, table: Any, row: Any, column: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        buffer = cgutils.alloca_once(builder, vector.llvm, zfill=True)
        _move(context, builder, table, args[0], args[1], args[2], buffer, loads=True)
        return builder.load(buffer)

    return vector(table, types.int64, types.int64), emit


@intrinsic
def store_rows(context: Any, table: Any, row: Any, column: Any, values: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        buffer = cgutils.alloca_once_value(builder, args[3])
        _move(context, builder, table, args[0], args[1], args[2], buffer, loads=False)
        return context.get_dummy_value()

    return types.none(table, types.int64, types.int64, vector), emit
