"""Compiled kernels on disk: one module for each content hash, which numba's own cache then serves."""

import os
import shutil
import sys
import threading
from functools import cache
from hashlib import sha256
from pathlib import Path
from types import ModuleType
from typing import Any

from filelock import FileLock

from fuzzydsl import files
from fuzzydsl.errors import FuzzyError
from fuzzydsl.syntax.garbage import uncollected

_loading = threading.Lock()
if hasattr(os, "register_at_fork"):  # a child must not inherit numba's locks from a thread that it does not have
    os.register_at_fork(before=_loading.acquire, after_in_parent=_loading.release, after_in_child=_loading.release)


@cache
def _runtime_hash() -> bytes:
    """numba notices edits to a kernel's own file only, so the helpers' text goes into its name."""
    import numba

    helpers = sorted(Path(__file__).parent.glob("*.py"))
    return sha256(b"".join([numba.__version__.encode(), *(path.read_bytes() for path in helpers)])).digest()


def compiled(source: str) -> Any:
    """The function `kernel` of a module with this source."""
    name = f"fuzzydsl_kernel_{sha256(_runtime_hash() + source.encode()).hexdigest()[:24]}"
    with _loading:
        if name not in sys.modules:
            folder = files.cache_folder()
            if not (folder and _load_cached(name, source, folder / "kernels" / name)):
                _load(name, source, None)
        return sys.modules[name].kernel


def _load_cached(name: str, source: str, folder: Path) -> bool:
    """False if the cache cannot be used, as on a full disk."""
    path = folder / "kernel.py"
    try:
        folder.parent.mkdir(exist_ok=True)
        with FileLock(folder.with_suffix(".lock")).acquire(poll_interval=0.005):
            if path.exists():
                try:
                    return _load(name, source, path)
                except Exception:  # a damaged entry can fail in any way while it is unpickled
                    shutil.rmtree(folder)
            folder.mkdir(exist_ok=True)
            files.write_text(path, source)
            return _load(name, source, path)
    except (OSError, FuzzyError):
        return False


def _load(name: str, source: str, path: Path | None) -> bool:
    module = sys.modules[name] = ModuleType(name)  # numba's cache finds a function's globals by its module's name
    vars(module).update(__file__=str(path), CACHED=path is not None)
    try:
        with uncollected():
            exec(compile(source, str(path or f"<{name}>"), "exec"), vars(module))
    except BaseException:
        del sys.modules[name]
        raise
    return True
