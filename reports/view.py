"""What `contend report` hands over to be drawn. src/view/report.cpp writes it, so it is trusted."""
from __future__ import annotations

import json
import re
from dataclasses import dataclass
from typing import Any

# XML has no way to write these characters.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f\ufffe\uffff]")


@dataclass(frozen=True)
class Sample:
    value: float
    interval: list[float] | None = None
    within_noise: bool = False
    model_range: list[float] | None = None
    unsteady: bool = False

    @property
    def band(self) -> list[float] | None:
        """A simulation's own noise is small beside the error of its model."""
        return self.model_range or self.interval


@dataclass(frozen=True)
class Point:
    tps: Sample | None
    ratio: Sample | None
    latency_ms: dict[str, float]
    per_transaction: dict[str, float]
    counters: dict[str, float]
    waits: dict[str, float]  # a real server's wait events, as shares of the samples


@dataclass(frozen=True)
class Column:
    name: str
    variant: str  # the name without its swept settings
    setting: str
    baseline: str
    points: dict[int, Point]

    def throughput(self) -> dict[int, float]:
        return {clients: point.tps.value for clients, point in self.points.items() if point.tps}


@dataclass(frozen=True)
class Heading:
    """What every chart says about where its numbers come from."""
    experiment: str
    origin: str
    conditions: str
    unit: str = "transactions per second"
    is_of_postgres: bool = False

    @property
    def simulated(self) -> bool:
        return self.origin == "simulated"

    @property
    def short_unit(self) -> str:
        return "tps" if self.unit.startswith("transactions") else "ops/s"


@dataclass(frozen=True)
class Curves:
    heading: Heading
    clients: list[int]
    limits: dict[str, int]  # the machine's "cores" and "threads", where they are known
    columns: list[Column]


@dataclass(frozen=True)
class Frame:
    """A box of a flame graph. `start` and `share` are shares of all client time."""
    name: str
    state: str
    depth: int
    start: float
    share: float


@dataclass(frozen=True)
class ProfiledRun:
    variant: str
    clients: int
    tps: float | None
    states: dict[str, float]  # shares of all client time
    locks: dict[str, float]
    frames: list[Frame]
    wait_events: dict[str, float]  # only for real PostgreSQL


@dataclass(frozen=True)
class Load:
    rate: float
    held: bool
    latency_ms: dict[str, float]


@dataclass(frozen=True)
class LoadSeries:
    name: str
    clients: int
    loads: list[Load]


@dataclass
class Section:
    name: str
    heading: Heading
    curves: Curves
    published: Curves | None
    profiles: list[ProfiledRun]
    loads: list[LoadSeries]
    text: dict[str, Any]  # the title, sentences, tables and facts, which go to the template as they are


def read_sections(text: str) -> list[Section]:
    return [_section(section) for section in _printable(json.loads(text))]


def _printable(value: Any) -> Any:
    if isinstance(value, dict):
        return {_printable(key): _printable(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_printable(item) for item in value]
    return _UNPRINTABLE.sub(" ", value) if isinstance(value, str) else value


def _section(data: dict[str, Any]) -> Section:
    heading = Heading(**data["heading"])
    profiles = [ProfiledRun(run["variant"], run["clients"], run["tps"], dict(run["states"]),
                            dict(run["locks"]), [Frame(*frame) for frame in run["frames"]],
                            dict(run["wait_events"]))
                for run in data["profiles"]]
    loads = [LoadSeries(series["name"], series["clients"], [Load(**load) for load in series["loads"]])
             for series in data["loads"]]
    return Section(data["name"], heading, _curves(heading, data["curves"]),
                   data["published"] and _curves(heading, data["published"]), profiles, loads, data)


def _curves(heading: Heading, data: dict[str, Any]) -> Curves:
    columns = [Column(column["name"], column["variant"], column["setting"], column["baseline"],
                      {point["clients"]: _point(point) for point in column["points"]})
               for column in data["columns"]]
    return Curves(heading, data["clients"], data["limits"], columns)


def _point(data: dict[str, Any]) -> Point:
    tps, ratio = (Sample(**data[key]) if key in data else None for key in ("tps", "ratio"))
    return Point(tps, ratio, data["latency_ms"], data["per_transaction"], data["counters"],
                 dict(data["waits"]))
