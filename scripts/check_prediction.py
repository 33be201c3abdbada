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
from pathlib import Path

EXPERIMENTS = ["retag", "clock", "freelist", "wal", "snapshot", "lwlock", "pin"]
TARGETS = {"20us": 0.15, "0": 0.30}  # the median error, by `work`
HANDOFFS = {"20us": "yield", "0": "none"}  # the native defaults
SMALLER = {"clock": ["scale=100", "shared_buffers=512MB"]}
LONG_TRANSACTIONS = {"freelist", "wal"}
IDLE = 2000
DRIFT = 1.5  # of the line latency, beyond which a native sweep does not count
PATIENCE_SECONDS = 600

Throughputs = dict[tuple[str, int], float]  # by column and clients


class Sweeper:
    def __init__(self, binary: str, profile: str, repeats: int) -> None:
        self.binary, self.profile, self.repeats = binary, profile, repeats
        latency = json.loads(run([binary, "list", "machines", profile]))["figures"]["near_latency_ns"]
        self.calibrated_ns = latency["value"] if latency["origin"] == "measured" else None

    def sweep(self, experiment: str, settings: list[str], options: list[str]) -> Throughputs:
        command = [self.binary, "sweep", experiment, "--format", "json", "--repeats", "1", *options]
        for setting in [*settings, "wal_sink=memory"]:
            command += ["--set", setting]
        points = json.loads(run(command))["points"]
        return {(point["column"], point["clients"]): point["tps"] for point in points if point["tps"]}

    def is_as_calibrated(self) -> bool:
        """A hypervisor that moves the CPUs between dies makes the host another machine for a while."""
        if self.calibrated_ns is None:
            return True
        case, = json.loads(run([self.binary, "micro", "--benchmark_filter=^host/line-transfer",
                                "--benchmark_min_time=0.03", "--benchmark_format=json"]))["benchmarks"]
        return bool(1 / DRIFT < case["real_time"] / self.calibrated_ns < DRIFT)

    def steady_sweep(self, experiment: str, settings: list[str], options: list[str]) -> Throughputs:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while time.monotonic() < deadline:
            if self.is_as_calibrated():
                throughputs = self.sweep(experiment, settings, options)
                if self.is_as_calibrated():
                    return throughputs
            time.sleep(0.2)
        sys.exit(f"the host's line latency has not stayed near {self.calibrated_ns} ns; calibrate again")

    def both(self, experiment: str, settings: list[str], options: list[str]) -> list[Throughputs]:
        """Native, then simulated."""
        native = [*options, "--duration", "200ms" if experiment in LONG_TRANSACTIONS else "60ms"]
        runs = [self.steady_sweep(experiment, settings, [*native, "--seed", str(seed + 1)])
                for seed in range(self.repeats)]
        medians = {point: statistics.median(each[point] for each in runs if point in each)
                   for point in runs[0]}
        return [medians, self.sweep(experiment, settings, [*options, "--machine", self.profile])]


def run(command: list[str]) -> str:
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode not in (0, 1) or not done.stdout:  # 1: a run failed, and has no figure
        sys.exit(f"{' '.join(command)} failed:\n{done.stderr}")
    return done.stdout


def errors_of(sweeper: Sweeper, experiment: str, work: str, arguments: argparse.Namespace) -> list[float]:
    handoff = arguments.handoff or HANDOFFS[work]
    settings = [f"work={work}", f"handoff={handoff}", *SMALLER.get(experiment, [])]
    native, simulated = sweeper.both(experiment, settings, ["--clients", arguments.clients])
    errors = {point: simulated[point] / tps - 1 for point, tps in native.items() if point in simulated}
    if not errors:
        sys.exit(f"{experiment} with work={work} has no point that ran on both machines")
    for (column, clients), error in errors.items() if arguments.points else []:
        print(f"{experiment} work={work} {column} clients={clients}: native {native[column, clients]:.0f}, "
              f"simulated {simulated[column, clients]:.0f}, {error:+.0%}", file=sys.stderr)
    return [abs(error) for error in errors.values()]


def print_row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def print_errors(sweeper: Sweeper, arguments: argparse.Namespace) -> bool:
    """Returns whether every experiment meets its targets."""
    works = [arguments.work] if arguments.work else list(TARGETS)
    print_row("experiment", *(f"median error, work={work}" for work in works))
    print_row("---", *("---:" for _ in works))
    met = True
    pooled: dict[str, list[float]] = {work: [] for work in works}
    for experiment in arguments.experiments.split(","):
        medians = {}
        for work in works:
            errors = errors_of(sweeper, experiment, work, arguments)
            pooled[work] += errors
            medians[work] = statistics.median(errors)
        met = met and all(medians[work] <= TARGETS[work] for work in works)
        print_row(f"`{experiment}`", *(f"{medians[work]:.1%}" for work in works))
    print_row("all points", *(f"{statistics.median(pooled[work]):.1%}" for work in works))
    print_row("target", *(f"{TARGETS[work]:.0%}" for work in works))
    return met


def print_slopes(sweeper: Sweeper) -> None:
    print()
    print_row("ns per idle connection and transaction", "native", "simulated")
    print_row("---", "---:", "---:")
    variants = ["pgxact", "cached"]
    machines = sweeper.both("snapshot", [f"idle=0,{IDLE}", "handoff=yield", "scale=1", "shared_buffers=32MB"],
                            ["--clients", "1", "--variants", ",".join(variants)])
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
