#!/usr/bin/env python3
"""Fits a built-in profile's figures, and the engine's shared costs, to published tables.

Each round simulates a few rows of the tables at randomly perturbed figures, fits a line to every cell's
error over all trials so far, and steps to the optimum. Perturbing all figures at once averages out the
simulator's noise, which finite differences would amplify. No figure belongs to a variant or a client count.
"""
import argparse
import json
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

ROOT = Path(__file__).resolve().parents[1]
PROFILES = ROOT / "src" / "machine" / "profiles"
Vector = NDArray[np.float64]

SPREAD = 0.2  # of a perturbation, in the logarithm
LONGEST_STEP = 0.35
RATIO_WEIGHT = 1.5
OUTLIER = 0.08  # an error beyond this counts less and less
PULL_TO_START = 0.05


@dataclass(frozen=True)
class Fit:
    figures: list[str]  # of the profile, or cost.NAME
    rows: dict[str, list[int]]  # by table


FITS = {
    "xeon-8354h-2s": Fit(
        ["speed", "sibling_slowdown", "full_socket_slowdown", "remote_slowdown", "remote_occupancy_ns",
         "interconnect_ns", "semaphore_call_ns", "wake_up_ns", "cache_refill_ns", "wake_preemption_chance",
         "cost.mapping_lookup", "cost.mapping_change", "cost.file_call"],
        {"retag-xeon-8354h-2s-128mb": [2, 17, 53, 107, 191, 353],
         "retag-xeon-8354h-2s-1gb": [2, 17, 107, 191, 353],
         "retag-xeon-8354h-1s-1gb": [2, 17, 83, 353]}),
    "i7-1165g7": Fit(
        ["speed", "sibling_slowdown", "full_socket_slowdown", "semaphore_call_ns", "wake_up_ns",
         "cache_refill_ns", "wake_preemption_chance"],
        {"retag-i7-1165g7-128mb": [1, 3, 7, 27, 107, 239, 397],
         "retag-i7-1165g7-1gb": [1, 3, 7, 27, 107, 397]}),
    "xeon-8168-2s": Fit(
        ["speed", "sibling_slowdown", "full_socket_slowdown", "remote_slowdown", "scan_entry_ns",
         "broadcast_ns", "cache_refill_ns"],
        {"snapshot-xeon-8168-2s": [5, 20, 35, 60, 80, 300, 2000, 7500]}),
}


def starting_values(binary: str, profile: str, figures: list[str]) -> Vector:
    def ask(*arguments: str) -> Any:
        return json.loads(subprocess.run([binary, "list", *arguments, "--format", "json"], check=True,
                                         capture_output=True).stdout)

    known = {name: figure["value"] for name, figure in ask("machines", profile)["figures"].items()}
    for setting in ask("settings")["settings"]:
        if time := re.fullmatch(r"(\d+)(ns|us)", setting["default"] or ""):
            known[setting["name"]] = int(time[1]) * (1000 if time[2] == "us" else 1)
    return np.array([known[name] for name in figures], dtype=float)


class Problem:
    """A point is the logarithm of each figure over its starting value. A slowdown counts from 1."""

    def __init__(self, binary: str, profile: str, options: list[str]) -> None:
        self.binary, self.options, self.fit = binary, options, FITS[profile]
        self.floor = np.array([float(name.endswith("slowdown")) for name in self.fit.figures])
        self.start = starting_values(binary, profile, self.fit.figures)

    def values(self, point: Vector) -> dict[str, float]:
        values = self.floor + (self.start - self.floor) * np.exp(point)
        return {name: float(f"{min(value, 1) if name.endswith('chance') else value:.3g}")
                for name, value in zip(self.fit.figures, values)}

    def simulate(self, table: Any, clients: list[int], point: Vector, seed: int) -> Any:
        settings = [f"{key}={value}" for key, value in table["settings"].items()]
        settings += [f"{name}={value}ns" if name.startswith("cost.") else f"machine.{name}={value}"
                     for name, value in self.values(point).items()]
        command = [self.binary, "sweep", table["experiment"], "--machine", table["machine"],
                   "--variants", ",".join(table["columns"][1:]), "--clients", ",".join(map(str, clients)),
                   "--repeats", "1", "--seed", str(seed), "--format", "json", *self.options]
        command += [f"--set={setting}" for setting in settings]
        return json.loads(subprocess.run(command, check=True, capture_output=True).stdout)["rows"]

    def errors(self, point: Vector, seed: int) -> Vector:
        errors: list[float] = []
        for name, clients in self.fit.rows.items():
            table = json.loads((ROOT / "results" / "published" / f"{name}.json").read_text())
            published = {row[0]: row for row in table["rows"]}
            for row in self.simulate(table, clients, point, seed):
                cells = [np.log(row[i] / published[row[0]][i]) for i in range(1, len(row))
                         if not is_excluded(table, table["columns"][i], row[0])]
                errors += cells + [RATIO_WEIGHT * (cell - cells[0]) for cell in cells[1:]]
        return np.array(errors)


def is_excluded(table: Any, column: str, clients: int) -> bool:
    return any(part["column"] == column and part["clients_from"] <= clients <= part["clients_to"]
               for part in table.get("excluded", []))


def step_from(centre: Vector, points: Vector, errors: Vector) -> Vector:
    offsets = points - centre
    nearness = np.exp(-np.mean(offsets ** 2, axis=1) / (4 * SPREAD ** 2))[:, None]
    design = np.hstack([np.ones((len(points), 1)), offsets]) * nearness
    ridge = np.diag([0] + [0.02] * len(centre))
    model = np.linalg.solve(design.T @ design + ridge, design.T @ (errors * nearness))
    here, slopes = model[0], model[1:].T
    step = np.zeros_like(centre)
    for _ in range(20):
        weights = 1 / (1 + ((here + slopes @ step) / OUTLIER) ** 2)
        normal = slopes.T @ (weights[:, None] * slopes) + (PULL_TO_START + 0.1) ** 2 * np.eye(len(centre))
        step = -np.linalg.solve(normal, slopes.T @ (weights * here) + PULL_TO_START ** 2 * centre)
    return np.asarray(step * min(1, LONGEST_STEP / np.max(np.abs(step))))


def write_profile(profile: str, values: dict[str, float]) -> None:
    path = PROFILES / f"{profile}.json"
    text = path.read_text()
    for name, value in values.items():
        text, found = re.subn(rf'("{name}": {{"value": )[^,]+', rf"\g<1>{value:g}", text)
        if not found:
            print(f"set {name} to {value:g} by hand: it is not in {path.name}")
    path.write_text(text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to `contend sweep`.")
    parser.add_argument("profile", choices=FITS)
    parser.add_argument("--rounds", type=int, default=4)
    parser.add_argument("--trials", type=int, default=12, help="in each round")
    parser.add_argument("--binary", default=str(ROOT / "build" / "contend"))
    parser.add_argument("--write", action="store_true", help="put the result into the profile")
    arguments, options = parser.parse_known_args()
    problem = Problem(arguments.binary, arguments.profile, options)
    random = np.random.default_rng(1)
    centre = np.zeros(len(problem.start))
    points: list[Vector] = []
    errors: list[Vector] = []
    for round_number in range(arguments.rounds + 1):
        last = round_number == arguments.rounds
        for trial in range(1 if last else arguments.trials):
            points.append(centre + (SPREAD * random.choice([-1, 1], len(centre)) if trial else 0))
            errors.append(problem.errors(points[-1], seed=len(points)))
            if trial == 0:
                print(f"median error {np.median(np.abs(errors[-1])):.3f} at {problem.values(centre)}",
                      flush=True)
        if not last:
            centre = centre + step_from(centre, np.array(points), np.array(errors))
    if arguments.write:
        write_profile(arguments.profile, problem.values(centre))


if __name__ == "__main__":
    main()
