"""The decorators that turn a function into machine code."""

import hashlib
import sys
from collections.abc import Callable
from functools import cache
from inspect import getmodule
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar, cast

from numba import njit
from numba.core.dispatcher import Dispatcher
from numba.core.registry import cpu_target

Function = TypeVar("Function", bound=Callable[..., Any])

# Enough freedom for vector instructions, while infinities still compare as they should.
_FAST_MATH = {"nsz", "arcp", "contract", "afn", "reassoc"}


def kernel(function: Function) -> Function:
    """Compile on first call, cache on disk, and run without the GIL."""
    return _compile(function, cache=True)


def inlined(function: Function) -> Function:
    """Like `kernel`, for a step that must melt into the hot loop that calls it.

    It cannot make or return arrays: it counts no references, since that costs more than its work.
    """
    return _compile(function, cache=True, forceinline=True, _nrt=False)


def subroutine(function: Function) -> Function:
    """Like `inlined`, for a step that is too large to be copied into each of its callers."""
    return _compile(function, cache=True, _nrt=False)


def start_numba() -> None:
    """Do what Numba does on a first call, less the import of SciPy's BLAS, which no kernel uses.

    On a robot that import costs a tenth of the start, and of the memory.
    """
    if "scipy.linalg" not in sys.modules:
        sys.modules["scipy.linalg"] = cast(ModuleType, None)  # which makes its import fail
        try:
            cpu_target.target_context.refresh()
        finally:
            del sys.modules["scipy.linalg"]


def _compile(function: Function, **options: bool) -> Function:
    # Numba notices a change in a kernel's own file only. Its cache goes by name, so a name that
    # covers the files of imported kernels too keeps an upgrade from running stale code.
    function.__qualname__ += f".{_fingerprint(getmodule(function))}"
    compiler = njit(nogil=True, error_model="numpy", fastmath=_FAST_MATH, **options)
    return cast(Function, compiler(function))


@cache
def _fingerprint(module: ModuleType) -> str:
    kernels = (value for value in vars(module).values() if isinstance(value, Dispatcher))
    homes = {getmodule(imported.py_func) for imported in kernels} - {module}
    source = Path(str(module.__file__)).read_bytes()
    others = "".join(sorted(map(_fingerprint, homes)))
    return hashlib.sha256(source + others.encode()).hexdigest()[:8]
