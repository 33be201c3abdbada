"""The errors of the predictions, by the method in docs/accuracy.md, and the model's ranges that follow."""
import json
import math
from collections import Counter
from pathlib import Path
from statistics import median

import numpy as np

from .machines import Json, Vector, processor_of
from .surrogate import ratio_pairs
from .tables import NOT_FITTED, Cell

COVERAGE = 0.8
CLEAR_GAIN = 1.2
NO_GAIN = 1.05
NEAR_TIE = 0.1  # in the logarithm of a ratio
RIGHT_DIRECTION = 0.95
NOTABLE_GAIN = 1.15
LEAST_DIFFERENCE = 0.02  # Repeats on one real machine differ by as much.
# A ratio that points the wrong way beyond this comes from a flaw of the model, which no limit filters out.
MAX_LEAST_RATIO = 1.5
KNOWN_ERROR = 0.25  # A sweep names a table of its machine and workload that is further off.

Predictions = dict[Cell, float]
Ratios = list[tuple[Cell, float, float]]  # as simulated, and as published


def select(predictions: Predictions, table: str) -> Predictions:
    return {cell: tps for cell, tps in predictions.items() if cell.table == table}


def ratios_of(predictions: Predictions) -> Ratios:
    """Each cell over its anchor column: as simulated, and as published."""
    cells = list(predictions)
    return [(cells[above], predictions[cells[above]] / predictions[cells[below]],
             cells[above].published / cells[below].published) for above, below in zip(*ratio_pairs(cells))]


def typical(errors: list[float]) -> float | None:
    return round(median(errors), 4) if errors else None


def score_table(predictions: Predictions) -> Json:
    def gain(ratio: float) -> float:
        return max(ratio, 1 / ratio)

    def contradicts(clear: float, other: float) -> bool:
        return gain(clear) > CLEAR_GAIN and (gain(other) < NO_GAIN or (clear - 1) * (other - 1) < 0)

    ratios = [(ours, theirs) for _, ours, theirs in ratios_of(predictions)]
    gaps = [abs(ours - theirs) for ours, theirs in ratios if gain(theirs) > NO_GAIN]
    return {"error": typical([abs(tps / cell.published - 1) for cell, tps in predictions.items()]),
            "ratio_error": typical([abs(ours / theirs - 1) for ours, theirs in ratios]),
            "ratio_gap": typical(gaps),
            "false_gains": sum(contradicts(ours, theirs) for ours, theirs in ratios),
            "missed_gains": sum(contradicts(theirs, ours) for ours, theirs in ratios)}


def weights_of(predictions: Predictions) -> list[float]:
    """Every processor counts alike, and so does every table of one."""
    cells = Counter(cell.table for cell in predictions)
    processors = {cell.table: processor_of(cell.machine) for cell in predictions}
    tables = Counter(processors.values())
    return [1 / (cells[cell.table] * tables[processors[cell.table]] * len(tables)) for cell in predictions]


def narrowest(values: Vector, weights: Vector) -> tuple[float, float]:
    """The narrowest interval that includes 0 and holds enough of the weight."""
    order = np.argsort(values)
    below = np.concatenate([[0], np.cumsum(weights[order])]) / weights.sum()
    ends = np.searchsorted(below, below[:-1] + COVERAGE) - 1
    intervals = [(min(0.0, float(values[order[first]])), max(0.0, float(values[order[last]])))
                 for first, last in enumerate(ends) if last < len(values)]
    return min(intervals, key=lambda interval: interval[1] - interval[0])


def throughput_range(left_out: Predictions) -> tuple[float, float]:
    """A range of published over simulated throughput."""
    errors = np.log([cell.published / tps for cell, tps in left_out.items()])
    low, high = np.exp(narrowest(errors, np.array(weights_of(left_out))))
    return math.floor(100 * low) / 100, math.ceil(100 * high) / 100


def coverage(left_out: Predictions) -> float:
    """Each processor's cells are held against a range that was made without them."""
    ranges = {processor: throughput_range({cell: tps for cell, tps in left_out.items()
                                           if processor_of(cell.machine) != processor})
              for processor in {processor_of(cell.machine) for cell in left_out}}
    held_to = [ranges[processor_of(cell.machine)] for cell in left_out]
    inside = [low <= cell.published / tps <= high
              for (low, high), (cell, tps) in zip(held_to, left_out.items())]
    return round(float(np.dot(inside, weights_of(left_out))), 4)


def quantile(values: Vector, weights: Vector, share: float) -> float:
    order = np.argsort(values)
    return float(values[order][np.searchsorted(np.cumsum(weights[order]), share * weights.sum())])


def ratio_range(ratios: Ratios, spread_of_fits: float) -> Json:
    """The error of a ratio's logarithm is a floor, taken from near ties, and a share of that logarithm.

    A difference may be overstated by one share and understated by another. Every column counts alike.
    """
    rows = Counter((cell.table, cell.column) for cell, _, _ in ratios)
    weights = np.array([1 / rows[cell.table, cell.column] for cell, _, _ in ratios])
    sizes = np.log([ours for _, ours, _ in ratios])
    errors = np.log([ours / theirs for _, ours, theirs in ratios])
    ties = np.abs(sizes) < NEAR_TIE
    floor = math.hypot(quantile(np.abs(errors[ties]), weights[ties], COVERAGE), spread_of_fits)
    shares = (np.sign(errors) * np.maximum(np.abs(errors) - floor, 0))[~ties] / sizes[~ties]
    under, over = narrowest(shares, weights[~ties])
    return {"ratio_floor": round(floor, 3), "ratio_overstated": round(over, 3),
            "ratio_understated": round(abs(under), 3)}


def has_right_direction(ours: float, theirs: float) -> bool:
    return (ours - 1) * (theirs - 1) > 0


def direction_floor(ratios: Ratios) -> float:
    """The least logarithm of a ratio beyond which its direction is nearly always right, up to a limit."""
    def is_enough(floor: float) -> bool:
        beyond = [has_right_direction(ours, theirs) for _, ours, theirs in ratios
                  if abs(math.log(ours)) > floor]
        return sum(beyond) >= RIGHT_DIRECTION * len(beyond)

    sizes = sorted(max(LEAST_DIFFERENCE, abs(math.log(ours))) for _, ours, _ in ratios)
    return math.ceil(1000 * min(next(filter(is_enough, sizes)), math.log(MAX_LEAST_RATIO))) / 1000


def test_of_ratios(ratios: Ratios, spread_of_fits: float, widest: float) -> Json:
    """Each processor's ratios are judged by a floor and a range that were made without them."""
    called, found, inside = [], [], []
    for processor in dict.fromkeys(processor_of(cell.machine) for cell, _, _ in ratios):
        others = [ratio for ratio in ratios if processor_of(ratio[0].machine) != processor]
        floor, shares = direction_floor(others), ratio_range(others, spread_of_fits)
        for _, ours, theirs in (ratio for ratio in ratios if processor_of(ratio[0].machine) == processor):
            is_called, is_right = abs(math.log(ours)) > floor, has_right_direction(ours, theirs)
            called += [is_right] if is_called else []
            found += [is_called and is_right] if max(theirs, 1 / theirs) > NOTABLE_GAIN else []
            further = min(max(ours ** shares["ratio_understated"], 1 / widest), widest) * ours
            low, high = sorted([ours ** (1 - shares["ratio_overstated"]), further])
            margin = math.exp(shares["ratio_floor"])
            inside.append(low / margin <= theirs <= high * margin and (is_right or not is_called))
    return {name: round(sum(values) / len(values), 4) for name, values in
            (("ratio_coverage", inside), ("direction_right", called), ("gains_found", found))}


def ratios_between_subjects(predictions: Predictions) -> Ratios:
    """The tables of primitives have no anchors, so every two columns are compared."""
    return [(one, predictions[one] / predictions[other], one.published / other.published)
            for one in predictions for other in predictions
            if (one.table, one.row) == (other.table, other.row) and one.column < other.column]


def ranges_of(cells: Predictions, ratios: Ratios, spread_of_fits: float) -> Json:
    low, high = throughput_range(cells)
    return {"low": low, "high": high, "coverage": coverage(cells), **ratio_range(ratios, spread_of_fits),
            "direction_floor": direction_floor(ratios), **test_of_ratios(ratios, spread_of_fits, high / low)}


def accuracy(fitted: Predictions, left_out: Predictions, spread_of_fits: float) -> tuple[Json, Json]:
    """Returns the scores, and the ranges that contend shows."""
    engine = {cell: tps for cell, tps in left_out.items() if cell.group != "primitive"}
    subjects = {cell: tps for cell, tps in left_out.items() if cell.group == "primitive"}
    firsts = {cell.table: cell for cell in fitted}
    tables = [{"table": table, "group": cell.group, "machine": cell.machine,
               "in_fit": table not in NOT_FITTED, "fitted": score_table(select(fitted, table)),
               "left_out": score_table(select(left_out, table))}
              for table, cell in firsts.items()]
    scores = {"tables": tables,
              "cells": [[cell.table, cell.column, cell.row, cell.published, round(tps), round(left_out[cell])]
                        for cell, tps in fitted.items()]}

    def summary(table: Json) -> Json:
        worst = max(table["fitted"]["error"], table["fitted"]["ratio_error"] or 0)
        return {"table": table["table"], "machine": table["machine"], "in_fit": table["in_fit"],
                "workload": dict(firsts[table["table"]].settings).get("workload", "subjects"),
                **({"known_error": worst} if worst > KNOWN_ERROR else {})}

    return scores, {"tables": [summary(table) for table in tables],
                    "engine": ranges_of(engine, ratios_of(engine), spread_of_fits),
                    "subjects": ranges_of(subjects, ratios_between_subjects(subjects), spread_of_fits)}


def write(path: Path, document: Json) -> None:
    """With one line for each item of a list."""
    def spread(value: object) -> str:
        if not isinstance(value, list):
            return json.dumps(value)
        return "[\n" + ",\n".join(f"    {json.dumps(item)}" for item in value) + "\n  ]"

    lines = [f'  "{key}": {spread(value)}' for key, value in document.items()]
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n")
