"""How numba compiles a kernel. It is already vector code, so most of numba's passes would only take time."""

from collections.abc import Callable
from functools import partial
from typing import Any

from numba import njit, types
from numba.core import typed_passes, untyped_passes
from numba.core.caching import FunctionCache
from numba.core.compiler import CompilerBase
from numba.core.compiler_machinery import PassManager
from numba.core.runtime import rtsys
from numba.extending import intrinsic

_PASSES = (
    untyped_passes.TranslateByteCode,
    untyped_passes.FixupArgs,
    untyped_passes.IRProcessing,
    typed_passes.NopythonTypeInference,
    typed_passes.IRLegalization,
    typed_passes.AnnotateTypes,
    typed_passes.NativeLowering,
    typed_passes.NoPythonBackend,
)


class _Compiler(CompilerBase):
    """Each variable must keep one type."""

    def define_pipelines(self) -> list[Any]:
        manager = PassManager("kernel")
        for step in _PASSES:
            manager.add_pass(step)
        manager.finalize()
        return [manager]


class _Cache(FunctionCache):
    def load_overload(self, signature: Any, context: Any) -> Any:
        """numba would first import all that it needs to compile, which takes as long as loading twenty kernels."""
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)


_jit = partial(njit, error_model="numpy", no_cfunc_wrapper=True, pipeline_class=_Compiler)
called = _jit(no_cpython_wrapper=True, _nrt=False)
inlined = _jit(forceinline=True, no_cpython_wrapper=True, _nrt=False)


def native(signature: Any, cache: bool, **options: Any) -> Callable[[Any], Any]:
    def decorate(function: Any) -> Any:
        dispatcher = _jit(**options)(function)
        if cache:
            dispatcher._cache = _Cache(function)
        dispatcher.compile(signature)
        dispatcher.disable_compile()
        return dispatcher

    return decorate


@intrinsic
def keep_loops_rolled(context: Any) -> Any:
    """In the calling function, which then compiles a fifth sooner. Short kernels gain more by unrolling."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.function.attributes.add("optsize")
        return context.get_dummy_value()

    return types.none(), emit
