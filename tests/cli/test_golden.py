"""Pins the simulator's rows for every experiment, so that no simulated number changes by accident.

After a change that is meant to move them, run this file as a script to write golden_rows.json again.
"""
import json
import os
import subprocess
from pathlib import Path

import pytest

ROWS = Path(__file__).with_name("golden_rows.json")
GOLDEN = json.loads(ROWS.read_text())
SHORT = ["--repeats", "1", "--warmup", "1ms", "--duration", "10ms", "--format", "json"]


@pytest.mark.parametrize("arguments", GOLDEN)
def test_simulated_rows_are_unchanged(contend, arguments):
    assert json.loads(contend("sweep", *arguments.split(), *SHORT).stdout)["rows"] == GOLDEN[arguments]


def test_every_experiment_has_golden_rows(contend):
    experiments = json.loads(contend("list", "experiments", "--format", "json").stdout)["experiments"]
    pinned = {arguments.split()[0] for arguments in GOLDEN}
    assert {experiment["name"] for experiment in experiments} == pinned


if __name__ == "__main__":
    binary = os.environ.get("CONTEND", ROWS.parents[2] / "build" / "contend")
    lines = []
    for arguments in GOLDEN:
        result = json.loads(subprocess.check_output([binary, "sweep", *arguments.split(), *SHORT]))
        lines.append(f"  {json.dumps(arguments)}:\n    {json.dumps(result['rows'])}")
    ROWS.write_text("{\n" + ",\n".join(lines) + "\n}\n")
