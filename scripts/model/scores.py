"""The errors of the predictions, by the method in docs/accuracy.md, and the model's ranges that follow."""
import math
from collections import Counter
from statistics import median

import numpy as np

from .machines import Json, Vector, processor_of
from .surrogate import ratio_pairs
from .tables import NOT_FITTED, Cell

COVERAGE = 0.8
CLEAR_GAIN = 1.2
NO_GAIN = 1.05
NEAR_TIE = 0.1  # in the logarithm of a ratio

Predictions = dict[Cell, float]


def select(predictions: Predictions, table: str) -> Predictions:
    return {cell: tps for cell, tps in predictions.items() if cell.table == table}


def ratios_of(predictions: Predictions) -> list[tuple[Cell, float, float]]:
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


def ratio_range(ratios: list[tuple[Cell, float, float]], spread_of_fits: float) -> Json:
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


def ratios_between_subjects(predictions: Predictions) -> list[tuple[Cell, float, float]]:
    """The tables of primitives have no anchors, so every two columns are compared."""
    return [(one, predictions[one] / predictions[other], one.published / other.published)
            for one in predictions for other in predictions
            if (one.table, one.row) == (other.table, other.row) and one.column < other.column]


def accuracy(fitted: Predictions, left_out: Predictions, spread_of_fits: float) -> tuple[Json, Json]:
    """Returns the scores, and the ranges that contend shows."""
    engine = {cell: tps for cell, tps in left_out.items() if cell.group != "primitive"}
    subjects = {cell: tps for cell, tps in left_out.items() if cell.group == "primitive"}
    firsts = {cell.table: cell for cell in fitted}
    tables = [{"table": table, "group": cell.group, "machine": cell.machine,
               "in_fit": table not in NOT_FITTED, "fitted": score_table(select(fitted, table)),
               "left_out": score_table(select(left_out, table))}
              for table, cell in firsts.items()]
    scores = {"tables": tables, "coverage": {"engine": coverage(engine), "subjects": coverage(subjects)},
              "cells": [[cell.table, cell.column, cell.row, cell.published, round(tps), round(left_out[cell])]
                        for cell, tps in fitted.items()]}

    def ranges_of(cells: Predictions, ratios: list[tuple[Cell, float, float]]) -> Json:
        low, high = throughput_range(cells)
        return {"low": low, "high": high, **ratio_range(ratios, spread_of_fits)}

    return scores, {"fitted_tables": sorted(firsts.keys() - NOT_FITTED),
                    "engine": ranges_of(engine, ratios_of(engine)),
                    "subjects": ranges_of(subjects, ratios_between_subjects(subjects))}
