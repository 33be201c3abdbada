"""The chart of latency by load: a panel for each percentile, and a curve for each column and client count."""
from __future__ import annotations

from collections.abc import Iterator

from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from .canvas import Canvas, Chart
from .overlap import CURVE
from .palette import Palette
from .scales import spans_decades, value_axis
from .view import Heading, LoadSeries
from .wording import compact, counted

MAX_CURVES = 10
_PANELS = {"p50": "median", "p99": "99th percentile", "p999": "99.9th percentile"}


def load_chart(heading: Heading, offered: list[LoadSeries]) -> Iterator[Chart]:
    curves = [series for series in offered if len(series.loads) > 1
              and all(load.latency_ms.get(key, 0) > 0 for load in series.loads for key in _PANELS)]
    if not curves:
        return
    notes = [f"{MAX_CURVES} of {len(curves)} curves are drawn."] if len(curves) > MAX_CURVES else []
    curves = curves[:MAX_CURVES]
    loads = [load for series in curves for load in series.loads]
    if not all(load.held for load in loads):
        notes.append("A hollow marker is a rate that was not held: its latency grows with the run's length.")
    names = [f"{series.name}, {counted(series.clients, 'client')}" for series in curves]
    palette = Palette([names])
    styles = [{"color": palette[name].colour, "marker": palette[name].marker, "markersize": 4.5}
              for name in names]
    legend = [(name, Line2D([], [], **style)) for name, style in zip(names, styles)]
    canvas = Canvas("latency by load", heading, legend, note=" ".join(notes), panels=len(_PANELS), height=2.5)
    latencies = [load.latency_ms[key] for load in loads for key in _PANELS]
    logarithmic = spans_decades(latencies)
    for axes, (key, title) in zip(canvas.axes, _PANELS.items()):
        for series, style in zip(curves, styles):
            axes.plot([load.rate for load in series.loads], [load.latency_ms[key] for load in series.loads],
                      **style, label=CURVE)
            missed = [load for load in series.loads if not load.held]
            axes.plot([load.rate for load in missed], [load.latency_ms[key] for load in missed], **style,
                      linestyle="none", markerfacecolor="white")
        axes.set_title(title)
        axes.set_xlabel("arrivals per second")
        if spans_decades([load.rate for load in loads]):
            axes.set_xscale("log")
            axes.xaxis.set_major_locator(LogLocator(numticks=4))
            axes.xaxis.set_minor_locator(NullLocator())
        else:
            axes.xaxis.set_major_locator(MaxNLocator(4))
        axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: compact(value)))
        value_axis(axes, logarithmic)
        axes.set_ylim(min(latencies) / 1.3 if logarithmic else 0,
                      max(latencies) * (1.3 if logarithmic else 1.1))
    canvas.axes[0].set_ylabel("milliseconds" + (" (log scale)" if logarithmic else ""))
    yield canvas.finish("load")
