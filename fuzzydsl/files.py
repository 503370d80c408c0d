"""Where the package keeps its files, and how it reads and writes the user's."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from fuzzydsl.errors import FuzzyError

StrPath = str | os.PathLike[str]

MAX_TEXT = 16 * 2**20
_WIDE = ("utf-16", "utf-16-le", "utf-16-be", "utf-32")
_CODE_PAGES = ("cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp932", "gb18030", "cp949")


def shipped(folder: str) -> Path:
    """`grammars` or `specs`: inside the package in a wheel, beside it in a checkout."""
    package = Path(__file__).parent
    return package / folder if (package / folder).is_dir() else package.parent / folder


def cache_folder() -> Path | None:
    """The user's own cache, or None where it cannot be written."""
    from platformdirs import user_cache_path

    folder = Path(os.environ.get("FUZZYDSL_CACHE") or user_cache_path("fuzzydsl")).absolute()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError:
        return None
    return folder if os.access(folder, os.W_OK) else None


def is_wide(content: bytes) -> bool:
    """Whether text that begins so is in UTF-16 or UTF-32."""
    return content.startswith((b"\xff\xfe", b"\xfe\xff")) or b"\0" in content[:8]


def encoding_of(content: bytes) -> str | None:
    """The Unicode form or Windows code page in which these bytes are text, if there is one."""
    if not (wide := is_wide(content)):
        content = b" ".join(word for word in content.split() if not word.isascii())  # the rest is no evidence
        if content.decode(errors="replace").encode() == content:
            return "utf-8"  # without the time that it takes to load the detector
    from chardet import detect_all

    choices, usual = (_WIDE, None) if wide else (_CODE_PAGES, "cp1252")
    guesses = detect_all(content, True, compat_names=False, include_encodings=choices, no_match_encoding=usual)
    # One accent or degree sign fits several code pages, and the Western one is by far the commonest.
    return max(guesses, key=lambda guess: guess["confidence"] + 0.015 * (guess["encoding"] == "cp1252"))["encoding"]


def read_text(path: StrPath) -> str:
    """A spec or a model file, as any editor saves it. Its lines end in `\\n`."""
    content, encoding = read_encoded(path)
    return plain_text(content.decode(encoding, "replace"))


def plain_text(text: str) -> str:
    """Without a byte-order mark or DOS's end-of-file mark, and with one kind of line end."""
    return text.removeprefix("\ufeff").removesuffix("\x1a").replace("\r\n", "\n").replace("\r", "\n")


def read_encoded(path: StrPath, stream: BinaryIO | None = None) -> tuple[bytes, str]:
    """The bytes of a text file, or of a stream that goes by its name, and their encoding."""
    try:
        with stream or open(path, "rb") as file:
            content = file.read(MAX_TEXT + 1)
    except OSError as error:
        raise FuzzyError(f"{path}: error: cannot read this file: {error.strerror}") from None
    if len(content) > MAX_TEXT:
        raise FuzzyError(f"{path}:1:1: error: a spec may hold at most {MAX_TEXT >> 20} MB of text\n = is this a spec?")
    if not (encoding := encoding_of(content)):
        raise FuzzyError(f"{path}:1:1: error: this file is not text")
    return content, encoding


@contextmanager
def replacing(path: StrPath) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` once it is complete."""
    try:
        if os.path.exists(path) and not os.path.isfile(path):  # a pipe or a device must not be renamed over
            with open(path, "wb") as file:
                yield file
            return
        target = Path(path).resolve()
        draft = target.with_name(f".{target.name}.{os.urandom(4).hex()}")
        try:
            with open(draft, "xb") as file:
                if target.exists():
                    draft.chmod(target.stat().st_mode)
                yield file
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise FuzzyError(f"{path}: error: cannot write this file: {error.strerror or error}") from None


def write_text(path: StrPath, text: str) -> None:
    with replacing(path) as file:
        file.write(text.encode())


def located(path: StrPath) -> Path:
    """One absolute spelling for a file. A link to it keeps its own name."""
    return Path(os.path.realpath(Path(path).parent)) / Path(path).name


def relative_path(path: Path, folder: Path) -> str:
    """`path` as a spec in `folder` should spell it."""
    path, folder = located(path), folder.resolve()
    return Path(os.path.relpath(path, folder) if path.drive == folder.drive else path).as_posix()


def shown(path: StrPath) -> str:
    """A path for a message: from the current folder, if it lies within that."""
    whole = Path(os.path.abspath(path))
    return str(whole.relative_to(Path.cwd()) if whole.is_relative_to(Path.cwd()) else os.path.normpath(path))
