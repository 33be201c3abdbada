"""Axes: when they are logarithmic, where their ticks stand, and the marks of the machine's size."""
from __future__ import annotations

import math
from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from .canvas import MUTED
from .wording import compact, counted


def crowded_at_the_start(clients: Sequence[int]) -> bool:
    """Whether a linear axis would squeeze two fifths of the counts into its first tenth."""
    low, high = clients[0], clients[-1]
    squeezed = sum(count <= low + (high - low) / 10 for count in clients)
    return high >= 16 * low and squeezed >= 0.4 * len(clients)


def spans_decades(values: Sequence[float]) -> bool:
    return len(values) > 1 and min(values) > 0 and max(values) > 30 * min(values)


def client_axis(axes: Axes, clients: Sequence[int], max_ticks: int) -> None:
    logarithmic = crowded_at_the_start(clients)
    axes.set_xlabel("clients (log scale)" if logarithmic else "clients")
    if logarithmic:
        axes.set_xscale("log")
        axes.set_xticks(_log_ticks(clients, max_ticks))
        slack = (clients[-1] / clients[0]) ** 0.03
        axes.set_xlim(clients[0] / slack, clients[-1] * slack)
    else:
        slack = (clients[-1] - clients[0]) * 0.03
        if min(b - a for a, b in zip(clients, clients[1:])) * max_ticks * 1.5 >= clients[-1] - clients[0]:
            axes.set_xticks(clients)
        else:
            axes.xaxis.set_major_locator(MaxNLocator(max_ticks, integer=True, steps=[1, 2, 5, 10]))
        axes.set_xlim(clients[0] - slack, clients[-1] + slack)
    axes.xaxis.set_minor_locator(NullLocator())
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.0f}"))


def value_axis(axes: Axes, logarithmic: bool) -> None:
    """Call it after drawing. A linear axis takes in zero, so that a small difference looks small."""
    if logarithmic:
        axes.set_yscale("log")
        low, high = axes.get_ylim()
        axes.yaxis.set_major_locator(LogLocator(subs=(1,) if high > 1000 * low else (1, 3)))
        axes.yaxis.set_minor_locator(NullLocator())
    else:
        low, high = axes.dataLim.intervaly
        axes.set_ylim(min(0, low * 1.1), high * 1.1 if high > 0 else 1)
        axes.yaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 2.5, 5, 10]))
    axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: compact(value)))
    axes.grid(axis="y")


def mark_machine(axes: Axes, limits: dict[str, int], named: bool) -> None:
    """Dotted lines where clients begin to share cores, and then to queue for hardware threads."""
    low, high = axes.get_xlim()
    names = {count: kind for kind, count in reversed(limits.items()) if low <= count <= high}
    for count, kind in names.items():
        axes.axvline(count, color=MUTED, linewidth=0.8, linestyle=(0, (1, 2.5)), zorder=1)
        if named:
            # Two names point away from each other, so they cannot collide however close the lines are.
            # One at the right edge has no room to point to.
            at_edge = (axes.transScale + axes.transLimits).transform((count, 1))[0] > 0.9
            side = "center" if len(names) == 1 or at_edge else "right" if count == min(names) else "left"
            shift = {"center": 0, "right": -1, "left": 1}[side]
            axes.annotate(counted(count, kind[:-1]), (count, 1), xycoords=axes.get_xaxis_transform(),
                          xytext=(shift, 3), textcoords="offset points", ha=side, size=8, color=MUTED)


def _log_ticks(clients: Sequence[int], max_ticks: int) -> list[int]:
    """The counts that were run if they are few or regular, thinned until their labels have room."""
    candidates = list(clients)
    if len(clients) > 16:
        rounded = [step * 10 ** power for power in range(len(str(clients[-1]))) for step in (1, 2, 5)]
        candidates = [count for count in rounded if clients[0] <= count <= clients[-1]]
    min_gap = math.log(clients[-1] / clients[0]) / (1.5 * max_ticks)
    ticks = candidates[:1]
    for count in candidates[1:]:
        if math.log(count / ticks[-1]) >= min_gap:
            ticks.append(count)
    return ticks
