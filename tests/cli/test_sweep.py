"""`sweep`, `list` and `reproduce`. Simulated runs are exact, so most tests use them."""
import json

import pytest
from pytest import approx

QUICK = ["--repeats", 1, "--duration", "5ms"]
NOTEBOOK = ["--machine", "i7-1165g7"]


def sweep(contend, *args):
    return json.loads(contend("sweep", *args, "--format", "json").stdout)


def settings(*assignments):
    return [f"--set={assignment}" for assignment in assignments]


def counts(contend, workload, *assignments, machine="i7-1165g7", duration="300ms"):
    result = sweep(contend, "retag", "--variants", "two-lock", "--machine", machine, "--clients", 1,
                   "--repeats", 1,
                   "--duration", duration, "--workload", workload, *settings(*assignments))
    return result["points"][0]["per_transaction"]


@pytest.mark.parametrize("machine", ["native", "i7-1165g7"])
class TestCountsOfRealPostgres:
    def test_select_only_in_memory(self, contend, machine):
        found = counts(contend, "select-only", "scale=1", machine=machine, duration="20ms")
        assert (found["snapshots"], found["buffer_accesses"], found["buffer_misses"]) == (2, 3, 0)
        assert found["lwlock_acquisitions"] == approx(13, rel=0.15)

    def test_select_only_with_misses(self, contend, machine):
        found = counts(contend, "select-only", "work=0", machine=machine)
        assert found["buffer_accesses"] == 4
        assert found["buffer_misses"] == approx(1.67, abs=0.03)
        assert found["lwlock_acquisitions"] == approx(18.5, rel=0.15)

    def test_insert_1000(self, contend, machine):
        found = counts(contend, "insert-1000", machine=machine, duration="50ms")
        assert (found["wal_records"], found["wal_bytes"]) == approx((1001, 64228), rel=0.01)
        assert (found["lwlock_acquisitions"], found["buffer_accesses"]) == approx((3073, 1016), rel=0.15)

    def test_insert_10(self, contend, machine):
        found = counts(contend, "insert-10", machine=machine, duration="50ms")
        assert (found["wal_records"], found["wal_bytes"]) == approx((11, 682), rel=0.01)

    def test_tpcb(self, contend, machine):
        found = counts(contend, "tpcb", "scale=10", machine=machine)
        assert (found["wal_records"], found["wal_bytes"]) == approx((6.02, 414), rel=0.05)
        assert found["snapshots"] == 10

    def test_partition_scan(self, contend, machine):
        found = counts(contend, "partition-scan", machine=machine, duration="30ms")
        assert (found["relation_locks"], found["fast_path_locks"]) == (501, 16)
        assert found["lwlock_acquisitions"] == approx(521, rel=0.05)


@pytest.mark.parametrize("scale, pool, misses", [(10, "256MB", 0), (100, "1GB", 0.37), (100, "2GB", 0)])
def test_misses_follow_the_pool(contend, scale, pool, misses):
    found = counts(contend, "select-only", f"scale={scale}", f"shared_buffers={pool}")
    assert (found["buffer_accesses"], found["buffer_misses"]) == (4, approx(misses, abs=0.03))


def test_a_checkpoint_brings_page_images(contend):
    found = counts(contend, "tpcb", "scale=10", "checkpoint_timeout=20ms")
    assert found["wal_bytes"] > 5000 and found["wal_image_bytes"] > 0.9 * found["wal_bytes"]


def test_idle_connections_cost_what_a_snapshot_scans(contend):
    result = sweep(contend, "snapshot", *NOTEBOOK, *QUICK, "--clients", 1, *settings("idle=0,5000",
                                                                                     "scale=1"))
    tps = dict(zip(result["columns"], result["rows"][0]))
    kept = {name: tps[f"{name} idle=5000"] / tps[f"{name} idle=0"] for name in ("pgxact", "dense", "cached")}
    assert kept["pgxact"] < kept["dense"] < 0.9 and kept["cached"] == approx(1, abs=0.01)


def test_the_seed_decides_the_bytes_and_jobs_do_not(contend):
    def run(*more):
        return contend("sweep", "retag", *NOTEBOOK, "--clients", "2,20", "--duration", "4ms", "--format",
                       "json", *more)

    assert run("--jobs", 1).stdout == run("--jobs", 3).stdout
    assert json.loads(run("--seed", 2).stdout)["rows"] != json.loads(run().stdout)["rows"]


def test_one_lock_wins_on_two_sockets(contend):
    (_, two_lock, one_lock), = sweep(contend, "retag", "--machine", "xeon-8354h-2s", "--clients", 191)["rows"]
    assert 1.1 < one_lock / two_lock < 1.5


def test_the_largest_machine_and_the_most_clients(contend):
    result = sweep(contend, "snapshot", "--variants", "cached", "--machine", "graviton3", "--clients", 15000,
                   "--repeats", 1, "--warmup", 0, "--duration", "1ms", *settings("machine.cores=1024",
                                                                                 "scale=1"))
    assert result["topology"]["threads"] == 1024 and result["rows"][0][1] > 0


def test_combinations_releases_and_parameters_are_columns(contend):
    names = ["pg9.3", "clock=spinlock+retag=one-lock", "best+wal=slots:clients", "pg9.3"]
    result = sweep(contend, "release", *NOTEBOOK, *QUICK, "--clients", 3, "--variants", ",".join(names))
    points = {point["column"]: point for point in result["points"]}
    assert list(points) == [*names[:3], "pg9.3 #2"]
    assert points[names[1]]["variants"]["clock"] == "spinlock"
    assert points["pg9.3"]["tps"] == points["pg9.3 #2"]["tps"]


def test_simulated_counters_say_so(contend):
    counters = sweep(contend, "retag", *NOTEBOOK, *QUICK, "--clients", 8,
                     "--counters")["points"][0]["counters"]
    assert all(name.startswith("simulated.") for name in counters)
    assert counters["simulated.line_transfers_in_socket"] > 0
    assert counters["simulated.line_transfers_across_sockets"] == 0


def test_native_counters_and_progress(contend):
    done = contend("sweep", "pin", "--clients", 2, "--variants", "cas", "--set", "scale=1", "--affinity",
                   "scatter",
                   "--counters=task-clock", "-P", "0.05", "--format", "json")
    assert done.stderr.count("progress: ") == 3
    assert list(json.loads(done.stdout)["points"][0]["counters"]) == ["task-clock"]


def test_sensitivity_gives_a_range_and_a_cause(contend):
    arguments = ["snapshot", *NOTEBOOK, "--clients", 1, "--variants", "pgxact,cached", "--repeats", 1,
                 "--duration",
                 "2ms", "--warmup", "1ms", *settings("idle=5000", "scale=1", "shared_buffers=16MB"),
                 "--sensitivity"]
    ratio, = sweep(contend, *arguments)["sensitivity"]["ratios"]
    assert ratio["low"] < ratio["ratio"] < ratio["high"] and ratio["verdict"] == "robust win"
    assert ratio["depends_most_on"] in ("scan_entry_ns", "speed")
    assert "robust win" in contend("sweep", *arguments).stdout


def test_a_stalled_run_has_no_figure_and_names_the_lock(contend):
    done = contend("sweep", "wal", *NOTEBOOK, "--clients", 3, "--variants", "slots:2", "--repeats", 1,
                   "--format", "json",
                   *settings("wal_latency=1s", "stall_timeout=50ms"), status=1)
    assert json.loads(done.stdout)["rows"] == [[3, None]]
    assert "WALWrite: held by client" in done.stderr and "awaited by" in done.stderr


@pytest.mark.parametrize("arguments, message", [
    ("retga", "'retag'"),
    ("retag --variants one-lok", "'one-lock'"),
    ("retag --variants one-lock:3", "takes no number"),
    ("wal --variants slots:0", "out of range"),
    ("retag --with clok=atomic", "'clock'"),
    ("retag --with retag=one-lock", "--variants"),
    ("retag --workload tpbc", "'tpcb'"),
    ("retag --workload tpcb@0", "out of range"),
    ("retag --machine xeon-8354h", "xeon-8354h-2s"),
    ("retag --set shared_bufers=1GB", "'shared_buffers'"),
    ("retag --set shared_buffers=1GiB", "'GB'"),
    ("retag --set scale=0", "out of range"),
    ("retag --set work=-1us", "out of range"),
    ("retag --set buffer_partitions=100", "power of two"),
    ("retag --set shared_buffers=1MB --clients 500", "too few"),
    ("retag --set shared_buffers=256GB --set scale=20000", "available"),
    ("retag --set machine.sockets=2", "--machine"),
    ("retag --machine graviton3 --set machine.sockts=2", "'sockets'"),
    ("retag --machine graviton3 --set machine.sockets=16 --set machine.threads=2", "1024"),
    ("wal --set wal_sink=memory --set wal_latency=1ms", "wal_sink=device"),
    ("retag --clients 15001", "out of range"),
    ("retag --sensitivity", "--machine"),
    ("retag --out /nonexistent/r.json", "nonexistent"),
])
def test_bad_input_is_refused_with_its_remedy(contend, arguments, message):
    done = contend("sweep", *arguments.split(), status=2)
    assert message in done.stderr and done.stdout == ""


def test_list_has_the_keys_that_scripts_rely_on(contend):
    listing = json.loads(contend("list", "--format", "json").stdout)
    names = {key: [item["name"] for item in listing[key]] for key in ("experiments", "workloads", "machines",
                                                                      "bugs")}
    assert listing["experiments"][names["experiments"].index("retag")]["variants"][:2] == ["two-lock",
                                                                                           "one-lock"]
    assert "tpcb" in names["workloads"] and "graviton3" in names["machines"] and "WAL-1" in names["bugs"]
    assert "cached-lockfree" in contend("list").stdout


def test_reproduce_fits_work_and_judges_conditions(contend, tmp_path):
    table = sweep(contend, "snapshot", *NOTEBOOK, "--variants", "pgxact,cached", "--clients", "1,3,8",
                  "--repeats", 1,
                  *settings("work=31us", "scale=1", "idle=3000"))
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
