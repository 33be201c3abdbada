"""The tables of docs/accuracy.md, made from what fit_model.py and score_server.py wrote."""
from __future__ import annotations

import math
from statistics import median

from figure_tables import Json, markdown, percent, read


def scored_tables() -> dict[str, list[Json]]:
    tables = read("results/accuracy.json")["tables"]
    return {"server": read("results/postgres/accuracy.json")["tables"],
            "engine": [table for table in tables if table["group"] != "primitive"],
            "subjects": [table for table in tables if table["group"] == "primitive"]}


NAMES = {"server": "real PostgreSQL", "engine": "the engine", "subjects": "subjects"}


def summary() -> str:
    def typical(tables: list[Json], fit: str, score: str) -> str:
        errors = [table[fit][score] for table in tables if table.get(fit, {}).get(score) is not None]
        return percent(median(errors) if errors else None)

    return markdown(["median error of", "tables", "left out: throughput", "ratios", "fitted: throughput",
                     "ratios"],
                    ([NAMES[code], str(len(tables)),
                      *(typical(tables, fit, score) for fit in ("left_out", "fitted")
                        for score in ("error", "ratio_error"))] for code, tables in scored_tables().items()))


def by_table() -> str:
    def cell(scores: Json | None) -> str:
        if scores is None:
            return ""
        wrong = [f"{count} {kind}" for kind in ("false", "missed") if (count := scores[f"{kind}_gains"])]
        return ", ".join(filter(None, [percent(scores["error"]), percent(scores["ratio_error"]), *wrong]))

    scored = scored_tables()
    server = {table["table"]: table for table in scored["server"]}
    others = {table["table"]: table for table in scored["engine"] + scored["subjects"]}
    return markdown(["table", "real PostgreSQL, left out", "engine or subjects, left out"],
                    ([f"`{name}`" + ("" if others.get(name, {}).get("in_fit") else " †"),
                      *(cell(tables.get(name, {}).get("left_out")) for tables in (server, others))]
                     for name in sorted(server | others)), 3)


def ranges() -> str:
    errors = read("src/catalog/model_error.json") | read("src/catalog/server_error.json")

    def row(name: str, error: Json) -> list[str]:
        return [name, f"{error['low']:.2f} to {error['high']:.2f}", percent(error["coverage"]),
                percent(error["ratio_coverage"]), percent(math.expm1(error["direction_floor"])),
                percent(error["direction_right"]), percent(error["gains_found"])]

    return markdown(["for", "throughput times", "throughputs inside", "ratios inside", "least difference",
                     "direction right", "gains found"],
                    (row(name, errors[code]) for code, name in NAMES.items()))
