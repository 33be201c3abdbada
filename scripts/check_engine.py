#!/usr/bin/env python3
"""Holds the engine against real PostgreSQL on the same simulated machine.

The engine is matched to the server with one client, so an error with more clients is the engine's and not the
machine's. The server's rows are kept in results/postgres/server-rows.json, and a change to the engine
needs only this, which takes about a minute:

    check_engine.py

After a change to the simulator or to a machine, run the servers again, which takes about ten minutes of CPU
once they are built. Only the cases whose source, and patch if any, you name are run:

    check_engine.py --source 13=DIR --source 15=DIR --source 17=DIR --source 18=DIR --retag-patch FILE

docs/accuracy.md has the result. The exit status is 1 if it misses a target.
"""
import argparse
import hashlib
import json
import re
import statistics
import subprocess
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

Json = dict[str, Any]

ROOT = Path(__file__).resolve().parent.parent
SERVER_ROWS = ROOT / "results/postgres/server-rows.json"
MEDIAN_TARGET = 0.10
CASE_TARGET = 0.25
MAX_SECONDS = 3600

# The servers do not sync their WAL and log no page images. Their latest minor releases dequeue in constant
# time.
LIKE_THE_SERVER = {"wal_sink": "memory", "full_page_writes": "off", "linear_dequeue": "off"}

IN_POOL = {"scale": "10", "shared_buffers": "512MB"}
OUT_OF_POOL = {"scale": "100", "shared_buffers": "128MB"}
TPCB = {"workload": "tpcb", "scale": "100", "shared_buffers": "2GB"}
# The planner would scan the 100 branches, which it does not at the scales that are used with many clients.
BY_INDEX = {"enable_seqscan": "off"}
INSERTS = {"workload": "insert-10", "shared_buffers": "512MB"}
BULK_INSERTS = {**INSERTS, "workload": "insert-1000"}
PARTITIONS = {"workload": "partition-scan", "children": "100", "shared_buffers": "512MB"}


@dataclass(frozen=True)
class Case:
    load: str
    release: int
    settings: dict[str, str]  # of both sides
    clients: tuple[int, ...] = (1, 72, 216)
    machine: str = "xeon-8354h-2s"
    variant: str = ""  # what the engine adds to the release
    server_settings: dict[str, str] = field(default_factory=dict)
    has_retag_patch: bool = False
    is_slow: bool = False  # The server's default run would be too short for a transaction of each client.

    @property
    def name(self) -> str:
        return f"{self.load}, {self.release}"

    def options(self, own_settings: dict[str, str], clients: tuple[int, ...]) -> list[str]:
        settings = {"data_checksums": "off", **self.settings, **own_settings}
        return [f"--workload={settings.pop('workload', 'select-only')}", f"--machine={self.machine}",
                f"--clients={','.join(map(str, clients))}", "--counters",
                *(f"--set={name}={value}" for name, value in settings.items())]


CASES = [
    *(Case("reads in the pool", release, IN_POOL) for release in (15, 17, 18)),
    *(Case("reads on the Xeon 8168", release, IN_POOL, (1, 48, 96, 288), "xeon-8168-2s")
      for release in (13, 15)),
    Case("reads with pg_stat_statements", 17, IN_POOL, variant="+statements=spinlocked",
         server_settings={"shared_preload_libraries": "pg_stat_statements"}),
    *(Case("reads out of the pool", release, OUT_OF_POOL) for release in (15, 18)),
    Case("reads out of the pool with the retag patch", 15, OUT_OF_POOL, variant="+retag=one-lock",
         has_retag_patch=True),
    *(Case("TPC-B", release, TPCB, server_settings=BY_INDEX) for release in (15, 18)),
    *(Case("inserts of 10 rows", release, INSERTS) for release in (15, 17)),
    Case("inserts of 1,000 rows", 15, BULK_INSERTS, (1, 8, 36), is_slow=True),
    *(Case("100 partitions", release, PARTITIONS) for release in (17, 18)),
]


def run_contend(arguments: argparse.Namespace, *command: str) -> Json:
    exact = ["--exact"] if arguments.exact else []
    done = subprocess.run([arguments.contend, *command, *exact, f"--jobs={arguments.jobs}", "--format=json"],
                          capture_output=True, text=True, timeout=MAX_SECONDS, check=False)
    if done.returncode != 0:
        raise SystemExit(f"contend {' '.join(command)} failed:\n{done.stdout}{done.stderr}")
    return dict(json.loads(done.stdout))


def machine_digest(result: Json) -> str:
    values = {name: figure["value"] for name, figure in result["machine_profile"]["figures"].items()}
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:16]


def rows_of(result: Json, column: str) -> Json:
    def row(point: Json) -> Json:
        counts = {**point["per_transaction"], **point["counters"]}
        return {"clients": point["clients"], "tps": round(point["tps"], 1), "steady": point["steady"],
                "counts": {name: round(count, 2) for name, count in counts.items()},
                "waits": {name: round(share, 2) for name, share in point.get("wait_events", {}).items()
                          if share >= 0.01}}

    return {"machine_digest": machine_digest(result),
            "rows": [row(point) for point in result["points"] if point["column"] == column]}


def run_server(arguments: argparse.Namespace, case: Case, source: str) -> Json:
    patch = [f"--patch={arguments.retag_patch}"] if case.has_retag_patch else []
    length = ["--warmup=30ms", "--duration=80ms"] if case.is_slow else []
    result = run_contend(arguments, "pg", f"--source={source}", *patch, *length, "--repeats=1",
                         *case.options(case.server_settings, case.clients))
    return rows_of(result, result["columns"][-1])


def run_engine(arguments: argparse.Namespace, case: Case, tps_of_one_client: float) -> Json:
    result = run_contend(arguments, "sweep", "release", f"--variants=pg{case.release}{case.variant}",
                         f"--match=1={tps_of_one_client}", "--repeats=1",
                         *case.options(LIKE_THE_SERVER, case.clients))
    return {**rows_of(result, result["columns"][-1]), "work": result["points"][0]["settings"]["work"]}


def print_counts(server: Json, engine: Json) -> None:
    """Where the throughput differs, these tell why."""
    for real, own in zip(server["rows"], engine["rows"]):
        pairs = [f"{name.removeprefix('simulated.')} {own['counts'][name]:g} / {count:g}"
                 for name, count in real["counts"].items() if own["counts"].get(name, count) != count]
        print(f"    {real['clients']} clients, engine / server: {', '.join(pairs)}; {real['waits']}")


def compare(arguments: argparse.Namespace, case: Case, server: Json) -> list[float]:
    """Prints the case's line of the table, and returns its errors."""
    engine = run_engine(arguments, case, server["rows"][0]["tps"])
    if engine["machine_digest"] != server["machine_digest"]:
        raise SystemExit(f"{case.machine} has changed since the server ran \"{case.name}\"; "
                         f"run it again with --source {case.release}=DIR")
    pairs = list(zip(server["rows"], engine["rows"]))[1:]
    errors = [own["tps"] / real["tps"] - 1 for real, own in pairs]
    cells = [f"{real['clients']}: {error:+.0%}{'' if real['steady'] and own['steady'] else '?'}"
             for (real, own), error in zip(pairs, errors)]
    print(f"| {case.name} | {engine['work']} | {', '.join(cells)} |", flush=True)
    if arguments.counts:
        print_counts(server, engine)
    return [abs(error) for error in errors]


def parse_arguments() -> argparse.Namespace:
    def source(text: str) -> tuple[int, str]:
        release, path = text.split("=", 1)
        return int(release), path

    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--contend", type=Path, default=ROOT / "build/contend")
    parser.add_argument("--source", type=source, action="append", default=[], metavar="RELEASE=PATH",
                        help="run this release's server again; the path is as for contend pg")
    parser.add_argument("--retag-patch", metavar="FILE", help="version 3 of Yura Sokolov's patch, for 15")
    parser.add_argument("--cases", default="", metavar="REGEX",
                        help="only the cases whose name matches")
    parser.add_argument("--exact", action="store_true",
                        help="run both sides without short cuts; the server's rows are kept apart")
    parser.add_argument("--counts", action="store_true", help="also print the counts that differ")
    parser.add_argument("--jobs", type=int, default=1, help="how many simulations run at once")
    return parser.parse_args()


def main() -> int:
    arguments = parse_arguments()
    sources = dict(arguments.source)
    cases = [case for case in CASES if re.search(arguments.cases, case.name)]
    if not cases:
        raise SystemExit("--cases matches none of these:\n" + "\n".join(case.name for case in CASES))
    rows_file = SERVER_ROWS.with_stem("server-rows-exact") if arguments.exact else SERVER_ROWS
    kept = json.loads(rows_file.read_text()) if rows_file.exists() else {}
    errors = []
    print("| load and release | matched `work` | clients: error of the engine |\n|---|--:|---|")
    for case in cases:
        if case.release in sources and (arguments.retag_patch or not case.has_retag_patch):
            kept[case.name] = run_server(arguments, case, sources[case.release])
            rows_file.write_text(json.dumps(kept, indent=1, sort_keys=True) + "\n")
        if case.name not in kept:
            raise SystemExit(f"the server has not run \"{case.name}\"; add --source {case.release}=DIR")
        errors += compare(arguments, case, kept[case.name])
    median, misses = statistics.median(errors), sum(error > CASE_TARGET for error in errors)
    print(f"\nThe median error is {median:.0%} and the largest {max(errors):.0%}. "
          f"{misses} of {len(errors)} points are off by over {CASE_TARGET:.0%}.")
    return 0 if median <= MEDIAN_TARGET and misses == 0 else 1


if __name__ == "__main__":
    raise SystemExit(main())
