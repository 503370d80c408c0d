"""Writing pages and figures, without replacing anything that is the user's."""

import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from fuzzydsl import files
from fuzzydsl.errors import FuzzyError
from fuzzydsl.targets import STAMP


def guard(path: Path) -> None:
    """For a file that the user has not named with -o: only an earlier one of ours may be replaced."""
    if path.exists() and not (path.is_file() and STAMP.encode() in path.read_bytes()):
        raise FuzzyError(f"{path}: error: this file exists, and fuzzydsl did not write it\n = choose another name")


def make_folder(folder: files.StrPath) -> Path:
    try:
        Path(folder).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise FuzzyError(f"{folder}: error: cannot make this folder: {error.strerror}") from None
    return Path(folder)


def save_figures(figures: Iterable[tuple[str, str, bytes]], folder: files.StrPath) -> list[Path]:
    """Each is a name, a format and its content. All are written, or none."""
    folder, contents, uses = make_folder(folder), {}, Counter[str]()
    for name, format, content in figures:
        stem = re.sub(r"[^\w-]+", "_", name).encode()[:120].decode(errors="ignore").strip("_")
        uses[key := f"{stem}.{format}".casefold()] += 1
        contents[path := folder / f"{stem}{f'.{uses[key]}' * (uses[key] > 1)}.{format}"] = content
        guard(path)
    for path, content in contents.items():
        with files.replacing(path) as file:
            file.write(content)
    return list(contents)
