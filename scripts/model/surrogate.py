"""Least squares on a linear stand-in for the simulator.

A simulation is noisy and takes a good part of a second, so the optimizer does not call it. Each cell's error
is measured once, and its slope in each unknown by a large step. The optimizer then works on those lines. It
needs no further simulation to fit again without a machine, or with the tables weighted differently.
"""
import math
from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.optimize import least_squares

from .machines import SPREADS, UNKNOWNS, Vector, row_of
from .simulation import Simulator
from .tables import Cell

STEP = 0.5  # in the logarithm of an unknown
NOISE = 4  # times the median change of a cell
ERRATIC = 0.02  # Cells that are noisier than this share the mean of their slopes within a table.
TRUSTED = 0.6  # how far the lines are followed for a family; the common values move half as far
OUTLIER = 0.15  # A larger error counts less and less.
# How much a table counts against the spreads of the unknowns, and a ratio between columns against a cell.
TABLE_WEIGHT = {"corpus": 22.0, "mail": 17.0, "primitive": 14.0}
RATIO_WEIGHT = 1.5
FREE = SPREADS > 0


@dataclass(frozen=True)
class Surrogate:
    cells: list[Cell]
    around: Vector  # the fit at which it was measured
    errors: Vector  # the logarithm of simulated over published, by cell
    slopes: Vector  # by cell and unknown

    @cached_property
    def pairs(self) -> tuple[list[int], list[int]]:
        return ratio_pairs(self.cells)

    def errors_at(self, fit: Vector) -> Vector:
        moved = fit - self.around
        shifts = moved[0] + moved[[row_of(cell.machine) for cell in self.cells]]
        return np.asarray(self.errors + (self.slopes * shifts).sum(axis=1))

    def residuals(self, fit: Vector, weights: dict[str, float], centre: Vector | None = None) -> Vector:
        """`weights` is by table. `centre` moves the start values, which hold unknowns that no cell fixes."""
        def softened(errors: Vector) -> Vector:
            return np.asarray(errors / (1 + (errors / OUTLIER) ** 2) ** 0.25)

        sizes = Counter(cell.table for cell in self.cells)
        scale = np.array([weights[cell.table] * TABLE_WEIGHT[cell.group] / math.sqrt(sizes[cell.table])
                          for cell in self.cells])
        above, below = self.pairs
        errors = self.errors_at(fit)
        return np.concatenate([scale * softened(errors),
                               RATIO_WEIGHT * scale[above] * softened(errors[above] - errors[below]),
                               (fit if centre is None else fit - centre)[FREE] / SPREADS[FREE]])

    def cost(self, weights: dict[str, float]) -> float:
        return float(np.sum(self.residuals(self.around, weights) ** 2))

    def solve(self, weights: dict[str, float], centre: Vector | None = None) -> Vector:
        def as_fit(values: Vector) -> Vector:
            fit = np.zeros_like(SPREADS)
            fit[FREE] = values
            return fit

        # A family without data must be free to fall back on the common values, however far they are.
        has_data = {0} | {row_of(cell.machine) for cell in self.cells if weights[cell.table] > 0}
        reach = np.full_like(SPREADS, np.inf)
        reach[list(has_data)] = TRUSTED
        reach[0] /= 2
        start = self.around[FREE]
        return as_fit(least_squares(lambda values: self.residuals(as_fit(values), weights, centre), start,
                                    bounds=(start - reach[FREE], start + reach[FREE])).x)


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


def without_noise(changes: Vector, cells: list[Cell]) -> Vector:
    """Most unknowns do nothing to a given cell, so its typical change is noise."""
    def typical(values: Vector) -> Vector:
        return np.asarray(np.nanmedian(np.abs(values), axis=1, keepdims=True))

    changes = changes - np.nanmedian(changes, axis=1, keepdims=True)
    erratic = (typical(changes)[:, 0] > ERRATIC) & np.array([cell.group != "primitive" for cell in cells])
    tables = np.array([cell.table for cell in cells])
    for table in set(tables[erratic]):
        alike = erratic & (tables == table)
        changes[alike] = changes[alike].mean(axis=0)
    return np.asarray(np.nan_to_num(changes ** 5 / (changes ** 4 + (NOISE * typical(changes)) ** 4 + 1e-20)))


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
        after = np.log(simulator.glance([runs[place] for place in places], moved, works))
        changes[places, number] = after - base[places]

    slopes = without_noise(changes, runs) / STEP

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
