"""The first argument of `sweep`, `profile` and `check` chooses a kind of code, and with it the options."""
import json

import pytest

from servers import processes_in


@pytest.mark.parametrize("words, message", [
    ("sweep retag --build a=/opt/a", "--build applies only to real PostgreSQL, and not to the engine"),
    ("sweep locks --control", "--control applies only to real PostgreSQL, and not to a file of subjects"),
    ("sweep pg --with wal=slots", "--with applies only to the engine and to a file of subjects"),
    ("sweep pg -P 1", "--progress applies only to the engine"),
    ("profile pg", "add --machine NAME"),
    ("check pg --exhaustive", "--exhaustive does not apply to real PostgreSQL"),
    ("check pg --variants cas", "--variants applies only to"),
    ("check retag --patch x.patch", "--patch applies only to real PostgreSQL"),
])
def test_what_a_kind_of_code_does_not_take_is_refused_by_name(contend, words, message):
    assert message in contend(*words.split(), status=2).stderr


def test_sweep_pg_continues_what_pg_began(contend, pg, scratch, tmp_path):
    out = tmp_path / "pg.json"
    words = ["--clients", 1, "--repeats", 2, "--duration", "100ms", "--warmup", "20ms", "--out", out]
    pg(*words, "--shard", "1/2")
    begun = json.loads(out.read_text())["points"][0]["runs"]
    contend("sweep", "pg", *words, "--shard", "1/2", "--resume", env={"TMPDIR": str(scratch)})
    assert json.loads(out.read_text())["points"][0]["runs"] == begun


def test_sweep_pg_measures_a_server_and_leaves_nothing_behind(contend, scratch):
    done = contend(*"sweep pg --clients 1 --repeats 1 --duration 100ms --warmup 20ms --format json".split(),
                   env={"TMPDIR": str(scratch)})
    result = json.loads(done.stdout)
    assert result["origin"] == "postgres" and result["points"][0]["tps"] > 0
    assert not processes_in(scratch) and not list(scratch.iterdir())
