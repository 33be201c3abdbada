"""How well the simulator, with this host's calibrated profile, predicts the native machine.

Prints Markdown tables. The exit status is 1 if a target is missed. Run it on an idle host.
"""
from __future__ import annotations

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

EXPERIMENTS = ["retag", "clock", "freelist", "wal", "snapshot", "lwlock", "pin"]
TARGETS = {"26us": 0.15, "0": 0.30}  # the median error, by `work`
HANDOFFS = {"26us": "yield", "0": "none"}  # the native defaults
SMALLER = {"clock": ["scale=100", "shared_buffers=512MB"]}
LONG_TRANSACTIONS = {"freelist", "wal"}
IDLE = 2000
DRIFT = 1.5  # of the line latency, beyond which a native sweep does not count
PATIENCE_SECONDS = 600

Throughputs = dict[tuple[str, int], float]  # by column and clients


@dataclass(frozen=True)
class Case:
    experiment: str
    settings: tuple[str, ...]
    clients: str
    options: tuple[str, ...] = ()


class Sweeper:
    def __init__(self, binary: str, profile: str, repeats: int) -> None:
        self.binary, self.profile, self.repeats = binary, profile, repeats
        latency = json.loads(run([binary, "list", "machines", profile]))["figures"]["near_latency_ns"]
        self.calibrated_ns = latency["value"] if latency["origin"] == "measured" else None

    def sweep(self, case: Case, *options: str) -> Throughputs:
        command = [self.binary, "sweep", case.experiment, "--format", "json", "--repeats", "1",
                   *case.options, *options]
        for setting in [*case.settings, "wal_sink=memory"]:
            command += ["--set", setting]
        points = json.loads(run(command))["points"]
        return {(point["column"], point["clients"]): point["tps"] for point in points if point["tps"]}

    def is_as_calibrated(self) -> bool:
        """A hypervisor that moves the CPUs between dies makes the host another machine for a while."""
        if self.calibrated_ns is None:
            return True
        case, = json.loads(run([self.binary, "micro", "--benchmark_filter=^host/line-transfer",
                                "--benchmark_min_time=0.01", "--benchmark_format=json"]))["benchmarks"]
        return bool(1 / DRIFT < case["real_time"] / self.calibrated_ns < DRIFT)

    def native_row(self, case: Case, clients: str, seed: int) -> Throughputs:
        """A row at a time, so that the host has little time to change. One client moves no line."""
        duration = "200ms" if case.experiment in LONG_TRANSACTIONS else "60ms"
        deadline = time.monotonic() + PATIENCE_SECONDS
        while time.monotonic() < deadline:
            if clients == "1" or self.is_as_calibrated():
                row = self.sweep(case, "--clients", clients, "--duration", duration, "--seed", str(seed))
                if clients == "1" or self.is_as_calibrated():
                    return row
            time.sleep(0.2)
        sys.exit(f"the host's line latency has not stayed near {self.calibrated_ns} ns; calibrate again")

    def native(self, cases: list[Case]) -> dict[Case, Throughputs]:
        """Each repeat goes through all cases, so that a slow minute does not spoil all runs of one."""
        runs: dict[Case, dict[tuple[str, int], list[float]]] = {case: defaultdict(list) for case in cases}
        for repeat in range(1, self.repeats + 1):
            print(f"native repeat {repeat} of {self.repeats}", file=sys.stderr)
            for case in cases:
                for clients in case.clients.split(","):
                    for point, tps in self.native_row(case, clients, repeat).items():
                        runs[case][point].append(tps)
        return {case: {point: statistics.median(each) for point, each in points.items()}
                for case, points in runs.items()}

    def simulated(self, case: Case) -> Throughputs:
        return self.sweep(case, "--clients", case.clients, "--machine", self.profile)


def run(command: list[str]) -> str:
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode not in (0, 1) or not done.stdout:  # 1: a run failed, and has no figure
        sys.exit(f"{' '.join(command)} failed:\n{done.stderr}")
    return done.stdout


def errors_of(case: Case, native: Throughputs, simulated: Throughputs, print_points: bool) -> list[float]:
    name = " ".join([case.experiment, *case.settings])
    errors = {point: simulated[point] / tps - 1 for point, tps in native.items() if point in simulated}
    if not errors:
        sys.exit(f"{name} has no point that ran on both machines")
    for (column, clients), error in errors.items() if print_points else []:
        print(f"{name} {column} clients={clients}: native {native[column, clients]:.0f}, "
              f"simulated {simulated[column, clients]:.0f}, {error:+.0%}", file=sys.stderr)
    return [abs(error) for error in errors.values()]


def print_row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def print_errors(sweeper: Sweeper, arguments: argparse.Namespace) -> bool:
    """Returns whether every experiment meets its targets."""
    works = [arguments.work] if arguments.work else list(TARGETS)
    experiments = arguments.experiments.split(",")
    cases = {(experiment, work): Case(
        experiment,
        (f"work={work}", f"handoff={arguments.handoff or HANDOFFS[work]}", *SMALLER.get(experiment, [])),
        arguments.clients) for experiment in experiments for work in works}
    native = sweeper.native(list(cases.values()))
    print_row("experiment", *(f"median error, work={work}" for work in works))
    print_row("---", *("---:" for _ in works))
    met = True
    pooled: dict[str, list[float]] = {work: [] for work in works}
    for experiment in experiments:
        medians = {}
        for work in works:
            case = cases[experiment, work]
            errors = errors_of(case, native[case], sweeper.simulated(case), arguments.points)
            pooled[work] += errors
            medians[work] = statistics.median(errors)
        met = met and all(medians[work] <= TARGETS[work] for work in works)
        print_row(f"`{experiment}`", *(f"{medians[work]:.1%}" for work in works))
    print_row("all points", *(f"{statistics.median(pooled[work]):.1%}" for work in works))
    print_row("target", *(f"{TARGETS[work]:.0%}" for work in works))
    return met


def print_slopes(sweeper: Sweeper) -> None:
    variants = ["pgxact", "cached"]
    case = Case("snapshot", (f"idle=0,{IDLE}", "handoff=yield", "scale=1", "shared_buffers=32MB"), "1",
                ("--variants", ",".join(variants)))
    machines = [sweeper.native([case])[case], sweeper.simulated(case)]
    print()
    print_row("ns per idle connection and transaction", "native", "simulated")
    print_row("---", "---:", "---:")
    for variant in variants:
        slopes = [(1e9 / tps[f"{variant} idle={IDLE}", 1] - 1e9 / tps[f"{variant} idle=0", 1]) / IDLE
                  for tps in machines]
        print_row(f"`{variant}`", *(f"{slope:.2f}" for slope in slopes))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", default=str(Path(__file__).parents[1] / "build/contend"))
    parser.add_argument("--profile", help="a calibrated profile; by default the host is calibrated first")
    parser.add_argument("--experiments", default=",".join(EXPERIMENTS))
    parser.add_argument("--clients", default="1,2,4,16,64")
    parser.add_argument("--work", choices=list(TARGETS), help="only this amount of work")
    parser.add_argument("--handoff", choices=["wake", "yield", "none"], help="by default the native one")
    parser.add_argument("--repeats", type=int, default=5, help="of each native point")
    parser.add_argument("--only", choices=["errors", "slopes"])
    parser.add_argument("--points", action="store_true", help="print every point to standard error")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        profile = arguments.profile or f"{folder}/host.json"
        if not arguments.profile:
            run([arguments.binary, "calibrate", "--out", profile])
        sweeper = Sweeper(arguments.binary, profile, arguments.repeats)
        met = arguments.only == "slopes" or print_errors(sweeper, arguments)
        if arguments.only != "errors":
            sweeper.repeats *= 3
            print_slopes(sweeper)
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
