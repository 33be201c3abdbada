"""The charts of a result: throughput, ratio, waits, latency and counts. One without data is left out."""
from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator

from .canvas import INK, Canvas, Chart, label
from .heat_map import heat_map, sweeps_a_setting
from .painter import Painter, Quantity
from .palette import Palette
from .scales import spans_decades, value_axis
from .share_chart import Bar, draw_shares
from .view import Curves, Point, Sample
from .wording import compact, counted, shortened

MAX_PANELS = 12
MAX_WAIT_EVENTS = 7
_RARE = 0.001  # per transaction
_FLAT = 0.02  # A panel whose values differ by less than this share shows nothing.
_BAND_ROOM = 0.35  # how far a band may stretch a chart, as a share of the curves' own height
_WORDS = {"wal": "WAL", "cpu": "CPU", "us": "µs", "lwlock": "LWLock", "cas": "CAS"}
_PERCENTILES = {"p50": "median", "p99": "99th percentile", "p999": "99.9th percentile",
                "p90": "90th percentile", "mean": "mean", "max": "maximum"}


def result_charts(result: Curves, palette: Palette) -> Iterator[Chart]:
    painter = Painter(result, palette)
    if not painter.columns:
        return
    yield _throughput_chart(painter)
    if painter.samples(_ratio):
        yield _ratio_chart(painter)
    yield from _waits_chart(painter)
    if sweeps_a_setting(result):
        yield heat_map(result)
    yield from _latency_chart(painter)
    counters = "the model's counters" if result.heading.simulated else "counters"
    counts = "costs" if result.heading.is_of_postgres else "engine counts"
    yield from _counts_chart(painter, "counters", counters, lambda point: point.counters)
    yield from _counts_chart(painter, "per-transaction", counts, lambda point: point.per_transaction)


def reproduction_charts(simulated: Curves, published: Curves, palette: Palette) -> Iterator[Chart]:
    """Published points over simulated curves. Only the former have markers, so the two cannot be confused."""
    has_points = any(column.throughput() for column in published.columns)
    painter = Painter(simulated, palette, markers=not has_points)
    if painter.columns:
        yield _throughput_chart(painter, published if has_points else None)
    if painter.samples(_ratio):
        yield _ratio_chart(painter, published if has_points else None)


def _throughput(point: Point) -> Sample | None:
    return point.tps


def _bare_throughput(point: Point) -> Sample | None:
    return point.tps and replace(point.tps, interval=None, model_range=None)


def _ratio(point: Point) -> Sample | None:
    return point.ratio


def _throughput_chart(painter: Painter, published: Curves | None = None) -> Chart:
    title = "published and simulated throughput" if published else "throughput"
    # The model's error is the same factor for every column, so it says nothing about their difference.
    ranges = [[end / sample.value for end in sample.model_range]
              for _, samples in painter.samples(_throughput) for sample in samples.values()
              if sample.model_range and sample.value > 0]
    if ranges and len(painter.columns) > 1:
        note = "The model's range for a real machine is {:.2f} to {:.2f} times each value.".format(*ranges[0])
        canvas = _draw(painter, title, _bare_throughput, compact, published, notes=[note])
    else:
        canvas = _draw(painter, title, _throughput, compact, published, max_bands=2)
    (axes,) = canvas.axes
    # A curve's own rise from one client reads best on a linear axis; columns far apart do not.
    logarithmic = not painter.bars and spans_decades([max(c.throughput().values()) for c in painter.columns])
    value_axis(axes, logarithmic)
    if not painter.bars and not published and (highest := max(_values(painter, _throughput))) > 0:
        axes.set_ylim(top=min(axes.get_ylim()[1], highest * (1 + 2 * _BAND_ROOM)))
    axes.set_ylabel(painter.result.heading.unit + (" (log scale)" if logarithmic else ""))
    return canvas.finish("throughput")


def _ratio_chart(painter: Painter, published: Curves | None = None) -> Chart:
    series = painter.samples(_ratio)
    names = {column.baseline for column, _ in series}
    variants = {column.variant for column in painter.result.columns if column.name in names}
    baseline = names.pop() if len(names) == 1 else variants.pop() if len(variants) == 1 else "the baseline"
    canvas = _draw(painter, f"ratio to {shortened(baseline, 44)}", _ratio, lambda value: f"{value:.2f}×",
                   published, bar_base=1)
    (axes,) = canvas.axes
    axes.axhline(1, color=INK, linewidth=1, zorder=2)
    if spans_decades(_values(painter, _ratio) + [1]):
        axes.set_yscale("log")
        axes.yaxis.set_major_locator(LogLocator(subs=(1, 3)))
        axes.yaxis.set_minor_locator(NullLocator())
    else:
        # At least ±5%, so that noise does not fill the chart.
        low, high = min(axes.dataLim.y0, 0.95), max(axes.dataLim.y1, 1.05)
        if not painter.bars:
            overlaid = [point.ratio.value for column in (published.columns if published else [])
                        for point in column.points.values() if point.ratio]
            low, high = _within_reach(low, high, [0.95, 1.05, *_values(painter, _ratio), *overlaid])
        axes.set_ylim(max(0, low - (high - low) * 0.06), high + (high - low) * 0.09)
    axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:.4g}×"))
    axes.grid(axis="y")
    axes.set_ylabel("throughput ratio (higher is faster)")
    return canvas.finish("ratio")


def _within_reach(low: float, high: float, values: list[float]) -> tuple[float, float]:
    """Cuts off the part of a band that would squeeze the curves flat."""
    room = _BAND_ROOM * (max(values) - min(values))
    return max(low, min(values) - room), min(high, max(values) + room)


def _draw(painter: Painter, title: str, quantity: Quantity, bar_text: Callable[[float], str],
          published: Curves | None, *, bar_base: float = 0, max_bands: int = 1,
          notes: Sequence[str] = ()) -> Canvas:
    """More bands than `max_bands` would drown the curves."""
    series = painter.samples(quantity)
    samples = [sample for _, by_clients in series for sample in by_clients.values()]
    legend = painter.legend([column for column, _ in series])
    notes = list(notes)
    bands = len(series) <= max_bands
    if published:
        notes.append(f"{'Bars' if painter.bars else 'Lines'} are simulated, markers are published.")
    modelled = any(sample.model_range for sample in samples)
    if any(sample.band for sample in samples):
        shapes = "Whiskers" if painter.bars else "Bands" if bands else "Whiskers, for the last points,"
        notes.append(f"{shapes} are the model's range, in which a real machine should lie, as far as the "
                     "axis reaches."
                     if modelled else f"{shapes} are 95% confidence intervals.")
    if not published and any(sample.within_noise for sample in samples):
        within = "are not called a difference" if modelled else "are within the noise"
        notes.append(f"Hollow {'bars' if painter.bars else 'markers'} {within}.")
    if any(sample.unsteady for sample in samples):
        notes.append("A ? marks a run that did not settle.")
    canvas = Canvas(_titled(painter, title), painter.result.heading, legend, note=_noted(painter, notes),
                    right=0.3 if bands else 0.5)
    painter.draw(canvas.axes[0], quantity, bar_text, bar_base=bar_base, bands=bands)
    if published:
        painter.overlay(canvas.axes[0], quantity, published)
    return canvas


def _titled(painter: Painter, title: str) -> str:
    return f"{title} at {counted(painter.result.clients[0], 'client')}" if painter.bars else title


def _noted(painter: Painter, notes: list[str]) -> str:
    total = sum(bool(column.throughput()) for column in painter.result.columns)
    if total > len(painter.columns):
        notes = notes + [f"{len(painter.columns)} of {total} columns are drawn."]
    return " ".join(notes)


def _metric(metrics: Callable[[Point], dict[str, float]], name: str) -> Quantity:
    return lambda point: Sample(metrics(point)[name]) if name in metrics(point) else None


def _values(painter: Painter, quantity: Quantity) -> list[float]:
    return [sample.value for _, samples in painter.samples(quantity) for sample in samples.values()]


def _spread(values: list[float]) -> float:
    return (max(values) - min(values)) / max(abs(value) for value in values)


def _is_flat(values: list[float]) -> bool:
    return len(values) > 1 and (not any(values) or _spread(values) < _FLAT)


def _panel_title(name: str) -> str:
    return " ".join(_WORDS.get(word, word) for word in name.removeprefix("simulated.").split("_"))


def _draw_panels(painter: Painter, title: str, panels: dict[str, Quantity], notes: list[str]) -> Canvas:
    alone = len(panels) == 1
    marked = [counted(count, kind[:-1]) for kind, count in painter.result.limits.items()
              if painter.result.clients[0] <= count <= painter.result.clients[-1]]
    if marked and not alone and not painter.bars:
        notes = notes + [f"Dotted lines: {' and '.join(marked)}."]
    canvas = Canvas(_titled(painter, f"{title}, {next(iter(panels))}" if alone else title),
                    painter.result.heading, painter.legend(painter.columns), note=_noted(painter, notes),
                    panels=len(panels), height=3.5 if alone else 2.5 if len(panels) <= 3 else 1.6)
    across = 2 if len(panels) == 4 else 3
    for at, (axes, (name, quantity)) in enumerate(zip(canvas.axes, panels.items())):
        painter.draw(axes, quantity, compact, small=not alone)
        axes.set_title("" if alone else label(name, 30))
        if at + across < len(panels):
            axes.set_xlabel("")
    return canvas


def _waits_chart(painter: Painter) -> Iterator[Chart]:
    points = [(column.name, clients, point) for clients in reversed(painter.result.clients)
              for column in painter.columns if (point := column.points.get(clients)) and point.waits]
    if not points:
        return
    totals: Counter[str] = Counter()
    for _, _, point in points:
        totals.update(point.waits)
    # Samples without a wait event get the first fill, which is that of running in a profile.
    events = ["CPU", *[name for name, _ in totals.most_common() if name != "CPU"][:MAX_WAIT_EVENTS]]
    bars = [Bar(name, clients, point.tps.value if point.tps else None,
                {**{event: point.waits.get(event, 0) for event in events},
                 "other": sum(share for event, share in point.waits.items() if event not in events)})
            for name, clients, point in points]
    yield draw_shares("wait events", painter.result.heading, bars, "the backends' samples").finish("waits")


def _latency_chart(painter: Painter) -> Iterator[Chart]:
    offered = {name: _metric(lambda point: point.latency_ms, key) for key, name in _PERCENTILES.items()}
    panels = dict([(name, quantity) for name, quantity in offered.items()
                   if painter.samples(quantity) and not _is_flat(_values(painter, quantity))][:3])
    if not panels:
        return
    canvas = _draw_panels(painter, "latency", panels, [])
    values = [value for quantity in panels.values() for value in _values(painter, quantity)]
    logarithmic = not painter.bars and spans_decades(values)
    for axes in canvas.axes:
        value_axis(axes, logarithmic)
    lows, highs = zip(*(axes.get_ylim() for axes in canvas.axes))
    for axes in canvas.axes:
        axes.set_ylim(min(lows), max(highs))
    canvas.axes[0].set_ylabel("milliseconds" + (" (log scale)" if logarithmic else ""))
    yield canvas.finish("latency")


def _counts_chart(painter: Painter, kind: str, title: str,
                  metrics: Callable[[Point], dict[str, float]]) -> Iterator[Chart]:
    names = list(dict.fromkeys(name for column in painter.columns for point in column.points.values()
                               for name, value in metrics(point).items() if value))
    values = {name: _values(painter, _metric(metrics, name)) for name in names}
    names = [name for name in names if not _is_flat(values[name])]
    if not names:
        return
    # Those that change most can explain a curve, so they come first, unless they are too rare to matter.
    names.sort(key=lambda name: (max(values[name]) < _RARE, -_spread(values[name])))
    panels = {_panel_title(name): _metric(metrics, name) for name in names[:MAX_PANELS]}
    notes = [f"{MAX_PANELS} of {len(names)} counts are drawn."] if len(names) > MAX_PANELS else []
    if len(names) < len(values):
        notes.append("Counts that hardly change are left out.")
    canvas = _draw_panels(painter, f"{title} per transaction", panels, notes)
    for axes in canvas.axes:
        value_axis(axes, logarithmic=False)
    yield canvas.finish(kind)
