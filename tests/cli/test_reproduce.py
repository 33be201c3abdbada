import json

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
