"""Steps that are compiled one by one, and joined into a tick at run time.

A step reads its values by name, as `world.charge`. The linker writes those values into a table,
and a phase is a list of steps' addresses with their tables. So a step is compiled once for all
missions, and a new combination of steps compiles nothing.
"""

import dis
import zlib
from collections import namedtuple
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import typeof, types
from numba.extending import intrinsic, is_jitted
from numba.np.arrayobj import populate_array
from numpy.typing import NDArray

from geese_swarm.core.compiled import address_of, call, checked_inlined, inlined, kernel
from geese_swarm.sim.group import group
from geese_swarm.sim.simd import WIDTH, bits_of, lanes_in, load, lowest_bit, stepped

Phase = NDArray[np.int64]
"""A row for each step: its address, the address of its table, and its `needs`."""
ALWAYS = 1 << 62
_ADDRESS, _TABLE, _NEEDS = range(3)
_WORD = ir.IntType(64)


class Step(NamedTuple):
    function: Any
    loop: Callable[..., Any]
    arguments: tuple[Any, ...] = ()
    #: It runs only for the robots that have this value in the int32 array of this name.
    only: tuple[str, int] | None = None
    #: It is skipped while the programs use none of these bits.
    needs: int = ALWAYS

    def __call__(self, *arguments: Any) -> "Step":
        """The same step, with further arguments for its function."""
        return self._replace(arguments=arguments)

    def where(self, array: str, value: int = 1) -> "Step":
        return self._replace(only=(array, value))


def swarm_step(function: Any) -> Step:
    """`function(world)` is called once."""
    return Step(function if is_jitted(function) else inlined(function), _once)


def robot_step(function: Any) -> Step:
    """`function(world, robot)` is called for each robot."""
    return Step(function if is_jitted(function) else inlined(function), _each_robot)


def checked_step(function: Any) -> Step:
    """`robot_step` for a user's code, with its indices checked."""
    return robot_step(checked_inlined(function))


def vector_step(function: Any) -> Step:
    """`robot_step` for 16 robots at once: `array[robot]` is lanes, and `where` replaces `if`."""
    return Step(inlined(function), _each_group)


def _once(function: Any, kind: Any, gated: bool) -> Any:
    def once(table: int) -> None:
        world, arguments, _, _, _ = _read(kind, table)
        function(world, *arguments)

    return once


def _each_robot(function: Any, kind: Any, gated: bool) -> Any:
    def each_robot(table: int) -> None:
        world, arguments, count, gate, value = _read(kind, table)
        first = _next_chosen(0, count, gate, value) if gated else 0
        while first < count:
            chosen = (1 << min(count - first, WIDTH)) - 1
            if gated:
                chosen &= bits_of(load(gate, first) == value)
            while chosen:
                function(world, np.uint32(first + lowest_bit(chosen)), *arguments)
                chosen &= chosen - 1
            first = _next_chosen(first + WIDTH, count, gate, value) if gated else first + WIDTH

    return each_robot


def _each_group(function: Any, kind: Any, gated: bool) -> Any:
    def each_group(table: int) -> None:
        world, arguments, count, gate, value = _read(kind, table)
        first = _next_chosen(0, count, gate, value) if gated else 0
        while first < count:
            robots = group(first, load(gate, first) == value) if gated else whole_group(first)
            function(world, robots, *arguments)
            first = stepped(first, WIDTH)
            first = _next_chosen(first, count, gate, value) if gated else first

    return each_group


@inlined
def _next_chosen(first: int, count: int, gate: NDArray[np.int32], value: int) -> int:
    """The next group with a robot to run. A step that is for nobody never sets up its loop."""
    while first < count and not bits_of(load(gate, first) == value):
        first += WIDTH
    return first


@inlined
def whole_group(first: int) -> Any:
    return group(first, lanes_in(np.uint16(0xFFFF)))


@inlined
def run(phase: Phase, in_use: int) -> None:
    for row in range(len(phase)):
        if phase[row, _NEEDS] & in_use:
            call(phase[row, _ADDRESS], phase[row, _TABLE])


class Variable(NamedTuple):
    """A number that steps read afresh in each call, from an array of one."""

    array: NDArray[np.int64]


class Linker:
    """It keeps every value alive that a table points to."""

    def __init__(self, count: int) -> None:
        self._count, self._kept = count, list[Any]()
        self._places: dict[str, list[tuple[NDArray[np.int64], int]]] = {}
        self._latest: dict[str, Any] = {}
        self._known: dict[int, tuple[Any, list[int]]] = {}

    def link(self, steps: Sequence[Step], values: Mapping[str, Any]) -> Phase:
        self._kept += values.values()
        return np.array([self._link(step, values) for step in steps], np.int64).reshape(-1, 3)

    def replace(self, name: str, value: Any) -> None:
        """Give every step another value of the same Numba type."""
        self._latest[name] = kept = [value]
        words = list(_words(value, kept))
        for table, at in self._places.get(name, ()):
            table[at : at + len(words)] = words

    def _link(self, step: Step, values: Mapping[str, Any]) -> tuple[int, int, int]:
        names = tuple(sorted(_names(step.function) & values.keys()))
        gate, wanted = (values[step.only[0]], step.only[1]) if step.only else (_NO_GATE, 0)
        given = *(values[name] for name in names), (step.arguments, self._count, gate, wanted)
        self._kept += given
        kinds, words = zip(*map(self._described, given), strict=True)
        table = np.array([word for each in words for word in each], np.int64)
        for number, name in enumerate(names):
            self._places.setdefault(name, []).append((table, sum(map(len, words[:number]))))
        self._kept.append(table)
        address = _compiled(step.function, step.loop, bool(step.only), names, kinds)[0]
        return address, table.ctypes.data, step.needs

    def _described(self, value: Any) -> tuple[Any, list[int]]:
        if id(value) not in self._known:
            self._known[id(value)] = _kind(value), list(_words(value, self._kept))
        return self._known[id(value)]


_NO_GATE = np.zeros(0, np.int32)


@cache
def _names(function: Any) -> set[str]:
    """What a step and its helpers read from their first parameter, or from one named `world`."""
    code, names = function.py_func.__code__, set()
    for owner, read in pairwise(dis.get_instructions(code)):
        if read.opname in ("LOAD_ATTR", "LOAD_METHOD") and "_FAST" in owner.opname:
            # From Python 3.13 on, one instruction can name two variables.
            variable = owner.argval[-1] if isinstance(owner.argval, tuple) else owner.argval
            names |= {read.argval} if variable in ("world", code.co_varnames[0]) else set()
    for name in code.co_names:
        if is_jitted(helper := function.py_func.__globals__.get(name)):
            names |= _names(helper)
    return names


@cache
def _compiled(
    function: Any, loop: Any, gated: bool, names: tuple[str, ...], kinds: tuple[Any, ...]
) -> tuple[int, Any]:
    """Its address, and the kernel that owns that."""
    world = types.BaseTuple.from_types(kinds[:-1], _world_class(names))
    entry = kernel(loop(function, types.Tuple([world, *kinds[-1]]), gated))
    return address_of(entry), entry


@cache
def _world_class(names: tuple[str, ...]) -> Any:
    # Numba's symbols hold the name of a class and not its fields, so the name must differ.
    return namedtuple(f"World{zlib.crc32(repr(names).encode())}", names)


class _VariableType(types.Type):
    pass


_VARIABLE = _VariableType("Variable")


def _kind(value: Any) -> Any:
    if isinstance(value, Variable):
        return _VARIABLE
    if isinstance(value, tuple):
        named = type(value) if hasattr(value, "_fields") else None
        return types.BaseTuple.from_types([_kind(each) for each in value], named)
    return typeof(value)


def _words(value: Any, kept: list[Any]) -> Iterator[int]:
    """The value as `_read` expects it: tuples in order, and arrays by their address."""
    if isinstance(value, Variable):
        yield value.array.ctypes.data
    elif isinstance(value, tuple):
        for each in value:
            yield from _words(each, kept)
    elif isinstance(value, np.ndarray):
        yield from (value.ctypes.data, *value.shape, *value.strides)
    elif isinstance(value, np.void):
        kept.append(record := np.array(value))
        yield record.ctypes.data
    elif isinstance(value, int | float | np.number | np.bool_):
        yield int.from_bytes(np.array(value).tobytes().ljust(8, b"\0"), "little", signed=True)
    elif value is not None:
        raise TypeError(f"a step takes numbers, arrays and tuples of those, and not {value!r:.60}")


def _as_read(kind: Any) -> Any:
    if isinstance(kind, types.BaseTuple):
        named = getattr(kind, "instance_class", None)
        return types.BaseTuple.from_types([_as_read(each) for each in kind], named)
    return types.int64 if kind == _VARIABLE else kind


@intrinsic
def _read(typing: Any, reference: Any, table: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.function.attributes.add("noinline")
        builder.function.attributes.alignstack = 4 * WIDTH  # or spilled lanes straddle pages
        start, places = builder.inttoptr(values[1], _WORD.as_pointer()), iter(range(10**6))

        def word(machine: Any = _WORD) -> Any:
            place = builder.gep(start, [_WORD(next(places))])
            loaded = builder.load(builder.bitcast(place, machine.as_pointer()))
            # So a value is read only in the branch that uses it.
            loaded.set_metadata("invariant.load", builder.module.add_metadata([]))
            return loaded

        def value(kind: Any) -> Any:
            if kind == _VARIABLE:
                return builder.load(word(_WORD.as_pointer()))
            if isinstance(kind, types.BaseTuple):
                return context.make_tuple(builder, _as_read(kind), [value(each) for each in kind])
            if isinstance(kind, types.Array):
                array = context.make_array(kind)(context, builder)
                data = word(array.data.type)
                shape, strides = ([word() for _ in range(kind.ndim)] for _ in range(2))
                size = context.get_abi_sizeof(context.get_data_type(kind.dtype))
                if kind.layout == "C" and strides:  # a constant lets loops be vectorised
                    strides[-1] = _WORD(size)
                populate_array(array, data, shape, strides, _WORD(size), meminfo=None)
                return array._getvalue()
            if kind == types.none:
                return context.get_dummy_value()
            return word(context.get_value_type(kind))

        return value(reference.instance_type)

    return _as_read(reference.instance_type)(reference, types.int64), emit
