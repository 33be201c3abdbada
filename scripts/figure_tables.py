"""The manual's tables of measured figures, made from the files in results/."""
from __future__ import annotations

import json
from collections.abc import Iterable
from pathlib import Path
from statistics import median
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
Json = dict[str, Any]


def read(path: str) -> Json:
    return dict(json.loads((ROOT / path).read_text()))


def markdown(headings: list[str], rows: Iterable[list[str]], text_columns: int = 1) -> str:
    rule = "|" + "---|" * text_columns + "--:|" * (len(headings) - text_columns)
    first, *others = ("| " + " | ".join(row) + " |" for row in [headings, *rows])
    return "\n".join([first, rule, *others])


def percent(share: float | None) -> str:
    return "" if share is None else f"{share:.0%}"


def median_of(tables: list[Json], fit: str, score: str) -> float:
    return float(median(table[fit][score] for table in tables if table[fit][score] is not None))


def summary_of_errors() -> str:
    accuracy = read("results/accuracy.json")
    corpus, mail, primitives = ([table for table in accuracy["tables"] if table["group"] == group]
                                for group in ("corpus", "mail", "primitive"))
    rows = [[what, *(percent(median_of(tables, fit, score)) for fit in ("left_out", "fitted"))]
            for what, tables, score in [
                (f"throughput, over all {len(corpus + mail)} tables of PostgreSQL", corpus + mail, "error"),
                (f"the same, over the {len(corpus)} whose names start with `pg-`", corpus, "error"),
                ("ratios between the columns of a table", corpus + mail, "ratio_error"),
                (f"throughput, over the {len(primitives)} tables of primitives", primitives, "error")]]
    return markdown(["median error of", "processor left out", "fitted"], rows)


def errors_by_table() -> str:
    def row(table: Json) -> list[str]:
        left_out, fitted = table["left_out"], table["fitted"]
        counts = {kind: left_out[f"{kind}_gains"] for kind in ("false", "missed")}
        wrong = [f"{count} {kind}" for kind, count in counts.items() if count]
        return [f"`{table['table']}`" + ("" if table["in_fit"] else " †"), percent(left_out["error"]),
                percent(left_out["ratio_error"]), ", ".join(wrong), percent(fitted["error"]),
                percent(fitted["ratio_error"])]

    return markdown(["table", "left out: throughput", "ratios", "gains", "fitted: throughput", "ratios"],
                    map(row, read("results/accuracy.json")["tables"]))


def ranges() -> str:
    errors, coverage = read("src/catalog/model_error.json"), read("results/accuracy.json")["coverage"]

    def row(key: str, name: str) -> list[str]:
        error = errors[key]
        low, high = error["low"], error["high"]
        return [name, f"{low:.2f}", f"{high:.2f}", f"{high / low:.2f}", percent(coverage[key]),
                *(f"{error['ratio_' + part]:.2f}" for part in ("floor", "overstated", "understated"))]

    return markdown(["for", "low", "high", "high / low", "inside", "floor", "overstated", "understated"],
                    [row("engine", "the engine"), row("subjects", "subjects")])
