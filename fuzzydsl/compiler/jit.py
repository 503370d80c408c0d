"""Hand-written kernels, compiled on first use into the same cache as the generated ones."""

import inspect
from collections.abc import Callable
from functools import cache, wraps
from typing import Any, ParamSpec

Arguments = ParamSpec("Arguments")

_HEAD = """from __future__ import annotations
import math
from fuzzydsl.compiler.kernels.elementary import decay
from fuzzydsl.compiler.kernels.lanes import LANES, lane_numbers, lane_sum, lanes, maximum, minimum, where
from fuzzydsl.compiler.kernels.memory import load_rows, scalars, store_rows, vectors
from fuzzydsl.compiler.kernels.pipeline import native

@native("void({signature})", nogil=True, cache=CACHED, fastmath={{"contract"}})
def kernel"""


def jit(signature: str) -> Callable[[Callable[Arguments, None]], Callable[Arguments, None]]:
    """The function may use only the names that `_HEAD` imports. Its own module need not import numba."""

    def decorate(function: Callable[Arguments, None]) -> Callable[Arguments, None]:
        @cache
        def kernel() -> Any:
            from fuzzydsl.compiler.kernels.cache import compiled

            return compiled(
                _HEAD.format(signature=signature) + inspect.getsource(function).partition(f"def {function.__name__}")[2]
            )

        return wraps(function)(lambda *arguments: kernel()(*arguments))  # type: ignore[return-value]

    return decorate
