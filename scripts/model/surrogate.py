"""Least squares on a linear stand-in for the simulator.

A simulation is noisy and takes a good part of a second, so the optimizer does not call it. The cells are
simulated at a few dozen points around the start values, and a regression gives each one's slope in each
unknown. No published throughput of a loaded row enters those slopes, so they also serve a fit that leaves out
a processor.
"""
import math
from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import least_squares

from .machines import SPREADS, UNKNOWNS, Vector, row_of
from .simulation import Simulator
from .tables import Cell

SPARE_POINTS = 5  # beyond one for each slope; what they leave unexplained tells the noise
REACH = 0.7  # of the points, as a share of each unknown's spread
WORK_SPREAD = 0.15
NOISE = 0.03  # of a cell
LEAST_SLOPE = 0.02
OUTLIER = 0.25  # A larger error counts less and less.
# How much a table counts against the spreads of the unknowns, and a ratio between columns against a cell.
TABLE_WEIGHT = {"corpus": 22.0, "mail": 17.0, "primitive": 14.0}
RATIO_WEIGHT = 2.0
# A family deviates only by at least so many standard errors.
DEMANDED = 1.5
MAX_VALUES = 60
# A processor that was never seen gets the common values, so one odd table must not carry those far.
PRIOR_SPREADS: Vector = np.vstack([SPREADS[0] / 2, SPREADS[1:]])

Mask = NDArray[np.bool_]
Weights = dict[str, float]  # by table


@dataclass(frozen=True)
class Surrogate:
    cells: list[Cell]
    around: Vector  # the fit at which the errors were measured
    errors: Vector  # the logarithm of simulated over published, by cell
    slopes: Vector  # by cell and unknown
    is_common_fixed: bool = False  # Only the families' deviations move.

    @cached_property
    def pairs(self) -> tuple[list[int], list[int]]:
        return ratio_pairs(self.cells)

    @cached_property
    def rows(self) -> list[int]:
        return [row_of(cell.machine) for cell in self.cells]

    @cached_property
    def effects_around(self) -> Vector:
        return effects(self.around)

    @cached_property
    def importance(self) -> Vector:
        sizes = Counter(cell.table for cell in self.cells)
        return np.array([TABLE_WEIGHT[cell.group] / math.sqrt(sizes[cell.table]) for cell in self.cells])

    def only(self, tables: set[str]) -> "Surrogate":
        kept = [place for place, cell in enumerate(self.cells) if cell.table in tables]
        return replace(self, cells=[self.cells[place] for place in kept], errors=self.errors[kept],
                       slopes=self.slopes[kept])

    def way_to(self, fit: Vector) -> Vector:
        """By cell and unknown."""
        return np.asarray((effects(fit) - self.effects_around)[self.rows])

    def errors_at(self, fit: Vector) -> Vector:
        return np.asarray(self.errors + (self.slopes * self.way_to(fit)).sum(axis=1))

    def corrected_by(self, fit: Vector, errors: Vector) -> "Surrogate":
        """Broyden's update: the slopes change so that the lines also pass through these errors. Most of the
        change goes to the unknowns that matter to a cell, and a short step changes little."""
        way = self.way_to(fit)
        shares = (self.slopes ** 2 + LEAST_SLOPE ** 2) * way
        surprise = (errors - self.errors_at(fit)) / ((shares * way).sum(axis=1) + NOISE ** 2)
        return replace(self, slopes=self.slopes + shares * surprise[:, np.newaxis])

    def residuals(self, fit: Vector, scale: Vector, centre: Vector) -> Vector:
        """`scale` is by cell. `centre` moves the start values, which hold unknowns that no cell fixes."""
        def softened(errors: Vector) -> Vector:
            return np.asarray(np.sign(errors) * OUTLIER * np.sqrt(np.log1p((errors / OUTLIER) ** 2)))

        above, below = self.pairs
        errors = self.errors_at(fit)
        return np.concatenate([scale * softened(errors),
                               RATIO_WEIGHT * scale[above] * softened(errors[above] - errors[below]),
                               in_spreads(fit - centre)])

    def cost(self) -> float:
        return float(np.sum(self.residuals(self.around, self.importance, 0 * SPREADS) ** 2))

    def solve(self, damping: float, weights: Weights | None = None, centre: Vector = 0 * SPREADS) -> Vector:
        """`damping` holds the step back. The deviations that the data does not demand are dropped."""
        scale = self.importance * [weights[cell.table] if weights else 1 for cell in self.cells]

        def solve_for(free: Mask) -> tuple[Vector, Vector]:
            """Returns the fit, and the covariance of its free values."""
            def as_fit(values: Vector) -> Vector:
                fit = np.zeros_like(SPREADS)
                fit[0] = self.around[0]
                fit[free] = values
                return fit

            found = least_squares(lambda values: np.concatenate([
                self.residuals(as_fit(values), scale, centre),
                damping * in_spreads(as_fit(values) - self.around)
            ]), self.around[free], ftol=1e-4)
            return as_fit(found.x), np.linalg.inv(found.jac.T @ found.jac)

        movable = SPREADS > 0
        movable[0] = not self.is_common_fixed
        return solve_for(demanded(movable, *solve_for(movable)))[0]


def demanded(movable: Mask, fit: Vector, covariance: Vector) -> Mask:
    """Drops the least certain deviation until the rest are demanded. The others take over its part."""
    values = fit[movable]
    kept = np.full(len(values), True)
    while deviations := [place for place in np.flatnonzero(kept) if place >= movable[0].sum()]:
        demand, place = min((abs(values[place]) / math.sqrt(covariance[place, place]), place)
                            for place in deviations)
        if demand >= DEMANDED and len(UNKNOWNS) + len(deviations) <= MAX_VALUES:
            break
        tied = covariance[place] / covariance[place, place]
        values, covariance = values - tied * values[place], covariance - np.outer(tied, covariance[place])
        kept[place] = False
    free = movable.copy()
    free[movable] = kept
    return free


def effects(fit: Vector) -> Vector:
    """For each family and unknown."""
    return np.column_stack([unknown.effect(shifts) for unknown, shifts in zip(UNKNOWNS, (fit + fit[0]).T)])


def in_spreads(shifts: Vector) -> Vector:
    return np.asarray(shifts[SPREADS > 0] / PRIOR_SPREADS[SPREADS > 0])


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


def design(factors: int) -> Vector:
    """Points whose coordinates have a mean of 0 and a variance of 1, and are not correlated."""
    points = factors + 1 + SPARE_POINTS
    signs = np.random.default_rng(1).choice([-1.0, 1.0], (points, factors))
    left, _, right = np.linalg.svd(signs - signs.mean(axis=0), full_matrices=False)
    return np.asarray(left @ right * math.sqrt(points))


def regress(points: Vector, values: Vector) -> Vector:
    """The slopes of each column of `values`. One that the noise could explain is shrunk towards 0."""
    values = values - values.mean(axis=0)
    slopes = points.T @ values / len(points)
    variance = ((values - points @ slopes) ** 2).sum(axis=0) / SPARE_POINTS / len(points)
    return np.asarray((slopes ** 3 / (slopes ** 2 + 2 * variance + 1e-20)).T)


def measure(simulator: Simulator, cells: list[Cell]) -> Surrogate:
    """A cell belongs to one family, so moving the common values gives its slopes in the family's too."""
    start = 0 * SPREADS
    works = simulator.works(cells, start)
    runs = cells + list(works)
    points = design(len(UNKNOWNS) + 1)
    sizes = np.append(REACH * SPREADS[0], WORK_SPREAD)

    def simulate(shifts: Vector) -> list[float]:
        fit = start.copy()
        fit[0] = shifts[:-1]
        return simulator.glance(runs, fit,
                                {cell: scaled(work, math.exp(shifts[-1])) for cell, work in works.items()})

    slopes = regress(points, np.log([simulate(point * sizes) for point in points])) / sizes
    # Whatever an unknown does to an anchor is taken back by solving `work` again.
    for place, cell in enumerate(cells):
        if cell.anchor:
            anchor = slopes[runs.index(cell.anchor, len(cells))]
            slopes[place] -= slopes[place, -1] * anchor / anchor[-1]
    return Surrogate(cells, start, errors_of(simulator, cells, start), slopes[:len(cells), :-1])


def step(simulator: Simulator, surrogate: Surrogate, damping: float) -> Surrogate:
    """Simulates the best fit within reach, corrects the slopes, and moves there if it is better.

    Once the common values are fixed, no family affects another's cells, so each moves or stays by itself.
    """
    fit = surrogate.solve(damping)
    errors = errors_of(simulator, surrogate.cells, fit)
    best = surrogate.corrected_by(fit, errors)
    rows = np.arange(len(SPREADS))
    for moving in [rows == row for row in rows[1:]] if surrogate.is_common_fixed else [rows >= 0]:
        moved = replace(best, around=np.where(moving[:, np.newaxis], fit, best.around),
                        errors=np.where(moving[best.rows], errors, best.errors))
        best = min(best, moved, key=Surrogate.cost)
    return best


def scaled(duration: str, factor: float) -> str:
    number = duration.rstrip("nums")
    return f"{float(number) * factor:.2f}{duration[len(number):]}"
