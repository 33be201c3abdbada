"""Least squares on a linear stand-in for the simulator.

A simulation is noisy and takes a good part of a second, so the optimizer does not call it. Each cell's error
is measured once, and its slope in each unknown by a large step. The optimizer then works on those lines. It
needs no further simulation to fit again without a machine, or with the tables weighted differently.
"""
import math
from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import least_squares

from .machines import SPREADS, UNKNOWNS, Vector, row_of
from .simulation import Simulator
from .tables import Cell

STEP = 0.4  # in the logarithm of an unknown
NOISE = 3  # times the median change of a cell
TRUSTED = 0.6  # how far the lines are followed
OUTLIER = 0.15  # A larger error counts less and less.
# How much a table counts against the spreads of the unknowns, and a ratio between columns against a cell.
TABLE_WEIGHT = {"corpus": 25.0, "mail": 18.0, "primitive": 14.0}
RATIO_WEIGHT = 1.5


@dataclass(frozen=True)
class Surrogate:
    cells: list[Cell]
    around: Vector  # the fit at which it was measured
    errors: Vector  # the logarithm of simulated over published, by cell
    slopes: Vector  # by cell and unknown

    def errors_at(self, fit: Vector) -> Vector:
        moved = fit - self.around
        shifts = moved[0] + moved[[row_of(cell.machine) for cell in self.cells]]
        return np.asarray(self.errors + (self.slopes * shifts).sum(axis=1))

    def solve(self, weights: dict[str, float], centre: Vector | None = None) -> Vector:
        """`weights` is by table. `centre` moves the starting values, which hold unknowns that no cell fixes."""
        sizes = Counter(cell.table for cell in self.cells)
        scale = np.array([weights[cell.table] * TABLE_WEIGHT[cell.group] / math.sqrt(sizes[cell.table])
                          for cell in self.cells])
        above, below = ratio_pairs(self.cells)
        free = SPREADS > 0
        centres = (np.zeros_like(SPREADS) if centre is None else centre)[free]

        def as_fit(values: Vector) -> Vector:
            fit = np.zeros_like(SPREADS)
            fit[free] = values
            return fit

        def softened(errors: Vector) -> Vector:
            return np.asarray(errors / (1 + (errors / OUTLIER) ** 2) ** 0.25)

        def residuals(values: Vector) -> Vector:
            errors = self.errors_at(as_fit(values))
            return np.concatenate([scale * softened(errors),
                                   RATIO_WEIGHT * scale[above] * softened(errors[above] - errors[below]),
                                   (values - centres) / SPREADS[free]])

        # A family without data must be free to fall back on the common values, however far they are.
        has_data = {0} | {row_of(cell.machine) for cell in self.cells if weights[cell.table] > 0}
        reach = np.array([[TRUSTED if row in has_data else np.inf] for row in range(len(SPREADS))]) + 0 * SPREADS
        start = self.around[free]
        return as_fit(least_squares(residuals, start, bounds=(start - reach[free], start + reach[free])).x)


def ratio_pairs(cells: list[Cell]) -> tuple[list[int], list[int]]:
    """The places of the cells that have an anchor column, and of that column's cells in the same rows."""
    places = {(cell.table, cell.column, cell.row): place for place, cell in enumerate(cells)}
    pairs = [(place, places[key]) for place, cell in enumerate(cells)
             if cell.anchor and cell.anchor.column != cell.column
             and (key := (cell.table, cell.anchor.column, cell.row)) in places]
    return [above for above, _ in pairs], [below for _, below in pairs]


def errors_of(simulator: Simulator, cells: list[Cell], fit: Vector) -> Vector:
    predicted = simulator.predict(cells, fit, for_fitting=True)
    return np.log([predicted[cell] / cell.published for cell in cells])


def measure(simulator: Simulator, cells: list[Cell], fit: Vector) -> Surrogate:
    """A cell belongs to one family, so one step in all families at once gives every cell's slope."""
    works = simulator.works(cells, fit)
    anchors = list(works)
    runs = cells + anchors
    base = np.log(simulator.glance(runs, fit, works))
    changes = np.full((len(runs), len(UNKNOWNS)), np.nan)
    for number, unknown in enumerate(UNKNOWNS):
        moved = fit.copy()
        moved[0, number] += STEP
        places = [place for place, cell in enumerate(runs) if unknown.coherence or cell.group != "primitive"]
        changes[places, number] = np.log(simulator.glance([runs[place] for place in places], moved, works)) - base[places]

    # Most unknowns do nothing to a given cell, so its typical change is noise, which is taken off the others.
    changes -= np.nanmedian(changes, axis=1, keepdims=True)
    noise = NOISE * np.nanmedian(np.abs(changes), axis=1, keepdims=True)
    slopes = np.nan_to_num(changes ** 3 / (changes ** 2 + noise ** 2 + 1e-12)) / STEP

    # Whatever an unknown does to an anchor is taken back by solving `work` again.
    more_work = {anchor: scaled(work, math.exp(STEP)) for anchor, work in works.items()}
    by_work = (np.log(simulator.glance(runs, fit, more_work)) - base) / STEP
    for place, cell in enumerate(cells):
        if cell.anchor:
            anchor = runs.index(cell.anchor, len(cells))
            slopes[place] -= by_work[place] * slopes[anchor] / by_work[anchor]
    return Surrogate(cells, fit, errors_of(simulator, cells, fit), slopes[:len(cells)])


def moved_to(simulator: Simulator, surrogate: Surrogate, fit: Vector) -> Surrogate:
    """Measures the errors again, and keeps the slopes."""
    return replace(surrogate, around=fit, errors=errors_of(simulator, surrogate.cells, fit))


def scaled(duration: str, factor: float) -> str:
    number = duration.rstrip("nums")
    return f"{float(number) * factor:.2f}{duration[len(number):]}"
