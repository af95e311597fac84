"""Vectors of 16 numbers for compiled code, with NumPy's operators.

They are LLVM's generic vectors, which become AVX-512, AVX2 or NEON to suit the machine. Unlike
loops that the compiler may or may not vectorise, they stay in registers. Nothing checks bounds.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable
from numpy.typing import NDArray

from geese_swarm.core.compiled import inlined, kernel

WIDTH = 16
Lanes = Any
Real = Any  # float32 in compiled code, where it mixes freely with float
#: For an index that is never negative: Numba then adds no code to count from the end.
index: Any = np.uint32

_INDEX = ir.IntType(32)
# A harmless flag keeps Numba from adding its own, which would let rounding vary from loop to loop.
_EXACT = ("nsz",)


class _LanesType(types.Type):
    def __init__(self, element: Any, machine: ir.Type) -> None:
        self.element, self.machine = element, ir.VectorType(machine, WIDTH)
        super().__init__(f"Lanes({element})")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _LanesType) -> None:
        super().__init__(manager, kind, kind.machine)


_REALS = _LanesType(types.float32, ir.FloatType())
_INTEGERS = _LanesType(types.int32, _INDEX)
MASK = _LanesType(types.boolean, ir.IntType(1))


def lanes_type(*operands: Any) -> _LanesType:
    """The lanes among the operands, or else lanes of the first's sort of number."""
    plain = _REALS if isinstance(operands[0], types.Float) else _INTEGERS
    return next((kind for kind in operands if isinstance(kind, _LanesType)), plain)


def to_lanes(context: Any, builder: Any, value: Any, given: Any, kind: _LanesType) -> Any:
    if given == kind:
        return value
    if isinstance(given, _LanesType):  # a mask counts as 0 and 1
        value = builder.zext(value, _INTEGERS.machine) if given == MASK else value
        return builder.sitofp(value, kind.machine) if kind == _REALS else value
    number = context.cast(builder, value, given, kind.element)
    single = builder.insert_element(kind.machine(None), number, _INDEX(0))
    return builder.shuffle_vector(single, single, _INTEGERS.machine([0] * WIDTH))


def lanes_address(context: Any, builder: Any, kind: Any, array: Any, at: Any, machine: Any) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [at]), machine.as_pointer())


def _define(operation: Any, emit: Callable[..., Any], result: _LanesType | None = None) -> None:
    def typer(left: Any, right: Any) -> Any:
        ours = isinstance(left, _LanesType) or isinstance(right, _LanesType)
        return result or lanes_type(left, right) if ours else None

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = lanes_type(*signature.args)
        pairs = zip(values, signature.args, strict=True)
        return emit(builder, kind, *(to_lanes(context, builder, *pair, kind) for pair in pairs))

    type_callable(operation)(lambda context: typer)
    for pair in (_LanesType, _LanesType), (_LanesType, types.Number), (types.Number, _LanesType):
        lower_builtin(operation, *pair)(lower)


def _arithmetic(name: str) -> Callable[..., Any]:
    return lambda builder, kind, left, right: (
        getattr(builder, f"f{name}")(left, right, flags=_EXACT)
        if kind == _REALS
        else getattr(builder, name)(left, right)
    )


def _comparison(sign: str) -> Callable[..., Any]:
    return lambda builder, kind, left, right: (
        builder.fcmp_ordered if kind == _REALS else builder.icmp_signed
    )(sign, left, right)


_define(operator.add, _arithmetic("add"))
_define(operator.sub, _arithmetic("sub"))
_define(operator.mul, _arithmetic("mul"))
_define(operator.truediv, _arithmetic("div"))
_define(operator.lt, _comparison("<"), MASK)
_define(operator.gt, _comparison(">"), MASK)
_define(operator.le, _comparison("<="), MASK)
_define(operator.ge, _comparison(">="), MASK)
_define(operator.ne, _comparison("!="), MASK)
_define(operator.eq, _comparison("=="), MASK)
_define(operator.or_, lambda builder, kind, left, right: builder.or_(left, right))
_define(operator.and_, lambda builder, kind, left, right: builder.and_(left, right))
_define(operator.xor, lambda builder, kind, left, right: builder.xor(left, right))
_define(operator.lshift, lambda builder, kind, left, right: builder.shl(left, right))
_define(operator.rshift, lambda builder, kind, left, right: builder.lshr(left, right))
type_callable(operator.invert)(lambda context: lambda mask: mask if mask == MASK else None)
lower_builtin(operator.invert, _LanesType)(lambda context, builder, _, mask: builder.not_(*mask))


@intrinsic
def broadcast(typing: Any, number: Any) -> Any:
    """The number in every lane."""
    kind = lanes_type(number)
    return kind(number), lambda context, builder, _, values: to_lanes(
        context, builder, values[0], number, kind
    )


@intrinsic
def where(typing: Any, mask: Any, chosen: Any, other: Any) -> Any:
    kind = lanes_type(chosen, other)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = zip(values[1:], (chosen, other), strict=True)
        return builder.select(values[0], *(to_lanes(context, builder, *p, kind) for p in pairs))

    return kind(mask, chosen, other), emit


@intrinsic
def bits_of(typing: Any, mask: Any) -> Any:
    """Bit k is set where the mask holds lane k."""
    return types.uint16(mask), lambda context, builder, _, values: builder.bitcast(
        values[0], ir.IntType(WIDTH)
    )


@intrinsic
def lowest_bit(typing: Any, bits: Any) -> Any:
    return types.int64(types.int64), lambda context, builder, _, values: builder.cttz(
        values[0], ir.IntType(1)(0)
    )


@intrinsic
def lanes_in(typing: Any, bits: Any) -> Any:
    """The mask that holds lane k where bit k is set."""
    return MASK(types.uint16), lambda context, builder, _, values: builder.bitcast(
        values[0], MASK.machine
    )


def _call(builder: Any, name: str, values: Any) -> Any:
    kind = values[0].type
    suffix = f"v{WIDTH}f32" if kind == _REALS.machine else "f32"
    shape = ir.FunctionType(kind, [kind] * len(values))
    function = builder.module.declare_intrinsic(f"llvm.{name}.{suffix}", fnty=shape)
    return builder.call(function, values, fastmath=_EXACT)


@intrinsic
def root(typing: Any, lanes: Any) -> Any:
    """Of lanes, or of a float32."""
    return lanes(lanes), lambda context, builder, _, values: _call(builder, "sqrt", values)


@intrinsic
def magnitude(typing: Any, lanes: Any) -> Any:
    return _REALS(lanes), lambda context, builder, _, values: _call(builder, "fabs", values)


@intrinsic
def smallest(typing: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        name = f"llvm.vector.reduce.fmin.v{WIDTH}f32"
        shape = ir.FunctionType(ir.FloatType(), [_REALS.machine])
        function = builder.module.declare_intrinsic(name, fnty=shape)
        return builder.call(function, values, fastmath=("nnan",))

    return types.float32(_REALS), emit


@intrinsic
def stepped(typing: Any, counter: Any, step: Any) -> Any:
    """The sum, hidden from LLVM, which would unroll a loop that goes round only a few times."""
    shape = ir.FunctionType(ir.IntType(64), [ir.IntType(64)])
    return types.int64(types.int64, types.int64), lambda context, builder, _, values: builder.asm(
        shape, "", "=r,0", [builder.add(*values)], side_effect=False
    )


@intrinsic
def positive(typing: Any, lanes: Any) -> Any:
    """Lanes, or a float32, with 0 in place of what is negative."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        zero = values[0].type(None)
        return builder.select(builder.fcmp_ordered(">", values[0], zero), values[0], zero)

    return lanes(lanes), emit


@intrinsic
def signed(typing: Any, lanes: Any, signs: Any) -> Any:
    """The magnitudes of the first, with the signs of the second."""
    return _REALS(lanes, signs), lambda context, builder, _, values: _call(
        builder, "copysign", values
    )


@intrinsic
def fused(typing: Any, first: Any, second: Any, third: Any) -> Any:
    """`first * second + third`, all lanes or all float32, and rounded alike either way."""
    return first(first, first, first), lambda context, builder, _, values: _call(
        builder, "fmuladd", values
    )


@intrinsic
def load(typing: Any, array: Any, start: Any) -> Any:
    """`array[start : start + WIDTH]`, of float32 or int32."""
    kind = lanes_type(array.dtype)
    return kind(array, types.intp), lambda context, builder, _, values: builder.load(
        lanes_address(context, builder, array, values[0], values[1], kind.machine), align=4
    )


@intrinsic
def store(typing: Any, array: Any, start: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = lanes_address(context, builder, array, values[0], values[1], lanes.machine)
        builder.store(values[2], address, align=4)

    return types.void(array, types.intp, lanes), emit


@intrinsic
def gather(typing: Any, array: Any, indices: Any) -> Any:
    """`array.flat[indices]`, of float32 or of integers no wider than int32."""
    kind = lanes_type(array.dtype)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        found, item = kind.machine(None), context.get_data_type(array.dtype)
        for lane in map(_INDEX, range(WIDTH)):
            at = builder.zext(builder.extract_element(values[1], lane), ir.IntType(64))
            number = builder.load(lanes_address(context, builder, array, values[0], at, item))
            number = context.cast(builder, number, array.dtype, kind.element)
            found = builder.insert_element(found, number, lane)
        return found

    return kind(array, indices), emit


@intrinsic
def as_integers(typing: Any, lanes: Any) -> Any:
    """Rounded towards zero."""
    return _INTEGERS(lanes), lambda context, builder, _, values: builder.fptosi(
        values[0], _INTEGERS.machine
    )


@intrinsic
def as_reals(typing: Any, lanes: Any) -> Any:
    return _REALS(lanes), lambda context, builder, _, values: builder.sitofp(
        values[0], _REALS.machine
    )


@inlined
def uniform_lanes(seeds: Lanes, count: int) -> Lanes:
    """Draw number `count` of each lane's stream, in [0, 1)."""
    bits = seeds + count * 0x1E3779B9
    bits = (bits ^ bits >> 16) * 0x21F0AAAD
    bits = (bits ^ bits >> 15) * 0x735A2D97
    return as_reals(bits >> 8) * 2.0**-24


@inlined
def minimum(first: Lanes, second: Lanes) -> Lanes:
    return where(first < second, first, second)


@inlined
def maximum(first: Lanes, second: Lanes) -> Lanes:
    return where(first > second, first, second)


@inlined
def clamp(lanes: Lanes, limit: Any) -> Lanes:
    return minimum(maximum(lanes, broadcast(-limit)), broadcast(limit))


@inlined
def exp(power: Lanes) -> Lanes:
    """Good to a thousandth, for powers up to 7."""
    small = clamp(power, np.float32(30)) * (1 / 256)
    result = 1 + small + small * small * 0.5
    for _ in range(8):
        result = result * result
    return result


@inlined
def append_lanes(found: Any, count: int, first: int, mask: Lanes) -> int:
    """Add `first + k` for each lane k of the mask to a list of `count`, and spoil one more."""
    bits = np.int64(bits_of(mask))
    while bits:  # four at a time, since a branch that depends on each bit is hard to predict
        for _ in range(4):
            found[np.uint32(count)] = first + lowest_bit(bits)
            count, bits = count + (bits != 0), bits & (bits - 1)
    return count


@kernel
def aligned(rows: int, columns: int) -> NDArray[np.float32]:
    """Zeros, with spare columns to make up whole lanes.

    They start on a cache line: lanes that straddle two lines load half as fast.
    """
    columns += -columns % WIDTH
    room = np.zeros(rows * columns + WIDTH, np.float32)
    start = -(np.int64(room.ctypes.data) // room.itemsize) % WIDTH
    return room[start : start + rows * columns].reshape(rows, columns)
