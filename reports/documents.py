"""The three kinds of file that a report is made from: results, profiles and reproductions."""
from __future__ import annotations

from dataclasses import dataclass
from typing import Union

from .json_file import InputError, Node, printable, read_json
from .result import Provenance, Result, parse_provenance, parse_result

NEWEST_VERSION = 1
_STATES = {"asleep": "asleep on a lock", "waiting_for_cpu": "waiting for a CPU",
           "waiting_for_io": "waiting for I/O", "waiting_for_client": "waiting for the client"}


@dataclass(frozen=True)
class Lock:
    name: str
    acquisitions: float | None
    waits: float | None
    lost_share: float


@dataclass(frozen=True)
class ProfiledRun:
    variant: str
    clients: int
    tps: float | None
    time: dict[str, float]  # state → share of all client time
    locks: list[Lock]  # worst first
    failure: str
    findings: list[str]


@dataclass(frozen=True)
class Profile:
    provenance: Provenance
    runs: list[ProfiledRun]


@dataclass(frozen=True)
class ReproducedTable:
    name: str
    published: Result
    simulated: Result
    throughput_error: float | None  # the median, as a share
    ratio_error: float | None  # the median difference between two ratios
    conditions: list[tuple[str, bool]]
    exclusions: list[str]


@dataclass(frozen=True)
class Reproduction:
    file: str
    command: str
    tables: list[ReproducedTable]


Document = Union[Result, Profile, Reproduction]


def read_document(path: str, name: str) -> Document:
    document = read_json(path, printable(name))
    kind = document["format"].text()
    if kind.startswith("contend-") and (document["version"].number() or 0) > NEWEST_VERSION:
        raise InputError(f"{name} is of version {document['version'].text()}, and this contend reads up to "
                         f"version {NEWEST_VERSION}; use a newer contend")
    if kind == "contend-profile":
        runs = [_parse_run(run) for run in _some(document["profiles"])]
        return Profile(parse_provenance(document), runs)
    if kind == "contend-reproduction":
        tables = [_parse_table(table) for table in _some(document["tables"])]
        return Reproduction(document.file, document["command"].remark(), tables)
    if document["columns"].present and document["rows"].present:
        return parse_result(document)
    raise InputError(f"{name} has no \"columns\" and \"rows\", and is neither a profile nor a reproduction; "
                     "give a file that sweep, pg, import, profile or reproduce wrote with --out")


def _some(node: Node) -> list[Node]:
    if not node.elements():
        raise InputError(f"{node.file}: \"{node.path}\" is missing or empty, so there is nothing to report")
    return node.elements()


def _parse_run(node: Node) -> ProfiledRun:
    locks = [Lock(lock["name"].text(), lock["acquisitions"].number(), lock["waits"].number(),
                  lock["lost_share"].number() or 0) for lock in node["locks"].elements()]
    time = {_STATES.get(state, state): share for state, share in node["time"].figures().items()}
    sentences = [node["comparison"]["finding"], *node["findings"].elements()]
    return ProfiledRun(node["variant"].text(), node["clients"].count(), node["tps"].number(), time,
                       sorted(locks, key=lambda lock: -lock.lost_share), node["failure"].text(),
                       [sentence.text() for sentence in sentences if sentence.present])


def _parse_table(node: Node) -> ReproducedTable:
    conditions = [(item["text"].text(), item["held"].value is True) for item in node["conditions"].elements()]
    exclusions = [f"Left out of the errors: {item['column'].text()} from {item['clients_from'].text()} to "
                  f"{item['clients_to'].text()} clients; {item['reason'].text()}."
                  for item in node["published"]["excluded"].elements()]
    return ReproducedTable(
        node["id"].text(), parse_result(node["published"]), parse_result(node["simulated"]),
        node["throughput_error"].number(), node["ratio_error"].number(), conditions, exclusions)
