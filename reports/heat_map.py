"""Throughput over two dimensions, for a sweep that varies a setting as well as the clients."""
from __future__ import annotations

import math
import re
from collections import Counter

from matplotlib.axes import Axes
from matplotlib.patches import Rectangle
from matplotlib.ticker import FuncFormatter

from .canvas import INK, WIDTH, Canvas, Chart, label, room_for
from .view import Column, Curves
from .wording import compact

MAX_ROWS = 32
_ROW_HEIGHT = 0.32
_RIGHT = 1.15


def sweeps_a_setting(result: Curves) -> bool:
    """Two values of a setting count, or three of a variant's parameter: slots:1, slots:2, slots:8."""
    parameters = Counter(match[1] for variant in {column.variant for column in result.columns}
                         if (match := re.fullmatch(r"(.+):\d+", variant)))
    settings = {column.setting for column in result.columns}
    return len(result.clients) > 1 and (len(settings) > 1 or max(parameters.values(), default=0) > 2)


def heat_map(result: Curves) -> Chart:
    variants = {variant: at for at, variant in enumerate(dict.fromkeys(c.variant for c in result.columns))}
    rows = sorted(result.columns, key=lambda column: variants[column.variant])
    names = [label(column.name) for column in rows]
    left = room_for(names)
    cell_width = (WIDTH - left - _RIGHT) / len(result.clients)
    detailed = cell_width >= 0.42 and len(rows) <= MAX_ROWS
    canvas = Canvas("throughput by setting and clients", result.heading, left=left, right=_RIGHT,
                    height=max(1.8, _ROW_HEIGHT * min(len(rows), MAX_ROWS)),
                    note="The highest throughput at each client count is framed." if detailed else "")
    (axes,) = canvas.axes
    grid = [[point.tps.value if point.tps else math.nan for point in row.points.values()] for row in rows]
    highest = max(tps for row in rows for tps in row.throughput().values()) or 1
    # This scale darkens steadily, so it reads the same without colour vision.
    mesh = axes.pcolormesh(grid, cmap="YlGnBu", vmin=0, vmax=highest, linewidth=0.8,
                           edgecolors="white" if detailed else "none",
                           rasterized=len(rows) * len(result.clients) > 2000)
    axes.set_ylim(len(rows), 0)
    step = math.ceil(len(rows) / MAX_ROWS)
    axes.set_yticks([at + 0.5 for at in range(0, len(rows), step)], names[::step])
    step = math.ceil(0.42 / cell_width)
    axes.set_xticks([at + 0.5 for at in range(0, len(result.clients), step)], result.clients[::step])
    axes.set_xlabel("clients")
    axes.tick_params(length=0)
    axes.spines["bottom"].set_visible(False)
    if detailed:
        _write_cells(axes, rows, result.clients, highest)

    scale = canvas.figure.colorbar(mesh, cax=axes.inset_axes((1.025, 0, 0.025, 1)),
                                   format=FuncFormatter(lambda value, _: compact(value)))
    scale.set_label(result.heading.unit)
    scale.outline.set_visible(False)
    return canvas.finish("heat-map")


def _write_cells(axes: Axes, rows: list[Column], client_counts: list[int], highest: float) -> None:
    for x, clients in enumerate(client_counts):
        cells = {y: sample.value for y, row in enumerate(rows) if (sample := row.points[clients].tps)}
        for y, tps in cells.items():
            best = tps == max(cells.values())
            ink = "white" if tps > 0.58 * highest else INK
            axes.text(x + 0.5, y + 0.5, compact(tps), ha="center", va="center", size=8, color=ink,
                      weight="bold" if best else "normal")
            if best:
                axes.add_patch(Rectangle((x + 0.05, y + 0.12), 0.9, 0.76, fill=False, edgecolor=ink))
