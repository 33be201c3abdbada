#!/usr/bin/env python3
"""Holds simulated real PostgreSQL against published tables, with each processor left out of the fit.

Run it after fit_model.py, whose refits it reads. It writes results/postgres/accuracy.json and
src/catalog/server_error.json, which holds the range that contend shows for real PostgreSQL. Once the servers
are built, it takes about a quarter of an hour of CPU.
"""
import argparse
import hashlib
import json
import re
import subprocess
import sys
from pathlib import Path

from model import scores
from model.machines import HARDWARE, Json
from model.server_cases import CASES, Case, Server

ROOT = Path(__file__).resolve().parents[1]
MAX_SECONDS = 3600


def sweep(arguments: argparse.Namespace, server: Server, options: list[str]) -> Json:
    """A simulation is deterministic, so its result is kept and used again."""
    command = ["pg", f"--source={dict(arguments.source)[server.release]}", *server.options, *options,
               *([f"--patch={arguments.retag_patch}"] if server.has_retag_patch else []), "--format=json"]
    key = hashlib.sha256(arguments.binary.read_bytes() + json.dumps(command).encode())
    saved = arguments.cache / key.hexdigest()
    if not saved.exists():
        done = subprocess.run([arguments.binary, *command], capture_output=True, text=True,
                              timeout=MAX_SECONDS, check=False)
        if done.returncode != 0:
            raise SystemExit(f"contend {' '.join(command)} failed:\n{done.stdout}{done.stderr}")
        saved.write_text(done.stdout)
    return dict(json.loads(saved.read_text()))


def predict(arguments: argparse.Namespace, case: Case, refits: Json) -> scores.Predictions:
    """Every column gets the speed at which the first one matches its light row."""
    anchor = case.anchor()
    options = [*case.options, f"--machine={anchor.machine}",
               *(f"--set=machine.{name}={value}" for name, value in refits[anchor.machine].items())]
    match = [f"--clients={anchor.row}", f"--match={anchor.row}={anchor.published}", "--repeats=1"]
    matched = sweep(arguments, case.columns[anchor.column], options + match)
    slowdown, = re.findall(r"All computing takes (\S+) times", " ".join(matched["notes"]))
    speed = HARDWARE["machines"][anchor.machine]["figures"]["speed"]["value"] / float(slowdown)
    options += [f"--set=machine.speed={speed:.4f}", f"--clients={','.join(map(str, case.rows))}",
                "--repeats=2"]

    # A patched column comes with its unpatched one, so one sweep gives both.
    patched = next((server for server in case.columns.values() if server.has_retag_patch), None)
    rows = {column: {row[0]: row[-1 if server.has_retag_patch else 1]
                     for row in sweep(arguments, patched or server, options)["rows"]}
            for column, server in case.columns.items()}
    predictions = {cell: float(rows[cell.column][cell.row]) for cell in case.cells()}
    print(case.table, scores.score_table(predictions), file=sys.stderr)
    return predictions


def main() -> None:
    def source(text: str) -> tuple[int, str]:
        release, path = text.split("=", 1)
        return int(release), path

    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--binary", type=Path, default=ROOT / "build" / "contend")
    parser.add_argument("--cache", type=Path, default=ROOT / "build" / "fit-cache",
                        help="where finished simulations are kept, so that the script can be resumed")
    parser.add_argument("--source", type=source, action="append", required=True, metavar="RELEASE=PATH",
                        help="the source of each of 13, 15, 17 and 18; the path is as for contend pg")
    parser.add_argument("--retag-patch", required=True, metavar="FILE",
                        help="version 3 of Yura Sokolov's patch, for 15")
    arguments = parser.parse_args()
    releases = {server.release for case in CASES for server in case.columns.values()}
    if missing := releases - dict(arguments.source).keys():
        parser.error(f"add --source {min(missing)}=PATH")
    arguments.cache.mkdir(parents=True, exist_ok=True)

    fit = json.loads((ROOT / "results" / "accuracy.json").read_text())
    by_table = {case.table: predict(arguments, case, fit["refits"]) for case in CASES}
    cells = {cell: tps for predictions in by_table.values() for cell, tps in predictions.items()}
    scores.write(ROOT / "results" / "postgres" / "accuracy.json", {
        "tables": [{"table": table, "left_out": scores.score_table(predictions)}
                   for table, predictions in by_table.items()],
        "cells": [[cell.table, cell.column, cell.row, cell.published, round(tps)]
                  for cell, tps in cells.items()]})
    scores.write(ROOT / "src" / "catalog" / "server_error.json",
                 {"server": scores.ranges_of(cells, scores.ratios_of(cells), fit["spread_of_fits"])})


if __name__ == "__main__":
    main()
