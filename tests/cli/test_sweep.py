"""`sweep` and `list`. Simulated runs are exact, so most tests use them."""
import json
import os
import subprocess

import pytest
from pytest import approx

from sweeping import NOTEBOOK, QUICK, settings, sweep


def test_idle_connections_cost_what_a_snapshot_scans(contend):
    result = sweep(contend, "snapshot", *NOTEBOOK, *QUICK, "--clients", 1,
                   *settings("idle=0,5000", "scale=1"))
    tps = dict(zip(result["columns"], result["rows"][0]))
    kept = {name: tps[f"{name} idle=5000"] / tps[f"{name} idle=0"] for name in ("pgxact", "dense", "cached")}
    assert kept["pgxact"] < kept["dense"] < 0.9 and kept["cached"] == approx(1, abs=0.01)


def test_the_seed_decides_the_bytes_and_jobs_do_not(contend):
    def run(*more):
        return contend("sweep", "retag", *NOTEBOOK, "--clients", "2,20", "--duration", "4ms", "--format",
                       "json", *more)

    assert run("--jobs", 1).stdout == run("--jobs", 3).stdout
    assert json.loads(run("--seed", 2).stdout)["rows"] != json.loads(run().stdout)["rows"]


@pytest.mark.parametrize("pool", ["1GB", "128MB"])
def test_one_lock_wins_on_two_sockets(contend, pool):
    (_, two_lock, one_lock), = sweep(contend, "retag", "--machine", "xeon-8354h-2s", "--clients", 191,
                                     "--repeats", 1, "--set", f"shared_buffers={pool}")["rows"]
    assert 1.1 < one_lock / two_lock < 1.5


def test_the_largest_machine_and_the_most_clients(contend):
    result = sweep(contend, "snapshot", "--variants", "cached", "--machine", "graviton3", "--clients", 15000,
                   "--repeats", 1, "--warmup", 0, "--duration", "1ms",
                   *settings("machine.cores=1024", "scale=1"))
    assert result["topology"]["threads"] == 1024 and result["rows"][0][1] > 0


def test_combinations_releases_and_parameters_are_columns(contend):
    names = ["pg9.3", "clock=spinlock+retag=one-lock", "best+wal=slots:clients", "pg9.3"]
    result = sweep(contend, "release", *NOTEBOOK, *QUICK, "--clients", 3, "--variants", ",".join(names))
    points = {point["column"]: point for point in result["points"]}
    assert list(points) == [*names[:3], "pg9.3 #2"]
    assert points[names[1]]["variants"]["clock"] == "spinlock"
    assert points["pg9.3"]["variants"] == points["pg9.3 #2"]["variants"]


def test_simulated_counters_say_so(contend):
    counters = sweep(contend, "retag", *NOTEBOOK, *QUICK, "--clients", 8,
                     "--counters")["points"][0]["counters"]
    assert all(name.startswith("simulated.") for name in counters)
    assert counters["simulated.line_transfers_in_socket"] > 0
    assert counters["simulated.line_transfers_across_sockets"] == 0


def test_counters_of_many_busy_clients_add_up_to_the_cpus_that_they_have(binary):
    one_cpu = {min(os.sched_getaffinity(0))}
    output = subprocess.check_output(
        [binary, *"sweep lwlock --variants cas --set handoff=none --clients 100 --duration 20ms".split(),
         "--repeats", "1", "--counters=task-clock,cpu-clock,page-faults", "--format", "json"],
        preexec_fn=lambda: os.sched_setaffinity(0, one_cpu))
    [point] = json.loads(output)["points"]
    if point["counters"]["task-clock"] is None:
        pytest.skip("this host has no perf events")
    assert 0 < point["counters"]["task-clock"] * point["tps"] / 1e9 < 1.5


def test_native_counters_and_progress(contend):
    done = contend("sweep", "pin", "--clients", 2, "--variants", "cas", "--set", "scale=1",
                   "--affinity", "scatter", "--counters=task-clock", "-P", "0.05", "--format", "json")
    assert done.stderr.count("progress: ") == 3
    assert list(json.loads(done.stdout)["points"][0]["counters"]) == ["task-clock"]


@pytest.mark.parametrize("variant", ["slots:64", "slots-atomic:64", "lockfree-reserve:64", "adaptive",
                                     "early-pages"])
def test_inserters_that_back_off_do_not_stop_the_log(contend, variant):
    result = sweep(contend, "release", "--variants", f"best+wal={variant}", "--machine", "epyc-7r13-2s",
                   "--workload", "insert-1000", "--clients", 36, "--repeats", 1, "--duration", "20ms")
    assert result["rows"][0][1] > 0


def test_the_advice_on_snapshots_comes_only_where_they_hide_the_axis(contend):
    def is_advised(machine, *more):
        done = contend("sweep", "pin", *QUICK, "--clients", 1, "--set", "scale=1",
                       "--machine", machine, *more)
        return "snapshot=cached" in done.stdout.splitlines()[-1]

    assert is_advised("xeon-8354h-2s")
    assert not is_advised("xeon-8354h-1s") and not is_advised("xeon-8354h-2s", "--variants", "best")


def test_a_stalled_run_has_no_figure_and_names_the_lock(contend):
    done = contend("sweep", "wal", *NOTEBOOK, "--clients", 3, "--variants", "slots:2", "--repeats", 1,
                   "--format", "json", *settings("wal_latency=1s", "stall_timeout=50ms"), status=1)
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
    ("pin --variants cas+xadd", "pin twice"),
    ("release --variants pg16+pg14", "two releases"),
    ("retag --with clock=atomic --with clock=lwlock", "clock twice"),
    ("retag --workload tpcb --set workload=insert-10", "give one of them"),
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
    names = {key: [item["name"] for item in listing[key]]
             for key in ("experiments", "workloads", "machines", "bugs")}
    retag = listing["experiments"][names["experiments"].index("retag")]
    assert retag["variants"][:2] == ["two-lock", "one-lock"]
    assert "tpcb" in names["workloads"] and "graviton3" in names["machines"] and "WAL-1" in names["bugs"]
    assert "cached-lockfree" in contend("list").stdout


def test_a_combination_means_the_same_in_any_order(contend):
    points = sweep(contend, "release", *NOTEBOOK, *QUICK, "--clients", 1, "--variants",
                   "pg9.3+pin=xadd,pin=xadd+pg9.3")["points"]
    first, second = (point["variants"] for point in points)
    assert first == second and (first["pin"], first["clock"]) == ("xadd", "lwlock")


def test_the_title_names_the_axes_that_were_fixed(contend):
    table = contend("sweep", "release", *NOTEBOOK, *QUICK, "--clients", 1, "--variants", "pg9.3,best",
                    "--with", "wal=slots:2").stdout
    assert "workload=select-only scale=100 shared_buffers=128MB wal=slots:2\n" in table
