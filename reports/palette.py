"""Which colour and marker a variant has. Colour never stands alone: each comes with a marker of its own."""
from __future__ import annotations

import itertools
from collections.abc import Iterable
from dataclasses import dataclass

# Okabe and Ito's colours for the colour-blind, without the yellow that is lost on white; then three of Tol's.
COLOURS = ("#d55e00", "#0072b2", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#333333", "#882255", "#332288",
           "#999933")
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "<", ">", "h", "*")

# The built-in variants, by their place in COLOURS, so that charts from separate reports agree too.
_USUAL = (
    ("two-lock", "spinlock", "single", "single-lock", "pgxact", "spinlocked"),
    ("one-lock", "atomic", "partitioned", "slots:7", "cached", "cas", "banked"),
    ("lwlock", "per-partition", "slots:1", "dense", "xadd"),
    ("no-borrow", "slots:8", "cached-lockfree"),
)


@dataclass(frozen=True)
class Look:
    colour: str
    marker: str


class Palette:
    """One look for each variant in a report. Variants that meet in a chart never share one."""

    def __init__(self, charts: Iterable[list[str]]) -> None:
        companions: dict[str, set[str]] = {}
        for variants in charts:
            for variant in variants:
                companions.setdefault(variant, set()).update(variants)
        usual = {variant: place for place, variants in enumerate(_USUAL) for variant in variants}
        usual.update({f"{variant} (unsafe)": place for variant, place in usual.items()})
        self._places: dict[str, int] = {}
        for variant in sorted(companions, key=lambda name: name not in usual):
            taken = {self._places.get(other) for other in companions[variant]}
            choices = itertools.chain([usual.get(variant, 0)], itertools.count())
            self._places[variant] = next(place for place in choices if place not in taken)

    def __getitem__(self, variant: str) -> Look:
        place = self._places[variant]
        return Look(COLOURS[place % len(COLOURS)], MARKERS[place % len(MARKERS)])
