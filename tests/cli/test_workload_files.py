"""Workloads that are written as files."""
import json
from pathlib import Path

import pytest
from pytest import approx

from sweeping import NOTEBOOK, settings, sweep
from workload_files import VALIDATOR, write_workload

TABLE = [{"name": "t", "rows": 100000}]  # Its index has two levels.
PARTS = [{"name": "t", "rows": 100000, "partitions": 10, "indexes": 2}]
ONE_RUN = ["release", "--variants", "pg16", "--repeats", 1]
COMMIT = 40  # bytes of WAL


def point(contend, workload, *more, clients=1, duration="40ms", machine=NOTEBOOK):
    return sweep(contend, *ONE_RUN, *machine, "--clients", clients, "--duration", duration,
                 "--workload", workload, *more)["points"][0]


@pytest.mark.parametrize("tables, step, locks, accesses, wal", [
    (TABLE, {"select": "t"}, 2, 3, 0),
    (TABLE, {"select": "t", "times": 2.5}, 2, 7.5, 0),
    (TABLE, {"select": "t", "rows": 367}, 2, 3 + 7, 0),
    (TABLE, {"select": "t", "pages": 0}, 2, 2, 0),
    ([{"name": "t", "rows": 100000, "index_pages": 2000}], {"select": "t"}, 2, 4, 0),
    ([{"name": "t", "rows": 1000, "pages": 50, "indexes": 0}], {"scan": "t"}, 1, 50, 0),
    ([{"name": "t", "rows": 10000, "pages": 50}], {"scan": "t"}, 2, 50, 0),
    ([{"name": "t", "rows": 0, "partitions": 30, "indexes": 0}], {"scan": "t"}, 31, 0, 0),
    (PARTS, {"select": "t"}, 4, 3, 0),
    (PARTS, {"select": "t", "partitions": "all", "pages": 0.1}, 31, 21, 0),
    (PARTS, {"lock": "t", "mode": "share", "indexes": 1, "partitions": 3, "partition_indexes": 5}, 10, 0, 0),
    (TABLE, {"update": "t"}, 2, 5, 64 + 72 + COMMIT),
    ([{**TABLE[0], "full": False}], {"update": "t", "wal": 5000}, 2, 5, 5000 + COMMIT),
    ([{**TABLE[0], "full": False, "indexes": 2}], {"update": "t", "hot": 0.5}, 3, 7, 72 + 64 + COMMIT),
    ([{**TABLE[0], "full": False}], {"lock_row": "t", "times": 3}, 2, 12, 3 * 56 + COMMIT),
    ([{"name": "t", "rows": 2000, "pages": 10, "indexes": 0}], {"insert": "t", "rows": 10},
     1, 10, 800 + COMMIT),
    ([{"name": "t", "rows": 1000000}], {"insert": "t", "keys": "uniform"}, 2, 4.05, 144 + COMMIT),
    ([{"name": "t", "rows": 1000000}], {"insert": "t"}, 2, 2.05, 144 + COMMIT),
    ([], {"log": 4096}, 0, 0, 4096),
])
def test_a_step_does_what_it_says(contend, tmp_path, tables, step, locks, accesses, wal):
    file = write_workload(tmp_path, tables, step)
    VALIDATOR.validate(json.loads(file.read_text()))
    counts = point(contend, file, *settings("synchronous_commit=off"))["per_transaction"]
    assert counts["relation_locks"] == locks
    assert (counts["buffer_accesses"], counts["wal_bytes"]) == approx((accesses, wal), rel=0.03)


def test_a_file_can_restate_a_built_in_workload(contend, tmp_path):
    tables = [{"name": "accounts", "rows": 10000000},
              {"name": "history", "rows": 157, "pages": 1, "indexes": 0}]
    file = write_workload(tmp_path, tables, "begin", {"update": "accounts"},
                          {"select": "accounts", "keys": "same"},
                          {"insert": "history"}, "commit")
    mine, built_in = (point(contend, workload, clients=4, duration="200ms")
                      for workload in (file, "simple-update"))
    assert mine["tps"] == approx(built_in["tps"], rel=0.03)
    for name in ("relation_locks", "buffer_accesses", "buffer_misses", "wal_bytes", "snapshots"):
        assert mine["per_transaction"][name] == approx(built_in["per_transaction"][name], rel=0.03), name


def test_partition_lookup_locks_and_searches_every_partition(contend):
    counts = point(contend, "partition-lookup",
                   *settings("scale=1", "children=20", "lookup_indexes=2"))["per_transaction"]
    assert (counts["relation_locks"], counts["buffer_accesses"]) == (1 + 20 * 3, 20 * 2 + 1)


def test_partitions_reach_every_group_of_fast_path_slots(contend, tmp_path):
    file = write_workload(tmp_path, [{"name": "t", "rows": 0, "partitions": 200, "indexes": 0}],
                          {"scan": "t"})
    assert point(contend, file, *settings("fast_path_slots=128"))["per_transaction"]["fast_path_locks"] == 128


def test_skewed_keys_miss_less_and_conflict_more(contend, tmp_path):
    def run(keys):
        file = write_workload(tmp_path, [{"name": "t", "rows": 5000000}], {"update": "t", **keys})
        return point(contend, file, *settings("shared_buffers=16MB"), clients=8)

    uniform, skewed, own = run({}), run({"skew": 3}), run({"keys": "client"})
    assert uniform["per_transaction"]["buffer_misses"] > 1.5
    assert skewed["per_transaction"]["buffer_misses"] < 0.05
    assert skewed["tps"] < own["tps"] / 1.5


def test_local_work_and_sleeps_take_their_time(contend, tmp_path):
    def latency(*statements, work="20us"):
        return point(contend, write_workload(tmp_path, [], *statements), *settings(f"work={work}"),
                     duration="500ms")["latency_ms"]["mean"]

    base = latency({"steps": [], "cpu": "1ms"})
    assert latency({"work": "2ms", "cpu": "1ms"}) == approx(3 * base, rel=0.05)
    assert latency({"steps": [], "cpu": "1ms"}, work="40us") == approx(2 * base, rel=0.05)
    assert latency({"steps": [], "cpu": "1ms"}, {"sleep": "4ms"}) == approx(base + 4, rel=0.05)


@pytest.mark.parametrize("machine", [[], NOTEBOOK], ids=["native", "simulated"])
def test_many_writers_of_few_rows_neither_deadlock_nor_lose_a_change(contend, tmp_path, machine):
    tables = [{"name": "t", "rows": 60, "pages": 12, "partitions": 3, "indexes": 2}]
    file = write_workload(
        tmp_path, tables, "begin", {"select": "t"}, {"update": "t", "keys": "same", "hot": 0.5},
        {"repeat": 3, "statements": ["savepoint", {"update": "t", "rows": 7, "times": 1.5}, "release"]},
        {"steps": [{"lock_row": "t", "skew": 1}, {"insert": "t", "keys": "uniform"}, {"scan": "t"}]},
        "commit")
    assert point(contend, f"{file}@3,tpcb@1", *settings("scale=1"), clients=6, machine=machine)["tps"] > 0


def test_a_run_of_rows_at_the_end_of_a_table_does_not_deadlock_with_one_row(contend, tmp_path):
    file = write_workload(tmp_path, [{"name": "t", "rows": 8}],
                          "begin", {"update": "t"}, {"update": "t", "rows": 7}, "commit")
    assert point(contend, file, clients=6, duration="100ms")["tps"] > 0


def test_weights_choose_among_transactions_and_workloads(contend, tmp_path):
    file = tmp_path / "a@b.json"
    file.write_text(json.dumps({"tables": TABLE, "transactions": [
        {"weight": 3, "statements": [{"select": "t"}]}, {"statements": [{"select": "t", "times": 5}]}]}))
    accesses = [point(contend, mix, *settings("scale=1"),
                      duration="200ms")["per_transaction"]["buffer_accesses"]
                for mix in (file, f"{file}@1,select-only@2")]
    assert accesses == approx([6, 4], rel=0.05)


def test_the_example_runs_and_is_kept_in_the_result(contend, tmp_path):
    text = contend("list", "workloads", "shop").stdout
    VALIDATOR.validate(json.loads(text))
    file = tmp_path / "shop.json"
    file.write_text(text, encoding="utf-16")
    command = [*ONE_RUN, *NOTEBOOK, "--clients", 4, "--duration", "20ms", "--workload", file,
               "--out", tmp_path / "r"]
    assert sweep(contend, *command)["scripts"] == {str(file): text}
    file.write_text(text.replace("40us", "41us"))
    assert "scripts" in contend("sweep", *command, "--resume", status=2).stderr


@pytest.mark.parametrize("tables, statements, expected", [
    ([{"name": "accounts", "rows": 1}], ["begin", {"steps": [{"work": "1us"}, {"update": "acounts"}]}],
     "transaction 1: statement 2: step 2: unknown table 'acounts'; did you mean 'accounts'?"),
    (TABLE, [{"selct": "t"}], "did you mean 'select'?"),
    (TABLE, [{"select": "t", "keys": "zipfan"}], "did you mean 'zipfian'?"),
    (TABLE, [{"select": "t", "row": 2}], "did you mean 'rows'?"),
    (TABLE, ["comit"], "did you mean 'commit'?"),
    (TABLE, [{"select": "t", "update": "t"}], 'list each one in "steps"'),
    (TABLE, [[{"select": "t"}]], "must be an object"),
    (TABLE, ["begin", {"select": "t"}], 'has no "commit"'),
    (TABLE, ["savepoint"], 'needs a "begin"'),
    (TABLE, [{"select": "t", "keys": "same"}], "needs an earlier step"),
    (TABLE, [{"select": "t", "partitions": 2}], "has no partitions"),
    (TABLE, [{"select": "t", "cpu": 40}], "'cpu'"),
    (TABLE, [{"sleep": "1ms"}], "only sleeps"),
    (TABLE, [{"update": "t", "times": 10000}], "limit of 8192"),
    (TABLE, [{"repeat": 10000, "statements": [{"repeat": 10000, "statements": [{"work": "1us"}]}]}],
     "limit of 10000"),
    (TABLE, [{"scan": "t", "times": 1000000}], "more pages than the limit"),
    (TABLE * 2, [{"select": "t"}], "table 2 (t): an earlier table has this name"),
    ([{"name": "t", "rows": 1.5}], [{"select": "t"}], "give a whole number"),
    ([{"name": "t", "rows": 1, "indexes": 0}], [{"select": "t"}], 'use "scan"'),
    ([{"name": "t", "rows": 1, "partitions": 2000}], [{"insert": "t"}], "the limit is 1024"),
    ({"t": {"rows": 1}}, [{"select": "t"}], "'tables' must be a list"),
])
def test_a_mistake_is_named_with_its_place(contend, tmp_path, tables, statements, expected):
    file = write_workload(tmp_path, tables, *statements)
    message = contend("sweep", "release", "--workload", file, status=2).stderr
    assert str(file) in message and expected in message


def test_sql_is_referred_to_real_postgres(contend):
    assert "pg --script" in contend("sweep", "release", "--workload", "mine.sql", status=2).stderr
    assert "--machine NAME" in contend("pg", "--capture", "mine.json", status=2).stderr


@pytest.mark.parametrize("command", ["sweep", "profile"])
@pytest.mark.parametrize("form", ["table", "mail", "markdown", "json", "csv"])
def test_every_output_repeats_the_assumptions(contend, command, form):
    file = Path(__file__).parents[1] / "released" / "workload-captured.json"
    done = contend(command, "release", "--variants", "pg16,pg17", "--workload", file, "--machine",
                   "i7-1165g7", "--clients", 1, "--duration", "1ms", "--format", form)
    assert " ".join((done.stdout + done.stderr).split()).count("assumes: Keys are uniform") == 1


@pytest.mark.parametrize("table, steps", [
    (TABLE[0], [{"keys": "client"}, {"keys": "client", "rows": 10}]),
    (TABLE[0], [{"keys": "client"}, {"keys": "same", "rows": 10}]),
    ({"name": "t", "rows": 60, "partitions": 4}, [{"keys": "client", "rows": 10}]),
], ids=["widths", "same", "partitions"])
def test_clients_never_wait_for_their_own_rows(contend, tmp_path, table, steps):
    file = write_workload(tmp_path, [table], "begin", *({"update": "t", **step} for step in steps),
                          {"sleep": "10ms"}, "commit")
    one, four = (point(contend, file, clients=clients, duration="1s")["tps"] for clients in (1, 4))
    assert four == approx(4 * one, rel=0.03)


def test_a_table_too_small_for_each_clients_own_rows_is_refused(contend, tmp_path):
    file = write_workload(tmp_path, [{"name": "t", "rows": 30}],
                          {"update": "t", "keys": "client", "rows": 10})
    assert "rows for only 3 clients" in contend("sweep", *ONE_RUN, *NOTEBOOK, "--workload", file,
                                                "--clients", 4, status=2).stderr


def test_a_scan_far_larger_than_the_pool_starts_warm(contend, tmp_path):
    """Replaying as many of these as of short transactions would take minutes."""
    file = write_workload(tmp_path, [{"name": "t", "rows": 6100000}], {"scan": "t"})
    counts = point(contend, file, *settings("shared_buffers=8MB"), duration="1ms")["per_transaction"]
    assert counts["buffer_misses"] == counts["buffer_accesses"] == 100000
