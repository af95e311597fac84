"""The decorators that turn a function into machine code.

Only this module uses Numba's private interfaces. Its tests fail if an upgrade changes them.
"""

import gc
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from types import ModuleType
from typing import Any, TypeVar, cast

from llvmlite import binding as llvm
from numba import types
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher, cpu_target
from numba.extending import intrinsic

from geese_swarm.core.fingerprint import fingerprint

Function = TypeVar("Function", bound=Callable[..., Any])

# Enough freedom for vector instructions, while infinities still compare as they should.
_FAST_MATH = {"nsz", "arcp", "contract", "afn", "reassoc"}
_OPTIONS: dict[str, Any] = {
    "nopython": True,
    "nogil": True,
    "error_model": "numpy",
    "fastmath": _FAST_MATH,
    "no_cfunc_wrapper": True,
}
_OBJECTS_A_COLLECTION = 100_000


def kernel(function: Function) -> Function:
    """Compile on first call, cache on disk, and run without the GIL."""
    return _compile(function)


def inlined(function: Function) -> Function:
    """Like `kernel`, for a step that must melt into the hot loop that calls it.

    It cannot make or return arrays: it counts no references, since that costs more than its work.
    """
    return _fragment(function, forceinline=True)


def subroutine(function: Function) -> Function:
    """Like `inlined`, for a step that is too large to be copied into each of its callers."""
    return _fragment(function)


def checked_kernel(function: Function) -> Function:
    """`kernel` for a user's code: an index past the end of an array raises IndexError."""
    return _compile(function, boundscheck=True)


def checked_inlined(function: Function) -> Function:
    """`inlined` for a user's code. It checks its indices, and it may make arrays."""
    return _fragment(function, forceinline=True, boundscheck=True, _nrt=True)


def address_of(dispatcher: Any) -> int:
    """Of a kernel that takes one integer. Compiled code can `call` it for as long as it lives."""
    dispatcher.compile((types.int64,))
    compiled = dispatcher.overloads[types.int64,]
    return int(compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name))


@intrinsic
def call(typing: Any, address: Any, argument: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        convention, given = context.call_conv, [types.int64]
        shape = convention.get_function_type(types.none, given)
        function = builder.inttoptr(values[0], shape.as_pointer())
        status, _ = convention.call_function(builder, function, types.none, given, values[1:])
        with builder.if_then(status.is_error, likely=False):
            convention.return_status_propagate(builder, status)

    return types.none(types.int64, types.int64), emit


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
    # Left unsaid, `_nrt` would be that of whichever caller has it compiled.
    dispatcher = _Kernel(function, {}, _OPTIONS | {"_nrt": True} | options)
    with suppress(RuntimeError):  # no folder can hold a cache, which costs only time
        dispatcher._cache = _Cache(function, dispatcher)
    return cast(Function, dispatcher)


def _fragment(function: Function, **options: bool) -> Function:
    options = _OPTIONS | {"_nrt": False, "no_cpython_wrapper": True} | options
    return cast(Function, _Fragment(function, {}, options, pipeline_class=_FragmentCompiler))


class _Kernel(CPUDispatcher):
    def compile(self, signature: Any) -> Any:
        """Numba makes millions of objects. Collecting them less often saves a sixth."""
        with global_compiler_lock:
            usual = gc.get_threshold()
            gc.set_threshold(_OBJECTS_A_COLLECTION)
            try:
                return super().compile(signature)
            finally:
                gc.set_threshold(*usual)


class _Fragment(CPUDispatcher):
    """A function that becomes machine code only as a part of the kernels that call it.

    Numba would optimise and assemble it once more for each function on the way down to it.
    """

    @cached_property
    def _for_python(self) -> Any:
        return _compile(self.py_func, _nrt=self.targetoptions["_nrt"])

    def __call__(self, *arguments: Any) -> Any:
        return self._for_python(*arguments)


class _FragmentCompiler(Compiler):
    def define_pipelines(self) -> Any:
        self.state.library = _FragmentLibrary(self.state.targetctx.codegen(), "fragment")
        return super().define_pipelines()


class _FragmentLibrary(JITCodeLibrary):
    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        """Keep the code for callers, and load only the variables that Numba writes to."""
        self._finalized = True
        variables = self._get_module_for_linking().global_variables
        kept = [str(each) for each in variables if "NumbaEnv" in each.name]
        self._final_module: Any = llvm.parse_assembly("\n".join(kept))


class _Cache(FunctionCache):
    """Files named for all that the machine code depends on.

    Numba's own cache watches only the kernel's file, and never finds a closure over kernels again.
    """

    def __init__(self, function: Any, dispatcher: Any) -> None:
        super().__init__(function)
        self._function, self._dispatcher = function, dispatcher

    def _index_key(self, sig: Any, codegen: Any) -> str:
        key = fingerprint(self._dispatcher, sig, codegen.magic_tuple())
        # The linker goes by this name too, and would mix up the kernels that one factory makes.
        self._function.__qualname__ = name = f"{self._function.__name__}.{key}"
        self._cache_file = IndexDataCacheFile(self.cache_path, name, source_stamp=key)
        return key

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        found = super().load_overload(sig, target_context)
        # An argument that is a kernel comes back as a copy, which no call would match.
        return found and found._replace(signature=found.signature.replace(args=tuple(sig)))

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):  # a full disk costs only time
            super().save_overload(sig, data)
