import csv

from sweeping import NOTEBOOK, settings, sweep


def test_sensitivity_gives_a_range_and_a_cause(contend):
    arguments = ["snapshot", *NOTEBOOK, "--clients", 1, "--variants", "pgxact,cached", "--repeats", 1,
                 "--duration", "2ms", "--warmup", "1ms", "--sensitivity",
                 *settings("idle=5000", "scale=1", "shared_buffers=16MB", "machine.deep_wake_up_ns=0")]
    ratio, = sweep(contend, *arguments)["sensitivity"]["ratios"]
    assert ratio["low"] < ratio["ratio"] < ratio["high"] and ratio["verdict"] == "robust win"
    assert ratio["depends_most_on"] in ("the fit", "speed", "scan_entry_ns")
    assert "robust win" in contend("sweep", *arguments).stdout


def test_sensitivity_uses_the_other_fits_and_names_the_rule_that_a_win_rests_on(contend):
    ratio, = sweep(contend, "snapshot", "--machine", "xeon-8168-2s", "--clients", 64, "--repeats", 1,
                   "--variants", "pgxact,dense", "--duration", "1ms", "--warmup", "1ms", "--sensitivity",
                   *settings("scale=1", "shared_buffers=16MB"))["sensitivity"]["ratios"]
    assert len(set(ratio["by_fit"])) == 5 and "broadcast_ns" in ratio["rests_on"]
    assert "idle_search_chance" not in ratio["by_figure"]


def test_too_large_a_plan_is_refused_before_it_runs(contend):
    refused = contend("sweep", "release", *NOTEBOOK, "--clients", "1..100", "--sensitivity", status=2)
    assert "fewer --clients" in refused.stderr and "runs in" not in refused.stderr


def test_a_ratio_whose_trial_stalls_is_fragile(contend, tmp_path):
    (tmp_path / "m.json").write_text('{"base": "i7-1165g7", "figures": {"wal_latency_us": 100000}}')
    ratio, = sweep(contend, "wal", "--machine", tmp_path / "m.json", "--workload", "insert-10",
                   "--clients", 1, "--variants", "slots:1,slots:2", "--repeats", 1, "--sensitivity",
                   *settings("stall_timeout=110ms", "shared_buffers=1MB"))["sensitivity"]["ratios"]
    assert (ratio["verdict"], ratio["depends_most_on"]) == ("fragile", "wal_latency_us")


def test_sensitivity_reaches_csv_and_survives_resuming(contend, tmp_path):
    arguments = ["sweep", "pin", *NOTEBOOK, "--clients", "1,2", "--repeats", 1, "--duration", "4ms",
                 "--warmup", "100us", *settings("scale=1", "shared_buffers=16MB"), "--format", "csv",
                 "--out", tmp_path / "r.json"]
    first = contend(*arguments, "--sensitivity").stdout
    verdicts = [row["cas / spinlocked sensitivity: verdict"] for row in csv.DictReader(first.splitlines())]
    assert verdicts == ["no difference"] * 2
    assert contend(*arguments, "--resume").stdout == first
