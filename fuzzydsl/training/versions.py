"""Checkpoints and workers are of use only to the very same code, which a version number does not pin down."""

from functools import cache
from hashlib import sha256
from pathlib import Path


@cache
def code_digest() -> str:
    package = Path(__file__).parents[1]
    paths = sorted(
        path.as_posix() for name in ("compiler", "data", "ir", "training") for path in (package / name).rglob("*.py")
    )
    return sha256("".join(Path(path).read_text("utf-8") for path in paths).encode()).hexdigest()[:16]
