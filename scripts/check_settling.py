#!/usr/bin/env python3
"""Compares default simulated runs with runs that are ten times as long and have another seed.

A default run should lie within 5% of the long one, or else be marked as not steady. docs/accuracy.md has the
result. This takes a few minutes on two cores.
"""
import argparse
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from model.simulation import point_of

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


def simulate(binary: Path, point: str, *options: str) -> dict[str, Any]:
    experiment, column, machine, clients, *others = point.split()
    return point_of(binary, [experiment, "--variants", column, "--machine", machine, "--clients", clients,
                             *others, *options])


def verdict_on(binary: Path, point: str) -> str:
    default = simulate(binary, point)
    if not default["steady"]:
        print(f" marked  {point}", flush=True)
        return "marked"
    window_us = round(1e6 * default["runs"][0]["seconds"])
    long = simulate(binary, point, "--seed=2", f"--warmup={3 * window_us}us",
                    f"--duration={10 * window_us}us")
    error = default["tps"] / long["tps"] - 1
    print(f"{error:+7.1%}  {point}", flush=True)
    return "right" if abs(error) <= TOLERANCE else "wrong"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--binary", type=Path, default=Path(__file__).resolve().parents[1] / "build/contend")
    binary = parser.parse_args().binary
    if not binary.is_file():
        parser.error(f"{binary} does not exist; build contend first, or give --binary")
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        verdicts = list(pool.map(lambda point: verdict_on(binary, point), POINTS))
    print(f"Of {len(POINTS)} default runs, {verdicts.count('right')} are within {TOLERANCE:.0%}, "
          f"{verdicts.count('marked')} are marked, and {verdicts.count('wrong')} are off without a mark.")


if __name__ == "__main__":
    main()
