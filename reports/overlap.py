"""Keeps a curve visible where a later one is drawn on top of it."""
from __future__ import annotations

import math

from matplotlib.axes import Axes
from matplotlib.lines import Line2D

CURVE = "curve"  # the label of the lines that this applies to

# These are in points.
_NEAR = 2.5
_RIM = 2.6  # how much wider a hidden curve is than the one above it
_MAX_WIDENING = 9


def reveal_hidden_curves(axes: Axes) -> None:
    """Widens each hidden curve, so that it shows as a rim. Call it when the scales are final."""
    curves = [line for line in axes.lines if line.get_label() == CURVE]
    places = [_heights(axes, curve) for curve in curves]
    layers_above = [0] * len(curves)
    for at in reversed(range(len(curves))):
        layers_above[at] = max((layers_above[later] + 1 for later in range(at + 1, len(curves))
                                if _hides(places[later], places[at])), default=0)
    for curve, layers in zip(curves, layers_above):
        if layers:
            widening = layers * min(_RIM, _MAX_WIDENING / max(layers_above))
            curve.set(linewidth=curve.get_linewidth() + widening,
                      markersize=curve.get_markersize() + widening)


def _heights(axes: Axes, curve: Line2D) -> dict[float, float]:
    """How high each point stands on the chart, by its client count."""
    axes.get_ylim()  # Matplotlib applies automatic limits only when they are asked for.
    data = curve.get_xydata()
    return {x: y * 72 / axes.figure.dpi for (x, _), (_, y) in zip(data, axes.transData.transform(data))}


def _hides(upper: dict[float, float], lower: dict[float, float]) -> bool:
    """Nearly all curves coincide at few clients. One that ends apart from the other can still be followed."""
    is_near = [abs(height - upper.get(x, math.inf)) < _NEAR for x, height in lower.items()]
    return all(is_near[-2:]) and sum(is_near) >= len(is_near) / 2
