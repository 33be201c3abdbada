"""The manual's tables of measured figures, made from the files in results/."""
from __future__ import annotations

import json
import subprocess
from collections.abc import Iterable
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
Json = dict[str, Any]


def read(path: str) -> Json:
    return dict(json.loads((ROOT / path).read_text()))


def shown(contend: str, pattern: str) -> list[Json]:
    """The reference results whose names match, with the verdicts that contend gives their ratios."""
    return [json.loads(subprocess.check_output([contend, "show", str(file), "--format", "json"]))
            for file in sorted(ROOT.glob(f"results/reference/{pattern}.json"))]


def markdown(headings: list[str], rows: Iterable[list[str]], text_columns: int = 1) -> str:
    rule = "|" + "---|" * text_columns + "--:|" * (len(headings) - text_columns)
    first, *others = ("| " + " | ".join(row) + " |" for row in [headings, *rows])
    return "\n".join([first, rule, *others])


def gain_of(point: Json) -> str:
    ratio = point["ratio"]
    steady = ratio.get("steady", True)
    low, high = ratio.get("model_range") or ratio["ci"]
    text = f"{'' if steady else '?'}{ratio['value']:.2f} ({low:.2f} to {high:.2f})"
    return f"**{text}**" if ratio["significant"] else text


def steps(contend: str, kind: str, heading: str) -> str:
    """Each of these results compares two columns. A row names what the second has and the first lacks."""
    def row(result: Json) -> list[str]:
        before, after = result["points"]
        added = [part for part in after["column"].split("+") if part not in before["column"].split("+")]
        return [result["title"], f"`{'+'.join(added)}`", gain_of(after)]

    return markdown([heading, "change", "gain"], map(row, shown(contend, f"{kind}-*")), 2)


def gains(contend: str, workload: str) -> str:
    """Each idea over pg19, on each simulated machine and with one native client."""
    results = sorted(shown(contend, f"{workload}-on-*"),
                     key=lambda result: (result["origin"] == "native", result["machine"]))
    headings = ["native, 1 client" if result["origin"] == "native"
                else f"`{result['machine']}`, {result['rows'][0][0]} clients" for result in results]
    rows = ([f"`{points[0]['column'].removeprefix('pg19+')}`", *map(gain_of, points)]
            for points in zip(*(result["points"][1:] for result in results)))
    return markdown(["over `pg19`", *headings], rows)
