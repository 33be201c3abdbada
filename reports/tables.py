"""The figures behind the charts, as text. Each caption states the origin, since tables get copied alone."""
from __future__ import annotations

from dataclasses import dataclass

from .documents import Profile, ProfiledRun, ReproducedTable, Reproduction
from .result import Point, Ratio, Result
from .wording import NO_FIGURE, counted, in_full, origin_of, percent

MOST_LOCKS = 10


@dataclass(frozen=True)
class Cell:
    text: str
    aside: str = ""  # in smaller type: an interval, or a difference
    strong: bool = False


@dataclass(frozen=True)
class Table:
    caption: str
    header: list[str]
    rows: list[list[Cell]]


def throughput_table(result: Result) -> Table:
    compared = [column for column in result.columns if column.ratios()]
    header = ["clients"] + [column.name for column in result.columns]
    header += [f"{column.name} / {column.baseline}" for column in compared]
    rows = [[Cell(str(clients))] + [_throughput_cell(column.points[clients]) for column in result.columns]
            + [_ratio_cell(column.points[clients].ratio) for column in compared]
            for clients in result.clients]
    caption = f"Transactions per second; {origin_of(result.provenance)}."
    if any(ratio.interval for column in compared for ratio in column.ratios().values()):
        caption += " Intervals are 95%. A ratio in bold is significant; one marked ~ is within the noise."
    return Table(caption, header, rows)


def time_table(profile: Profile) -> Table:
    states = list(dict.fromkeys(state for run in profile.runs for state in run.time))
    rows = [[Cell(run.variant), Cell(str(run.clients)), Cell(in_full(run.tps))]
            + [Cell(percent(run.time.get(state))) for state in states] for run in profile.runs]
    return Table(f"Shares of all client time; {origin_of(profile.provenance)}.",
                 ["variant", "clients", "tps"] + states, rows)


def lock_table(profile: Profile, run: ProfiledRun) -> Table:
    rows = [[Cell(lock.name), Cell(in_full(lock.acquisitions)), Cell(in_full(lock.waits)),
             Cell(percent(lock.lost_share))] for lock in run.locks[:MOST_LOCKS]]
    return Table(f"The costliest locks of {run.variant} at {counted(run.clients, 'client')}; "
                 f"{origin_of(profile.provenance)}.",
                 ["lock", "acquisitions", "waits", "client time lost"], rows)


def errors_table(reproduction: Reproduction) -> Table:
    rows = [[Cell(table.name), Cell(percent(table.throughput_error)),
             Cell(NO_FIGURE if table.ratio_error is None else f"{table.ratio_error:.3f}"),
             Cell(f"{sum(held for _, held in table.conditions)} of {len(table.conditions)}"
                  if table.conditions else NO_FIGURE)] for table in reproduction.tables]
    return Table("Median errors of simulated figures against published ones.",
                 ["table", "throughput error", "ratio error", "conditions that hold"], rows)


def side_by_side_table(table: ReproducedTable) -> Table:
    published = {column.name: column.throughput() for column in table.published.columns}
    header = ["clients"]
    rows = [[Cell(str(clients))] for clients in table.simulated.clients]
    for column in table.simulated.columns:
        theirs = published.get(column.name, {})
        header += [f"{column.name}, published"] * bool(theirs) + [f"{column.name}, simulated"]
        for row, (clients, point) in zip(rows, column.points.items()):
            target = theirs.get(clients)
            gap = f"{point.tps / target - 1:+.0%}" if target and point.tps is not None else ""
            row += [Cell(in_full(target))] * bool(theirs) + [Cell(in_full(point.tps), gap)]
    return Table("Transactions per second, published and simulated.", header, rows)


def _throughput_cell(point: Point) -> Cell:
    if not (point.tps and point.interval):
        return Cell(in_full(point.tps))
    return Cell(in_full(point.tps), f"±{(point.interval[1] - point.interval[0]) / 2 / point.tps:.1%}")


def _ratio_cell(ratio: Ratio | None) -> Cell:
    if ratio is None:
        return Cell(NO_FIGURE)
    interval = f"{ratio.interval[0]:.2f}–{ratio.interval[1]:.2f}" if ratio.interval else ""
    return Cell(f"{'~ ' if ratio.within_noise else ''}{ratio.value:.2f}×", interval, ratio.significant)
