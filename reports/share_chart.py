"""Stacked bars that divide a whole into shares: a profile's time, or a server's wait events."""
from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from matplotlib.axes import Axes
from matplotlib.patches import Patch
from matplotlib.ticker import PercentFormatter

from .canvas import INK, MUTED, Canvas, label, room_for
from .view import Heading
from .wording import MIN_SHARE, compact, counted

MAX_BARS = 40

# Tol's light scheme, since the strong colours stand for variants. Every other one is hatched as well.
_COLOURS = ("#dddddd", "#ee8866", "#77aadd", "#eedd88", "#44bb99", "#ffaabb", "#99ddff", "#aaaa00", "#bbcc33")
_HATCHES = ("", "", "///", "", "\\\\\\", "", "...", "", "xxx", "")


@dataclass(frozen=True)
class Bar:
    column: str
    clients: int
    tps: float | None
    shares: dict[str, float]


def fills_for(names: Iterable[str]) -> dict[str, dict[str, str]]:
    return {name: {"facecolor": _COLOURS[at % len(_COLOURS)], "hatch": _HATCHES[at % len(_HATCHES)],
                   "edgecolor": "white"} for at, name in enumerate(dict.fromkeys(names))}


def draw_shares(title: str, heading: Heading, all_bars: list[Bar], whole: str) -> Canvas:
    bars = all_bars[:MAX_BARS]
    # A part that is too small to draw still takes a fill, so that the others look the same in every chart.
    fills = {part: fill for part, fill in fills_for(part for bar in bars for part in bar.shares).items()
             if any(bar.shares.get(part, 0) >= MIN_SHARE for bar in bars)}
    names = [f"{label(bar.column, 30)}, {counted(bar.clients, 'client')}" for bar in bars]
    note = f"{len(bars)} of {len(all_bars)} bars are drawn." if len(all_bars) > MAX_BARS else ""
    canvas = Canvas(title, heading, [(part, Patch(**fill)) for part, fill in fills.items()],
                    left=room_for(names), right=1, height=0.2 + 0.36 * len(bars), note=note)
    (axes,) = canvas.axes
    for row, bar in enumerate(bars):
        start = 0.0
        for part, fill in fills.items():
            share = bar.shares.get(part, 0)
            axes.barh(row, share, 0.72, left=start, **fill)
            if share >= 0.07:
                axes.text(start + share / 2, row, f"{share:.0%}", ha="center", va="center", size=8.5,
                          clip_on=True, bbox={"facecolor": fill["facecolor"], "linewidth": 0, "pad": 1.5})
            start += share
        if bar.tps is not None:
            axes.text(1.015, row, f"{compact(bar.tps)} {heading.short_unit}", va="center", size=9,
                      color=MUTED)
    share_axes(axes, names, 1, whole)
    return canvas


def share_axes(axes: Axes, rows: list[str], max_share: float, whole: str) -> None:
    axes.set_yticks(range(len(rows)), rows, color=INK)
    axes.set_ylim(len(rows) - 0.4, -0.6)
    axes.set_xlim(0, max_share)
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.set_xlabel(f"share of {whole}")
