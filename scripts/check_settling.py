#!/usr/bin/env python3
"""Compares default simulated sweeps with far longer runs that have other seeds.

A default point should lie within 5% of the long run, or else be marked as not steady. With --coverage, this
instead counts how often the 95% intervals of many seeds hold the value of the long runs. docs/accuracy.md has
the results. Each check takes a few minutes.
"""
import argparse
import json
import os
import statistics
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

TOLERANCE = 0.05
IN_MEMORY = "--set scale=30 --set shared_buffers=512MB"
WRITING = "--workload tpcb --set scale=200 --set shared_buffers=4GB"

# Each has an experiment, a column, a machine, the clients and further options.
POINTS = [
    f"release pg16 epyc-7r13-2s 192 {IN_MEMORY}",
    "release pg16 xeon-8354h-2s 36 --workload tpcb --set checkpoint_timeout=100ms",
    "release pg16 proliant-8c 8 --workload insert-10 --set synchronous_commit=off --set wal_bandwidth=20MB",
    "wal slots:7 xeon-8354h-2s 144",
    "release pg16 epyc-7r13-2s 2000 --workload select-only@9,tpcb@1 --set scale=1000"
    " --set shared_buffers=4GB",
    "retag two-lock xeon-8354h-1s 107",
    "retag one-lock i7-1165g7 211",
    "retag two-lock xeon-8354h-2s 163",
    "snapshot pgxact xeon-8168-2s 200",
    "snapshot cached graviton3 128",
    "lwlock spinlocked xeon-e5-2680v4-2s 56",
    "lwlock cas epyc-9654-1s 96",
    "pin spinlocked xeon-e7-8890-4s 100",
    "pin cas xeon-8375c-2s 128",
    "clock atomic xeon-8275cl-2s 48",
    "freelist partitioned xeon-e5-2620v4-2s 32",
    "freelist single xeon-8354h-1s 36",
    "statements spinlocked graviton2 64",
    "slru banked xeon-8354h-1s 36",
    "extend victims-first xeon-e5-2620v4-2s 16",
    "wal slots:8 i7-1165g7 8 --workload insert-10",
    f"release pg19 epyc-9654-2s 384 {IN_MEMORY}",
    f"release pg18 xeon-8275cl-2s 64 {WRITING} --set synchronous_commit=off",
    f"release pg17 graviton2 32 {WRITING}",
    "release pg18 epyc-9654-1s 96 --workload partition-lookup --set children=20",
]


# These have two columns, and are cheap enough to run with many seeds.
PAIRS = [
    "retag two-lock,one-lock xeon-8354h-2s 2",
    "retag two-lock,one-lock xeon-8354h-2s 53",
    "retag two-lock,one-lock i7-1165g7 27",
    "snapshot pgxact,dense xeon-8168-2s 60",
    "snapshot pgxact,dense xeon-8168-2s 200",
    "clock spinlock,atomic server-4s-128t 4",
    "wal single-lock,slots:7 proliant-8c 2",
]
SEEDS = 12
LONG_RUNS = 4


def simulate(binary: Path, point: str, *options: str) -> list[dict[str, Any]]:
    experiment, columns, machine, clients, *others = point.split()
    command = [str(binary), "sweep", experiment, "--variants", columns, "--machine", machine,
               "--clients", clients, "--jobs=1", "--format=json", *others, *options]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise SystemExit(f"{point} failed:\n{done.stdout}{done.stderr}")
    return list(json.loads(done.stdout)["points"])


def simulate_longer(binary: Path, point: str, default: dict[str, Any], repeats: int) -> list[dict[str, Any]]:
    """Each run warms up for as long as the default's windows together, and measures four times that."""
    measured_us = round(1e6 * sum(run["seconds"] for run in default["runs"]))
    return simulate(binary, point, "--seed=0", f"--repeats={repeats}", f"--warmup={measured_us}us",
                    f"--duration={4 * measured_us}us")


def verdict_on(binary: Path, point: str) -> str:
    default = simulate(binary, point)[0]
    if not default["steady"]:
        print(f" marked  {point}", flush=True)
        return "marked"
    error = default["tps"] / simulate_longer(binary, point, default, 1)[0]["tps"] - 1
    print(f"{error:+7.1%}  {point}", flush=True)
    return "right" if abs(error) <= TOLERANCE else "wrong"


def holds(interval: list[float], value: float) -> bool:
    return interval[0] <= value <= interval[1]


def coverage_of(binary: Path, pair: str) -> tuple[float, float]:
    """The shares of the throughputs' and of the ratios' intervals that hold the value of the long runs."""
    sweeps = [simulate(binary, pair, f"--seed={seed}") for seed in range(1, SEEDS + 1)]
    long = simulate_longer(binary, pair, sweeps[0][0], LONG_RUNS)
    both = [(point, truth["tps"]) for sweep in sweeps for point, truth in zip(sweep, long)]
    throughputs = statistics.mean(holds(point["ci"], tps) for point, tps in both)
    ratios = statistics.mean(holds(sweep[1]["ratio"]["ci"], long[1]["ratio"]["value"]) for sweep in sweeps)
    bias = statistics.mean(point["tps"] / tps - 1 for point, tps in both)
    worst = max(abs(point["tps"] / tps - 1) for point, tps in both)
    print(f"throughputs {throughputs:4.0%}  ratios {ratios:4.0%}  bias {bias:+.2%}  worst {worst:.1%}",
          pair, flush=True)
    return throughputs, ratios


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--binary", type=Path, default=Path(__file__).resolve().parents[1] / "build/contend")
    parser.add_argument("--coverage", action="store_true", help="check the intervals")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    arguments = parser.parse_args()
    binary = arguments.binary.resolve()
    if not binary.is_file():
        parser.error(f"{binary} does not exist; build contend first, or give --binary")
    with ThreadPoolExecutor(arguments.jobs) as pool:
        if arguments.coverage:
            throughputs, ratios = zip(*pool.map(lambda pair: coverage_of(binary, pair), PAIRS))
            print(f"The intervals hold {statistics.mean(throughputs):.0%} of the throughputs and "
                  f"{statistics.mean(ratios):.0%} of the ratios.")
            return
        verdicts = list(pool.map(lambda point: verdict_on(binary, point), POINTS))
    print(f"Of {len(POINTS)} default points, {verdicts.count('right')} are within {TOLERANCE:.0%}, "
          f"{verdicts.count('marked')} are marked, and {verdicts.count('wrong')} are off without a mark.")


if __name__ == "__main__":
    main()
