#!/usr/bin/env python3
"""Fits the simulator to the tables in results/published, and scores it with each processor left out in turn.

It writes the built-in machines, src/catalog/model_error.json and results/accuracy.json. Commit them as they
are, build again, and run scripts/generate_docs.py. docs/accuracy.md explains the method.
"""
import argparse
import hashlib
import json
import math
import os
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

from model import machines, scores, surrogate, tables
from model.machines import SPREADS, UNKNOWNS, Vector, processor_of, row_of
from model.simulation import Simulator
from model.surrogate import Surrogate

ROOT = Path(__file__).resolve().parents[1]
ALTERNATIVES = 5
# Slopes cannot see across a collapse, so each family is also tried with this rule nearly off.
FEWER_BROADCASTS = np.tile([-math.log(8) * (unknown.name == "broadcast_ns") for unknown in UNKNOWNS],
                           (len(SPREADS), 1))


def equal_weights(model: Surrogate) -> dict[str, float]:
    return {cell.table: 1 for cell in model.cells}


def report(stage: str, model: Surrogate) -> None:
    print(f"{stage}: the median error is {np.median(np.abs(model.errors)):.1%}", file=sys.stderr)


def descend(simulator: Simulator, model: Surrogate, steps: int) -> Surrogate:
    """Steps along the slopes. A step that does harm is halved, or dropped."""
    weights = equal_weights(model)
    for _ in range(steps):
        step = model.solve(weights) - model.around
        trials = (surrogate.moved_to(simulator, model, model.around + share * step) for share in (1, 0.5))
        model = next((trial for trial in trials if trial.cost(weights) < model.cost(weights)), model)
        report("after a step", model)
    return model


def try_by_family(simulator: Simulator, model: Surrogate, step: Vector) -> Surrogate:
    """Each family keeps its own row of the step if that helps. The common values stay."""
    weights = equal_weights(model)
    moved = model.around.copy()
    moved[1:] += step[1:]
    trial = surrogate.moved_to(simulator, model, moved)
    rows = np.array([row_of(cell.machine) for cell in model.cells])
    for row in sorted(set(rows)):
        fit = model.around.copy()
        fit[row] = moved[row]
        changed = replace(model, around=fit, errors=np.where(rows == row, trial.errors, model.errors))
        model = min(model, changed, key=lambda each: each.cost(weights))
    report("after a step for each family", model)
    return model


def fit_model(simulator: Simulator, rounds: int) -> Surrogate:
    """The coherence rules are fitted to the primitives first. Those tables stay in when PostgreSQL's join."""
    cells = tables.fitted_cells()
    primitives = [cell for cell in cells if cell.group == "primitive"]
    model = descend(simulator, surrogate.measure(simulator, primitives, 0 * SPREADS), 2)
    for _ in range(rounds):
        model = descend(simulator, surrogate.measure(simulator, cells, model.around), 2)
        model = try_by_family(simulator, model, FEWER_BROADCASTS)
        for share in (1, 0.5, 0.5):
            step = model.solve(equal_weights(model)) - model.around
            model = try_by_family(simulator, model, share * step)
    return model


def alternative_fits(model: Surrogate) -> list[Vector]:
    """Each weighs the tables at random, and starts from random values within the unknowns' spreads."""
    random = np.random.default_rng(1)
    return [model.solve({table: random.exponential() ** 0.5 for table in equal_weights(model)},
                        random.standard_normal(SPREADS.shape) * SPREADS) for _ in range(ALTERNATIVES)]


def spread_of_ratios(model: Surrogate, fits: list[Vector]) -> float:
    above, below = model.pairs
    errors = np.array([model.errors_at(fit) for fit in fits])
    return float(np.median(np.std(errors[:, above] - errors[:, below], axis=0)))


def predict_left_out(simulator: Simulator, model: Surrogate) -> scores.Predictions:
    predictions: scores.Predictions = {}
    cells = tables.scored_cells()
    for processor in dict.fromkeys(processor_of(cell.machine) for cell in cells):
        fit = model.solve({cell.table: processor_of(cell.machine) != processor for cell in model.cells})
        its_cells = [cell for cell in cells if processor_of(cell.machine) == processor]
        predictions |= simulator.predict(its_cells, fit)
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
    parser.add_argument("--rounds", type=int, default=1,
                        help="how often the slopes are measured on all tables")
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
