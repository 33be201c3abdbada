"""A quick sample of the errors in results/accuracy.json, which scripts/fit_model.py measures in full."""
import json
import sys
from statistics import median

import pytest

from machine_profiles import ROOT

sys.path.insert(0, str(ROOT / "scripts"))
from model import simulation, tables  # noqa: E402

ACCURACY = json.loads((ROOT / "results/accuracy.json").read_text())
RECORDED = {(table, column, row): fitted for table, column, row, _, fitted, _ in ACCURACY["cells"]}
SAMPLE = ["pg-e5-2620v4-2s-select-in-memory", "pg-epyc-192t-select-in-memory", "retag-i7-1165g7-128mb",
          "prim-8176-8s-atomic-add", "prim-graviton2-16c-atomics", "prim-milan-vm-atomic-add"]


@pytest.mark.parametrize("table", SAMPLE)
def test_the_built_in_machines_give_what_the_fit_recorded(binary, tmp_path, table):
    """If this fails after a change to the simulator or the engine, fit again."""
    cells = tables.spread_over([cell for cell in tables.scored_cells() if cell.table == table], 2)
    found = simulation.Simulator(binary, tmp_path, 2, "").predict(cells, None)
    changes = [abs(tps / RECORDED[table, cell.column, cell.row] - 1) for cell, tps in found.items()]
    assert median(changes) < 0.02


def test_every_loaded_cell_of_the_corpus_is_scored():
    assert {(cell.table, cell.column, cell.row) for cell in tables.scored_cells()} == RECORDED.keys()
