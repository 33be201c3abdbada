"""The frame of every chart: title, conditions, legend, the mark of simulated data, and both file formats.

Sizes are in inches and placed by arithmetic. Matplotlib's layout engines would draw each chart several times.
"""
from __future__ import annotations

import io
import math
import textwrap
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import matplotlib
import matplotlib.style
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .overlap import reveal_hidden_curves
from .view import Heading
from .wording import shortened

INK = "#1f2933"
MUTED = "#5b6673"
RULE = "#e3e7eb"
WIDTH = 8.6
MARGIN = 0.2
LETTER = 0.078  # the width of an average letter in labels
MAX_LABEL = 44

_STYLE = {
    "font.size": 9.5, "font.sans-serif": ["DejaVu Sans", "Verdana"], "text.color": INK,
    "axes.labelcolor": MUTED, "axes.edgecolor": "#9aa5b1", "axes.axisbelow": True, "axes.titlesize": 9.5,
    "axes.titlelocation": "left", "axes.spines.top": False, "axes.spines.right": False,
    "axes.spines.left": False, "grid.color": RULE, "xtick.color": MUTED, "ytick.color": MUTED,
    "xtick.labelsize": 9, "ytick.labelsize": 9, "ytick.major.size": 0, "legend.frameon": False,
    "hatch.linewidth": 0.6,
    # Text stays text, to be searched and read aloud; a fixed salt gives the same bytes for the same data.
    "svg.fonttype": "none", "svg.hashsalt": "contend",
}


@dataclass(frozen=True)
class Chart:
    kind: str  # the end of its file names
    title: str
    svg: bytes
    png: bytes


@contextmanager
def house_style() -> Iterator[None]:
    """Charts are drawn inside this, whatever the user's matplotlibrc says."""
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def label(text: str, length: int = MAX_LABEL) -> str:
    """A user's text for matplotlib, which takes $…$ for a formula and hides a label that starts with _."""
    return (" " if text.startswith("_") else "") + shortened(text, length).replace("$", r"\$")


def room_for(labels: Sequence[str]) -> float:
    """The left margin that holds these labels of rows."""
    return MARGIN + 0.15 + LETTER * max(len(text) for text in labels)


def _legend_columns(labels: Sequence[str]) -> int:
    widths = [0.58 + LETTER * len(text) for text in labels] or [0]
    room = WIDTH - 2 * MARGIN
    if sum(widths) <= room:
        return len(widths)
    rows = math.ceil(len(widths) / max(1, room // max(widths)))
    return math.ceil(len(widths) / rows)


def _wrap_conditions(conditions: str) -> list[str]:
    """Breaks lines only between two conditions. The text has no control characters, so NUL is free."""
    joined = " · ".join(part.replace(" ", "\0") for part in conditions.split(" · "))
    lines = textwrap.wrap(joined, 115, break_on_hyphens=False, max_lines=4, placeholder=" …")
    return [line.replace("\0", " ").strip(" ·") for line in lines]


class Canvas:
    """A chart that is being drawn. `axes` holds its panels, each `height` high, up to three in a row."""

    def __init__(self, title: str, heading: Heading, legend: Sequence[tuple[str, Artist]] = (), *,
                 note: str = "", panels: int = 1, height: float = 3.5, left: float = 0.9,
                 right: float = 0.3, axis_room: float = 0.6) -> None:
        self._title = title
        headline = textwrap.wrap(shortened(f"{heading.experiment}: {title}".lstrip(": "), 120), 60)
        conditions = _wrap_conditions(heading.conditions)
        footnote = textwrap.wrap(note, 135)
        labels = [label(name, 90) for name, _ in legend]
        legend_columns = _legend_columns(labels)
        below_headline = 0.23 + 0.24 * len(headline)
        head = below_headline + 0.06 + 0.16 * len(conditions)
        top = head + 0.22 * math.ceil(len(labels) / legend_columns) + (0.3 if panels == 1 else 0.42)
        bottom = axis_room + 0.08 + 0.16 * len(footnote)
        across = 2 if panels == 4 else min(panels, 3)
        down, gap = math.ceil(panels / across), 0.7
        self._height = top + down * height + (down - 1) * gap + bottom
        self.figure = Figure(figsize=(WIDTH, self._height))
        width = (WIDTH - left - right - (across - 1) * gap) / across
        self.axes = [self.add_axes(left + at % across * (width + gap), top + at // across * (height + gap),
                                   width, height) for at in range(panels)]

        self._write(MARGIN, 0.18, "\n".join(label(line, 200) for line in headline), size=12.5, weight="bold")
        self._write(MARGIN, below_headline, "\n".join(label(line, 200) for line in conditions), size=9,
                    color=MUTED)
        self._write(MARGIN, self._height - bottom + axis_room, "\n".join(footnote), size=8, color=MUTED)
        if heading.simulated:
            self._write(WIDTH - MARGIN - 0.06, 0.22, "SIMULATED", size=8.5, weight="bold", color="#6b4700",
                        ha="right", bbox={"boxstyle": "round,pad=0.4", "fc": "#fff1c9", "ec": "#e0b341"})
        if legend:
            self.figure.legend([handle for _, handle in legend], labels, ncol=legend_columns,
                               bbox_to_anchor=(MARGIN / WIDTH, 1 - (head + 0.05) / self._height),
                               loc="upper left", borderpad=0, borderaxespad=0, columnspacing=1.4,
                               handlelength=2.4, handletextpad=0.6)

    def add_axes(self, left: float, top: float, width: float, height: float) -> Axes:
        return self.figure.add_axes((left / WIDTH, 1 - (top + height) / self._height, width / WIDTH,
                                     height / self._height))

    def finish(self, kind: str) -> Chart:
        for axes in self.axes:
            reveal_hidden_curves(axes)
        svg, png = io.BytesIO(), io.BytesIO()
        self.figure.savefig(svg, format="svg", metadata={"Date": None, "Title": self._title})
        self.figure.savefig(png, format="png", dpi=160)
        return Chart(kind, self._title, svg.getvalue(), png.getvalue())

    def _write(self, left: float, top: float, text: str, **style: object) -> None:
        self.figure.text(left / WIDTH, 1 - top / self._height, text, va="top", **style)
