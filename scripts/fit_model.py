#!/usr/bin/env python3
"""Fits the simulator to the tables in results/published, and scores it with each processor left out in turn.

It writes the built-in machines, src/catalog/model_error.json and results/accuracy.json. Commit them as they
are, build again, and run scripts/generate_docs.py. Run it after any change to the simulator or to the
engine's common code; tests/cli/test_accuracy.py fails until you do. It takes about 40 minutes of CPU.

It measures each cell's slope in each unknown, solves by least squares, and keeps a step only if real
simulations confirm it. docs/accuracy.md says how a table is scored.
"""
import argparse
import hashlib
import os
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

from model import machines, scores, surrogate, tables
from model.machines import Vector, processor_of
from model.simulation import Simulator
from model.surrogate import PRIOR_SPREADS, Surrogate

ROOT = Path(__file__).resolve().parents[1]
ALTERNATIVES = 5
DAMPING = 0.7


def descend(simulator: Simulator, model: Surrogate, steps: int, name: str) -> Surrogate:
    for _ in range(steps):
        model = surrogate.step(simulator, model, DAMPING)
        error = np.median(np.abs(model.errors))
        print(f"{name}: the cost is {model.cost():.0f}, and the median error {error:.1%}", file=sys.stderr)
    return model


def alternative_fits(model: Surrogate) -> list[Vector]:
    """Each weighs the tables at random, and starts from random values within the unknowns' spreads."""
    random = np.random.default_rng(1)
    names = dict.fromkeys(cell.table for cell in model.cells)
    return [model.solve(DAMPING, {table: random.exponential() ** 0.5 for table in names},
                        random.standard_normal(PRIOR_SPREADS.shape) * PRIOR_SPREADS)
            for _ in range(ALTERNATIVES)]


def spread_of_ratios(model: Surrogate, fits: list[Vector]) -> float:
    above, below = model.pairs
    errors = np.array([model.errors_at(fit) for fit in fits])
    return float(np.median(np.std(errors[:, above] - errors[:, below], axis=0)))


def refit(simulator: Simulator, start: Surrogate, steps: int, processor: str) -> Vector:
    """It begins at the start values, and never sees a cell of this processor."""
    others = start.only({cell.table for cell in start.cells if processor_of(cell.machine) != processor})
    return descend(simulator, others, steps, f"without {processor}").solve(DAMPING)


def write_profiles(model: Surrogate, alternatives: list[Vector]) -> None:
    fitted = {cell.machine for cell in model.cells}
    for machine in machines.HARDWARE["machines"]:
        text = machines.profile_text(machines.profile(machine, model.around, alternatives, fitted))
        (ROOT / "src" / "catalog" / "machines" / f"{machine}.json").write_text(text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--binary", type=Path, default=ROOT / "build" / "contend")
    parser.add_argument("--cache", type=Path, default=ROOT / "build" / "fit-cache",
                        help="where finished simulations are kept, so that a fit can be resumed")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--steps", type=int, default=2, help="how many steps of all values are simulated")
    parser.add_argument("--family-steps", type=int, default=3,
                        help="how many steps of the families then follow")
    parser.add_argument("--left-out-steps", type=int, default=0,
                        help="how many steps of each refit are simulated; it ends with one more that is not")
    arguments = parser.parse_args()
    if not arguments.binary.is_file():
        parser.error(f"{arguments.binary} does not exist; build contend first, or give --binary")
    arguments.cache.mkdir(parents=True, exist_ok=True)
    simulator = Simulator(arguments.binary, arguments.cache, arguments.jobs,
                          hashlib.sha256(arguments.binary.read_bytes()).hexdigest())

    start = surrogate.measure(simulator, tables.fitted_cells())
    model = descend(simulator, start, arguments.steps, "all values")
    # A step across a collapse spoils the slopes, so the families begin with the measured ones again.
    model = descend(simulator, replace(model, slopes=start.slopes, is_common_fixed=True),
                    arguments.family_steps, "the families")
    alternatives = alternative_fits(model)
    write_profiles(model, alternatives)

    cells = tables.scored_cells()
    left_out: scores.Predictions = {}
    refits = {}
    for machine in dict.fromkeys(cell.machine for cell in cells):
        fit = refit(simulator, start, arguments.left_out_steps, processor_of(machine))
        left_out |= simulator.predict([cell for cell in cells if cell.machine == machine], fit)
        refits[machine] = machines.fitted_values(machine, fit)
    spread = spread_of_ratios(model, alternatives)
    found, ranges = scores.accuracy(simulator.predict(cells, model.around), left_out, spread)
    scores.write(ROOT / "src" / "catalog" / "model_error.json", ranges)
    scores.write(ROOT / "results" / "accuracy.json",
                 {"fitted_values": machines.listed_values(model.around), "spread_of_fits": round(spread, 4),
                  "refits": refits, **found})


if __name__ == "__main__":
    main()
