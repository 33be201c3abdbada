"""A result document: throughput, and what else is known, for each column and client count."""
from __future__ import annotations

import re
from dataclasses import dataclass, field, replace

from .json_file import LARGEST_NUMBER, InputError, Node

Interval = tuple[float, float]

FLAG_KEYS = ("configure", "cc", "cppflags", "cflags", "ldflags")


@dataclass(frozen=True)
class Ratio:
    value: float
    interval: Interval | None = None
    significant: bool = False

    @property
    def within_noise(self) -> bool:
        return self.interval is not None and not self.significant


@dataclass
class Point:
    tps: float | None = None
    interval: Interval | None = None
    ratio: Ratio | None = None
    latency_ms: dict[str, float] = field(default_factory=dict)
    per_transaction: dict[str, float] = field(default_factory=dict)
    counters: dict[str, float] = field(default_factory=dict)
    wait_events: dict[str, float] = field(default_factory=dict)


@dataclass
class Column:
    name: str
    baseline: str = ""  # the column that its ratios are taken to; a baseline has none
    points: dict[int, Point] = field(default_factory=dict)

    @property
    def variant(self) -> str:
        """The name without its swept settings: "one-lock" of "one-lock shared_buffers=1GB"."""
        return re.split(r" (?=[\w.]+=)", self.name, maxsplit=1)[0]

    @property
    def setting(self) -> str:
        return self.name[len(self.variant):].strip()

    def throughput(self) -> dict[int, float]:
        return {clients: point.tps for clients, point in self.points.items() if point.tps is not None}

    def ratios(self) -> dict[int, Ratio]:
        return {clients: point.ratio for clients, point in self.points.items() if point.ratio}


@dataclass(frozen=True)
class Provenance:
    """Where figures come from. Every chart and table states it."""
    file: str
    experiment: str
    origin: str
    machine: str
    command: str
    settings: dict[str, str]
    facts: dict[str, str]

    @property
    def simulated(self) -> bool:
        return self.origin == "simulated"


@dataclass(frozen=True)
class Build:
    """An installation of PostgreSQL that was measured."""
    name: str
    version: str
    folder: str
    checksum: str
    flags: dict[str, str]


@dataclass(frozen=True)
class RatioRange:
    """How far a simulated ratio moves when one of the model's figures is changed."""
    clients: int
    column: str
    baseline: str
    ratio: float | None
    low: float | None
    high: float | None
    verdict: str
    depends_most_on: str


@dataclass(frozen=True)
class Sensitivity:
    figures: int
    factor: float | None
    ranges: list[RatioRange]


@dataclass
class Result:
    provenance: Provenance
    clients: list[int]
    columns: list[Column]
    limits: dict[str, int]  # the machine's "cores" and "threads", where known
    notes: list[str]
    builds: list[Build] = field(default_factory=list)
    sensitivity: Sensitivity | None = None


def parse_provenance(document: Node) -> Provenance:
    keys = ("source", "method", "stat", "repeats", "seed", "build", "pgbench")
    facts = {key: document[key].remark() for key in keys}
    facts["hardware"] = document["machine_description"].remark()
    origin = document["origin"].text() or ("published" if document["source"].present else "imported")
    return Provenance(
        file=document.file,
        experiment=document["experiment"].text(),
        origin="simulated" if document["simulated"].value is True else origin,
        machine="" if document["machine_is_a_guess"].value else document["machine"].remark(),
        command=document["command"].remark(),
        settings={key: node.remark() for key, node in document["settings"].members().items()},
        facts={key: fact for key, fact in facts.items() if fact})


def parse_result(document: Node) -> Result:
    columns = _parse_rows(document)
    notes = [note.remark() for note in document["notes"].elements()]
    for node in document["points"].elements():
        name, clients = node["column"].text(), node["clients"].count()
        if name in columns and clients in columns[name].points:
            _add_details(columns[name].points[clients], node)
        failures = [run["failure"].remark() for run in node["runs"].elements() if run["failure"].value]
        if failures:
            notes.append(f"{name}, clients={clients}: {len(failures)} of the runs failed: {failures[0]}")
    if missing := document["missing_runs"].number():
        notes.append(f"The sweep is incomplete: {missing:.0f} of its runs are missing.")
    first = next(iter(columns.values()))
    baselines = {name: node.text() for name, node in document["baselines"].members().items()}
    for name, column in columns.items():
        stated = baselines.get(name, name if name in baselines.values() else first.name)
        _take_ratios(column, columns.get(stated, column))
    _heed_the_control(columns, document["control"])
    topology = document["topology"]
    limits = {key: topology[key].count() for key in ("cores", "threads") if topology[key].value}
    provenance = parse_provenance(document)
    builds = _parse_builds(document["builds"]) if provenance.origin == "postgres" else []
    return Result(provenance, list(first.points), list(columns.values()), limits, notes, builds,
                  _parse_sensitivity(document["sensitivity"]))


def _parse_builds(builds: Node) -> list[Build]:
    return [Build(name, node["version"].text(), node["bin"].text(), node["checksum"].text(),
                  {key: flags for key in FLAG_KEYS if (flags := node[key].text())})
            for name, node in builds.members().items()]


def _parse_sensitivity(node: Node) -> Sensitivity | None:
    ranges = [RatioRange(row["clients"].count(), row["column"].text(), row["to"].text(),
                         row["ratio"].number(), row["low"].number(), row["high"].number(),
                         row["verdict"].text(), row["depends_most_on"].text())
              for row in node["ratios"].elements()]
    return Sensitivity(node["figures"].count(), node["factor"].number(), ranges) if ranges else None


def _parse_rows(document: Node) -> dict[str, Column]:
    names = [name.text() for name in document["columns"].elements()][1:]
    if not names or len(set(names)) < len(names):
        raise InputError(f"{document.file}: \"columns\" should be \"clients\" and then one or more names, "
                         "each different")
    rows: dict[int, list[Node]] = {}
    for row in document["rows"].elements():
        cells = row.elements()
        if len(cells) != len(names) + 1:
            raise InputError(f"{row.file}: {row.path} has {len(cells)} values for {len(names) + 1} columns; "
                             "write null where there is no figure")
        clients = cells[0].count()
        if clients in rows:
            raise InputError(f"{row.file}: {row.path} repeats the client count {clients}; keep one row")
        rows[clients] = cells[1:]
    return {name: Column(name, points={count: Point(rows[count][at].number()) for count in sorted(rows)})
            for at, name in enumerate(names)}


def _parse_interval(node: Node) -> Interval | None:
    if not node.present:
        return None
    ends = [end.number(-LARGEST_NUMBER) for end in node.elements()]
    if len(ends) != 2:
        node.refuse("[low, high]")
    low, high = ends
    return None if low is None or high is None else (max(0, min(low, high)), max(0, low, high))


def _add_details(point: Point, node: Node) -> None:
    point.interval = _parse_interval(node["ci"])
    point.latency_ms = node["latency_ms"].figures()
    point.per_transaction = node["per_transaction"].figures()
    point.counters = node["counters"].figures()
    point.wait_events = node["wait_events"].figures()
    ratio = node["ratio"]
    if (value := ratio["value"].number()) is not None:
        point.ratio = Ratio(value, _parse_interval(ratio["ci"]), ratio["significant"].value is True)


def _take_ratios(column: Column, baseline: Column) -> None:
    """Intervals come only from the file. Where it has bare rows, a ratio is the quotient and no more."""
    if column is baseline:
        return
    column.baseline = baseline.name
    for clients, point in column.points.items():
        base = baseline.points[clients].tps
        if point.ratio is None and point.tps is not None and base and point.tps / base < LARGEST_NUMBER:
            point.ratio = Ratio(point.tps / base)


def _heed_the_control(columns: dict[str, Column], control: Node) -> None:
    """Two servers of one build differ by more than their runs' noise, so only what is beyond that counts."""
    beyond = {(node["column"].text(), node["clients"].count()) for node in control["beyond"].elements()}
    floored = {node["clients"].count() for node in control["floors"].elements()}
    for name, column in columns.items():
        for clients, ratio in column.ratios().items():
            if clients in floored and (name, clients) not in beyond:
                column.points[clients].ratio = replace(ratio, significant=False)
