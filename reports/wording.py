"""Figures and origins in words, the same on charts, in tables and in sentences."""
from __future__ import annotations

from .result import Provenance

NO_FIGURE = "–"
LEAST_SHARE = 0.0005  # that `percent` does not write as 0.0%


def compact(number: float) -> str:
    """Three significant digits: 1.32M, 44.3k, 0.025."""
    rounded = float(f"{number:.3g}")
    for size, suffix in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if abs(rounded) >= size:
            return f"{rounded / size:g}{suffix}"
    return f"{rounded:g}"


def in_full(number: float | None) -> str:
    if number is None:
        return NO_FIGURE
    return f"{number:,.0f}" if number >= 1000 else f"{number:.4g}"


def percent(share: float | None) -> str:
    return NO_FIGURE if share is None else f"{share:.1%}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def shortened(text: str, length: int) -> str:
    """Cuts the middle, since names in one chart tend to differ at either end."""
    return text if len(text) <= length else f"{text[:length // 2]}…{text[-((length - 1) // 2):]}"


def origin_of(provenance: Provenance) -> str:
    """Such as "simulated on xeon-8354h-2s"."""
    verbs = {"native": "measured", "postgres": "PostgreSQL, measured"}
    verb = verbs.get(provenance.origin, provenance.origin)
    if provenance.machine in ("", "native"):
        return f"{verb} on real threads" if provenance.origin == "native" else verb
    ran = provenance.origin in ("native", "postgres", "simulated")
    return f"{verb}{' on' if ran else ','} {provenance.machine}"


def conditions_of(provenance: Provenance) -> str:
    """The origin and the settings that a reader asks about first. The page lists the others."""
    settings = provenance.settings
    parts = [origin_of(provenance), settings.get("workload", "")]
    parts += [f"{key}={settings[key]}" for key in ("scale", "shared_buffers") if key in settings]
    return " · ".join(part for part in parts if part)
