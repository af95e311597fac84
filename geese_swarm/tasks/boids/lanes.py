"""Vectors of 16 numbers for compiled code, with NumPy's operators.

They are LLVM's generic vectors, which become AVX-512, AVX2 or NEON to suit the machine. Unlike
loops that the compiler may or may not vectorise, they stay in registers. Nothing checks bounds.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from geese_swarm.compiled import inlined

WIDTH = 16
Lanes = Any

_INDEX = ir.IntType(32)
_EXACT = ("contract",)  # a flag of our own keeps Numba from allowing approximate division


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
_MASK = _LanesType(types.boolean, ir.IntType(1))


def _kind(*operands: Any) -> _LanesType:
    """The lanes among the operands, or else lanes of the first's sort of number."""
    plain = _REALS if isinstance(operands[0], types.Float) else _INTEGERS
    return next((kind for kind in operands if isinstance(kind, _LanesType)), plain)


def _shuffle(builder: Any, first: Any, second: Any, picks: Any) -> Any:
    return builder.shuffle_vector(first, second, ir.VectorType(_INDEX, len(picks))(list(picks)))


def _spread(context: Any, builder: Any, value: Any, given: Any, kind: _LanesType) -> Any:
    if given == kind:
        return value
    number = context.cast(builder, value, given, kind.element)
    single = builder.insert_element(kind.machine(None), number, _INDEX(0))
    return _shuffle(builder, single, single, [0] * WIDTH)


def _address(context: Any, builder: Any, kind: Any, array: Any, at: Any, machine: Any) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [at]), machine.as_pointer())


def _define(operation: Any, emit: Callable[..., Any], result: _LanesType | None = None) -> None:
    def typer(left: Any, right: Any) -> Any:
        ours = isinstance(left, _LanesType) or isinstance(right, _LanesType)
        return result or _kind(left, right) if ours else None

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = _kind(*signature.args)
        pairs = zip(values, signature.args, strict=True)
        return emit(builder, kind, *(_spread(context, builder, *pair, kind) for pair in pairs))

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
_define(operator.lt, _comparison("<"), _MASK)
_define(operator.gt, _comparison(">"), _MASK)
_define(operator.ne, _comparison("!="), _MASK)
_define(operator.and_, lambda builder, kind, left, right: builder.and_(left, right))
_define(operator.or_, lambda builder, kind, left, right: builder.or_(left, right))


@intrinsic
def spread(typing: Any, number: Any) -> Any:
    """The number in every lane."""
    kind = _kind(number)
    return kind(number), lambda context, builder, _, values: _spread(
        context, builder, values[0], number, kind
    )


@intrinsic
def where(typing: Any, mask: Any, chosen: Any, other: Any) -> Any:
    kind = _kind(chosen, other)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = zip(values[1:], (chosen, other), strict=True)
        return builder.select(values[0], *(_spread(context, builder, *p, kind) for p in pairs))

    return kind(mask, chosen, other), emit


@intrinsic
def any_lane(typing: Any, mask: Any) -> Any:
    bits = ir.IntType(WIDTH)
    return types.boolean(mask), lambda context, builder, _, values: builder.icmp_unsigned(
        "!=", builder.bitcast(values[0], bits), bits(0)
    )


@intrinsic
def root(typing: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        shape = ir.FunctionType(_REALS.machine, [_REALS.machine])
        sqrt = cgutils.get_or_insert_function(builder.module, shape, f"llvm.sqrt.v{WIDTH}f32")
        return builder.call(sqrt, values, fastmath=_EXACT)

    return _REALS(lanes), emit


@intrinsic
def load(typing: Any, array: Any, start: Any) -> Any:
    """`array[start : start + WIDTH]`, of float32 or int32."""
    kind = _kind(array.dtype)
    return kind(array, types.intp), lambda context, builder, _, values: builder.load(
        _address(context, builder, array, *values, kind.machine), align=4
    )


@intrinsic
def store(typing: Any, array: Any, start: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = _address(context, builder, array, *values[:2], lanes.machine)
        builder.store(values[2], address, align=4)

    return types.void(array, types.intp, lanes), emit


@intrinsic
def columns(typing: Any, table: Any, rows: Any) -> Any:
    """`table[rows].T`, for four columns of float32. Whole rows load faster than a gather does."""
    row_type = ir.VectorType(ir.FloatType(), 4)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def row(lane: int) -> Any:
            index = builder.zext(builder.extract_element(values[1], _INDEX(lane)), cgutils.intp_t)
            at = builder.mul(index, cgutils.intp_t(4))
            return builder.load(_address(context, builder, table, values[0], at, row_type), align=4)

        def joined(first: int) -> Any:
            low, high = (
                _shuffle(builder, row(at), row(at + 4), range(8)) for at in (first, first + 8)
            )
            return _shuffle(builder, low, high, range(WIDTH))

        def woven(first: Any, second: Any, *patterns: tuple[int, ...]) -> list[Any]:
            fours = range(0, WIDTH, 4)
            picks = ([four + pick for four in fours for pick in pattern] for pattern in patterns)
            return [_shuffle(builder, first, second, pick) for pick in picks]

        singles, pairs = ((0, 16, 1, 17), (2, 18, 3, 19)), ((0, 1, 16, 17), (2, 3, 18, 19))
        upper, lower = (woven(joined(at), joined(at + 1), *singles) for at in (0, 2))
        found = woven(upper[0], lower[0], *pairs) + woven(upper[1], lower[1], *pairs)
        return context.make_tuple(builder, signature.return_type, found)

    return types.UniTuple(_REALS, 4)(table, rows), emit


@inlined
def least(first: Lanes, second: Lanes) -> Lanes:
    return where(first < second, first, second)
