"""Every feature at a small and a large size, beside a straightforward NumPy version where there is one.

Each public module here is a group, whose `cases()` yields Cases.
"""

from collections.abc import Callable
from typing import Any, NamedTuple


class Jobs(NamedTuple):
    ours: Callable[[], Any]
    numpy: Callable[[], Any] | None = None
    judge: Callable[[Any, Any], str] | None = None  # of NumPy's answer and ours: see `agreement`


class Case(NamedTuple):
    name: str
    size: str
    prepare: Callable[[], Jobs]
