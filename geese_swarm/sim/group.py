"""The robots that compiled code handles at once, one in each lane."""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from geese_swarm.sim.simd import MASK, lanes_address, lanes_type, to_lanes


class _GroupType(types.Type):
    """Up to 16 robots in a row. `array[group]` reads their lanes, and writes only theirs."""

    machine = ir.LiteralStructType([ir.IntType(64), MASK.machine])


@register_model(_GroupType)
class _GroupModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _GroupType) -> None:
        super().__init__(manager, kind, kind.machine)


_GROUP = _GroupType("Group")


@intrinsic
def group(typing: Any, first: Any, mask: Any) -> Any:
    """Robot `first + k`, for each lane k of the mask."""
    return _GROUP(types.int64, MASK), lambda context, builder, _, values: builder.insert_value(
        builder.insert_value(_GROUP.machine(None), values[0], 0), values[1], 1
    )


@intrinsic
def first_of(typing: Any, robots: Any) -> Any:
    return types.int64(_GROUP), lambda context, builder, _, values: builder.extract_value(
        *values, 0
    )


@intrinsic
def subset(typing: Any, robots: Any, mask: Any) -> Any:
    """Those of a group for which the mask holds."""
    return _GROUP(_GROUP, MASK), lambda context, builder, _, values: builder.insert_value(
        values[0], builder.and_(builder.extract_value(values[0], 1), values[1]), 1
    )


def _group_address(context: Any, builder: Any, array: Any, values: Any) -> Any:
    first = builder.extract_value(values[1], 0)
    return lanes_address(context, builder, array, values[0], first, lanes_type(array.dtype).machine)


@type_callable(operator.getitem)
def _group_item(context: Any) -> Any:
    return lambda array, index: lanes_type(array.dtype) if index == _GROUP else None


@lower_builtin(operator.getitem, types.Array, _GroupType)
def _read_group(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.load(_group_address(context, builder, signature.args[0], values), align=4)


@type_callable(operator.setitem)
def _set_group_item(context: Any) -> Any:
    return lambda array, index, value: types.none if index == _GROUP else None


@lower_builtin(operator.setitem, types.Array, _GroupType, types.Any)
def _write_group(context: Any, builder: Any, signature: Any, values: Any) -> None:
    array, _, given = signature.args
    address = _group_address(context, builder, array, values)
    new = to_lanes(context, builder, values[2], given, lanes_type(array.dtype))
    mask, old = builder.extract_value(values[1], 1), builder.load(address, align=4)
    builder.store(builder.select(mask, new, old), address, align=4)
