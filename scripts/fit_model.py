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


def equal_weights(model: Surrogate) -> dict[str, float]:
    return {cell.table: 1 for cell in model.cells}


def report(stage: str, model: Surrogate) -> None:
    print(f"{stage}: the median error is {np.median(np.abs(model.errors)):.1%}", file=sys.stderr)


def improve(simulator: Simulator, cells: list[tables.Cell], fit: Vector) -> Surrogate:
    """Measures the slopes once, and steps along them twice."""
    model = surrogate.measure(simulator, cells, fit)
    report("before", model)
    for _ in range(2):
        model = surrogate.moved_to(simulator, model, model.solve(equal_weights(model)))
        report("after a step", model)
    return model


def fit_model(simulator: Simulator, rounds: int) -> Surrogate:
    """The coherence rules are fitted to the primitives first. Those tables stay in when PostgreSQL's join."""
    cells = tables.fitted_cells()
    model = improve(simulator, [cell for cell in cells if cell.group == "primitive"], 0 * SPREADS)
    for _ in range(rounds):
        model = improve(simulator, cells, model.around)
    return model


def alternative_fits(model: Surrogate) -> list[Vector]:
    """Each weighs the tables at random, and starts from random values within the unknowns' spreads."""
    random = np.random.default_rng(1)
    return [model.solve({table: random.exponential() ** 0.5 for table in equal_weights(model)},
                        random.standard_normal(SPREADS.shape) * SPREADS) for _ in range(ALTERNATIVES)]


def spread_of_ratios(model: Surrogate, fits: list[Vector]) -> float:
    above, below = surrogate.ratio_pairs(model.cells)
    errors = np.array([model.errors_at(fit) for fit in fits])
    return float(np.median(np.std(errors[:, above] - errors[:, below], axis=0)))


def predict_left_out(simulator: Simulator, model: Surrogate) -> scores.Predictions:
    predictions: scores.Predictions = {}
    cells = tables.scored_cells()
    for processor in dict.fromkeys(processor_of(cell.machine) for cell in cells):
        fit = model.solve({cell.table: processor_of(cell.machine) != processor for cell in model.cells})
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
        path.write_text("{\n" + ",\n".join(f'  "{key}": {spread(value)}' for key, value in document.items()) + "\n}\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--binary", type=Path, default=ROOT / "build" / "contend")
    parser.add_argument("--cache", type=Path, default=ROOT / "build" / "fit-cache",
                        help="where finished simulations are kept, so that a fit can be resumed")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--rounds", type=int, default=2, help="how often the slopes are measured on all tables")
    arguments = parser.parse_args()
    if not arguments.binary.is_file():
        parser.error(f"{arguments.binary} does not exist; build contend first, or give --binary")
    arguments.cache.mkdir(parents=True, exist_ok=True)
    simulator = Simulator(arguments.binary, arguments.cache, arguments.jobs,
                          hashlib.sha256(arguments.binary.read_bytes()).hexdigest())

    model = fit_model(simulator, arguments.rounds)
    alternatives = alternative_fits(model)
    write_profiles(model, alternatives)
    write_scores(*scores.accuracy(simulator.predict(tables.scored_cells(), model.around),
                                  predict_left_out(simulator, model), spread_of_ratios(model, alternatives)))


if __name__ == "__main__":
    main()
