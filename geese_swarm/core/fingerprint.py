"""A digest of a kernel: its code, and every constant and kernel that it reaches."""

import hashlib
import inspect
import sys
from collections.abc import Iterator
from contextlib import suppress
from enum import EnumMeta
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np
from numba import types
from numba.extending import is_jitted

_LIBRARIES = {"numba", "llvmlite", "numpy", *sys.stdlib_module_names}


def fingerprint(*values: Any) -> str:
    """The same in every process, until something that a compiler would see has changed."""
    digest = hashlib.sha256()
    seen: dict[Any, int] = {}

    def add(value: Any) -> None:
        if isinstance(value, str | bytes):
            digest.update(ascii(value).encode())
        elif isinstance(value, FunctionType | type) and value in seen:
            add(f"again {seen[value]}")
        else:
            if isinstance(value, FunctionType | type):
                seen[value] = len(seen)
            digest.update(b"(")
            for part in _parts(value):
                add(part)
            digest.update(b")")

    add((sys.implementation.cache_tag, numba.__version__, np.__version__, *values))
    return digest.hexdigest()[:20]


def _parts(value: Any) -> Iterator[Any]:
    if is_jitted(value):
        yield from (value.py_func, value.targetoptions, value.locals)
    elif isinstance(value, FunctionType | type):
        yield from (value.__module__, value.__name__)
        if not _is_library(value.__module__):
            yield from _class(value) if isinstance(value, type) else _function(value)
    elif isinstance(value, CodeType):
        yield from (value.co_code, value.co_consts, value.co_names, value.co_varnames)
    elif isinstance(value, types.Type):
        yield from _numba_type(value)
    elif isinstance(value, np.ndarray | np.generic):
        yield from (str(value.dtype), str(value.shape), str(value.strides), value.tobytes())
    elif isinstance(value, tuple | list):
        yield from (type(value), *value)
    elif isinstance(value, dict):
        yield from value.items()
    elif isinstance(value, set | frozenset):
        yield from sorted(map(repr, value))
    else:
        yield repr(value)


def _function(function: FunctionType) -> Iterator[Any]:
    names = list(dict.fromkeys(_names(function.__code__)))
    used = [function.__globals__[name] for name in names if name in function.__globals__]
    used += [cell.cell_contents for cell in function.__closure__ or ()]
    yield from (function.__code__, function.__defaults__)
    modules = set()
    for value in used:  # which grows by what is read as `module.name`
        if isinstance(value, ModuleType):
            yield value.__name__
            if value not in modules and not _is_library(value.__name__):
                modules.add(value)
                used += [vars(value)[name] for name in names if name in vars(value)]
        elif not is_jitted(value) and isinstance(plain := inspect.unwrap(value), FunctionType):
            # An intrinsic or an overload: what it compiles to may stand anywhere in its file.
            yield from (plain, _source(plain))
        else:
            yield value


def _class(kind: Any) -> Iterator[Any]:
    if isinstance(kind, EnumMeta):
        yield [(member.name, member.value) for member in list[Any](kind)]
    elif hasattr(kind, "_fields"):
        yield from (kind._fields, kind._field_defaults)
    else:
        yield _source(kind)


def _numba_type(kind: Any) -> Iterator[Any]:
    if isinstance(kind, types.Dispatcher):
        yield kind.dispatcher
        return
    yield from (type(kind), getattr(kind, "instance_class", None))
    if isinstance(kind, types.BaseTuple):
        yield from kind.types
    else:
        yield from (str(kind), getattr(kind, "dtype", None))


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _names(inner)


def _source(value: Any) -> str:
    with suppress(OSError, TypeError, KeyError):  # typed at a prompt
        if not _is_library(value.__module__):
            return inspect.getsource(sys.modules[value.__module__])
    return ""


def _is_library(module: str | None) -> bool:
    return str(module).partition(".")[0] in _LIBRARIES
