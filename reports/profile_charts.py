"""The charts of a profile: where the clients' time goes, in which calls, and which locks take it."""
from __future__ import annotations

from collections.abc import Iterator

from matplotlib.patches import Patch

from .canvas import MUTED, Canvas, Chart, label, room_for
from .flame_graph import flame_graph
from .palette import Palette
from .share_chart import MAX_BARS, Bar, draw_shares, share_axes
from .view import Heading, ProfiledRun
from .wording import MIN_SHARE, counted

MAX_RUNS_COMPARED = 8
MAX_LOCKS = 8
_WHOLE = "all client time"


def profile_charts(heading: Heading, runs: list[ProfiledRun], palette: Palette) -> Iterator[Chart]:
    if any(share >= MIN_SHARE for run in runs[:MAX_BARS] for share in run.states.values()):
        bars = [Bar(run.variant, run.clients, run.tps, run.wait_events or run.states) for run in runs]
        yield draw_shares("where the time goes", heading, bars, _WHOLE).finish("time")
    max_clients = max(run.clients for run in runs)
    busiest = [run for run in runs if run.clients == max_clients and run.tps is not None][:MAX_RUNS_COMPARED]
    if with_frames := [run for run in busiest if run.frames]:
        yield flame_graph(heading, with_frames)
    if any(share >= MIN_SHARE for run in busiest for share in run.locks.values()):
        yield _lock_chart(heading, busiest, palette)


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
    share_axes(axes, names, max(ranked[0][0] * 1.12, 0.01), _WHOLE)
    axes.grid(axis="x")
    return canvas.finish("locks")
