"""`contend pg --capture` on the installed PostgreSQL. Every server here is one that contend starts itself."""
import json

import pytest
from pytest import approx

from sweeping import NOTEBOOK, sweep
from workload_files import VALIDATOR

QUICK = ["--duration", "200ms", "--warmup", "20ms", "--repeats", 1]
SETUP = """
CREATE TABLE parts (id int PRIMARY KEY, kind int) PARTITION BY HASH (id);
SELECT format('CREATE TABLE parts_%s PARTITION OF parts FOR VALUES WITH (MODULUS 5, REMAINDER %s)', i, i)
  FROM generate_series(0, 4) i \\gexec
CREATE TABLE "it's ""kinds"" <b>" (id int PRIMARY KEY);
INSERT INTO parts SELECT i, i % 10 FROM generate_series(1, 20000) i;
INSERT INTO "it's ""kinds"" <b>" SELECT generate_series(0, 9);
ANALYZE;
"""
JOIN = """\\set id random(1, 20000)
SELECT * FROM parts p JOIN "it's ""kinds"" <b>" k ON k.id = p.kind WHERE p.id = :id"""


def test_a_captured_file_has_the_servers_counts(contend, pg, tmp_path):
    (tmp_path / "setup.sql").write_text(SETUP)
    (tmp_path / "join.sql").write_text(JOIN)
    done = pg("--setup", "setup.sql", "--workload", "tpcb@1,join.sql@3", "--capture", "mine.json", *QUICK,
              cwd=tmp_path)
    assert "relation_locks" in done.stdout and "--workload mine.json" in done.stderr
    file = json.loads((tmp_path / "mine.json").read_text())
    VALIDATOR.validate(file)
    assert any("uniform" in assumption for assumption in file["assumptions"])
    assert [(each["weight"], len(each["statements"])) for each in file["transactions"]] == [(1, 7), (3, 1)]
    tables = {table["name"]: table for table in file["tables"]}
    assert (tables["parts"]["rows"], tables["parts"]["partitions"]) == (20000, 5)
    assert tables['"it\'s ""kinds"" <b>"']["rows"] == 10

    tpcb, join = file["captured"]["scripts"]
    assert (tpcb["server"]["round_trips"], join["server"]["round_trips"]) == (7, 1)
    assert tpcb["server"]["wal_bytes"] > 300 and join["server"]["relation_locks"] >= 5
    mixed = sweep(contend, "release", "--variants", "pg16", *NOTEBOOK, "--workload", tmp_path / "mine.json",
                  "--clients", 2, "--repeats", 1, "--duration", "2s")["points"][0]["per_transaction"]
    for count in ("relation_locks", "buffer_accesses", "wal_bytes"):
        for script in (tpcb, join):
            assert script["engine"][count] == approx(script["server"][count], rel=0.1, abs=0.5)
        assert mixed[count] == approx((tpcb["server"][count] + 3 * join["server"][count]) / 4, rel=0.1)


def test_a_script_that_fails_leaves_no_file(pg, tmp_path):
    (tmp_path / "bad.sql").write_text("SELECT * FROM missing;")
    error = pg("--script", "bad.sql", "--capture", "mine.json", *QUICK, cwd=tmp_path, status=2).stderr
    assert "missing" in error and "--setup" in error and not (tmp_path / "mine.json").exists()


@pytest.mark.parametrize("options, expected", [
    (["--clients", 4], "--clients"), (["--set", "shared_buffers=16MB,32MB"], "one server"),
    (["--set", "reconnect=on"], "reconnect")])
def test_what_cannot_be_captured_is_refused(pg, tmp_path, options, expected):
    assert expected in pg("--capture", tmp_path / "mine.json", *options, status=2).stderr


def test_an_existing_file_is_kept(pg, tmp_path):
    (tmp_path / "mine.json").write_text("edited")
    assert "--force" in pg("--capture", tmp_path / "mine.json", status=2).stderr
    assert (tmp_path / "mine.json").read_text() == "edited"
