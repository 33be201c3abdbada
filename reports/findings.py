"""What a file shows, in a sentence or two. A difference is claimed only where the file marks it as
significant, or with the warning that it has no interval."""
from __future__ import annotations

from .documents import Profile, ProfiledRun, ReproducedTable
from .result import Column, Provenance, Ratio, Result
from .wording import LEAST_SHARE, compact, counted, percent

MOST_CLAUSES = 3


def of_result(result: Result) -> str:
    measured = [column for column in result.columns if column.throughput()]
    if not measured:
        return "The file holds no throughput figures."
    compared = [column for column in measured if column.ratios()]
    if len(compared) > MOST_CLAUSES:
        ranked = sorted(compared, key=lambda column: max(ratio.value for ratio in column.ratios().values()))
        compared = [ranked[-1], ranked[0]]
    sentences = ["; ".join(_comparison(column) for column in compared)] if compared else []
    article = "the" if result.provenance.simulated and not sentences else "The"
    sentences.append(f"{article} highest figure is {_peak(measured)}")
    if any(all(ratio.interval is None for ratio in column.ratios().values()) for column in compared):
        sentences.append("Without repeated runs, a small difference cannot be told from noise")
    return _opening(result.provenance) + ". ".join(sentences) + "."


def of_profile(profile: Profile) -> str:
    most = max(run.clients for run in profile.runs)
    busiest = [run for run in profile.runs if run.clients == most][:MOST_CLAUSES]
    return (f"{_opening(profile.provenance) or 'Measured '}at {counted(most, 'client')}, "
            f"{'; '.join(_losses(run) for run in busiest)}.")


def of_reproduction(tables: list[ReproducedTable]) -> str:
    throughput = [table.throughput_error for table in tables if table.throughput_error is not None]
    ratio = [table.ratio_error for table in tables if table.ratio_error is not None]
    worst = [f"{percent(max(throughput))} in throughput"] if throughput else []
    worst += [f"{max(ratio):.3f} in the ratio between variants"] if ratio else []
    subject = "against the published table is" if len(tables) == 1 else "against a table is at most"
    sentence = (f"The simulation's median error {subject} {' and '.join(worst)}." if worst
                else "No published figure is scored.")
    held = [held for table in tables for _, held in table.conditions]
    return sentence + (f" Conditions that hold: {sum(held)} of {len(held)}." if held else "")


def _opening(provenance: Provenance) -> str:
    return "In simulation, " if provenance.simulated else ""


def _comparison(column: Column) -> str:
    ratios = column.ratios()
    telling = {clients: ratio for clients, ratio in ratios.items()
               if not ratio.within_noise and round(ratio.value, 2) != 1}
    if not telling:
        judged = any(ratio.within_noise for ratio in ratios.values())
        return f"{column.name} is {'within the noise of' if judged else 'level with'} {column.baseline}"
    best = max(telling, key=lambda clients: telling[clients].value)
    worst = min(telling, key=lambda clients: telling[clients].value)
    if telling[best].value < 1:
        return f"{column.name} falls to {_times(worst, telling[worst], column.baseline)}"
    clause = f"{column.name} reaches {_times(best, telling[best], column.baseline)}"
    if telling[worst].value < 1:
        clause += f" but {telling[worst].value:.2f}× at {counted(worst, 'client')}"
    return clause


def _times(clients: int, ratio: Ratio, baseline: str) -> str:
    interval = f" (95% interval {ratio.interval[0]:.2f}–{ratio.interval[1]:.2f})" if ratio.interval else ""
    return f"{ratio.value:.2f}× the throughput of {baseline} at {counted(clients, 'client')}{interval}"


def _peak(columns: list[Column]) -> str:
    tps, clients, name = max(((tps, clients, column.name) for column in columns
                              for clients, tps in column.throughput().items()), key=lambda peak: peak[0])
    return f"{compact(tps)} transactions a second, from {name} at {counted(clients, 'client')}"


def _losses(run: ProfiledRun) -> str:
    if run.failure:
        return f"the run of {run.variant} failed"
    if not run.locks or run.locks[0].lost_share < LEAST_SHARE:
        return f"{run.variant} loses next to no time to any lock"
    worst = run.locks[0]
    return f"{run.variant} loses most to {worst.name}, {percent(worst.lost_share)} of client time"
