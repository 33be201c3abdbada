"""How long a simulated point runs, when it is called steady, and the machines of the discussions."""
import json

import pytest

from result_files import ROOT
from sweeping import NOTEBOOK, QUICK, settings, sweep

# The pool of the first is cheap to build, and that of the second is not.
SEPARATE = ["retag", *NOTEBOOK, "--clients", "2,4", *settings("scale=1", "shared_buffers=32MB")]
SHARED = ["retag", *NOTEBOOK, "--clients", "2,4", *settings("scale=1", "shared_buffers=4GB")]
DISCUSSED = ["retag", "clock", "freelist", "wal", "snapshot"]
ONE_POINT = ["release", "--variants", "pg18", *NOTEBOOK, "--clients", 4, "--repeats", 1]
READ = {"statements": [{"select": "t"}]}


def workload_file(folder, transactions):
    path = folder / "w.json"
    path.write_text(json.dumps({"tables": [{"name": "t", "rows": 1000}], "transactions": transactions}))
    return path


def test_repeats_that_share_a_start_agree_with_separate_ones(contend):
    shared, separate = (sweep(contend, *words, "--variants", "two-lock")["points"][0]
                        for words in (SHARED, SEPARATE))
    assert shared["steady"] and len(shared["runs"]) == len(separate["runs"]) == 5
    assert shared["tps"] == pytest.approx(separate["tps"], rel=0.02)


def test_jobs_shards_and_resuming_give_the_same_result(contend, tmp_path):
    whole = contend("sweep", *SHARED, "--jobs", 1, "--format", "json").stdout
    for shard in 1, 2:
        contend("sweep", *SHARED, "--jobs", 2, "--shard", f"{shard}/2", "--out", tmp_path / f"{shard}.json")
    assert contend("merge", tmp_path / "1.json", tmp_path / "2.json", "--format", "json").stdout == whole
    first = json.loads((tmp_path / "1.json").read_text())
    assert [len(point["runs"]) for point in first["points"]] == [5, 5, 0, 0]

    cut = json.loads(whole)
    del cut["points"][0]["runs"][2:], cut["points"][1]["runs"][1]
    (tmp_path / "cut.json").write_text(json.dumps(cut))
    assert contend("sweep", *SHARED, "--out", tmp_path / "cut.json", "--resume", "--format",
                   "json").stdout == whole


def test_columns_that_differ_in_a_setting_draw_the_same_numbers(contend):
    first, second = sweep(contend, *SEPARATE, "--variants", "two-lock", *QUICK,
                          "--set", "wal_buffers=1MB,2MB")["points"][:2]
    assert first["runs"][0]["seed"] == second["runs"][0]["seed"]


@pytest.mark.parametrize("transactions, words", [
    ([{**READ, "weight": 999999}, {**READ, "name": "ddl"}], "the transaction ddl"),
    ([{"statements": [{"select": "t", "times": 0.000001}]}], "an occasional step in statement 1"),
])
def test_a_branch_that_was_not_drawn_leaves_a_run_unsettled(contend, tmp_path, transactions, words):
    point, = sweep(contend, *ONE_POINT, "--duration", "20ms", "--workload",
                   workload_file(tmp_path, transactions))["points"]
    assert not point["steady"]
    assert words in point["runs"][0]["unsteady_because"]
    assert "never taken" in point["runs"][0]["unsteady_because"]


def test_a_rare_part_of_a_mix_leaves_a_run_unsettled(contend):
    point, = sweep(contend, *ONE_POINT, "--duration", "20ms", *settings("scale=1"),
                   "--workload", "select-only@999999,tpcb@1")["points"]
    assert "the workload tpcb was never taken" in point["runs"][0]["unsteady_because"]


def test_a_native_run_is_unsettled_only_if_it_missed_a_branch(contend, tmp_path):
    def point(weight):
        path = workload_file(tmp_path, [{**READ, "weight": weight}, {**READ, "name": "ddl"}])
        return sweep(contend, "release", "--variants", "pg18", "--clients", 1, "--repeats", 2,
                     "--duration", "100ms", "--workload", path)["points"][0]

    rare = point(999999)
    assert not rare["steady"]
    assert any("ddl" in run.get("unsteady_because", "") for run in rare["runs"])
    assert "steady" not in point(1)


def test_a_default_run_waits_for_its_rare_transaction(contend, tmp_path):
    path = workload_file(tmp_path, [{**READ, "weight": 999}, READ])
    point, = sweep(contend, *ONE_POINT, "--workload", path)["points"]
    assert point["steady"] and point["runs"][0]["transactions"] > 20000


def test_a_default_run_ends_even_if_it_costs_nothing(contend, tmp_path):
    path = workload_file(tmp_path, [{"statements": [{"steps": []}]}])
    point, = sweep(contend, *ONE_POINT, "--workload", path, *settings("work=0", "think=1min"))["points"]
    assert point["tps"] == pytest.approx(4 / 60, rel=0.05)


def test_a_few_heavy_transactions_are_not_steady(contend):
    point, = sweep(contend, "wal", "--variants", "slots:7", *NOTEBOOK, "--clients", 8, *QUICK)["points"]
    assert not point["steady"] and "it measured only" in point["runs"][0]["unsteady_because"]


def test_a_subject_with_one_client_settles(contend):
    points = sweep(contend, "atomics", "--machine", "xeon-8354h-2s", "--clients", 1, "--repeats", 1)["points"]
    for point in points:
        assert point["steady"]
        assert point["tps"] * point["latency_ms"]["mean"] == pytest.approx(1000, rel=0.01)


def test_clients_that_never_sleep_start_anew_for_each_repeat(contend):
    """The order of an MCS lock's queue lasts, and decides how often the lock crosses between sockets."""
    point, = sweep(contend, "locks", "--variants", "mcs", "--machine", "xeon-8354h-2s", "--clients",
                   72)["points"]
    throughputs = [run["tps"] for run in point["runs"]]
    assert max(throughputs) > 1.02 * min(throughputs)


def test_the_interval_covers_how_clients_fall_on_the_sockets(contend):
    """With a client for each thread, one start can stay 10% slower than another."""
    point, = sweep(contend, "snapshot", "--variants", "cached", "--machine", "xeon-8168-2s", "--clients",
                   96)["points"]
    throughputs = [run["tps"] for run in point["runs"]]
    assert max(throughputs) > 1.03 * min(throughputs)


@pytest.mark.parametrize("experiment", DISCUSSED)
def test_the_published_machine_and_settings_are_those_of_the_table(contend, experiment):
    discussion = json.loads((ROOT / f"src/catalog/experiments/{experiment}.json").read_text())["discussion"]
    table = json.loads((ROOT / f"results/published/{discussion['table']}.json").read_text())
    result = sweep(contend, experiment, "--machine", "published", "--repeats", 1, "--warmup", "1us",
                   "--duration", "1us", "--variants", table["columns"][1])
    assert (result["experiment"], result["machine"]) == (table["experiment"], table["machine"])
    assert {name: str(value) for name, value in table["settings"].items()}.items() <= {
        name: str(value) for name, value in result["settings"].items()}.items()
    assert [row[0] for row in result["rows"]] == discussion["clients"]
    assert f"contend reproduce {table['id']}" in " ".join(result["notes"])


def test_a_profile_takes_the_published_machine(contend):
    assert "proliant-8c" in contend("profile", "wal", "--machine", "published", "--clients", 1,
                                    "--duration", "5ms").stdout


@pytest.mark.parametrize("words", ["sweep slru", "profile release", "sweep locks", "sweep pg"])
def test_what_has_no_published_machine_is_refused(contend, words):
    error = contend(*words.split(), "--machine", "published", status=2).stderr
    assert "has no published machine" in error and all(name in error for name in DISCUSSED)
