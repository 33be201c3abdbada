"""Draws one quantity of a result into a panel: curves over clients, or bars for one client count."""
from __future__ import annotations

import math
from collections.abc import Callable

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.transforms import Bbox, TransformedBbox, offset_copy

from .canvas import INK, MUTED, label
from .overlap import CURVE
from .palette import Palette
from .scales import client_axis, mark_machine
from .view import Column, Curves, Point, Sample

MAX_COLUMNS = 16
_WHISKER_ROOM = 24  # in points, for all the whiskers side by side
_LETTERS_UNDER_A_PANEL = 22
_DASHES = ("solid", (0, (4, 1.6)), (0, (1, 1.3)), (0, (5, 1.3, 1, 1.3)), (0, (8, 2)), (0, (3, 1, 1, 1, 1, 1)))

Quantity = Callable[[Point], "Sample | None"]


def drawn_columns(result: Curves) -> list[Column]:
    """The columns that have a throughput. Of too many, an even selection with the first and the last."""
    columns = [column for column in result.columns if column.throughput()]
    if len(columns) <= MAX_COLUMNS:
        return columns
    return [columns[round(at * (len(columns) - 1) / (MAX_COLUMNS - 1))] for at in range(MAX_COLUMNS)]


def _bar_name(name: str, letters: int) -> str:
    """A long combination is broken after its release."""
    lines = [name] if len(name) <= letters else name.replace("+", "\n+", 1).split("\n")
    return "\n".join(label(line, letters) for line in lines)


class Painter:
    """A colour stands for a variant. A curve's dashes or a bar's group stand for a swept setting."""

    def __init__(self, result: Curves, palette: Palette, markers: bool = True) -> None:
        self.result = result
        self.columns = drawn_columns(result)
        self.bars = len(result.clients) == 1
        self._palette = palette
        self._markers = markers
        self._settings = list(dict.fromkeys(column.setting for column in self.columns))

    def samples(self, quantity: Quantity) -> list[tuple[Column, dict[int, Sample]]]:
        found = [(column, {clients: sample for clients, point in column.points.items()
                           if (sample := quantity(point))}) for column in self.columns]
        return [(column, samples) for column, samples in found if samples]

    def legend(self, columns: list[Column]) -> list[tuple[str, Artist]]:
        if self.bars:
            variants = dict.fromkeys(column.variant for column in columns)
            return [(variant, Patch(color=self._palette[variant].colour)) for variant in variants]
        styles = {column.name: self._line_style(column) for column in columns}
        if not self._markers:
            for column in columns:
                styles[column.name].update(marker=self._palette[column.variant].marker, mfc="white")
        return [(name, Line2D([], [], **style)) for name, style in styles.items()]

    def draw(self, axes: Axes, quantity: Quantity, bar_text: Callable[[float], str], *, small: bool = False,
             bar_base: float = 0, bands: bool = False) -> None:
        """Without `bands`, each curve shows only the band of its last point, as a whisker beside it."""
        series = self.samples(quantity)
        if self.bars:
            self._draw_bars(axes, series, bar_text, bar_base, small)
            return
        for at, (column, samples) in enumerate(series):
            self._draw_curve(axes, column, samples, small)
            if bands:
                self._draw_band(axes, column, samples)
            else:
                self._draw_whisker(axes, column, samples, 6 + at * min(4, _WHISKER_ROOM / len(series)))
        client_axis(axes, self.result.clients, max_ticks=4 if small else 11)
        mark_machine(axes, self.result.limits, named=not small)

    def overlay(self, axes: Axes, quantity: Quantity, other: Curves) -> None:
        """Draws another result's points as hollow markers, over the curves or bars of the same quantity."""
        columns = [column for column, _ in self.samples(quantity)]
        others = {column.name: column for column in other.columns}
        for column in columns:
            look = self._palette[column.variant]
            points = others[column.name].points if column.name in others else {}
            found = {clients: sample.value for clients, point in points.items()
                     if (sample := quantity(point)) and (clients in column.points or not self.bars)}
            places = [self._bar_place(column, columns)[0]] * len(found) if self.bars else list(found)
            axes.plot(places, list(found.values()), linestyle="none", marker=look.marker, markersize=6,
                      markerfacecolor="white" if self.bars else "none", markeredgewidth=1.3,
                      markeredgecolor=INK if self.bars else look.colour, zorder=4)

    def _line_style(self, column: Column) -> dict[str, object]:
        look = self._palette[column.variant]
        return {"color": look.colour, "marker": look.marker if self._markers else "", "markersize": 5,
                "linewidth": 1.9, "linestyle": _DASHES[self._settings.index(column.setting) % len(_DASHES)]}

    def _draw_curve(self, axes: Axes, column: Column, samples: dict[int, Sample], small: bool) -> None:
        style = self._line_style(column)
        if small or len(samples) > 30:
            style.update(markersize=3.2, linewidth=1.4)
        if len(samples) > 200:
            style.update(markevery=0.05)
        axes.plot(list(samples), [sample.value for sample in samples.values()], **style, zorder=3,
                  label=CURVE)
        for at, sample in samples.items():
            if sample.unsteady:
                axes.annotate("?", (at, sample.value), xytext=(0, 5), textcoords="offset points", ha="center")
        hollow = {at: sample.value for at, sample in samples.items() if sample.within_noise}
        if hollow:
            style.update(linestyle="none", markerfacecolor="white")
            axes.plot(list(hollow), list(hollow.values()), **style, zorder=3)

    def _draw_band(self, axes: Axes, column: Column, samples: dict[int, Sample]) -> None:
        if any(sample.band for sample in samples.values()):
            bands = [sample.band or (math.nan, math.nan) for sample in samples.values()]
            axes.fill_between(list(samples), *zip(*bands), color=self._palette[column.variant].colour,
                              alpha=0.11, linewidth=0, zorder=2)

    def _draw_whisker(self, axes: Axes, column: Column, samples: dict[int, Sample], shift: float) -> None:
        clients, sample = list(samples.items())[-1]
        if sample.band:
            (whisker,) = axes.plot([clients] * 2, sample.band, color=self._palette[column.variant].colour,
                                   linewidth=1.2, marker="_", markersize=3, zorder=2)
            whisker.set_clip_path(None)
            whisker.set_clip_box(TransformedBbox(Bbox([[0, 0], [2, 1]]), axes.transAxes))
            whisker.set_transform(offset_copy(axes.transData, axes.figure, x=shift, units="points"))

    def _bar_place(self, column: Column, columns: list[Column]) -> tuple[float, float]:
        variants = list(dict.fromkeys(other.variant for other in columns))
        room = 0.8 if len(self._settings) > 1 else 1.08
        width = min(room / len(variants), 0.22 * len(self._settings))
        offset = (variants.index(column.variant) - (len(variants) - 1) / 2) * width
        return self._settings.index(column.setting) + offset, width * 0.88

    def _draw_bars(self, axes: Axes, series: list[tuple[Column, dict[int, Sample]]],
                   text: Callable[[float], str], base: float, small: bool) -> None:
        for column, samples in series:
            (sample,) = samples.values()
            place, width = self._bar_place(column, [other for other, _ in series])
            colour = self._palette[column.variant].colour
            axes.bar(place, sample.value - base, width, bottom=base, edgecolor=colour,
                     color="white" if sample.within_noise else colour)
            if sample.band:
                axes.plot([place, place], sample.band, color=INK, linewidth=1, marker="_")
            if self._markers and (not small or len(series) <= 3):
                top = max(base, sample.value, *(sample.band or ()))
                axes.annotate("?" * sample.unsteady + text(sample.value), (place, top), xytext=(0, 3),
                              textcoords="offset points", ha="center", size=8, color=MUTED)
        axes.tick_params(axis="x", length=0)
        axes.set_xlim(-0.55, len(self._settings) - 0.45)
        if self._settings != [""]:
            self._name_groups(axes, small)
        else:
            named = [] if small else [column for column, _ in series]
            axes.set_xticks([self._bar_place(column, named)[0] for column in named],
                            [_bar_name(column.name, 88 // max(len(named), 4)) for column in named])

    def _name_groups(self, axes: Axes, small: bool) -> None:
        # The name of the setting would repeat under every group.
        keys = {setting.partition("=")[0] for setting in self._settings}
        one_key = len(keys) == 1 and all(setting.count("=") == 1 for setting in self._settings)
        names = [setting.partition("=")[2] if one_key else setting for setting in self._settings]
        axes.set_xticks(range(len(names)),
                        ["\n".join(label(word, 24) for word in name.split()) for name in names])
        if small and len(names) * max(map(len, names)) > _LETTERS_UNDER_A_PANEL:
            axes.tick_params(axis="x", labelsize=7, labelrotation=25, pad=1)
        axes.set_xlabel(label(keys.pop()) if one_key else "")
