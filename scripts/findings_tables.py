"""The tables of docs/findings.md, made from results/reference/.

usage: findings_tables.py FILE <PROFILE: saves the part of a profile that they need.
"""
from __future__ import annotations

import json
import subprocess
import sys
from pathlib import Path

from figure_tables import ROOT, Json, markdown, percent


def files(pattern: str) -> list[Path]:
    return sorted(ROOT.glob(f"results/reference/{pattern}.json"))


def shown(contend: str, pattern: str) -> list[Json]:
    """The results whose names match, with the verdicts that contend gives their ratios."""
    return [json.loads(subprocess.check_output([contend, "show", str(file), "--format", "json"]))
            for file in files(pattern)]


def summary(profile: Json) -> Json:
    return {key: profile[key] for key in ("command", "build", "machine", "clients", "tps", "unsteady_because",
                                          "findings", "wait_events")}


def largest_loss(profile: Json) -> str:
    """Running and waiting for the client's next statement are no losses."""
    losses = [event for event in profile["wait_events"]
              if event["name"] not in ("CPU: running", "Client:ClientRead")]
    worst = max(losses, key=lambda event: float(event["share"]))
    mark = "?" if profile["unsteady_because"] else ""
    return f"{mark}{profile['tps'] / 1000:,.0f}k; {percent(worst['share'])} `{worst['name']}`"


def profiles(*loads: str) -> str:
    by_load = {load: [json.loads(file.read_text()) for file in files(f"profile-{load}-on-*")]
               for load in loads}
    return markdown(["load", *(f"`{profile['machine']}`" for profile in by_load[loads[0]])],
                    ([load, *map(largest_loss, row)] for load, row in by_load.items()), 4)


def gain_of(point: Json) -> str:
    ratio = point["ratio"]
    steady = ratio.get("steady", True)
    low, high = ratio.get("model_range") or ratio["ci"]
    text = f"{'' if steady else '?'}{ratio['value']:.2f} ({low:.2f} to {high:.2f})"
    return f"**{text}**" if ratio["significant"] else text


def changes(result: Json) -> list[Json]:
    return [point for point in result["points"] if point.get("ratio")]


def change_of(point: Json) -> str:
    """The name of a column of --define starts with the release, which is left out."""
    column = point["column"]
    return "the two together" if column == "together" else f"`{column.split()[-1]}`"


def gains(contend: str, *loads: str) -> str:
    """Each change over the unpatched source, on each simulated machine."""
    by_load = {load: shown(contend, f"gain-{load}-on-*") for load in loads}
    rows = ([results[0]["title"], change_of(points[0]), *map(gain_of, points)]
            for results in by_load.values() for points in zip(*map(changes, results), strict=True))
    return markdown(["load", "change", *(f"`{result['machine']}`" for result in by_load[loads[0]])], rows, 2)


def listed(results: list[Json], heading: str) -> str:
    return markdown(["load", "change", heading],
                    ([result["title"], change_of(point), gain_of(point)]
                     for result in results for point in changes(result)), 2)


def limits(contend: str) -> str:
    return listed(shown(contend, "limit-*"), "gain")


def native_costs(contend: str) -> str:
    return listed(shown(contend, "native-*"), "throughput with one client")


if __name__ == "__main__":
    # Read first, so that a profile which has failed leaves the old summary alone.
    text = json.dumps(summary(json.load(sys.stdin)), indent=1)
    Path(sys.argv[1]).write_text(text + "\n")
