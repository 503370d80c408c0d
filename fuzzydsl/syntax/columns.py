"""Lines of pieces to text, with like pieces of neighbouring lines set one above the other."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

WIDTH = 120
_ORDER = ("in", "=", "(", "( after in", "{", ";", "then", "with", "#")  # of the columns in a line, after a table's own


@dataclass(eq=False, slots=True)
class Piece:
    text: str
    gap: int  # the spaces before it
    padded: bool = False  # the author put more than that, and so asks for its column to be lined up
    column: str = ""
    always: bool = False  # its column is lined up unasked, through the whole block
    start: int = 0


@dataclass(eq=False, slots=True)
class Line:
    indent: int
    block: int = 0  # tells one block from another, if a statement begins the line
    hangs_from: Piece | None = None  # the bracket from which the indent counts
    pieces: list[Piece] = field(default_factory=list)
    begins: bool = False

    def place(self) -> int:
        """Work out where each piece starts. Returns the line's width."""
        width = self.indent + (self.hangs_from.start if self.hangs_from else 0)
        for piece in self.pieces:
            piece.start = width + piece.gap
            width = piece.start + len(piece.text)
        return width


def set_out(lines: list[Line]) -> str:
    for column in _columns(lines):
        _align(column)
    texts = []
    for line in lines:
        line.place()
        margin = " " * line.pieces[0].start if line.pieces else ""
        texts.append(margin + "".join([" " * piece.gap + piece.text for piece in line.pieces]) + "\n")
    return "".join(texts)


def _columns(lines: list[Line]) -> Iterator[dict[Line, Piece]]:
    """From left to right. Unless it is `always` lined up, a column ends at a line that begins no statement."""
    columns: dict[tuple[int, int, int], dict[Line, Piece]] = defaultdict(dict)
    run = 0
    for line in lines:
        run += not line.begins
        for piece in line.pieces[1:] if line.begins else ():
            if piece.column:
                rank = int(piece.column) if piece.column.isdigit() else 10**6 + _ORDER.index(piece.column)
                columns[rank, line.block, -1 if piece.always else run].setdefault(line, piece)
    return (columns[key] for key in sorted(columns))


def _align(column: dict[Line, Piece]) -> None:
    if not any(piece.always or piece.padded for piece in column.values()):
        return
    widths = {line: line.place() for line in column}
    start = max(piece.start for piece in column.values())
    overflows = any(widths[line] <= WIDTH < widths[line] + start - piece.start for line, piece in column.items())
    for piece in column.values():
        if piece.always or not overflows:
            piece.gap += start - piece.start
