import json

import pytest

from sweeping import NOTEBOOK, settings, sweep


def test_reproduce_fits_work_and_judges_conditions(contend, tmp_path):
    table = sweep(contend, "snapshot", *NOTEBOOK, "--variants", "pgxact,cached", "--clients", "1,3,8",
                  "--repeats", 1, *settings("work=31us", "scale=1", "idle=3000"))
    condition = {"text": "cached wins", "each": [1, 2], "of": "cached", "over": "pgxact"}
    (tmp_path / "t.json").write_text(json.dumps({
        "experiment": "snapshot", "machine": "i7-1165g7", "settings": {"scale": 1, "idle": 3000},
        "columns": table["columns"], "rows": table["rows"], "claims": ["only words"],
        "conditions": [{**condition, "at_least": 1.05}, {**condition, "at_most": 1}]}))
    found, = json.loads(contend("reproduce", tmp_path / "t.json", "--format", "json").stdout)["tables"]
    assert found["throughput_error"] < 0.02 and found["ratio_error"] < 0.02
    assert [each["held"] for each in found["conditions"]] == [True, False]
    assert [cell["clients"] for cell in found["cells"] if cell["fitted"]] == [1, 3]


def test_reproduce_refuses_what_it_cannot_simulate(contend, tmp_path):
    assert "wal-insert-10" in contend("reproduce", "wal-insert-1O", status=2).stderr
    (tmp_path / "t.json").write_text(
        '{"experiment": "retag", "columns": ["clients", "two-lock"], "rows": [[1, 5]]}')
    assert "--machine" in contend("reproduce", tmp_path / "t.json", status=2).stderr


def test_work_is_not_called_fitted_when_its_trials_fail(contend, tmp_path):
    (tmp_path / "t.json").write_text(json.dumps({
        "experiment": "wal", "machine": "i7-1165g7", "columns": ["clients", "slots:2"], "rows": [[1, 5]],
        "settings": {"wal_latency": "1s", "stall_timeout": "5ms"}}))
    done = contend("reproduce", tmp_path / "t.json", "--format", "json", status=1)
    assert json.loads(done.stdout)["tables"][0]["fitted_work"] is None


@pytest.fixture
def anchored(tmp_path):
    """A table whose column `new` shares the work of `old`."""
    common = {"workload": "select-only", "settings": {"scale": 1}}
    (tmp_path / "t.json").write_text(json.dumps({
        "profile": "i7-1165g7", "columns": ["clients", "old", "new"],
        "rows": [[1, 9000, 99], [2, 18000, 18000]],
        "runs_as": {"old": {"release": "pg14", **common},
                    "new": {"release": "pg16", "anchor": "old", **common}}}))
    return tmp_path / "t.json"


def test_a_column_takes_its_work_from_its_anchor(contend, anchored):
    found, = json.loads(contend("reproduce", anchored, "--format", "json").stdout)["tables"]
    old, new = (cell["simulated"] for cell in found["cells"] if cell["clients"] == 2)
    assert 9000 < old <= 18000 and abs(new / old - 1) < 0.05
    assert "Predicted" in contend("reproduce", anchored).stdout


def test_two_clients_that_scale_linearly_are_reproduced_within_a_tenth(contend, anchored):
    found, = json.loads(contend("reproduce", anchored, "--format", "json").stdout)["tables"]
    assert found["throughput_error"] < 0.1


def test_a_table_of_primitives_runs_its_subjects_and_is_marked_as_fitted(contend):
    text = contend("reproduce", "prim-milan-vm-atomic-add").stdout
    assert "Median error of throughput" in text and "Fitted:" in text


def test_a_condition_that_a_tie_satisfies_is_no_evidence(contend, tmp_path):
    (tmp_path / "t.json").write_text(json.dumps({
        "experiment": "retag", "machine": "i7-1165g7", "settings": {"scale": 1},
        "columns": ["clients", "two-lock", "one-lock"], "rows": [[1, 30000, 30000]],
        "conditions": [{"text": "no loss", "each": [1], "of": "one-lock", "over": "two-lock",
                        "at_least": 0.9}]}))
    assert "No evidence" in contend("reproduce", tmp_path / "t.json").stdout
