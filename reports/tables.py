"""The figures behind the charts, as text. Each caption states the origin, since tables get copied alone."""
from __future__ import annotations

from dataclasses import dataclass

from .documents import Profile, ProfiledRun, ReproducedTable, Reproduction
from .result import Point, Ratio, Result, Sensitivity
from .wording import NO_FIGURE, counted, in_full, origin_of, percent

MOST_LOCKS = 10
MOST_WAITS = 3
LEAST_WAIT = 0.005
# A heading, its key in `per_transaction`, and its decimals.
COSTS = [("server µs", "server_cpu_us", 1), ("pgbench µs", "client_cpu_us", 1),
         ("misses", "buffer_misses", 2), ("WAL bytes", "wal_bytes", 0)]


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


def result_tables(result: Result) -> list[Table]:
    tables = [throughput_table(result)]
    if result.provenance.origin == "postgres":
        tables += [table for table in (builds_table(result), cost_table(result)) if table.rows]
    if result.sensitivity:
        tables.append(sensitivity_table(result.sensitivity))
    return tables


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


def builds_table(result: Result) -> Table:
    rows = [[Cell(build.name), Cell(build.version), Cell(build.folder), Cell(build.checksum)]
            for build in result.builds]
    return Table("The builds of PostgreSQL that were measured. Their flags end this section.",
                 ["build", "version", "folder", "checksum"], rows)


def cost_table(result: Result) -> Table:
    points = [(clients, column.name, column.points[clients])
              for clients in result.clients for column in result.columns]
    rows = [[Cell(str(clients)), Cell(name)]
            + [_fixed_cell(point.per_transaction.get(key), decimals) for _, key, decimals in COSTS]
            + [_waits_cell(point)]
            for clients, name, point in points if point.tps is not None and point.per_transaction]
    return Table(f"Costs per transaction, and what the backends were doing; {origin_of(result.provenance)}.",
                 ["clients", "column"] + [heading for heading, _, _ in COSTS] + ["wait events"], rows)


def sensitivity_table(sensitivity: Sensitivity) -> Table:
    rows = [[Cell(str(each.clients)), Cell(f"{each.column} / {each.baseline}")]
            + [_fixed_cell(ratio, 2) for ratio in (each.ratio, each.low, each.high)]
            + [Cell(each.verdict), Cell("" if each.verdict == "no difference" else each.depends_most_on)]
            for each in sensitivity.ranges]
    return Table(f"Each ratio with one of {sensitivity.figures} fitted or guessed figures divided or "
                 f"multiplied by {in_full(sensitivity.factor)}; simulated. Each trial is one run, so the "
                 "range includes the noise between seeds.",
                 ["clients", "ratio of", "ratio", "lowest", "highest", "verdict", "depends most on"], rows)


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


def _fixed_cell(number: float | None, decimals: int) -> Cell:
    return Cell(NO_FIGURE if number is None else f"{number:,.{decimals}f}")


def _waits_cell(point: Point) -> Cell:
    commonest = sorted(point.wait_events.items(), key=lambda wait: -wait[1])[:MOST_WAITS]
    return Cell(", ".join(f"{name} {share:.0%}" for name, share in commonest if share >= LEAST_WAIT))


def _throughput_cell(point: Point) -> Cell:
    if not (point.tps and point.interval):
        return Cell(in_full(point.tps))
    return Cell(in_full(point.tps), f"±{(point.interval[1] - point.interval[0]) / 2 / point.tps:.1%}")


def _ratio_cell(ratio: Ratio | None) -> Cell:
    if ratio is None:
        return Cell(NO_FIGURE)
    interval = f"{ratio.interval[0]:.2f}–{ratio.interval[1]:.2f}" if ratio.interval else ""
    return Cell(f"{'~ ' if ratio.within_noise else ''}{ratio.value:.2f}×", interval, ratio.significant)
