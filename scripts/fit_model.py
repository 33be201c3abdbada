#!/usr/bin/env python3
"""Fits the simulator to the tables in results/published, and scores it with each processor left out in turn.

It writes the built-in machines, src/catalog/model_error.json and results/accuracy.json. Commit them as they
are, build again, and run scripts/generate_docs.py. docs/accuracy.md explains the method.
"""
import argparse
import hashlib
import json
import os
import sys
from pathlib import Path

import numpy as np

from model import machines, scores, surrogate, tables
from model.machines import SPREADS, Vector, processor_of
from model.simulation import Simulator
from model.surrogate import Surrogate

ROOT = Path(__file__).resolve().parents[1]
ALTERNATIVES = 5
DAMPING = 1.0


def descend(simulator: Simulator, model: Surrogate, steps: int, name: str) -> Surrogate:
    """Steps along the slopes. A step that real simulations do not confirm is dropped, and the next is shorter."""
    damping = DAMPING
    for _ in range(steps):
        trial = surrogate.moved_to(simulator, model, model.solve(damping))
        if trial.cost() < model.cost():
            model = trial
        else:
            damping *= 2.5
        print(f"{name}: the cost is {model.cost():.0f}, and the median error {np.median(np.abs(model.errors)):.1%}",
              file=sys.stderr)
    return model


def alternative_fits(model: Surrogate) -> list[Vector]:
    """Each weighs the tables at random, and starts from random values within the unknowns' spreads."""
    random = np.random.default_rng(1)
    names = dict.fromkeys(cell.table for cell in model.cells)
    return [model.solve(DAMPING, {table: random.exponential() ** 0.5 for table in names},
                        random.standard_normal(SPREADS.shape) * SPREADS) for _ in range(ALTERNATIVES)]


def spread_of_ratios(model: Surrogate, fits: list[Vector]) -> float:
    above, below = model.pairs
    errors = np.array([model.errors_at(fit) for fit in fits])
    return float(np.median(np.std(errors[:, above] - errors[:, below], axis=0)))


def predict_left_out(simulator: Simulator, start: Surrogate, steps: int) -> scores.Predictions:
    """Each refit begins at the start values, and never sees a cell of its processor."""
    predictions: scores.Predictions = {}
    cells = tables.scored_cells()
    for processor in dict.fromkeys(processor_of(cell.machine) for cell in cells):
        others = start.only({cell.table for cell in start.cells if processor_of(cell.machine) != processor})
        fit = descend(simulator, others, steps, f"without {processor}").solve(DAMPING)
        predictions |= simulator.predict([cell for cell in cells if processor_of(cell.machine) == processor], fit)
    return predictions


def write_profiles(model: Surrogate, alternatives: list[Vector]) -> None:
    fitted = {cell.machine for cell in model.cells}
    for machine in machines.HARDWARE["machines"]:
        text = machines.profile_text(machines.profile(machine, model.around, alternatives, fitted))
        (ROOT / "src" / "catalog" / "machines" / f"{machine}.json").write_text(text)


def write_scores(found: machines.Json, ranges: machines.Json) -> None:
    def spread(value: object) -> str:
        if not isinstance(value, list):
            return json.dumps(value)
        return "[\n" + ",\n".join(f"    {json.dumps(item)}" for item in value) + "\n  ]"

    for path, document in ((ROOT / "results" / "accuracy.json", found),
                           (ROOT / "src" / "catalog" / "model_error.json", ranges)):
        lines = [f'  "{key}": {spread(value)}' for key, value in document.items()]
        path.write_text("{\n" + ",\n".join(lines) + "\n}\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--binary", type=Path, default=ROOT / "build" / "contend")
    parser.add_argument("--cache", type=Path, default=ROOT / "build" / "fit-cache",
                        help="where finished simulations are kept, so that a fit can be resumed")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--steps", type=int, default=3, help="how many steps of the fit are simulated")
    parser.add_argument("--left-out-steps", type=int, default=0,
                        help="the same for each refit, which ends with one more step that is not")
    arguments = parser.parse_args()
    if not arguments.binary.is_file():
        parser.error(f"{arguments.binary} does not exist; build contend first, or give --binary")
    arguments.cache.mkdir(parents=True, exist_ok=True)
    simulator = Simulator(arguments.binary, arguments.cache, arguments.jobs,
                          hashlib.sha256(arguments.binary.read_bytes()).hexdigest())

    start = surrogate.measure(simulator, tables.fitted_cells())
    model = descend(simulator, start, arguments.steps, "all tables")
    alternatives = alternative_fits(model)
    write_profiles(model, alternatives)
    found, ranges = scores.accuracy(simulator.predict(tables.scored_cells(), model.around),
                                    predict_left_out(simulator, start, arguments.left_out_steps),
                                    spread_of_ratios(model, alternatives))
    write_scores({"fitted_values": machines.listed_values(model.around), **found}, ranges)


if __name__ == "__main__":
    main()
