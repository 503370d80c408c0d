"""Plots, in one style. Each module draws one section's, and yields them one at a time."""

import io
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import matplotlib.style
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure

from fuzzydsl.ir.variables import Variable
from fuzzydsl.targets import STAMP

BLUE, ORANGE, GREEN, GREY, PALE, INK = "#1f6fb2", "#d9640f", "#1a9270", "#8793a1", "#dfe4ea", "#1d2733"
PALETTE = [BLUE, ORANGE, GREEN, "#a8479b", "#b8960c", "#3aa9d6", "#c4384a", "#5c6773"]
SMALL, LARGE, WIDE = (3.3, 2.35), (4.9, 3.3), (10.0, 2.8)  # inches: a third, a half and all of the page
LONGEST = 36  # characters of a user's text
_STYLE = {
    "font.size": 8.5,
    "text.parse_math": False,  # a user's `$` is a dollar sign
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.linewidth": 0.7,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "axes.formatter.limits": (-4, 6),
    "axes.grid": True,
    "grid.color": "#edf0f3",
    "lines.linewidth": 1.6,
    "legend.frameon": False,
    "legend.fontsize": 8,
    "legend.handlelength": 1.3,
    "legend.handletextpad": 0.4,
    "legend.columnspacing": 1.0,
    "legend.borderaxespad": 0.3,
    "legend.borderpad": 0.1,
    "svg.fonttype": "none",
    "svg.hashsalt": "fuzzydsl",
    "pdf.fonttype": 42,
    **dict.fromkeys(["xtick.color", "ytick.color"], GREY),
    **dict.fromkeys(["text.color", "axes.labelcolor", "xtick.labelcolor", "ytick.labelcolor"], INK),
}
_METADATA: dict[str, dict[str, Any]] = {
    "svg": {"Creator": STAMP, "Date": None},
    "pdf": {"Creator": STAMP, "CreationDate": None},
    "png": {"Software": STAMP},
}
FORMATS = tuple(_METADATA)


class Plot(NamedTuple):
    name: str  # for its files
    caption: str
    figure: Figure

    def rendered(self, format: str, dpi: int = 300) -> bytes:
        if layout := self.figure.get_layout_engine():  # once is enough, and `savefig` would draw it all an extra time
            layout.execute(self.figure)
            self.figure.set_layout_engine(None)
        self.figure.savefig(stream := io.BytesIO(), format=format, dpi=dpi, metadata=_METADATA[format])
        return stream.getvalue()

    def inline(self) -> str:
        """As an element of a page. Matplotlib has escaped all text."""
        text = self.rendered("svg", 170).decode()
        text = re.sub(
            r"<metadata>.*?</metadata>|<style.*?</style>| id=\"\w+_\d+\"(?=>)",
            "",
            text[text.index("<svg") :],
            flags=re.S,
        )
        return re.sub(r"\s*\n\s*", " ", re.sub(r"font: ([\d.]+px) [^;\"]*", r"font-size: \1", text))


@contextmanager
def styled() -> Iterator[None]:
    """Plots are drawn and rendered within this, whatever the user's own settings are."""
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support|constrained_layout not applied")
        yield


def canvas(size: tuple[float, float], x: str = "", y: str = "", **options: Any) -> tuple[Figure, Any]:
    figure = Figure(size, layout="constrained", dpi=72)
    FigureCanvasSVG(figure)  # by which its text is measured
    axes = figure.add_subplot(xlabel=x, ylabel=y, **options)
    axes.locator_params(nbins=5)
    return figure, axes


def legend(figure: Figure, handles: Sequence[Any], names: Sequence[str]) -> None:
    """Above the axes, in as many columns as fit."""
    names = list(map(short, names))
    widths = sorted((0.064 * len(name) + 0.3 for name in names), reverse=True)
    columns = max([1, *(n for n in range(1, len(names) + 1) if sum(widths[:n]) <= figure.get_figwidth())])
    figure.set_figheight(figure.get_figheight() + 0.17 * ((len(names) - 1) // columns))
    figure.legend(handles, names, loc="outside upper center", ncols=columns)


def colours(count: int) -> list[Any]:
    """Distinct ones, or for many an ordered run."""
    run = matplotlib.colormaps["viridis"]
    return PALETTE[:count] if count <= len(PALETTE) else [run(0.9 * place / (count - 1)) for place in range(count)]


def short(text: str) -> str:
    text = "".join(character if character.isprintable() else " " for character in text)
    return text if len(text) <= LONGEST else f"{text[: LONGEST - 1]}…"


def label(variable: Variable, before: str = "") -> str:
    return f"{before} {short(variable.name)}".lstrip() + f" ({short(variable.unit)})" * bool(variable.unit)
