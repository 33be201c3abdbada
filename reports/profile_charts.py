"""The charts of a profile: where the clients' time goes, and which locks take it."""
from __future__ import annotations

from collections.abc import Iterator

from matplotlib.axes import Axes
from matplotlib.patches import Patch
from matplotlib.ticker import PercentFormatter

from .canvas import INK, MUTED, Canvas, Chart, label, room_for
from .palette import Palette
from .view import Heading, ProfiledRun
from .wording import MIN_SHARE, compact, counted

MAX_RUNS = 40
MAX_LOCKS = 8

# Tol's light scheme, since the strong colours stand for variants. Every other one is hatched as well.
_FILLS = ("#dddddd", "#ee8866", "#77aadd", "#eedd88", "#44bb99", "#ffaabb", "#99ddff", "#aaaa00", "#bbcc33")
_HATCHES = ("", "", "///", "", "\\\\\\", "", "...", "", "xxx", "")


def profile_charts(heading: Heading, runs: list[ProfiledRun], palette: Palette) -> Iterator[Chart]:
    if any(share >= MIN_SHARE for run in runs[:MAX_RUNS] for share in run.states.values()):
        yield _time_chart(heading, runs)
    max_clients = max(run.clients for run in runs)
    busiest = [run for run in runs if run.clients == max_clients and run.tps is not None][:MAX_LOCKS]
    if any(share >= MIN_SHARE for run in busiest for share in run.locks.values()):
        yield _lock_chart(heading, busiest, palette)


def _time_chart(heading: Heading, all_runs: list[ProfiledRun]) -> Chart:
    runs = all_runs[:MAX_RUNS]
    # States that took next to no time keep their fill, so that a state looks the same in every profile.
    states = dict.fromkeys(state for run in runs for state in run.states)
    fills = {state: {"facecolor": _FILLS[at % len(_FILLS)], "hatch": _HATCHES[at % len(_HATCHES)],
                     "edgecolor": "white"} for at, state in enumerate(states)
             if any(run.states.get(state, 0) >= MIN_SHARE for run in runs)}
    names = [f"{label(run.variant, 30)}, {counted(run.clients, 'client')}" for run in runs]
    note = f"{len(runs)} of {len(all_runs)} runs are drawn." if len(all_runs) > MAX_RUNS else ""
    canvas = Canvas("where the time goes", heading,
                    [(state, Patch(**fill)) for state, fill in fills.items()], left=room_for(names), right=1,
                    height=0.2 + 0.45 * len(runs), note=note)
    (axes,) = canvas.axes
    for row, run in enumerate(runs):
        start = 0.0
        for state, fill in fills.items():
            share = run.states.get(state, 0)
            axes.barh(row, share, 0.72, left=start, **fill)
            if share >= 0.07:
                axes.text(start + share / 2, row, f"{share:.0%}", ha="center", va="center", size=8.5,
                          clip_on=True, bbox={"facecolor": fill["facecolor"], "linewidth": 0, "pad": 1.5})
            start += share
        if run.tps is not None:
            axes.text(1.015, row, f"{compact(run.tps)} tps", va="center", size=9, color=MUTED)
    _share_axes(axes, names, 1)
    return canvas.finish("time")


def _lock_chart(heading: Heading, runs: list[ProfiledRun], palette: Palette) -> Chart:
    ranked = sorted(((share, name) for run in runs for name, share in run.locks.items()), reverse=True)
    locks = list(dict.fromkeys(name for share, name in ranked if share >= MIN_SHARE))[:MAX_LOCKS]
    names = [label(name) for name in locks]
    canvas = Canvas(f"time lost to each lock at {counted(runs[0].clients, 'client')}", heading,
                    [(run.variant, Patch(color=palette[run.variant].colour)) for run in runs],
                    left=room_for(names), height=0.2 + len(locks) * (0.14 + 0.19 * len(runs)))
    (axes,) = canvas.axes
    thickness = 0.78 / len(runs)
    for at, run in enumerate(runs):
        lost = [run.locks.get(name, 0) for name in locks]
        rows = [row + (at - (len(runs) - 1) / 2) * thickness for row in range(len(locks))]
        bars = axes.barh(rows, lost, thickness * 0.9, color=palette[run.variant].colour)
        axes.bar_label(bars, [f"{share:.1%}" for share in lost], padding=3, size=8, color=MUTED)
    _share_axes(axes, names, max(ranked[0][0] * 1.12, 0.01))
    axes.grid(axis="x")
    return canvas.finish("locks")


def _share_axes(axes: Axes, rows: list[str], max_share: float) -> None:
    axes.set_yticks(range(len(rows)), rows, color=INK)
    axes.set_ylim(len(rows) - 0.4, -0.6)
    axes.set_xlim(0, max_share)
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.set_xlabel("share of all client time")
